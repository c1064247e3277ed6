"""List tracks with the genre and mood that the current labels and ratings give them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, func, select

from organizer.errors import OrganizerError
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.names import has_words, is_named
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library, among
from organizer.library.store.schema import genres, labels, ratings, tracks
from organizer.text import fold

if TYPE_CHECKING:
    from organizer.library.predict import Guesses

Order = Literal["path", "artist", "title", "genre", "least-sure", "surest"]


@dataclass(slots=True)
class Track:
    id: int
    path: str
    title: str | None
    artist: str | None
    album: str | None
    duration: float | None
    size: int
    mtime_ns: int
    missing: bool
    problem: str | None  # Why it could not be analysed.
    file_genre: str | None  # What its tags say.
    file_mood: str | None
    genre: str | None = None  # Its label, or else the best guess.
    source: Literal["label", "predicted"] | None = None
    origin: str | None = None  # Of a label: "track", "group" or "tags".
    confidence: float | None = None  # The probability that the genre is right; 1 for a label.
    confident: bool = False
    valence: float | None = None
    arousal: float | None = None


@dataclass
class TrackFilter:
    """Which tracks, in what order. None means either way; text is compared with `organizer.text.fold`."""

    paths: Sequence[AnyPath] = ()  # Files or folders.
    ids: Sequence[int] | None = None
    genre: str | None = None
    artist: str | None = None  # Of the track or of its album.
    album: str | None = None
    search: str | None = None  # Words that must all occur in the title, artist, album or path.
    source: Literal["label", "predicted", "none"] | None = None
    confident: bool | None = None
    missing: bool | None = False
    problem: bool | None = None
    order: Order | None = None  # By default as in `ids`, or else by path.
    limit: int | None = None
    offset: int = 0


def list_tracks(library: Library, filter: TrackFilter | None = None, method: str | None = None) -> list[Track]:
    filter = filter or TrackFilter()
    guesses = current_guesses(library, method)
    with library.read() as db:
        page = tracks_with(db, chosen_ids(db, filter, guesses)[filter.offset :][: filter.limit], guesses)
        rated = db.scalar(select(ratings.c.track_id).limit(1)) is not None
    if rated and page:
        _add_moods(library, page)
    return page


def chosen_ids(db: Connection, filter: TrackFilter, guesses: "Guesses | None") -> NDArray[np.int64]:
    """All the tracks that match, in order, whatever the filter's offset and limit."""
    ids = np.array(matching_ids(db, filter), dtype=np.int64)
    by_genre = filter.order in ("genre", "surest", "least-sure")
    if not by_genre and filter.genre is None and filter.source is None and filter.confident is None:
        return ids
    return ids[_TrackGenres(db, ids, guesses).choose(filter)]


def tracks_with(db: Connection, ids: Sequence[int] | NDArray[np.int64], guesses: "Guesses | None") -> list[Track]:
    """The tracks with these ids that exist, in this order, with these guesses and without moods."""
    wanted = np.asarray(ids, dtype=np.int64).tolist()
    stored = tracks.c["id", "path", "title", "artist", "album", "duration", "size", "mtime_ns"]
    query = select(*stored, *tracks.c["missing", "problem", "file_genre", "file_mood"])
    rows = {row[0]: row for row in db.execute(query.where(among(tracks.c.id, wanted))).all()}
    found = [id_ for id_ in dict.fromkeys(wanted) if id_ in rows]
    answers = _TrackGenres(db, np.array(found, dtype=np.int64), guesses).rows()
    return [
        Track(id_, os.fsdecode(rows[id_][1]), *rows[id_][2:], *answer)
        for id_, answer in zip(found, answers, strict=True)
    ]


def find_track(library: Library, path: AnyPath, method: str | None = None) -> Track:
    """The track at `path`. Raises OrganizerError if there is none."""
    return list_tracks(library, TrackFilter(ids=[track_id_at(library, path)], missing=None), method)[0]


def track_id_at(library: Library, path: AnyPath) -> int:
    with library.read() as db:
        ids, is_track = ids_at(db, path)
    if not is_track:
        raise OrganizerError(f"{path} is a folder. Name one track.")
    return ids[0]


def current_guesses(library: Library, method: str | None = None) -> "Guesses | None":
    """None when there are not two genres to tell apart, which spares the import of the learners."""
    with library.read() as db:
        if db.execute(select(func.count(labels.c.genre_id.distinct()))).scalar_one() < 2:
            return None
    from organizer.library.predict import guess_genres

    return guess_genres(library, method)


def matching_ids(db: Connection, filter: TrackFilter) -> list[int]:
    """The tracks that pass the parts of a filter that need no guess: all but genre, source and confident."""
    where: list[ColumnElement[bool]] = []
    if filter.paths:
        where.append(among(tracks.c.id, {id_ for path in filter.paths for id_ in ids_at(db, path)[0]}))
    if filter.ids is not None:
        where.append(among(tracks.c.id, filter.ids))
    if filter.missing is not None:
        where.append(tracks.c.missing == filter.missing)
    if filter.problem is not None:
        where.append(tracks.c.problem.is_not(None) if filter.problem else tracks.c.problem.is_(None))
    if filter.artist is not None:
        where.append(is_named("artist", filter.artist))
    if filter.album is not None:
        where.append(is_named("album", filter.album))
    if filter.search:
        where.append(has_words(filter.search))
    orders: dict[str | None, list[ColumnElement[Any]]] = {
        "artist": [tracks.c.artist.collate("nocase").nulls_last(), tracks.c.album, tracks.c.track_number],
        "title": [tracks.c.title.collate("nocase").nulls_last()],
    }
    ids = list(db.scalars(select(tracks.c.id).where(*where).order_by(*orders.get(filter.order, []), tracks.c.path)))
    if filter.ids is not None and filter.order is None:
        found = set(ids)
        return [int(id_) for id_ in dict.fromkeys(filter.ids) if id_ in found]
    return ids


class _TrackGenres:
    """The genres of many tracks as arrays, so that only the page asked for becomes objects."""

    def __init__(self, db: Connection, ids: NDArray[np.int64], guesses: "Guesses | None") -> None:
        self.ids = ids
        self.genre = np.full(len(ids), None, dtype=object)
        self.source = np.full(len(ids), None, dtype=object)
        self.origin = np.full(len(ids), None, dtype=object)
        self.confidence = np.full(len(ids), -1.0)
        self.confident = np.zeros(len(ids), dtype=bool)
        if guesses is not None and len(guesses.track_ids):
            there = np.searchsorted(guesses.track_ids, ids).clip(max=len(guesses.track_ids) - 1)
            here = np.flatnonzero((guesses.track_ids[there] == ids) & (guesses.best[there] >= 0))
            there = there[here]
            self.genre[here] = np.array(guesses.genres, dtype=object)[guesses.best[there]]
            self.source[here] = "predicted"
            self.confidence[here], self.confident[here] = guesses.confidence[there], guesses.confident[there]
        query = select(labels.c.track_id, genres.c.name, labels.c.origin).join(genres)
        given = db.execute(query.where(among(labels.c.track_id, ids.tolist()))).all()
        if given:
            labelled, names, origins = (np.array(column, dtype=object) for column in zip(*given, strict=True))
            _, here, there = np.intersect1d(ids, labelled.astype(np.int64), assume_unique=True, return_indices=True)
            self.genre[here], self.origin[here] = names[there], origins[there]
            self.source[here], self.confidence[here], self.confident[here] = "label", 1.0, True

    def choose(self, filter: TrackFilter) -> NDArray[np.intp]:
        keep = np.ones(len(self.ids), dtype=bool)
        if filter.genre is not None:
            wanted = next((name for name in set(self.genre) if name and fold(name) == fold(filter.genre)), "")
            keep &= self.genre == wanted
        if filter.source is not None:
            keep &= self.source == (None if filter.source == "none" else filter.source)
        if filter.confident is not None:
            keep &= self.confident == filter.confident
        chosen = np.flatnonzero(keep)
        if filter.order == "genre":
            rank = {name: n for n, name in enumerate(sorted(set(self.genre) - {None}, key=fold))}
            return chosen[np.argsort([rank.get(name, len(rank)) for name in self.genre[chosen]], kind="stable")]
        if filter.order == "surest":
            return chosen[np.lexsort((-self.confidence[chosen], self.source[chosen] != "label"))]
        if filter.order == "least-sure":
            return chosen[np.argsort(self.confidence[chosen], kind="stable")]
        return chosen

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """In the order of Track's fields."""
        confidence = np.where(self.confidence < 0, np.array(None), self.confidence)
        columns = (self.genre, self.source, self.origin, confidence, self.confident)
        return zip(*(column.tolist() for column in columns), strict=True)


def _add_moods(library: Library, page: list[Track]) -> None:
    """Estimates for all, and the user's own ratings where there are some, also on tracks that are not analysed."""
    from organizer.library.mood import estimate_moods

    known: dict[int, tuple[float, float]] = {}
    if moods := estimate_moods(library):
        points = zip(moods.valence.tolist(), moods.arousal.tolist(), strict=True)
        known = dict(zip(moods.track_ids.tolist(), points, strict=True))
    with library.read() as db:
        known |= {id_: (valence, arousal) for id_, valence, arousal in db.execute(select(ratings))}
    for track in page:
        track.valence, track.arousal = known.get(track.id, (None, None))
