"""Neighbours and label spreading against their peers, side by side. Times are processor seconds.

python benchmarks/learning.py emd SCANNED.db
python benchmarks/learning.py spreading LARGE.db   from large_library.py
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from large_library import GENRES, read_real

from organizer.learn.learner import Learner, Sounds
from organizer.learn.training import TrainingLabels
from organizer.library.predict.space import load_space
from organizer.library.store import Library
from organizer.similarity import neighbours
from organizer.similarity.emd import by_pyemd, by_simplex, earth_movers
from organizer.similarity.graph import EMD_SHORTLIST, SHORTLIST, exact_emds
from organizer.similarity.measures import Fusion

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def emd_neighbours(records: np.ndarray) -> np.ndarray:
    rows, sketches = np.arange(len(records)), Fusion.fit(["mfcc-emd"], records[:3000], {}).embed(records, {})
    candidates = neighbours.nearest(sketches, rows, EMD_SHORTLIST)[0]
    emds = exact_emds(rows, candidates, lambda needed: records["signature"][needed], by_simplex)
    return np.take_along_axis(candidates, emds.argsort(axis=1)[:, :10], axis=1)


def emd(path: Path) -> None:
    records = read_real(path)
    earth_movers(records["signature"], np.array([0]), np.array([1]), by_simplex)  # load the compiled code
    found, ours = timed(lambda: emd_neighbours(records))
    exact, pairs = np.zeros((len(records),) * 2), np.triu_indices(len(records), 1)
    exact[pairs], theirs = timed(lambda: earth_movers(records["signature"], *pairs, by_pyemd))
    exact += exact.T
    true = (exact + np.diag(np.full(len(exact), np.inf))).argsort(axis=1)[:, :10]
    recall = (found[:, :, None] == true[:, None]).any(axis=1).mean()
    print(f"{len(records)} tracks: {ours:.2f} s, pyemd {theirs:.0f} s, {theirs / ours:.0f} times; found {recall:.1%}")
    some = [side[:: max(1, len(side) // 2000)] for side in pairs]
    for solver in by_simplex, by_pyemd:
        seconds = timed(lambda solver=solver: earth_movers(records["signature"], *some, solver))[1]
        print(f"{solver.__name__}: {1000 * seconds / len(some[0]):.2f} ms a pair")
    for size in (len(records) // 4, len(records) // 2):
        print(f"{size} tracks: {timed(lambda size=size: emd_neighbours(records[:size]))[1]:.2f} s")


def spreading(path: Path) -> None:
    from sklearn.semi_supervised import LabelSpreading

    with Library(path) as library:
        vectors = load_space(library).vectors
    everyone = np.arange(len(vectors))
    truth = neighbours.squared_distances(vectors, neighbours.cluster_centres(vectors, GENRES)).argmin(axis=1)
    rows = np.sort(
        np.concatenate([np.random.default_rng(0).permutation(everyone[truth == g])[:5] for g in range(GENRES)])
    )

    def ours() -> Sounds:
        sounds = Sounds.of_vectors(vectors)
        Learner(sounds).guess(TrainingLabels(rows, truth[rows]))
        return sounds

    sounds, seconds = timed(ours)
    labels = np.where(np.isin(everyone, rows), truth, -1)
    theirs = timed(lambda: LabelSpreading("knn", n_jobs=-1).fit(vectors, labels))[1]
    some = everyone[:: max(1, len(vectors) // 500)]
    true = neighbours.nearest(sounds.vectors, some, 10)[0]
    candidates = neighbours.nearest(sounds.vectors, everyone, SHORTLIST)[0]
    recall = (candidates[some, :, None] == true[:, None]).any(axis=1).mean()
    print(f"{vectors.shape}: {seconds:.1f} s, LabelSpreading {theirs:.1f} s, {theirs / seconds:.1f} times")
    print(f"the shortlists hold {recall:.1%} of the true ten nearest")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["emd", "spreading"])
    parser.add_argument("library", type=Path)
    arguments = parser.parse_args()
    {"emd": emd, "spreading": spreading}[arguments.what](arguments.library)


if __name__ == "__main__":
    main()
