"""Labels in the form that the learner takes."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

NONE = -1  # As a label, "none of my genres". As a guess, that or no guess at all.


def _nothing() -> NDArray:
    return np.zeros(0, np.intp)


@dataclass(frozen=True)
class TrainingLabels:
    """One entry for each genre of each labelled track. A track's main genre comes before its others.

    `rows`: (entries,) the tracks, as indices into the learner's vectors.
    `codes`: (entries,) the genres, as numbers from 0 that may have gaps, or NONE.
    `parents`: by genre, the genre of which it is a sub-genre, or -1. May be left empty.
    `adopted`: the rows whose label was taken from the file's tags, and may be wrong.
    `asked`: the rows whose label answered a question of ours. `checked`: those of them that were drawn by lot.
    """

    rows: NDArray
    codes: NDArray
    parents: NDArray = field(default_factory=_nothing)
    adopted: NDArray = field(default_factory=_nothing)
    asked: NDArray = field(default_factory=_nothing)
    checked: NDArray = field(default_factory=_nothing)

    def main(self) -> tuple[NDArray, NDArray]:
        """Each labelled row once, in the order given, and the code of its main genre."""
        first = np.sort(np.unique(self.rows, return_index=True)[1])
        return self.rows[first], self.codes[first]


@dataclass(frozen=True)
class FlatLabels:
    """Labels among genres of which none contains another, numbered from 0 with no gap. One entry for each track."""

    rows: NDArray
    codes: NDArray  # of the main genres
    members: NDArray[np.bool_]  # (labels, genres): all genres of each label
    adopted: NDArray[np.bool_]
    asked: NDArray[np.bool_]
    checked: NDArray[np.bool_]
    none: NDArray[np.bool_]  # "None of my genres", which is then the genre 0.
    trust: NDArray  # how much each label counts, at most 1

    @classmethod
    def of(cls, labels: TrainingLabels) -> Self:
        """The genres become the distinct codes of `labels`, rising."""
        used, codes = np.unique(labels.codes, return_inverse=True)
        rows, first, places = np.unique(labels.rows, return_index=True, return_inverse=True)
        members = np.zeros((len(rows), len(used)), bool)
        members[places, codes] = True
        marks = (np.isin(rows, marked) for marked in (labels.adopted, labels.asked, labels.checked))
        return cls(rows, codes[first], members, *marks, labels.codes[first] == NONE, np.ones(len(rows)))  # type: ignore[call-arg]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: NDArray) -> Self:
        return type(self)(*(values[places] for values in vars(self).values()))

    @property
    def counts(self) -> NDArray:
        """The labels of each genre."""
        return np.count_nonzero(self.members, axis=0)

    @property
    def several(self) -> float:
        """The share of the labels that have more than one genre."""
        return float(np.mean(np.count_nonzero(self.members, axis=1) > 1))

    def together(self, doubt: float = 0.5) -> NDArray[np.float32]:
        """(genres, genres): the share of the first genre's labels that also have the second.

        `doubt` is a number of labels that lack the second, added to those that there are.
        """
        members = self.members[np.count_nonzero(self.members, axis=1) > 1].astype(np.float32)
        shares = members.T @ members / (self.counts[:, None] + np.float32(doubt))
        np.fill_diagonal(shares, 0)
        return shares.astype(np.float32)
