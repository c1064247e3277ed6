"""The part of the guesses that lists, tags and playlists need, in a form that the library file can keep."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.library.store.derived import Arrays

_PER_TRACK = ("track_ids", "best", "confidence", "confident")


class Doubt(NamedTuple):
    """A label that the other labels contradict."""

    track_id: int
    label: str
    guess: str
    confidence: float


class FurtherGenres(NamedTuple):
    """Guessed genres besides each track's main one, the likelier first. All arrays are (n,).

    `rows`: indices into `GuessedGenres.track_ids`. `codes`: indices into `GuessedGenres.genres`.
    """

    rows: NDArray[np.intp] = np.zeros(0, np.intp)
    codes: NDArray[np.intp] = np.zeros(0, np.intp)
    confidence: NDArray[np.float64] = np.zeros(0)
    confident: NDArray[np.bool_] = np.zeros(0, bool)


@dataclass(frozen=True)
class GuessedGenres:
    """The arrays have an entry for each analysed track that is not missing, labelled ones too, by rising id."""

    genres: list[str]
    track_ids: NDArray[np.int64]
    best: NDArray[np.intp]  # Indices into `genres`; -1 for no guess or, if confident, for "none of my genres".
    confidence: NDArray[np.float64]
    confident: NDArray[np.bool_]
    doubts: list[Doubt] = field(default_factory=list, kw_only=True)  # The worst first.
    further: FurtherGenres = field(default=FurtherGenres(), kw_only=True)

    def to_arrays(self) -> Arrays:
        arrays = {name: getattr(self, name) for name in _PER_TRACK} | {"genres": np.array(self.genres, str)}
        arrays |= {f"further {name}": array for name, array in self.further._asdict().items()}
        return arrays | {
            f"doubt {name}": np.array([getattr(each, name) for each in self.doubts]) for name in Doubt._fields
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        doubts = zip(*(arrays[f"doubt {name}"].tolist() for name in Doubt._fields), strict=True)
        return cls(
            arrays["genres"].tolist(),
            *(arrays[name] for name in _PER_TRACK),
            doubts=[Doubt(*each) for each in doubts],
            further=FurtherGenres(*(arrays[f"further {name}"] for name in FurtherGenres._fields)),
        )
