"""How many estimated mood words are written by default, and how many of those are right, for several ways of rating.

python benchmarks/mood.py LIBRARY --csv moods.csv    # a scanned library, and a sheet path,valence,arousal
python benchmarks/mood.py --table table.csv          # columns valence and arousal from 1 to 9, then features
"""

import argparse
import csv
import os
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from organizer.learn.mood import quadrants, regions, spread_ratings, word_confidence
from organizer.library.mood import mood_features
from organizer.library.store import Library
from organizer.library.tracks import list_tracks
from organizer.settings import MoodSettings


def ways_of_rating(vectors: np.ndarray, truth: np.ndarray, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """Each way's name, and the rows that it rates."""
    random, where = np.random.default_rng(seed), quadrants(truth)

    def from_quadrants(*counts: int) -> np.ndarray:
        shuffled = enumerate(random.permutation(counts))
        return np.concatenate([random.permutation(np.flatnonzero(where == each))[:n] for each, n in shuffled])

    def groups(size: int) -> np.ndarray:
        nearest = {row: np.linalg.norm(vectors - vectors[row], axis=1).argsort() for row in from_quadrants(2, 2, 2, 2)}
        return np.unique(np.concatenate([rows[where[rows] == where[row]][:size] for row, rows in nearest.items()]))

    for count in 3, 10, 30:
        yield f"{count} in each quadrant", from_quadrants(*[count] * 4)
    for count in 20, 60, 200:
        yield f"{count} drawn by lot", random.permutation(len(truth))[:count]
    yield "8 groups of 8 alike tracks", groups(8)
    yield "40 in one quadrant, 2 in the others", from_quadrants(40, 2, 2, 2)
    yield "10 in each of three quadrants", from_quadrants(10, 10, 10, 0)
    yield "10 in each of two quadrants", from_quadrants(10, 10, 0, 0)


def from_library(path: str, sheet: str) -> tuple[np.ndarray, np.ndarray]:
    with open(sheet, encoding="utf-8") as file:
        given = {os.path.basename(row["path"]): (row["valence"], row["arousal"]) for row in csv.DictReader(file)}
    with Library(path) as library:
        ids, vectors = mood_features(library, "scan")
        names = {track.id: os.path.basename(track.path) for track in list_tracks(library)}
    return vectors, np.array([given[names[id_]] for id_ in ids.tolist()], dtype=float)


def from_table(path: str) -> tuple[np.ndarray, np.ndarray]:
    table = np.loadtxt(path, delimiter=",", skiprows=1)
    features = table[:, 2:]
    return (features - features.mean(axis=0)) / features.std(axis=0), (table[:, :2] - 5) / 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", nargs="?")
    parser.add_argument("--csv")
    parser.add_argument("--table")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--bar", type=float, default=MoodSettings().confidence, help="the setting mood.confidence")
    options = parser.parse_args()
    vectors, truth = from_table(options.table) if options.table else from_library(options.library, options.csv)

    shares = defaultdict(list)
    for seed in range(options.seed, options.seed + options.draws):
        for way, rated in ways_of_rating(vectors, truth, seed):
            means, deviations = spread_ratings(vectors, rated, truth[rated])
            sure = word_confidence(vectors, rated, truth[rated], means, deviations) >= options.bar
            right = regions(means) == regions(truth)
            shares[way].append(np.delete([sure, sure & right], rated, axis=1).mean(axis=1))
    print(f"{'ratings':38}written  right   (per cent of the unrated tracks, and of those written)")
    for way, found in shares.items():
        written, right = np.mean(found, axis=0)
        print(f"{way:38}{100 * written:7.1f}{f'{100 * right / written:.0f}' if written else '-':>7}")


if __name__ == "__main__":
    main()
