"""Derive the fixed coefficients of organizer/learn/confidence.py from collections whose genres are known.

    python benchmarks/confidence.py FOLDER...

Each collection counts alike, whole and in small and lopsided parts, with few labels and many, even and uneven.
Half of the trials leave one genre without labels. Each collection is then scored with coefficients from the others.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from trials import Collection, load_collection

from organizer.learn.confidence import Coefficients, Correction, Evidence, among_strangers, both_right, sigmoid
from organizer.learn.training import TrainingLabels
from organizer.learn.verdict import hold_out

DRAWS = 12
STRANGERS_WEIGHT = 0.2  # how common a library with an unlabelled genre is taken to be, against one without


class Trial(NamedTuple):
    evidence: Evidence
    held: Evidence
    held_right: np.ndarray
    stands_for: np.ndarray
    unlabelled: np.ndarray
    right: np.ndarray
    stranger: np.ndarray
    weight: float


def variants(collection: Collection) -> Iterator[tuple[Collection, float]]:
    yield collection, 1.0
    yield collection.take(np.sort(collection.draw(15, 0))), 0.3
    for genre in np.argsort(-np.bincount(collection.truth), kind="stable")[:2]:
        keep = [1000 if other == genre else 20 for other in range(collection.genres)]
        yield collection.take(np.sort(collection.draw(keep, int(genre)))), 0.3


def run_trials(whole: Collection) -> Iterator[Trial]:
    for collection, weight in variants(whole):
        learner, truth, everyone = collection.learner(), collection.truth, np.arange(len(collection.truth))
        for seed in range(DRAWS):
            random = np.random.default_rng(seed)
            draws = [collection.draw(count, seed) for count in (1, 2, 5, 10)]
            draws.append(collection.draw(random.choice([1, 2, 4, 8, 12], collection.genres), seed))
            draws.append(collection.draw(random.choice([2, 40], collection.genres), seed))
            draws += [random.permutation(everyone)[:count] for count in (5 * collection.genres, len(truth) // 2)]
            for drawn in draws:
                for hidden in (-1, seed % collection.genres):
                    rows = drawn[truth[drawn] != hidden]
                    genres, codes = np.unique(truth[rows], return_inverse=True)
                    if verdict := learner.guess(TrainingLabels(rows, codes)):
                        spread, manifold = verdict.spread, verdict.spread.manifold
                        scores, (places, held) = spread.scores(manifold, everyone), hold_out(spread)
                        evidence = Evidence.gather(spread, manifold, scores, scores.final.argmax(axis=1))
                        outcomes = genres[evidence.chosen] == truth, truth == hidden
                        yield Trial(
                            evidence,
                            held,
                            held.chosen == codes[places],
                            spread.stands_for[places],
                            np.delete(everyone, rows),
                            *outcomes,
                            weight,
                        )


def logistic(examples: list[tuple[Trial, np.ndarray, np.ndarray, np.ndarray | float]]) -> tuple[float, ...]:
    """From each trial's columns, outcomes and weights, over its unlabelled tracks."""
    parts = [
        (x[t.unlabelled], y[t.unlabelled], (w * np.ones(len(y)))[t.unlabelled] * t.weight / len(t.unlabelled))
        for t, x, y, w in examples
    ]
    model = LogisticRegression(C=1e4, solver="newton-cholesky", fit_intercept=False)
    return tuple(model.fit(*map(np.concatenate, zip(*parts, strict=True))).coef_[0].round(2).tolist())


def final_columns(trial: Trial, fitted: Coefficients) -> tuple[np.ndarray, float]:
    correction = Correction.fit(trial.held.best @ fitted.best, trial.held_right, trial.stands_for)
    known = sigmoid(among_strangers(trial.evidence, trial.unlabelled, trial.held, fitted.familiar) @ fitted.known)
    return both_right(correction(trial.evidence.best @ fitted.best), known), correction.bar


def fit(trials: list[Trial]) -> Coefficients:
    best = logistic([(t, t.evidence.best, t.right, 1) for t in trials if not t.stranger.any()])
    # Strangers matter only where the guess would otherwise be sure.
    tempting = [(t, sigmoid(t.evidence.best @ best) > 0.7) for t in trials]
    familiar = logistic([(t, t.evidence.familiar, ~t.stranger, w) for t, w in tempting if t.stranger.any()])
    known = logistic(
        [(t, among_strangers(t.evidence, t.unlabelled, t.held, familiar), ~t.stranger, w) for t, w in tempting]
    )
    fitted = Coefficients(best, familiar, known)
    weights = [STRANGERS_WEIGHT if t.stranger.any() else 1 for t in trials]
    right = logistic([(t, final_columns(t, fitted)[0], t.right, w) for t, w in zip(trials, weights, strict=True)])
    return fitted._replace(right=right)


def score(trials: list[Trial], fitted: Coefficients) -> str:
    sure, right, intruders = [], [], []
    for trial in trials:
        columns, bar = final_columns(trial, fitted)
        confident = sigmoid(columns @ fitted.right) >= bar
        intruders += confident[trial.stranger].tolist()
        if not trial.stranger.any():
            sure += confident[trial.unlabelled].tolist()
            right += trial.right[trial.unlabelled][confident[trial.unlabelled]].tolist()
    return f"confident {np.mean(sure):.1%}, precision {np.mean(right):.1%}, intruders {np.mean(intruders):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    trials = {folder.name: list(run_trials(load_collection(folder))) for folder in parser.parse_args().folders}
    print(fit([trial for found in trials.values() for trial in found]))
    for name in trials if len(trials) > 1 else ():
        # Collections with the same first word hold the same recordings, so they are left out together.
        others = [t for other, found in trials.items() if other.split("-")[0] != name.split("-")[0] for t in found]
        if others:
            print(f"{name}, fitted without it: {score(trials[name], fit(others))}")


if __name__ == "__main__":
    main()
