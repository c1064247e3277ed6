"""Which labels are probably wrong.

A label is either right, and then follows the scores that the other labels give, or a mistake that has nothing to do
with the sound. How sharply right labels follow the scores, and how many adopted labels are mistakes, is estimated
from the labels themselves.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.learn.spread import softmax
from organizer.learn.training import FlatLabels
from organizer.similarity.geometry import sample_rows

OWN_MISTAKES = 0.02  # Assumed: a slip of the finger, or a borderline track.

_SHARPNESS = np.geomspace(0.5, 5, 12)
_RATES = np.geomspace(0.02, 0.3, 12)
_MOST_LABELS = 2000  # These settle two numbers well enough.


class Mistakes(NamedTuple):
    """For each label."""

    rate: NDArray  # of mistakes among labels of its origin
    chance: NDArray  # that this one is a mistake


def find_mistakes(labels: FlatLabels, scores: NDArray) -> Mistakes:
    """`scores`: (labels, genres), each made without its label."""
    counts = labels.counts
    # A wrong tag is as often a common genre as any genre at all.
    by_accident = labels.members @ ((counts / counts.sum() + 1 / len(counts)) / 2).astype(np.float32)

    def agreement(sharpness: float, places: NDArray | slice) -> NDArray:
        return np.vecdot(softmax(np.float32(sharpness) * scores[places]), labels.members[places])

    some = sample_rows(len(labels), _MOST_LABELS)
    rates = np.where(labels.adopted[some], _RATES[:, None], OWN_MISTAKES)
    fits = np.array(
        [np.log((1 - rates) * agreement(each, some) + rates * by_accident[some]).sum(axis=1) for each in _SHARPNESS]
    )
    posterior = softmax(fits.reshape(1, -1)).reshape(fits.shape)
    sharpness, adopted_rate = posterior.sum(axis=1) @ _SHARPNESS, posterior.sum(axis=0) @ _RATES
    rate = np.where(labels.adopted, adopted_rate, OWN_MISTAKES)
    accidental = rate * by_accident
    return Mistakes(rate, accidental / (accidental + (1 - rate) * agreement(sharpness, slice(None))))
