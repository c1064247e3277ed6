"""The one place for the rule that a track has the genres of its label, and else those that were guessed."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from organizer.library.store import among
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.guessed import GuessedGenres
from organizer.library.store.schema import labels

NOTHING, LABEL, PREDICTED = range(3)
SOURCES = (None, "label", "predicted")

_FEW = 5000  # Up to this many tracks, looking up their labels is quicker than reading all.


@dataclass
class TrackGenre:
    name: str
    parent: str | None
    confidence: float  # The probability that the track has this genre; 1 for a label.
    confident: bool


class AssignedGenres:
    """The genres of many tracks as arrays, so that only the page asked for becomes objects.

    Per track, in the order of `ids`: `source`, `origin`, and of the main genre `main` (an index into `names`, or -1),
    `confidence` (-1 without label or guess) and `confident`. `none` is true for "none of my genres", as a label or a
    sure guess. `entries` has every genre of every track, the main one first,
    with the fields row (an index into `ids`), code (into `names`), confidence and confident.
    """

    def __init__(self, db: Connection, ids: NDArray[np.int64], guesses: GuessedGenres | None) -> None:
        self.ids, self.tree = ids, GenreTree(db)
        self.names = [genre.name for genre in self.tree.by_id.values()]
        self.source, self.origin = np.full(len(ids), NOTHING), np.full(len(ids), None, dtype=object)
        self.none = np.zeros(len(ids), bool)
        parts = [self._labelled(db)]
        if guesses is not None:
            parts += self._guessed(guesses)
        entries = np.concatenate(parts)
        self.entries = entries[np.argsort(entries["row"], kind="stable")]

        first = self.entries[np.flatnonzero(np.diff(self.entries["row"], prepend=-1))]
        labelled = self.source == LABEL
        self.source[first["row"][~labelled[first["row"]]]] = PREDICTED
        self.main, self.confidence, self.confident = np.full(len(ids), -1), np.where(labelled, 1.0, -1.0), labelled
        for column, name in (self.main, "code"), (self.confidence, "confidence"), (self.confident, "confident"):
            column[first["row"]] = first[name]

    def _labelled(self, db: Connection) -> NDArray:
        query = select(*labels.c["track_id", "genre_id", "origin"]).order_by(labels.c.track_id, labels.c.position)
        given = db.execute(query.where(among(labels.c.track_id, self.ids)) if len(self.ids) < _FEW else query).all()
        rows = self._rows(np.array([row[0] for row in given], np.int64))
        genre_ids, here = np.array([row[1] or 0 for row in given], np.int64), rows >= 0
        self.source[rows[here]] = LABEL
        self.origin[rows[here]] = np.array([row[2] for row in given], dtype=object)[here]
        self.none[rows[here & (genre_ids == 0)]] = True
        here &= genre_ids > 0
        return _entries(rows[here], np.searchsorted(list(self.tree.by_id), genre_ids[here]), 1.0, True)

    def _guessed(self, guesses: GuessedGenres) -> list[NDArray]:
        # The guesses may be a moment older than the labels, and know a genre by a name that has changed since.
        found = [self.tree.successor(0, name) for name in guesses.genres]
        self.names += [name for name, genre in zip(guesses.genres, found, strict=True) if genre is None]
        code_of = {name: code for code, name in enumerate(self.names)}
        names = (genre.name if genre else name for name, genre in zip(guesses.genres, found, strict=True))
        codes = np.array([*map(code_of.get, names), -1])
        rows = self._rows(guesses.track_ids)
        rows[np.append(self.source, NOTHING)[rows] == LABEL] = -1
        self.none[rows[(rows >= 0) & (guesses.best < 0) & guesses.confident]] = True
        further = guesses.further
        parts = [
            _entries(rows, codes[guesses.best], guesses.confidence, guesses.confident),
            _entries(rows[further.rows], codes[further.codes], further.confidence, further.confident),
        ]
        return [part[(part["row"] >= 0) & (part["code"] >= 0)] for part in parts]

    def _rows(self, track_ids: NDArray) -> NDArray[np.intp]:
        """Where each lies in `ids`, or -1."""
        order = np.append(np.argsort(self.ids, kind="stable"), -1)
        rows = order[np.searchsorted(self.ids[order[:-1]], track_ids)]
        return np.where(np.append(self.ids, -1)[rows] == track_ids, rows, -1)

    def having(self, names: Collection[str], confident: bool | None = None) -> NDArray[np.bool_]:
        """Which tracks have any of these genres: surely (True), only unsurely (False), or either way."""
        matching = self.entries[np.array([name in names for name in self.names], bool)[self.entries["code"]]]
        at_all = np.bincount(matching["row"], minlength=len(self.ids)) > 0
        surely = np.bincount(matching["row"], matching["confident"], len(self.ids)) > 0
        return at_all if confident is None else at_all & (surely == confident)

    def count(self, source: int, confident: bool) -> Counter[str]:
        """The tracks of each genre."""
        entries = self.entries
        codes = entries["code"][(self.source[entries["row"]] == source) & (entries["confident"] == confident)]
        return Counter(dict(zip(self.names, np.bincount(codes, minlength=len(self.names)).tolist(), strict=True)))

    def by_track(self) -> list[list[TrackGenre]]:
        parents, names = self.tree.parents(), self.names
        codes, *sureness = (self.entries[name].tolist() for name in ("code", "confidence", "confident"))
        named = list(map(names.__getitem__, codes))
        genres = list(map(TrackGenre, named, map(parents.get, named), *sureness))
        ends = np.bincount(self.entries["row"], minlength=len(self.ids)).cumsum().tolist()
        return [genres[start:end] for start, end in pairwise([0, *ends])]


def _entries(rows: NDArray, codes: NDArray, confidence: NDArray | float, confident: NDArray | bool) -> NDArray:
    entries = np.empty(len(rows), [("row", np.intp), ("code", np.intp), ("confidence", float), ("confident", bool)])
    entries["row"], entries["code"], entries["confident"] = rows, codes, confident
    entries["confidence"] = np.round(confidence, 6)  # More digits mean nothing, and are slow to print.
    return entries
