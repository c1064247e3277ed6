"""Find out from a library itself, without labels, how much a pretrained encoder deserves to count.

An encoder that suits the music finds much the same neighbours as the descriptor does, and corrects it in detail. One
that does not, such as a speech model on instrumental dance music, finds others, and those are mostly wrong.
"""

import numpy as np
from numpy.typing import NDArray

from organizer.similarity.geometry import sample_rows

_TRACKS = 1000
_NEIGHBOURS = 1 / 40  # of the tracks, so that the agreement does not depend on their number
# With benchmarks/accuracy.py: encoders that agreed at 0.75 did best at full weight, at 0.65 at a half, and at 0.58 at
# a fifth. The least share leaves labels something to raise.
_AGREEMENTS, _SHARES = (0.52, 0.74), (0.04, 1)


def agreement(reference: NDArray, vectors: NDArray) -> float:
    """How alike, by `reference`, tracks are to their neighbours by `vectors`: 0 as any two, 1 as the nearest are."""
    rows = sample_rows(len(vectors), _TRACKS)
    count = max(3, round(_NEIGHBOURS * len(rows)))
    if len(rows) <= 2 * count:
        return 1
    centred = (each[rows] - each[rows].mean(axis=0) for each in (reference, vectors))
    alike, other = (each @ each.T for each in centred)

    def likeness_of_neighbours(by: NDArray) -> float:
        nearest = np.argpartition(np.where(np.eye(len(by), dtype=bool), -np.inf, by), -count)[:, -count:]
        return float(np.take_along_axis(alike, nearest, axis=1).mean())

    return likeness_of_neighbours(other) / max(likeness_of_neighbours(alike), 1e-9)


def deserved_share(reference: NDArray, vectors: NDArray) -> float:
    """The share of its full weight that the encoder with these `vectors` gets."""
    return float(np.interp(agreement(reference, vectors), _AGREEMENTS, _SHARES))
