"""Cross-validation, the protocol of Markov and Matsui: accuracy for genre, R² for valence and arousal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import r2_score

from organizer.evaluation.examples import Examples
from organizer.evaluation.scores import Predictions, Tally
from organizer.evaluation.splits import make_folds
from organizer.evaluation.variants import Contest, Variant


@dataclass
class FoldResult:
    variant: Variant
    # Per fold: those of `Tally.add`, or "valence_r2" and "arousal_r2".
    scores: dict[str, list[float]]
    # Per fold. For mood, the examples' rows and their (valence, arousal).
    predictions: Sequence[Predictions | tuple[np.ndarray, np.ndarray]]
    tally: Tally | None = None

    def as_json(self) -> dict[str, Any]:
        entry = self.variant.as_json()
        for name, values in self.scores.items():
            entry |= {name: float(np.mean(values)), f"{name}_deviation": float(np.std(values)), f"{name}_folds": values}
        return entry | self.tally.as_json() if self.tally else entry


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
        guesses: list[list[Any]] = [[] for _ in variants]
        for train, test in splits:
            scaled = sound.scaled_by(train)
            for variant, so_far in zip(variants, guesses, strict=True):
                progress(done, total)
                if examples.moods is not None:
                    so_far.append((test, variant.guess_moods(scaled, examples.moods, train, test)))
                else:
                    so_far.append(variant.guess_genres(scaled, examples, train, train, test))
                done += 1
        results += [_score(examples, *each) for each in zip(variants, guesses, strict=True)]
    return results


def _score(examples: Examples, variant: Variant, guesses: list[Any]) -> FoldResult:
    if examples.moods is not None:
        # A fold of one track, which an artist with one track can be, has no R².
        pairs = [(examples.moods[rows], moods) for rows, moods in guesses if len(rows) > 1]
        r2 = np.array([r2_score(*pair, multioutput="raw_values") for pair in pairs])
        return FoldResult(variant, {"valence_r2": r2[:, 0].tolist(), "arousal_r2": r2[:, 1].tolist()}, guesses)
    tally = Tally(examples)
    scores = [tally.add(each) for each in guesses]
    return FoldResult(variant, {name: [each[name] for each in scores] for name in scores[0]}, guesses, tally)
