"""List tracks with the genre and mood that the current labels and ratings give them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, func, select

from organizer import __version__
from organizer.arguments import listed, one_of, path_text, public, track_id_list, whole_number
from organizer.errors import OrganizerError
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.names import with_album, with_artist, with_artist_part, with_words
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library, among, derived, revisions
from organizer.library.store.encoder_choice import read_choice
from organizer.library.store.guessed import GuessedGenres
from organizer.library.store.schema import labels, ratings, tracks
from organizer.library.tracks.assigned import LABEL, NOTHING, SOURCES, AssignedGenres, TrackGenre
from organizer.settings import Method
from organizer.text import fold

Source = Literal["label", "predicted", "none"]
Order = Literal["path", "artist", "title", "genre", "least-sure", "surest"]


_LARGE = 3000  # tracks; with fewer, guessing again takes less time than a write


@dataclass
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
    genre: str | None = None  # The main genre of its label, or else of the guess.
    source: Literal["label", "predicted"] | None = None
    origin: str | None = None  # Of a label: "track", "copy", "group" or "tags".
    confidence: float | None = None  # The probability that the genre is right; 1 for a label.
    confident: bool = False
    genres: list[TrackGenre] = field(default_factory=list)  # All of them, the main one first.
    sounds_like: str | None = None  # If the sound contradicts its label: the genre that it suggests.
    valence: float | None = None
    arousal: float | None = None


@dataclass
class TrackFilter:
    """Which tracks, in what order. None means either way; letter case and accents are ignored."""

    paths: Sequence[AnyPath] = ()  # Files or folders.
    ids: Sequence[int] | None = None
    genre: str | None = None  # Any of the track's genres, or a parent of one.
    artist: str | None = None  # Of the track or of its album.
    album: str | None = None
    search: str | None = None  # Words that must all occur in the title, artist, album or path.
    source: Source | None = None
    confident: bool | None = None
    missing: bool | None = False
    problem: bool | None = None
    order: Order | None = None  # By default as in `ids`, or else by path.
    limit: int | None = None
    offset: int = 0
    doubtful: bool = False  # Only labels that the sound contradicts; by default the worst first.
    artist_part: str | None = None  # Any part of an artist's name.

    def __post_init__(self) -> None:
        self.paths = [path_text(path) for path in listed(self.paths)]
        self.ids = None if self.ids is None else track_id_list(self.ids)
        for name in "genre", "artist", "album", "search", "artist_part":
            if not isinstance(getattr(self, name), str | None):
                raise OrganizerError(f"{name} must be text, not {getattr(self, name)!r}.")
        for name, choices in ("source", get_args(Source)), ("order", get_args(Order)):
            if getattr(self, name) is not None:
                one_of(name, getattr(self, name), choices)
        whole_number("limit", self.limit or 0)
        whole_number("offset", self.offset)


@public
def list_tracks(library: Library, filter: TrackFilter | None = None, method: str | None = None) -> list[Track]:
    filter = filter or TrackFilter()
    guesses = current_guesses(library, method)
    with library.read() as db:
        page = tracks_with(db, chosen_ids(db, filter, guesses)[filter.offset :][: filter.limit], guesses)
        rated = db.scalar(select(ratings.c.track_id).limit(1)) is not None
    if rated and page:
        _add_moods(library, page)
    return page


def chosen_ids(db: Connection, filter: TrackFilter, guesses: GuessedGenres | None) -> NDArray[np.int64]:
    """All the tracks that match, in order, whatever the filter's offset and limit."""
    if filter.doubtful:
        wanted = None if filter.ids is None else set(filter.ids)
        doubted = [doubt.track_id for doubt in guesses.doubts] if guesses else []
        filter = replace(filter, ids=[id_ for id_ in doubted if wanted is None or id_ in wanted])
    ids = np.array(matching_ids(db, filter), dtype=np.int64)
    by_genre = filter.order in ("genre", "surest", "least-sure")
    if not by_genre and filter.genre is None and filter.source is None and filter.confident is None:
        return ids
    return ids[_choose(AssignedGenres(db, ids, guesses), filter)]


def tracks_with(db: Connection, ids: Sequence[int] | NDArray[np.int64], guesses: GuessedGenres | None) -> list[Track]:
    """The tracks with these ids that exist, in this order, with these guesses and without moods."""
    wanted = np.asarray(ids, dtype=np.int64).tolist()
    facts = tracks.c["id", "path", "title", "artist", "album", "duration", "size", "mtime_ns"]
    query = select(*facts, *tracks.c["missing", "problem", "file_genre", "file_mood"])
    with db.execute(query.where(among(tracks.c.id, wanted))) as result:
        rows = {row[0]: row for row in result.cursor.fetchall()}  # The driver's own rows take half the time.
    found = [rows[id_] for id_ in dict.fromkeys(wanted) if id_ in rows]
    if not found:
        return []
    track_ids, paths, *tags, missing, problems, file_genres, file_moods = zip(*found, strict=True)
    assigned = AssignedGenres(db, np.array(track_ids, dtype=np.int64), guesses)
    columns = (
        np.array([*assigned.names, None], dtype=object)[assigned.main],
        np.array(SOURCES, dtype=object)[assigned.source],
        assigned.origin,
        np.where(assigned.confidence < 0, np.array(None), assigned.confidence),
        assigned.confident,
    )
    stored = (track_ids, map(os.fsdecode, paths), *tags, map(bool, missing), problems, file_genres, file_moods)
    page = list(map(Track, *stored, *(column.tolist() for column in columns), assigned.by_track()))
    # A doubt is about the label that the guesses saw, which may have been corrected since.
    if doubts := {doubt.track_id: doubt for doubt in guesses.doubts} if guesses else None:
        for track in page:
            if (doubt := doubts.get(track.id)) and any(genre.name == doubt.label for genre in track.genres):
                track.sounds_like = doubt.guess
    return page


@public
def find_track(library: Library, path: AnyPath, method: str | None = None) -> Track:
    """The track at `path`. Raises OrganizerError if there is none."""
    return list_tracks(library, TrackFilter(ids=[track_id_at(library, path)], missing=None), method)[0]


def track_id_at(library: Library, path: AnyPath) -> int:
    with library.read() as db:
        ids, is_track = ids_at(db, path)
    if not is_track:
        raise OrganizerError(f"{path} is a folder. Name one track.")
    return ids[0]


def current_guesses(library: Library, method: str | None = None) -> GuessedGenres | None:
    """None when there are not two genres to tell apart; "none of my genres" counts as one.

    A large library keeps them in its file, so that only the first command after a change loads the learner.
    """

    def guess() -> GuessedGenres:
        from organizer.library.predict import guess_genres

        return guess_genres(library, method)

    method = one_of("method", library.settings.learn.method if method is None else method, get_args(Method))
    with library.read() as db:
        if len(db.execute(select(labels.c.genre_id).distinct().limit(2)).all()) < 2:
            return None
        if (db.scalar(select(func.max(tracks.c.id))) or 0) < _LARGE:
            return guess()
        counters, choices = revisions(db), (library.settings.learn, library.settings.deep, read_choice(db))
        stamp = derived.digest(__version__, counters["tracks"], counters["labels"], method, choices)
        return derived.current(
            library, db, "guesses", stamp, lambda old: guess().to_arrays(), GuessedGenres.from_arrays
        )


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
        where.append(with_artist(db, filter.artist))
    if filter.artist_part:
        where.append(with_artist_part(db, filter.artist_part))
    if filter.album is not None:
        where.append(with_album(db, filter.album))
    if filter.search:
        where.append(with_words(db, filter.search))
    orders: dict[str | None, list[ColumnElement[Any]]] = {
        "artist": [tracks.c.artist.is_(None), tracks.c.artist.collate("nocase"), tracks.c.album, tracks.c.track_number],
        "title": [tracks.c.title.is_(None), tracks.c.title.collate("nocase")],
    }
    with db.execute(select(tracks.c.id).where(*where).order_by(*orders.get(filter.order, []), tracks.c.path)) as result:
        ids = [id_ for (id_,) in result.cursor.fetchall()]
    if filter.ids is not None and filter.order is None:
        found = set(ids)
        return [int(id_) for id_ in dict.fromkeys(filter.ids) if id_ in found]
    return ids


def _choose(assigned: AssignedGenres, filter: TrackFilter) -> NDArray[np.intp]:
    """The rows that pass the parts of a filter that need a guess, in its order."""
    keep = np.ones(len(assigned.ids), dtype=bool)
    if filter.genre is not None:
        genre = assigned.tree.match(filter.genre)
        keep &= assigned.having(
            {each.name for each in assigned.tree.family(genre.id)} if genre else (), filter.confident
        )
    elif filter.confident is not None:
        keep &= assigned.confident == filter.confident
    if filter.source is not None:
        keep &= assigned.source == SOURCES.index(None if filter.source == "none" else filter.source)
    chosen = np.flatnonzero(keep)
    if filter.order == "genre":
        rank = {name: n for n, name in enumerate(sorted(assigned.names, key=fold))}
        ranks = np.array([*map(rank.get, assigned.names), len(rank)])
        return chosen[np.argsort(ranks[assigned.main[chosen]], kind="stable")]
    if filter.order == "surest":
        return chosen[np.lexsort((-assigned.confidence[chosen], assigned.source[chosen] != LABEL))]
    if filter.order == "least-sure":
        # A file that could not be analysed has no guess to doubt.
        confidence = np.where(assigned.none | (assigned.source == NOTHING), 1, assigned.confidence)
        return chosen[np.argsort(confidence[chosen], kind="stable")]
    return chosen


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
