"""Learning curves, the protocol of Song, Zhang and Xiang: accuracy against the number of labels per genre.

For mood, the quadrants of the plane take the place of genres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from organizer.errors import OrganizerError
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.splits import make_folds
from organizer.evaluation.variants import Contest, Variant
from organizer.learn.labelled import UNLABELLED
from organizer.learn.mood import quadrants

PER_GENRE = (1, 2, 5, 10, 20, 50)


@dataclass
class Curve:
    variant: Variant
    per_genre: Sequence[int]
    # A row per number of labels, a column per draw.
    accuracy: np.ndarray
    # At the largest number of labels, summed over the draws.
    confusion: np.ndarray

    @property
    def scores(self) -> dict[str, list[float]]:
        return {f"n={size}": row.tolist() for size, row in zip(self.per_genre, self.accuracy, strict=True)}

    def as_json(self) -> dict[str, Any]:
        return self.variant.as_json() | {
            "per_genre": list(self.per_genre),
            "accuracy": self.accuracy.mean(axis=1).tolist(),
            "accuracy_deviation": self.accuracy.std(axis=1).tolist(),
            "confusion": self.confusion.tolist(),
        }


def learning_curves(
    examples: Examples,
    contest: Contest,
    *,
    per_genre: Sequence[int] = PER_GENRE,
    draws: int = 50,
    seed: int = 0,
    by_artist: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Curve]:
    """Each draw splits the examples into halves, labels a few of the training half, and scores the test half.

    A genre with too few tracks gives all that it has. Every variant gets the same draws.
    """
    if examples.moods is not None and not (examples.moods < 0).any():
        raise OrganizerError("Learning curves for mood score the quadrant, so the ratings' scale must be centred on 0.")
    classes, groups = examples.classes, examples.artist_groups() if by_artist else None
    per_genre, count = sorted(set(per_genre)), len(examples.names)
    curves = [
        [Curve(each, per_genre, np.zeros((len(per_genre), draws)), np.zeros((count, count), int)) for each in variants]
        for _, variants in contest
    ]
    for draw in range(draws):
        progress(draw, draws)
        rng = np.random.default_rng([seed, draw])
        train, test = make_folds(len(classes), classes, groups, 2, int(rng.integers(2**32)))[rng.integers(2)]
        queues = [rng.permutation(train[classes[train] == code]) for code in range(count)]
        for (sound, _), its_curves in zip(contest, curves, strict=True):
            scaled = sound.scaled_by(train)
            for step, size in enumerate(per_genre):
                labelled = np.concatenate([queue[:size] for queue in queues])
                for curve in its_curves:
                    guess = _guess(curve.variant, scaled, examples, labelled, train, test)
                    curve.accuracy[step, draw] = np.mean(guess == classes[test])
                    if size == per_genre[-1]:
                        curve.confusion += confusion_matrix(classes[test], guess, labels=range(count))
    return [curve for its_curves in curves for curve in its_curves]


def _guess(
    variant: Variant,
    sound: Representation,
    examples: Examples,
    labelled: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> np.ndarray:
    if examples.moods is not None:
        return quadrants(variant.guess_moods(sound, examples.moods, labelled, test))
    labels = np.full(len(examples), UNLABELLED)
    labels[labelled] = examples.classes[labelled]
    return variant.guess_genres(sound, labels, train, test)
