"""Cross-validation, the protocol of Markov and Matsui: accuracy for genre, R² for valence and arousal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix, r2_score

from organizer.evaluation.examples import Examples
from organizer.evaluation.splits import Split, make_folds
from organizer.evaluation.variants import Contest, Variant


@dataclass
class FoldResult:
    variant: Variant
    # Per fold: "accuracy", or "valence_r2" and "arousal_r2".
    scores: dict[str, list[float]]
    # Counts with a row per true genre and a column per guess.
    confusion: np.ndarray | None = None

    def as_json(self) -> dict[str, Any]:
        entry = self.variant.as_json()
        for name, values in self.scores.items():
            entry |= {name: float(np.mean(values)), f"{name}_deviation": float(np.std(values)), f"{name}_folds": values}
        return entry if self.confusion is None else entry | {"confusion": self.confusion.tolist()}


def cross_validate(
    examples: Examples,
    contest: Contest,
    *,
    folds: int = 10,
    seed: int = 0,
    by_artist: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[FoldResult]:
    """Score every variant on the same folds. Scaling and all tuning see the training part alone."""
    classes = examples.classes if examples.moods is None else None
    splits = make_folds(len(examples), classes, examples.artist_groups() if by_artist else None, folds, seed)
    done, total = 0, len(splits) * sum(len(variants) for _, variants in contest)
    results = []
    for sound, variants in contest:
        guesses: list[list[np.ndarray]] = [[] for _ in variants]
        for train, test in splits:
            scaled = sound.scaled_by(train)
            for variant, so_far in zip(variants, guesses, strict=True):
                progress(done, total)
                if examples.moods is not None:
                    so_far.append(variant.guess_moods(scaled, examples.moods, train, test))
                else:
                    so_far.append(variant.guess_genres(scaled, examples.classes, train, test))
                done += 1
        results += [_score(examples, splits, *each) for each in zip(variants, guesses, strict=True)]
    return results


def _score(examples: Examples, splits: list[Split], variant: Variant, guesses: list[np.ndarray]) -> FoldResult:
    answers = examples.classes if examples.moods is None else examples.moods
    truths = [answers[test] for _, test in splits]
    pairs = list(zip(truths, guesses, strict=True))
    if examples.moods is not None:
        # A fold of one track, which an artist with one track can be, has no R².
        r2 = np.array([r2_score(*pair, multioutput="raw_values") for pair in pairs if len(pair[0]) > 1])
        return FoldResult(variant, {"valence_r2": r2[:, 0].tolist(), "arousal_r2": r2[:, 1].tolist()})
    confusion = confusion_matrix(np.concatenate(truths), np.concatenate(guesses), labels=range(len(examples.names)))
    return FoldResult(variant, {"accuracy": [float(np.mean(truth == guess)) for truth, guess in pairs]}, confusion)
