"""A scanned collection whose right genres are known, and random draws of labels from it.

The answers for the folder `music` are in `music.csv` beside it, with the columns path and genre.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sqlalchemy import select

from organizer.learn.groups import Groups
from organizer.learn.manifold import Manifold, adjacency, fit_manifold
from organizer.library.predict.analysed import load_analysed, read_deep, read_records
from organizer.library.scan import scan
from organizer.library.store import Library
from organizer.library.store.schema import tracks
from organizer.sheets import read_sheet
from organizer.similarity.graph import SHORTLIST, exact_emds, neighbour_graph, with_exact_emd
from organizer.similarity.measures import Fusion
from organizer.similarity.neighbours import nearest

MEASURES = ("descriptor", "mfcc-emd", "fluctuation", "histogram")


@dataclass(frozen=True)
class Collection:
    name: str
    truth: np.ndarray
    records: np.ndarray
    albums: np.ndarray
    artists: np.ndarray
    deep: dict[int, np.ndarray]

    @property
    def genres(self) -> int:
        return int(self.truth.max()) + 1

    def take(self, rows: np.ndarray) -> "Collection":
        truth = np.unique(self.truth[rows], return_inverse=True)[1]
        return Collection(self.name, truth, self.records[rows], self.albums[rows], self.artists[rows], {})

    def unrelated(self) -> "Collection":
        return replace(self, albums=np.full_like(self.albums, -1), artists=np.full_like(self.artists, -1))

    def manifold(self, measures: Sequence[str] = MEASURES, **options: float | None) -> Manifold:
        """What a library of these tracks would build."""
        fusion = Fusion.fit(measures, self.records, self.deep)
        vectors, rows = fusion.embed(self.records, self.deep), np.arange(len(self.truth))
        candidates, squares = nearest(vectors, rows, SHORTLIST)
        if "mfcc-emd" in measures:
            emds = exact_emds(rows, candidates, lambda needed: self.records["signature"][needed])
            squares = with_exact_emd(rows, candidates, squares, vectors[:, fusion.columns["mfcc-emd"]], emds)
        graph = adjacency(*neighbour_graph(candidates, squares))
        return fit_manifold(vectors, graph, Groups.join(vectors, self.albums, self.artists), **options)

    def draw(self, per_genre: int | Sequence[int], seed: int) -> np.ndarray:
        """So many rows of each genre, but at most two thirds of it."""
        random = np.random.default_rng(seed)
        members = (random.permutation(np.flatnonzero(self.truth == genre)) for genre in range(self.genres))
        counts = np.broadcast_to(per_genre, self.genres)
        return np.concatenate([rows[: min(n, len(rows) * 2 // 3)] for rows, n in zip(members, counts, strict=True)])


def load_collection(folder: Path, *, deep: bool = False) -> Collection:
    """The scan is kept beside the folder, as `music.db`."""
    folder = folder.resolve()
    answers = {row["path"]: row["genre"] for row in read_sheet(f"{folder}.csv", ("path", "genre")).rows}
    with Library(f"{folder}.db") as library:
        scan(library, [folder], kinds=["deep"] * deep)
        with library.read() as db:
            analysed = load_analysed(library, db)
            paths = {row.id: os.path.relpath(os.fsdecode(row.path), folder) for row in db.execute(select(tracks))}
            rows = np.array(sorted(range(len(analysed.ids)), key=lambda row: paths[analysed.ids[row]]))
            ids = analysed.ids[rows]
            truth = np.unique([answers[paths[id_]] for id_ in ids], return_inverse=True)[1]
            records, deeps = read_records(library, db, ids), read_deep(library, db, ids)
    return Collection(folder.name, truth, records, analysed.albums[rows], analysed.artists[rows], deeps)
