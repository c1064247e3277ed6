"""What an experiment runs on: tracks whose genre or mood is known, and ways to represent their sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from organizer.errors import OrganizerError
from organizer.learn.mood import quadrants
from organizer.learn.scaling import Standardiser
from organizer.text import fold

QUADRANTS = ["pleasant, lively", "unpleasant, lively", "unpleasant, quiet", "pleasant, quiet"]


@dataclass
class Examples:
    """The right answers, a row per track. `classes` index `names`; with `moods`, they are the quadrants."""

    classes: np.ndarray
    names: list[str]
    artists: Sequence[str | None]
    moods: np.ndarray | None = None

    @classmethod
    def of_genres(cls, genres: Sequence[str], artists: Sequence[str | None]) -> Self:
        """Names that differ only in letter case or spacing are one genre, spelled as it first occurs."""
        _, first, codes = np.unique([fold(genre) for genre in genres], return_index=True, return_inverse=True)
        return cls(codes, [genres[row].strip() for row in first], artists)

    @classmethod
    def of_moods(cls, moods: ArrayLike, artists: Sequence[str | None]) -> Self:
        """Rows of (valence, arousal), on any scale."""
        points = np.asarray(moods, dtype=float).reshape(-1, 2)
        return cls(quadrants(points), QUADRANTS, artists, points)

    def __len__(self) -> int:
        return len(self.classes)

    def take(self, rows: np.ndarray) -> Self:
        moods = None if self.moods is None else self.moods[rows]
        return replace(self, classes=self.classes[rows], artists=[self.artists[row] for row in rows], moods=moods)

    def lone_classes(self) -> list[str]:
        return [self.names[code] for code in np.flatnonzero(np.bincount(self.classes) == 1)]

    def artist_groups(self) -> np.ndarray:
        """A number per artist. A track without one is a group of its own."""
        keys = [fold(artist or "") for artist in self.artists]
        if not any(keys):
            raise OrganizerError("--by-artist needs artists, from the files' tags or from a column named 'artist'.")
        return np.where([bool(key) for key in keys], np.unique(keys, return_inverse=True)[1], -1 - np.arange(len(keys)))


@dataclass
class Representation:
    """A row per example: "raw" features yet to be standardised, finished "vectors", or "distances" to all examples."""

    name: str
    matrix: np.ndarray
    kind: Literal["raw", "vectors", "distances"]

    def scaled_by(self, train: np.ndarray) -> Self:
        """With raw features standardised on the rows in `train` alone."""
        if self.kind != "raw":
            return self
        return replace(self, matrix=Standardiser().fit(self.matrix[train]).transform(self.matrix), kind="vectors")

    def view(self, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """These rows as input to an estimator that is fitted on the rows in `fitted`."""
        return self.matrix[np.ix_(rows, fitted)] if self.kind == "distances" else self.matrix[rows]
