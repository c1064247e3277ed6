"""Neighbours and label spreading against their peers, side by side, and every command on a large library.

python benchmarks/learning.py emd SCANNED.db       needs pyemd
python benchmarks/learning.py spreading LARGE.db   from large_library.py
python benchmarks/learning.py commands LARGE.db --scanned SCANNED.db   works on a copy
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
from large_library import GENRES, add_tracks, read_real
from scan import run

from organizer.learn.groups import Groups
from organizer.learn.manifold import adjacency, fit_manifold
from organizer.learn.spread import SelfTrainingSample
from organizer.learn.verdict import judge
from organizer.library.predict.space import load_space
from organizer.library.ratings import rate_tracks
from organizer.library.store import Library
from organizer.similarity import neighbours
from organizer.similarity.emd import earth_movers
from organizer.similarity.graph import EMD_SHORTLIST, SHORTLIST, exact_emds, neighbour_graph
from organizer.similarity.measures import Fusion

Result = TypeVar("Result")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def emd_neighbours(records: np.ndarray) -> np.ndarray:
    rows, sketches = np.arange(len(records)), Fusion.fit(["mfcc-emd"], records[:3000], {}).embed(records, {})
    candidates = neighbours.nearest(sketches, rows, EMD_SHORTLIST)[0]
    emds = exact_emds(rows, candidates, lambda needed: records["signature"][needed])
    return np.take_along_axis(candidates, emds.argsort(axis=1)[:, :10], axis=1)


def by_pyemd(signatures: np.ndarray) -> np.ndarray:
    import pyemd

    result, costs, none = np.zeros((len(signatures),) * 2), np.zeros((60, 60)), np.zeros(30)
    shares = signatures[..., 0] / signatures[..., 0].sum(axis=1, keepdims=True)
    for i, ours in enumerate(signatures):
        others = signatures[:i, None]
        ratio, squares = ours[:, None, 20:] / others[..., 20:], (ours[:, None, 1:20] - others[..., 1:20]) ** 2
        for j, cost in enumerate((ratio + 1 / ratio + squares * (1 + ratio) / ours[:, None, 20:] - 2).sum(axis=3)):
            costs[:30, 30:], costs[30:, :30] = cost, cost.T
            result[i, j] = result[j, i] = pyemd.emd(np.r_[shares[i], none], np.r_[none, shares[j]], costs)
    return result


def emd(path: Path) -> None:
    records = read_real(path)
    earth_movers(records["signature"], np.array([0]), np.array([1]))  # load the compiled code
    found, ours = timed(lambda: emd_neighbours(records))
    exact, theirs = timed(lambda: by_pyemd(records["signature"].astype(float)))
    true = (exact + np.diag(np.full(len(exact), np.inf))).argsort(axis=1)[:, :10]
    recall = (found[:, :, None] == true[:, None]).any(axis=1).mean()
    print(f"{len(records)} tracks: {ours:.2f} s, pyemd {theirs:.0f} s, {theirs / ours:.0f} times; found {recall:.1%}")
    for size in (len(records) // 4, len(records) // 2):
        print(f"{size} tracks: {timed(lambda size=size: emd_neighbours(records[:size]))[1]:.2f} s")


def spreading(path: Path) -> None:
    from sklearn.semi_supervised import LabelSpreading

    with Library(path) as library:
        vectors = load_space(library).vectors
    everyone, nobody = np.arange(len(vectors)), np.full(len(vectors), -1)
    truth = neighbours.squared_distances(vectors, neighbours.cluster_centres(vectors, GENRES)).argmin(axis=1)
    rows = np.sort(
        np.concatenate([np.random.default_rng(0).permutation(everyone[truth == g])[:5] for g in range(GENRES)])
    )

    def ours() -> np.ndarray:
        candidates, squares = neighbours.nearest(vectors, everyone, SHORTLIST)
        graph = adjacency(*neighbour_graph(candidates, squares))
        manifold = fit_manifold(vectors, graph, Groups.join(vectors, nobody, nobody))
        judge(manifold, SelfTrainingSample.of(manifold), rows, truth[rows])
        return candidates

    candidates, seconds = timed(ours)
    labels = np.where(np.isin(everyone, rows), truth, -1)
    theirs = timed(lambda: LabelSpreading("knn", n_jobs=-1).fit(vectors, labels))[1]
    some = everyone[:: max(1, len(vectors) // 500)]
    true = neighbours.nearest(vectors, some, 10)[0]
    recall = (candidates[some, :, None] == true[:, None]).any(axis=1).mean()
    print(f"{vectors.shape}: {seconds:.1f} s, LabelSpreading {theirs:.1f} s, {theirs / seconds:.1f} times")
    print(f"the graph holds {recall:.1%} of the true ten nearest")


def commands(path: Path, scanned: Path) -> None:
    track = "/music/Band 31/Record 1/0{} Song.mp3".format
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copy(path, scratch)

        def command(name: str, *arguments: object) -> None:
            cost = run(sys.executable, "-m", "organizer", "--library", copy, *arguments)
            print(f"{name}: {cost.wall:.2f} s, {cost.megabytes:.0f} MB", flush=True)

        command("status", "status")
        command("label", "label", "Genre 1", track(1))
        command("list -n 20, after that label", "list", "-n", 20)
        command("list --json", "list", "--json")
        command("suggest", "suggest")
        command("similar", "similar", track(2))
        command("playlists", "playlists", f"{scratch}/playlists")
        command("graph groups", "graph", "groups")
        with Library(copy) as library:
            add_tracks(library, read_real(scanned), 10)
        command("list -n 20, after adding an album", "list", "-n", 20)
        with Library(copy) as library:
            rate_tracks(library, {id_: (id_ % 3 - 1, id_ % 2) for id_ in range(1, 800, 20)})
        command("list -n 20, after 40 ratings", "list", "-n", 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["emd", "spreading", "commands"])
    parser.add_argument("library", type=Path)
    parser.add_argument("--scanned", type=Path)
    arguments = parser.parse_args()
    if arguments.what == "commands":
        commands(arguments.library, arguments.scanned)
    else:
        {"emd": emd, "spreading": spreading}[arguments.what](arguments.library)


if __name__ == "__main__":
    main()
