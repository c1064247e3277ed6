"""What an experiment runs on: tracks whose genre or mood is known, and ways to represent their sound."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from organizer.errors import OrganizerError
from organizer.genre_names import NONE, lineage, parse_label
from organizer.learn.learner import Learner, Sounds
from organizer.learn.mood import quadrants
from organizer.learn.scaling import Standardiser
from organizer.text import fold

QUADRANTS = ["pleasant, lively", "unpleasant, lively", "unpleasant, quiet", "pleasant, quiet"]


def _lineages(label: str) -> list[list[str]]:
    """For each genre of a label, the names from its outermost parent down."""
    try:
        return [lineage(genre) for genre in parse_label(label)] or [[NONE]]
    except OrganizerError:
        return [[label.strip()]]  # A data set may have a class such as ">120 BPM".


def _parents(lineages: Iterable[tuple[int, ...]], names: Sequence[str]) -> np.ndarray:
    parents = np.full(len(names), -1)
    for codes in sorted(set(lineages), key=len, reverse=True):
        for parent, child in pairwise(codes):
            if parents[child] < 0 and child not in _upwards(parent, parents):
                parents[child] = parent
            elif parent not in _upwards(child, parents):
                raise OrganizerError(f"'{names[parent]} > {names[child]}' contradicts another label's nesting.")
    return parents


def _upwards(code: int, parents: np.ndarray) -> list[int]:
    """A genre and its ancestors."""
    return [code, *_upwards(parents[code], parents)] if code >= 0 else []


@dataclass
class Examples:
    """The right answers, a row per track. With `moods`, the quadrants stand for the genres.

    `labels`: each track's genres as indices into `names`, the main one first. "None of my genres" is the name "-".
    `parents`: for each name, that of which it is a sub-genre, or -1.
    `sources`: each track's path, or else the number of its row in a table.
    """

    labels: Sequence[tuple[int, ...]]
    names: list[str]
    parents: np.ndarray
    artists: Sequence[str | None]
    sources: Sequence[str | int]
    moods: np.ndarray | None = None

    @classmethod
    def of_genres(cls, labels: Sequence[str], artists: Sequence[str | None], sources: Sequence[str | int] = ()) -> Self:
        """Labels as they are typed: "Jazz; Vocal", "House > Deep House" or "-".

        Names that differ only in letter case or spacing are one genre, spelled as it first occurs.
        """
        parsed = {label: _lineages(label) for label in dict.fromkeys(labels)}
        spellings = {fold(name): name for name in reversed([*chain.from_iterable(chain(*parsed.values()))])}
        codes = {key: code for code, key in enumerate(sorted(spellings))}
        coded = {label: [tuple(codes[fold(name)] for name in each) for each in its] for label, its in parsed.items()}
        names = [spellings[key] for key in codes]
        genres = [tuple(dict.fromkeys(each[-1] for each in coded[label])) for label in labels]
        return cls(genres, names, _parents(chain(*coded.values()), names), artists, sources or range(len(labels)))

    @classmethod
    def of_moods(cls, moods: ArrayLike, artists: Sequence[str | None], sources: Sequence[str | int] = ()) -> Self:
        """Rows of (valence, arousal), on any scale."""
        points = np.asarray(moods, dtype=float).reshape(-1, 2)
        labels = [(code,) for code in quadrants(points).tolist()]
        return cls(labels, QUADRANTS, np.full(len(QUADRANTS), -1), artists, sources or range(len(labels)), points)

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def classes(self) -> np.ndarray:
        """Each track's main genre."""
        return np.array([label[0] for label in self.labels], int)

    @cached_property
    def several(self) -> bool:
        return any(len(label) > 1 for label in self.labels)

    @property
    def nested(self) -> bool:
        return bool((self.parents >= 0).any())

    @cached_property
    def within(self) -> np.ndarray:
        """(genres, genres): whether the row's genre is the column's, or one of its sub-genres."""
        return self.matrix([_upwards(code, self.parents) for code in range(len(self.names))])

    def matrix(self, labels: Sequence[Sequence[int]]) -> np.ndarray:
        """(labels, genres): whether the label names the genre."""
        named = np.zeros((len(labels), len(self.names)), bool)
        named[np.repeat(np.arange(len(labels)), list(map(len, labels))), list(chain(*labels))] = True
        return named

    def take(self, rows: np.ndarray) -> Self:
        columns = {name: [getattr(self, name)[row] for row in rows] for name in ("labels", "artists", "sources")}
        return replace(self, moods=None if self.moods is None else self.moods[rows], **columns)  # type: ignore[arg-type]

    def lone_classes(self) -> list[str]:
        counts = Counter(chain(*self.labels))
        return [self.names[label[0]] for label in self.labels if len(label) == counts[label[0]] == 1]

    def artist_numbers(self) -> np.ndarray:
        """From 0, with -1 for a track without an artist."""
        return np.unique(["", *(fold(artist or "") for artist in self.artists)], return_inverse=True)[1][1:] - 1

    def artist_groups(self) -> np.ndarray:
        """A number per artist. A track without one is a group of its own."""
        numbers = self.artist_numbers()
        if (numbers < 0).all():
            raise OrganizerError("--by-artist needs artists, from the files' tags or from a column named 'artist'.")
        return np.where(numbers >= 0, numbers, -1 - np.arange(len(numbers)))


@dataclass
class Representation:
    """A row per example: "raw" features yet to be standardised, finished "vectors", or "distances" to all examples.

    `library` gives the learner of the library that the examples come from, and their rows in it.
    """

    name: str
    matrix: np.ndarray
    kind: Literal["raw", "vectors", "distances"]
    library: Callable[[], tuple[Learner, np.ndarray]] | None = None
    _learner: tuple[Learner, np.ndarray] | None = field(default=None, init=False, repr=False)

    def learner(self, examples: Examples) -> tuple[Learner, np.ndarray]:
        """The default learner on these vectors, and each example's row in it. What needs no labels is kept."""
        if self._learner is None and self.library:
            self._learner = self.library()
        elif self._learner is None:
            sounds = Sounds.of_vectors(self.matrix, artists=examples.artist_numbers())
            self._learner = Learner(sounds), np.arange(len(examples))
        return self._learner

    def scaled_by(self, train: np.ndarray) -> Self:
        """With raw features standardised on the rows in `train` alone."""
        if self.kind != "raw":
            return self
        return replace(self, matrix=Standardiser().fit(self.matrix[train]).transform(self.matrix), kind="vectors")

    def view(self, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        """These rows as input to an estimator that is fitted on the rows in `fitted`."""
        return self.matrix[np.ix_(rows, fitted)] if self.kind == "distances" else self.matrix[rows]
