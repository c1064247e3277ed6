"""A scanned collection whose right genres are known, the product's learner for it, and random draws of labels.

The answers for the folder `music` are in `music.csv` beside it, with the columns path and genre. Further columns,
such as artist, are kept for the benchmarks that want them.
"""

import csv
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sqlalchemy import delete, select, update

from organizer.genre_names import parse_label
from organizer.learn.active import plan_questions
from organizer.learn.learner import Learner
from organizer.learn.training import TrainingLabels
from organizer.library.predict import Guesses, default_learner, guess_genres
from organizer.library.predict.analysed import load_analysed
from organizer.library.scan import scan
from organizer.library.store import Library, among
from organizer.library.store.genre_table import GenreTree, drop_unused_genres
from organizer.library.store.label_table import StoredLabel, write_labels
from organizer.library.store.schema import analyses, labels, questions, tracks
from organizer.library.suggest import suggest_tracks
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

    @contextmanager
    def opened(self, settings: Settings | None = None) -> Iterator[Library]:
        """A passing library that holds just these tracks."""
        with tempfile.TemporaryDirectory() as scratch, Library(shutil.copy(self.library, scratch), settings) as library:
            with library.write() as db:
                db.execute(delete(tracks).where(~among(tracks.c.id, self.ids)))
            yield library

    def learner(self, settings: Settings | None = None, analysed_as: Mapping[int, bytes] = {}) -> Learner:
        """That library's learner. `analysed_as` replaces the analyses of some rows."""
        with self.opened(settings) as library:
            with library.write() as db:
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


class User:
    """Labels the library of a collection, and knows what to say for every row."""

    def __init__(self, collection: Collection, library: Library) -> None:
        self.collection, self.library = collection, library
        self.says, self.unlabelled = collection.column("genre"), np.ones(len(collection.ids), bool)

    def start_again(self, says: np.ndarray) -> None:
        self.says, self.unlabelled[:] = says, True
        with self.library.write() as db:
            for table in (questions, labels):
                db.execute(delete(table))
            drop_unused_genres(db)

    def label(self, rows: np.ndarray) -> None:
        with self.library.write() as db:
            tree, given = GenreTree(db), {}
            for id_, text in zip(self.collection.ids[rows].tolist(), self.says[rows].tolist(), strict=True):
                given[id_] = StoredLabel(tuple(tree.ensure(name).id for name in parse_label(text)), "track")
            write_labels(db, given)
        self.unlabelled[rows] = False

    def answer(self, count: int) -> None:
        """Five questions at a time."""
        for done in range(0, count, 5):
            self.label(np.searchsorted(self.collection.ids, suggest_tracks(self.library, min(5, count - done))))

    def guesses(self) -> tuple[np.ndarray, np.ndarray, Guesses]:
        """For the unlabelled tracks, the main guess ("-" for none) and whether it would be written; and all else."""
        guesses = guess_genres(self.library)
        best = guesses.best[self.unlabelled]
        return np.array([*guesses.genres, "-"])[best], guesses.confident[self.unlabelled] & (best >= 0), guesses


def follow_questions(learner: Learner, truth: np.ndarray, rows: np.ndarray, count: int, seed: int) -> TrainingLabels:
    """The labels of `rows`, and the answers to `count` questions, five at a time."""
    given, lots = TrainingLabels(rows, truth[rows]), np.random.default_rng(seed + 1).permutation(len(truth))
    for done in range(0, count, 5):
        allowed, manifold = lots[~np.isin(lots, given.rows)], learner.kernel(given).manifold
        new, checking = plan_questions(manifold, learner.guess(given), given.rows, allowed, min(5, count - done))
        rows, asked, checked = np.r_[given.rows, new], np.r_[given.asked, new], np.r_[given.checked, new[checking]]
        given = TrainingLabels(rows, truth[rows], asked=asked, checked=checked)
    return given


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
