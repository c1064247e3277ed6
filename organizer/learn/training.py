"""Labels in the form that the learner takes."""

from dataclasses import dataclass, field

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
