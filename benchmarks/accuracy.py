"""Accuracy and confidence from a few labels, on collections whose genres are known.

    python benchmarks/accuracy.py FOLDER... [--per-genre 1 5 10] [--deep] [--ablation] [--guided] [--wrong 0.1]

The answers for the folder `music` are in `music.csv` beside it (path,genre), and its scan is kept as `music.db`.
Figures are per cent of the unlabelled tracks, over seeded draws of labels.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from trials import Collection, follow_questions, load_collection, percent

from organizer.learn import learner as learning
from organizer.learn import spread
from organizer.learn.learner import Learner
from organizer.learn.training import TrainingLabels
from organizer.learn.verdict import Verdict
from organizer.settings import LearnSettings, Settings, parse_settings
from organizer.similarity import geometry


def guess(
    collection: Collection, learner: Learner, rows: np.ndarray, given: np.ndarray | None = None
) -> tuple[np.ndarray, Verdict | None]:
    """Which tracks are guessed right. `given` are the labels if they are not the true ones."""
    verdict = learner.guess(TrainingLabels(rows, collection.truth[rows] if given is None else given))
    return (verdict.best if verdict else -1) == collection.truth, verdict


def report(collection: Collection, learner: Learner, per_genre: int, draws: int, wrong: float) -> str:
    right, sure, precise, stated, intruders = [], [], [], [], []
    for seed in range(draws):
        rows, random = collection.draw(per_genre, seed), np.random.default_rng(seed)
        given, mistaken = collection.truth[rows], random.permutation(len(rows))[: round(wrong * len(rows))]
        given[mistaken] = (given[mistaken] + random.integers(1, collection.genres, len(mistaken))) % collection.genres
        hits, verdict = guess(collection, learner, rows, given)
        assert verdict
        hits, confident, confidence = (
            np.delete(values, rows) for values in (hits, verdict.confident, verdict.confidence)
        )
        right.append(hits), sure.append(confident), precise.append(hits[confident]), stated.append(confidence)
        hidden = collection.truth == seed % collection.genres
        if verdict := guess(collection, learner, rows[~hidden[rows]])[1]:
            intruders.append(verdict.confident[hidden])
    columns = {"accuracy": right, "mean confidence": stated, "confident": sure, "precision": precise}
    return ", ".join(f"{name} {percent(values)}" for name, values in (columns | {"intruders": intruders}).items())


def guided(collection: Collection, learner: Learner, budget: int, draws: int) -> str:
    """Suggestions in batches of five after three blind labels, against blind labels alone."""
    everyone, hits = np.arange(len(collection.truth)), ([], [])
    for seed in range(draws):
        blind = np.random.default_rng(seed).permutation(everyone)[:budget]
        asked = follow_questions(learner, collection.truth, blind[:3], budget - 3, seed)
        for found, labels in zip(hits, (TrainingLabels(blind, collection.truth[blind]), asked), strict=True):
            verdict = learner.guess(labels)
            assert verdict
            found.append(np.delete(verdict.best == collection.truth, np.r_[blind, asked.rows]))
    return f"blind {percent(hits[0])}, suggested {percent(hits[1])}"


def using(measures: list[str]) -> Settings:
    return parse_settings({"learn": {"measures": measures}})


def ablations(collection: Collection, measures: list[str]) -> Iterator[tuple[str, Learner]]:
    """Each learner is used while its part is switched off."""
    sounds = collection.learner(using(measures)).sounds
    yield "everything", Learner(sounds)
    yield "no album or artist edges", Learner(sounds.unrelated())
    switches = {
        "exact kernel": patch.object(learning, "fit_manifold", partial(learning.fit_manifold, rank=None)),
        "no neighbour graph": patch.object(learning, "SMOOTHING", 0),
        "no self-training": patch.object(learning, "ROUNDS", 0),
        "no balancing": patch.object(spread, "unfairness", return_value=0),
    }
    for name, switch in switches.items():
        with switch:
            yield name, Learner(sounds)
    with patch.object(geometry, "_discount", lambda differences, _: np.eye(differences.shape[1], dtype="f4")):
        yield "no whitening within tracks", collection.learner(using(measures))
    for measure in measures:
        yield f"no {measure}", collection.learner(using([m for m in measures if m != measure]))
    yield "plain RLS", Learner(sounds, plain=True)


def ablate(collection: Collection, measures: list[str], per_genre: int, draws: int) -> None:
    counts = [np.random.default_rng(seed).choice([1, 2, 4, 8, 12], collection.genres) for seed in range(draws)]
    even = [collection.draw(per_genre, seed) for seed in range(draws)]
    uneven = [collection.draw(counts[seed], seed) for seed in range(draws)]
    for name, learner in ablations(collection, measures):
        found = [
            percent([np.delete(guess(collection, learner, rows)[0], rows) for rows in drawn])
            for drawn in (even, uneven)
        ]
        print(f"  {name}: {found[0]}; with 1 to 12 labels a genre {found[1]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--per-genre", type=int, nargs="+", default=[5])
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--deep", action="store_true")
    parser.add_argument("--measures", nargs="+", default=[m for m in LearnSettings().measures if m != "deep"])
    parser.add_argument("--tracks-per-genre", type=int, help="use only so many tracks, for a small library")
    parser.add_argument("--wrong", type=float, default=0, help="the share of labels to falsify")
    parser.add_argument("--guided", action="store_true", help="also compare suggested labels with blind ones")
    parser.add_argument("--ablation", action="store_true", help="also switch each part off in turn")
    arguments = parser.parse_args()
    measures = arguments.measures + ["deep"] * arguments.deep
    for folder in arguments.folders:
        collection = load_collection(folder, deep=arguments.deep)
        if arguments.tracks_per_genre:
            collection = collection.take(collection.draw(arguments.tracks_per_genre, 0))
        learner = collection.learner(using(measures))
        for count in arguments.per_genre:
            print(
                f"{collection.name}, {count} a genre:",
                report(collection, learner, count, arguments.draws, arguments.wrong),
            )
            if arguments.guided:
                print("  " + guided(collection, learner, count * collection.genres, arguments.draws))
            if arguments.ablation:
                ablate(collection, measures, count, arguments.draws)


if __name__ == "__main__":
    main()
