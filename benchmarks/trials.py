"""A scanned collection whose right genres are known, the product's learner for it, and random draws of labels.

The answers for the folder `music` are in `music.csv` beside it, with the columns path and genre. Further columns,
such as artist, are kept for the benchmarks that want them.
"""

import csv
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sqlalchemy import delete, select, update

from organizer.learn.learner import Learner
from organizer.library.predict import default_learner
from organizer.library.predict.analysed import load_analysed
from organizer.library.scan import scan
from organizer.library.store import Library, among
from organizer.library.store.schema import analyses, tracks
from organizer.settings import Settings


@dataclass(frozen=True)
class Collection:
    """A row is a track, by rising id."""

    name: str
    library: Path
    ids: np.ndarray
    answers: np.ndarray  # each track's row of the answer sheet, as a dictionary

    def column(self, name: str) -> np.ndarray:
        return np.array([answer.get(name) or "" for answer in self.answers])

    @cached_property
    def truth(self) -> np.ndarray:
        """Each track's genre, numbered in the order of the names."""
        return np.unique(self.column("genre"), return_inverse=True)[1]

    @property
    def genres(self) -> int:
        return int(self.truth.max()) + 1

    def take(self, rows: np.ndarray) -> "Collection":
        return replace(self, ids=self.ids[np.sort(rows)], answers=self.answers[np.sort(rows)])

    def learner(self, settings: Settings | None = None, analysed_as: Mapping[int, bytes] = {}) -> Learner:
        """That of a library which holds just these tracks. `analysed_as` replaces the analyses of some rows."""
        with tempfile.TemporaryDirectory() as scratch, Library(shutil.copy(self.library, scratch), settings) as library:
            with library.write() as db:
                db.execute(delete(tracks).where(~among(tracks.c.id, self.ids)))
                for row, data in analysed_as.items():
                    audio_id = select(tracks.c.audio_id).filter_by(id=int(self.ids[row])).scalar_subquery()
                    db.execute(update(analyses).filter_by(kind="sound", audio_id=audio_id).values(data=data))
            return default_learner(library)[1]

    def draw(self, per_genre: int | Sequence[int], seed: int) -> np.ndarray:
        """So many rows of each genre, but at most two thirds of it."""
        random = np.random.default_rng(seed)
        members = (random.permutation(np.flatnonzero(self.truth == genre)) for genre in range(self.genres))
        counts = np.broadcast_to(per_genre, self.genres)
        return np.concatenate([rows[: min(n, len(rows) * 2 // 3)] for rows, n in zip(members, counts, strict=True)])


def load_collection(folder: Path, *, deep: bool = False) -> Collection:
    """The scan is kept beside the folder, as `music.db`."""
    with open(f"{folder}.csv", encoding="utf-8-sig", newline="") as sheet:
        answers = {row["path"]: row for row in csv.DictReader(sheet)}
    with Library(f"{folder}.db") as library:
        scan(library, [folder.resolve()], kinds=["deep"] * deep)
        with library.read() as db:
            ids = load_analysed(library, db).ids
            paths = {row.id: os.fsdecode(row.path) for row in db.execute(select(tracks.c.id, tracks.c.path))}
    rows = [answers[os.path.relpath(paths[id_], folder.resolve())] for id_ in ids]
    return Collection(folder.name, library.path, ids, np.array(rows))


def percent(values: Sequence[np.ndarray]) -> str:
    joined = np.concatenate(values)
    return f"{100 * joined.mean():.1f}" if len(joined) else "-"
