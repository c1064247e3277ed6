"""Every track's valence and arousal, from the few that the user rated.

The estimates are kept in the library until a rating, a track or a setting changes, so that showing them
costs one small read and no scikit-learn.
"""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np
from sqlalchemy import select

from organizer import __version__
from organizer.analysis import passes
from organizer.arguments import public
from organizer.errors import OrganizerError
from organizer.learn.mood import CENTRE, blend_with_neighbours, regions, spread_ratings, word_confidence
from organizer.library.store import Library, derived, revisions
from organizer.library.store.schema import ratings
from organizer.text import fold

Range = tuple[float, float]

_RECIPE = 2  # Raise it when the same ratings come to give other estimates.
_RECORD = np.dtype([("id", "<i8"), ("point", "<f8", 2), ("deviation", "<f4", 2), ("confidence", "<f4")])


@dataclass
class Moods:
    """Arrays with an entry per track. A rated track has its rating, with no deviation."""

    track_ids: np.ndarray  # Sorted.
    valence: np.ndarray
    arousal: np.ndarray
    valence_deviation: np.ndarray
    arousal_deviation: np.ndarray
    regions: np.ndarray  # Indices into the setting mood.words.
    words: list[str]
    confidence: np.ndarray  # The probability that the word is right.
    confident: np.ndarray  # Rated, or sure enough to write.
    rated: np.ndarray

    def thinnest(self, library: Library) -> tuple[list[str], int]:
        """The words of the quadrants with the fewest ratings, and that number. More of these make more words sure."""
        counts = np.bincount(self.regions[self.rated], minlength=CENTRE)[:CENTRE]
        return [library.settings.mood.words[n] for n in np.flatnonzero(counts == counts.min())], int(counts.min())

    def of(self, track_ids: np.ndarray) -> "Moods":
        """An entry for each of these tracks, in their order. One that has no mood gets the region -1 and no word."""
        rows = np.searchsorted(self.track_ids, track_ids)
        rows[np.append(self.track_ids, -1)[rows] != track_ids] = -1
        blanks = {"regions": -1, "confidence": 0, "confident": False, "rated": False}
        arrays = {
            name: np.append(column, blanks.get(name, np.nan))[rows]
            for name, column in vars(self).items()
            if name not in ("track_ids", "words")
        }
        return Moods(track_ids=track_ids, words=np.array([*self.words, ""], dtype=object)[rows].tolist(), **arrays)

    def within(
        self, library: Library, word: str | None, valence: Range | None = None, arousal: Range | None = None
    ) -> np.ndarray:
        """Which entries have a mood, with this word and within these ranges."""
        known = library.settings.mood.words
        wanted = [region for region, each in enumerate(known) if word is None or fold(each) == fold(str(word))]
        if not wanted:
            raise OrganizerError(f"There is no mood '{word}'. The moods are {', '.join(known)}.")
        keep = np.isin(self.regions, wanted)
        for values, span in (self.valence, valence), (self.arousal, arousal):
            if span:
                keep &= (span[0] <= values) & (values <= span[1])
        return keep


def require_moods(library: Library) -> Moods:
    """As `estimate_moods`, but raises OrganizerError while nothing is rated."""
    moods = estimate_moods(library)
    if moods is None:
        raise OrganizerError(
            "No track is rated yet. Rate a few tracks, as in 'organizer rate TRACK --valence 0.8 --arousal 0.5'."
        )
    return moods


@public
def estimate_moods(library: Library) -> Moods | None:
    """The moods of all analysed or rated tracks, or None while nothing is rated."""
    settings = library.settings
    with library.read() as db:
        if db.scalar(select(ratings.c.track_id).limit(1)) is None:
            return None
        counters = revisions(db)
        versions = [__version__, _RECIPE, *(passes.version(kind, settings) for kind in ("sound", "deep", "marsyas"))]
        choices = settings.learn.features, settings.learn.measures, settings.mood.kernel
        stamp = derived.digest(counters["tracks"], counters["ratings"], versions, choices)

        def estimate(_old: derived.Arrays) -> derived.Arrays:
            given = db.execute(select(ratings)).all()
            rated_ids, points = np.array([row[0] for row in given]), np.array([row[1:] for row in given])
            return {"records": _estimate(library, rated_ids, points)}

        records = derived.current(library, db, "mood", stamp, estimate, itemgetter("records"))
    where = regions(records["point"])
    rated = records["deviation"][:, 0] == 0
    return Moods(
        track_ids=records["id"],
        valence=records["point"][:, 0],
        arousal=records["point"][:, 1],
        valence_deviation=records["deviation"][:, 0],
        arousal_deviation=records["deviation"][:, 1],
        regions=where,
        words=[settings.mood.words[region] for region in where.tolist()],
        confidence=records["confidence"],
        confident=rated | (records["confidence"] >= settings.mood.confidence),
        rated=rated,
    )


def mood_features(library: Library, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Track ids, and the rows that mood is learned from: the scan's vectors blended, or the 388 raw values."""
    from organizer.library.predict.space import features_for, load_space

    if name != "scan":
        return features_for(library, name)
    space = load_space(library)
    return space.track_ids, blend_with_neighbours(space.vectors, space.neighbours)


def _estimate(library: Library, rated_ids: np.ndarray, points: np.ndarray) -> np.ndarray:
    from organizer.learn.scaling import Standardiser

    track_ids, vectors = mood_features(library, library.settings.learn.features)
    _, rows, usable = np.intersect1d(track_ids, rated_ids, return_indices=True)
    # With no rated track analysed yet, there is nothing to learn from.
    records = np.zeros(len(track_ids) if len(rows) else 0, _RECORD)
    if len(rows):
        if library.settings.learn.features == "marsyas":
            vectors = Standardiser().fit_transform(vectors)
        kernel = library.settings.mood.kernel
        means, deviations = spread_ratings(vectors, rows, points[usable], kernel)
        records["id"], records["point"], records["deviation"] = track_ids, means, deviations
        records["confidence"] = word_confidence(vectors, rows, points[usable], means, deviations, kernel)
    known = np.zeros(len(rated_ids), _RECORD)
    known["id"], known["point"], known["confidence"] = rated_ids, points, 1
    records = np.concatenate([known, records])
    return records[np.unique(records["id"], return_index=True)[1]]  # sorted; a rating comes first and so wins
