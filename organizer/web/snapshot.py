"""What the library looked like at one moment, in arrays that any request can read without waiting."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from organizer.library.predict.analysed import LibrarySnapshot
from organizer.library.tracks.assigned import LABEL, PREDICTED, AssignedGenres

if TYPE_CHECKING:
    from organizer.library.predict import Guesses

LABELLED, SURE, UNSURE, UNEXPLAINED = range(4)


def row_of(sorted_ids: NDArray, track_id: int) -> int | None:
    row = int(np.searchsorted(sorted_ids, track_id))
    return row if row < len(sorted_ids) and sorted_ids[row] == track_id else None


@dataclass(frozen=True)
class Snapshot:
    guesses: "Guesses"
    genres: list[str]
    # For each of `guesses.track_ids`: its main genre as an index into `genres` or -1, and one of the four above.
    codes: NDArray[np.intp]
    standing: NDArray[np.intp]
    none: NDArray[np.bool_]  # whether it is of none of the user's genres, by its label or by a sure guess
    summary: dict[str, Any]

    @classmethod
    def take(cls, library: LibrarySnapshot) -> "Snapshot":
        from organizer.library.outlook import outlook
        from organizer.library.predict import guess_genres

        guesses = guess_genres(library)
        with library.read() as db:
            assigned = AssignedGenres(db, guesses.track_ids, guesses)
        standing = np.full(len(guesses.track_ids), UNSURE)
        standing[np.flatnonzero(guesses.unexplained >= 0.5)] = UNEXPLAINED
        standing[assigned.confident | assigned.none] = SURE
        standing[assigned.source == LABEL] = LABELLED
        sure, unsure = (assigned.count(PREDICTED, confident) for confident in (True, False))
        ahead = None if guesses.needs else outlook(library)
        summary = {
            "analysed": len(standing),
            "sure": int((standing <= SURE).sum()),
            "none": int(assigned.none.sum()),
            "unexplained": int((standing == UNEXPLAINED).sum()),
            "guessing": guesses.needs is None,
            "outlook": ahead and asdict(ahead),
            "doubts": len(guesses.doubts),
            "guessed": [{"name": name, "sure": sure[name], "unsure": unsure[name]} for name in assigned.names],
        }
        return cls(guesses, assigned.names, assigned.main, standing, assigned.none, summary)

    def guessed_none(self, track_id: int) -> bool:
        row = row_of(self.guesses.track_ids, track_id)
        return row is not None and bool(self.none[row] and self.standing[row] == SURE)

    def top_guesses(self, track_id: int) -> list[tuple[str, float]]:
        """The genre that the track would get, then the next likeliest."""
        guesses, row = self.guesses, row_of(self.guesses.track_ids, track_id)
        if row is None or guesses.needs:
            return []
        chances, best = guesses.probabilities[row], guesses.best[row]
        codes = sorted(np.argsort(-chances)[:4], key=lambda code: code != best)[:3]
        return [(guesses.genres[code], float(chances[code])) for code in codes]
