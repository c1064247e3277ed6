"""Learning curves, the protocol of Song, Zhang and Xiang: accuracy against the number of labels per genre.

For mood, the quadrants of the plane take the place of genres.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from organizer.errors import OrganizerError
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.scores import Predictions, Tally
from organizer.evaluation.splits import make_folds
from organizer.evaluation.variants import Contest, Variant
from organizer.learn.mood import quadrants

PER_GENRE = (1, 2, 5, 10, 20, 50)


@dataclass
class Curve:
    variant: Variant
    per_genre: Sequence[int]
    # These two are at the largest number of labels, over all draws.
    tally: Tally
    predictions: list[Predictions] = field(default_factory=list)
    # For each score of `Tally.add`: a row per number of labels, a column per draw.
    scores: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def accuracy(self) -> np.ndarray:
        return self.scores["accuracy"]

    def as_json(self) -> dict[str, Any]:
        entry = self.variant.as_json() | {"per_genre": list(self.per_genre)}
        for name, values in self.scores.items():
            entry |= {name: values.mean(axis=1).tolist(), f"{name}_deviation": values.std(axis=1).tolist()}
        return entry | self.tally.as_json()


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
    curves = [[Curve(each, per_genre, Tally(examples)) for each in variants] for _, variants in contest]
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
                    last = size == per_genre[-1]
                    for name, score in (curve.tally if last else Tally(examples)).add(guess).items():
                        curve.scores.setdefault(name, np.zeros((len(per_genre), draws)))[step, draw] = score
                    curve.predictions += [guess] * last
    return [curve for its_curves in curves for curve in its_curves]


def _guess(
    variant: Variant,
    sound: Representation,
    examples: Examples,
    labelled: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> Predictions:
    if examples.moods is not None:
        return Predictions(test, quadrants(variant.guess_moods(sound, examples.moods, labelled, test)))
    return variant.guess_genres(sound, examples, labelled, train, test)
