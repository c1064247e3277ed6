"""What the library looked like at one moment, in arrays that any request can read without waiting."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from organizer.library.predict.analysed import AnalysedTracks, LibrarySnapshot, load_analysed
from organizer.library.store.schema import genres, labels

if TYPE_CHECKING:
    from organizer.library.predict import Guesses

LABELLED, SURE, UNSURE = range(3)


def row_of(sorted_ids: NDArray, track_id: int) -> int | None:
    row = int(np.searchsorted(sorted_ids, track_id))
    return row if row < len(sorted_ids) and sorted_ids[row] == track_id else None


@dataclass(frozen=True)
class Snapshot:
    analysed: AnalysedTracks
    guesses: "Guesses"
    genres: list[str]
    # For each of `guesses.track_ids`: its label or else its guess, as a place in `genres` or -1, and which it is.
    codes: NDArray[np.intp]
    standing: NDArray[np.intp]
    summary: dict[str, Any]

    @classmethod
    def take(cls, library: LibrarySnapshot) -> "Snapshot":
        from organizer.library.predict import guess_genres

        guesses = guess_genres(library)
        with library.read() as db:
            analysed = load_analysed(library, db)
            known = db.execute(select(genres.c.id, genres.c.name).order_by(genres.c.id)).all()
            given = db.execute(
                select(labels.c.track_id, labels.c.genre_id).where(
                    labels.c.position == 0, labels.c.genre_id.is_not(None)
                )
            ).all()
        names = [row.name for row in known]
        codes = np.array([*map(names.index, guesses.genres), -1])[guesses.best]
        standing = np.where(guesses.confident, SURE, UNSURE)
        _, rows, found = np.intersect1d(guesses.track_ids, [row[0] for row in given], return_indices=True)
        codes[rows] = np.searchsorted([row.id for row in known], [given[place][1] for place in found])
        standing[rows] = LABELLED

        tally = np.bincount(3 * (codes + 1) + standing, minlength=3 * len(names) + 3).reshape(-1, 3)[1:].tolist()
        summary = {
            "analysed": len(codes),
            "sure": int((standing != UNSURE).sum()),
            "guessing": guesses.needs is None,
            "accuracy": guesses.accuracy,
            "doubts": len(guesses.doubts),
            "guessed": [
                {"name": name, "sure": n[SURE], "unsure": n[UNSURE]} for name, n in zip(names, tally, strict=True)
            ],
        }
        return cls(analysed, guesses, names, codes, standing, summary)

    def top_guesses(self, track_id: int) -> list[tuple[str, float]]:
        row = row_of(self.guesses.track_ids, track_id)
        if row is None or self.guesses.needs:
            return []
        chances = self.guesses.probabilities[row]
        return [(self.guesses.genres[code], float(chances[code])) for code in np.argsort(-chances)[:3]]

    def kin(self, track_id: int, scope: str) -> list[int]:
        """The tracks of the same "album" or "artist", as the learner sees them: "Various Artists" is nobody."""
        groups = self.analysed.albums if scope == "album" else self.analysed.artists
        row = row_of(self.analysed.ids, track_id)
        return [track_id] if row is None or groups[row] < 0 else self.analysed.ids[groups == groups[row]].tolist()
