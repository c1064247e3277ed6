"""Let a label for an album or an artist reach the tracks that the scan had not found yet when it was given.

A scan takes a track of each folder first, so early on it knows only a part of every album. Such a label is therefore
remembered until the scan is complete. The tracks that come late join its step of the history, and are undone with it.
"""

from collections.abc import Sequence
from typing import Any, Literal

from sqlalchemy import Connection

from organizer.library.lookup.albums import album_tracks, artist_tracks
from organizer.library.store import Library
from organizer.library.store.errors import BusyError
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.label_table import StoredLabel, stored_labels
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.steps import extend_step

Scope = Literal["album", "artist"]

_WAITING = "labels waiting for the scan"


def tracks_in(db: Connection, scope: Scope, track_id: int) -> list[int]:
    return (album_tracks if scope == "album" else artist_tracks)(db, track_id)


def await_late_tracks(library: Library, step: int, scope: Scope, known: Sequence[int]) -> None:
    """Remember that this step labelled the `known` tracks of an album or artist, as it did the first of them."""
    with library.write() as db:
        if label := stored_labels(db, known[:1]).get(known[0]):
            genres = [GenreTree(db).by_id[id_][:2] for id_ in label.genre_ids]
            waiting = {"step": step, "scope": scope, "track": known[0], "last": max(known), "genres": genres}
            write_preference(db, _WAITING, [*(read_preference(db, _WAITING) or []), waiting])


def label_late_tracks(library: Library, *, more_to_come: bool) -> None:
    """Catch up with the scan. Unless there is `more_to_come` or a scan is running, this is the last time."""
    with library.read() as db:
        if not read_preference(db, _WAITING):
            return
    more_to_come = more_to_come or _scan_is_running(library)
    with library.write() as db:
        tree = GenreTree(db)
        kept: list[dict[str, Any]] = []
        # The newest first: it has the say on a track that two of them cover.
        for waiting in reversed(read_preference(db, _WAITING)):
            # Ids only rise, so these are the tracks that came since.
            late = {id_ for id_ in tracks_in(db, waiting["scope"], waiting["track"]) if id_ > waiting["last"]}
            genres = [tree.successor(*genre) for genre in waiting["genres"]]
            label = StoredLabel(tuple(dict.fromkeys(genre.id for genre in genres if genre)), "group")
            if all(genres) and extend_step(db, waiting["step"], dict.fromkeys(late, label)) and more_to_come:
                kept.insert(0, waiting | {"last": max(late, default=waiting["last"])})
        write_preference(db, _WAITING, kept)


def _scan_is_running(library: Library) -> bool:
    try:
        with library.job_lock("scan"):
            return False
    except BusyError:
        return True
