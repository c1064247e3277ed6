"""Derive the starting coefficients of organizer/learn/confidence.py from collections whose genres are known.

    python benchmarks/confidence.py FOLDER...

Each collection is used whole, in parts of 100 tracks, reduced to two or three genres, and without the descriptor,
with labels given in many habits. Each is then scored with coefficients fitted on the others. Collections whose names
start with the same word are taken to hold the same recordings, and are left out together.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from labelling import first_labels, parts_of
from sklearn.linear_model import LogisticRegression
from trials import Collection, follow_questions, load_collection, percent

from organizer.learn.confidence import (
    Assessment,
    Coefficients,
    coverage_columns,
    familiar_columns,
    lead_columns,
    sigmoid,
)
from organizer.learn.evidence import Examination, examine
from organizer.learn.learner import Learner
from organizer.learn.spread import ROUNDS
from organizer.learn.training import FlatLabels, TrainingLabels
from organizer.learn.verdict import decide
from organizer.settings import parse_settings

DRAWS = 24
FEW_STRANGERS, MANY_STRANGERS = 0.1, 0.3  # shares of the unlabelled tracks that are of no labelled genre


class Trial(NamedTuple):
    variant: str
    habit: str
    found: Examination
    right: np.ndarray  # for each unlabelled track
    stranger: np.ndarray  # likewise


def variants(whole: Collection, draws: int) -> Iterator[tuple[str, Collection, Learner, int]]:
    yield "whole", whole, whole.learner(), draws
    for part in parts_of(whole, 3):
        yield "100 tracks", part, part.learner(), max(1, draws // 4)
    for seed, count in enumerate([2, 3]):
        kept = np.random.default_rng(seed).permutation(whole.genres)[:count]
        part = whole.take(np.flatnonzero(np.isin(whole.truth, kept)))
        yield "few genres", part, part.learner(), max(1, draws // 4)
    crude = parse_settings({"learn": {"measures": ["mfcc-emd", "fluctuation", "histogram"]}})
    yield "no descriptor", whole, whole.learner(crude), max(1, draws // 4)


def labellings(collection: Collection, learner: Learner, seed: int) -> Iterator[tuple[str, TrainingLabels]]:
    truth, random = collection.truth, np.random.default_rng(seed)
    habits = ["even", "half", "two", "lopsided", "most", *["artists"] * bool(collection.column("artist").any())]
    drawn = [(habit, first_labels(collection, habit, seed)) for habit in habits]
    drawn += [(habit, first_labels(collection, habit, seed + 1000)) for habit in ("even", "half")]
    drawn.append(("uneven", collection.draw(random.choice([2, 4, 8, 16], collection.genres), seed)))
    drawn.append(("all but one", collection.draw(random.permutation([0] + [6] * (collection.genres - 1)), seed)))
    drawn.append(("ten of each", collection.draw(10, seed)))
    half = random.permutation(collection.genres) < (collection.genres + 1) // 2
    drawn += [(f"{habit}, in half", rows[half[truth[rows]]]) for habit, rows in drawn if habit in ("uneven", "artists")]
    for habit, rows in drawn:
        yield habit, TrainingLabels(rows, truth[rows])
    for habit, count in ("two+30", 30), ("asked50", 47):
        if len(truth) > 90:
            yield habit, follow_questions(learner, truth, first_labels(collection, habit, seed), count, seed)


def run_trials(whole: Collection, draws: int) -> Iterator[Trial]:
    for number, (variant, collection, learner, count) in enumerate(variants(whole, draws)):
        for seed in range(100 * number, 100 * number + count):
            for habit, labels in labellings(collection, learner, seed):
                if len(genres := np.unique(labels.codes)) > 1:
                    found = examine(*learner.kernel(labels), FlatLabels.of(labels), ROUNDS, crude=learner.crude)[1]
                    truth = collection.truth[found.unlabelled]
                    right = genres[found.tracks.chosen[found.unlabelled]] == truth
                    yield Trial(variant, habit, found, right, ~np.isin(truth, genres))


def logistic(examples: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> tuple[float, ...]:
    """From columns, outcomes and weights."""
    model = LogisticRegression(C=100, solver="newton-cholesky", fit_intercept=False)
    return tuple(model.fit(*map(np.concatenate, zip(*examples, strict=True))).coef_[0].round(2).tolist())


def fit(trials: list[Trial]) -> Coefficients:
    # In a lopsided library every genre has a label, yet most have too few to count: it is of neither kind.
    trials = [trial for trial in trials if trial.habit != "lopsided"]
    leads, coverage, if_covered, if_not = [], [], [], []
    for _, _, found, right, stranger in trials:
        lead, familiar = lead_columns(found.tracks, found.traits), familiar_columns(found)
        lead, familiar, alike = lead[found.unlabelled], familiar[found.unlabelled], np.full(len(right), 1 / len(right))
        # What matters most is the confidence of the guesses that might be written.
        tempting = alike * (0.2 + sigmoid(lead[:, 1] + lead[:, 2] - 2.5))
        if stranger.mean() < FEW_STRANGERS:
            leads.append((lead, right, tempting * ~stranger))
        if stranger.mean() > MANY_STRANGERS:
            if_not.append((familiar, ~stranger, alike))
        else:
            if_covered.append((familiar, ~stranger, tempting * np.where(stranger, 0.5, 1)))
        if not FEW_STRANGERS / 2 < stranger.mean() < MANY_STRANGERS:
            coverage.append((coverage_columns(found)[None], np.array([stranger.mean() < MANY_STRANGERS]), np.ones(1)))
    return Coefficients(*map(logistic, (leads, coverage, if_covered, if_not)))


def score(trials: list[Trial], fitted: Coefficients) -> dict[tuple[str, str], str]:
    """Written / precision / wrong, in per cent, by variant and habit."""
    tallies = defaultdict(list)
    for variant, habit, found, right, _ in trials:
        written = decide(found, Assessment.of(found, fitted))[2][found.unlabelled, 0]
        tallies[variant, habit].append((written, right[written], written & ~right))
    return {key: "/".join(map(percent, zip(*tally, strict=True))) for key, tally in tallies.items()}


def trials_of(folders: list[Path], draws: int = DRAWS) -> dict[str, list[Trial]]:
    return {folder.name: list(run_trials(load_collection(folder), draws)) for folder in folders}


def fitted_without_each(trials: dict[str, list[Trial]]) -> dict[str, Coefficients]:
    others = {
        name: [trial for other in trials if other.split("-")[0] != name.split("-")[0] for trial in trials[other]]
        for name in trials
    }
    return {name: fit(found) for name, found in others.items() if found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=DRAWS)
    arguments = parser.parse_args()
    trials = trials_of(arguments.folders, arguments.draws)
    print(fit([trial for found in trials.values() for trial in found]))
    for name, fitted in fitted_without_each(trials).items():
        print(f"{name}, fitted without it (written/precision/wrong):")
        for (variant, habit), figures in score(trials[name], fitted).items():
            print(f"  {variant}, {habit}: {figures}")


if __name__ == "__main__":
    main()
