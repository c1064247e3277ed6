"""Give tracks genres, and take them away.

A label's origin decides what `tag` may do with it: "track" was given to that very track, "group" to its folder,
album or artist, and "tags" was adopted from the file.
"""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from organizer.errors import OrganizerError, did_you_mean
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.names import is_named
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library, among
from organizer.library.store.genre_table import drop_unused_genres, find_genre, genre_ids
from organizer.library.store.schema import genres, labels, tracks
from organizer.text import fold

Origin = Literal["track", "group", "tags"]


class Label(NamedTuple):
    genre: str
    origin: str


@dataclass
class LabelReport:
    added: int = 0
    changed: int = 0  # Had another genre before.
    unchanged: int = 0
    genres: Counter[str] = field(default_factory=Counter)  # All of the above, by the genre's own spelling.
    previous: dict[int, Label | None] = field(default_factory=dict)  # Give this to `set_labels` to take it back.
    blank_rows: list[int] = field(default_factory=list)  # Rows of a sheet that were skipped for having no genre,
    unknown_rows: list[int] = field(default_factory=list)  # and for naming no track of the library.


def label_tracks(library: Library, track_ids: Iterable[int], genre: str, origin: Origin = "track") -> LabelReport:
    with library.write() as db:
        return store_labels(db, dict.fromkeys(track_ids, Label(genre, origin)))


def label_paths(
    library: Library, genre: str, paths: Sequence[AnyPath] = (), *, artist: str | None = None, album: str | None = None
) -> LabelReport:
    """Label files and folders, or an artist or album, or the tracks of that artist or album among those paths."""
    with library.write() as db:
        chosen = _choose(db, paths, artist, album)
        return store_labels(db, {id_: Label(genre, origin) for id_, origin in chosen.items()})


def unlabel_tracks(library: Library, track_ids: Iterable[int]) -> LabelReport:
    return set_labels(library, dict.fromkeys(track_ids))


def unlabel_paths(
    library: Library,
    paths: Sequence[AnyPath] = (),
    *,
    artist: str | None = None,
    album: str | None = None,
    genre: str | None = None,
    origin: Origin | None = None,
) -> int:
    """Remove the labels that meet all the conditions given. Returns their number."""
    with library.write() as db:
        where = [labels.c.origin == origin] if origin else []
        if genre is not None:
            where.append(labels.c.genre_id == find_genre(db, genre).id)
        if paths or artist is not None or album is not None or not where:
            where.append(among(labels.c.track_id, _choose(db, paths, artist, album)))
        removed = db.execute(delete(labels).where(*where)).rowcount
        drop_unused_genres(db)
    return removed


def set_labels(library: Library, wanted: Mapping[int, Label | None]) -> LabelReport:
    """Make these tracks' labels exactly so, all or none. None removes a label."""
    with library.write() as db:
        return store_labels(db, wanted, exact=True)


def read_labels(db: Connection, track_ids: Collection[int] | None = None) -> dict[int, Label]:
    query = select(labels.c.track_id, genres.c.name, labels.c.origin).join(genres)
    rows = db.execute(query if track_ids is None else query.where(among(labels.c.track_id, track_ids)))
    return {id_: Label(name, origin) for id_, name, origin in rows}


def store_labels(db: Connection, wanted: Mapping[int, Label | None], *, exact: bool = False) -> LabelReport:
    """Unless `exact`, a track's own label stays its own when its album or folder gets the same genre."""
    if db.scalar(select(func.count()).where(among(tracks.c.id, wanted))) != len(wanted):
        raise OrganizerError("A track is no longer in the library.")
    before = read_labels(db, wanted)
    ids = genre_ids(db, (label.genre for label in wanted.values() if label))
    spelled = {row.id: row.name for row in db.execute(select(genres))}
    report, rows, removed = LabelReport(), [], []
    for id_, label in wanted.items():
        old = report.previous[int(id_)] = before.get(id_)
        name = spelled[ids[label.genre]] if label else None
        same = name == (old.genre if old else None)
        report.unchanged += same
        report.added += not same and old is None
        report.changed += not same and old is not None
        if label is None or name is None:
            removed.append(id_)
            continue
        report.genres[name] += 1
        if not (old and same and (old.origin == label.origin or (old.origin == "track" and not exact))):
            rows.append({"track_id": int(id_), "genre_id": ids[label.genre], "origin": label.origin})
    if rows:
        db.execute(insert(labels).prefix_with("OR REPLACE"), rows)
    db.execute(delete(labels).where(among(labels.c.track_id, removed)))
    drop_unused_genres(db)
    return report


def _choose(db: Connection, paths: Sequence[AnyPath], artist: str | None, album: str | None) -> dict[int, Origin]:
    if not paths and artist is None and album is None:
        raise OrganizerError("Say which tracks: files or folders, --artist or --album.")
    chosen: dict[int, Origin] = {}
    for ids, is_track in sorted((ids_at(db, path) for path in paths), key=lambda found: found[1]):
        chosen.update(dict.fromkeys(ids, "track" if is_track else "group"))
    if artist is None and album is None:
        return chosen
    where = [among(tracks.c.id, chosen)] if paths else []
    if artist is not None:
        where.append(_existing(db, where, "artist", artist))
    if album is not None:
        where.append(_existing(db, where, "album", album))
    rows = db.execute(select(*tracks.c["id", "path", "artist", "album_artist"]).where(*where)).all()
    if artist is None and not paths:
        _refuse_namesakes(album, rows)
    return {row.id: chosen.get(row.id, "group") for row in rows}


def _existing(db: Connection, where: list[ColumnElement[bool]], column: str, name: str) -> ColumnElement[bool]:
    """The condition for an artist or album, which some of the tracks in `where` must meet."""
    condition = is_named(column, name)
    if db.scalar(select(tracks.c.id).where(*where, condition).limit(1)) is None:
        known = db.scalars(select(tracks.c[column]).where(*where, tracks.c[column].is_not(None)).distinct())
        raise OrganizerError(f"No track{' there' * bool(where)} has the {column} '{name}'.{did_you_mean(name, known)}")
    return condition


def _refuse_namesakes(album: str | None, rows: Sequence[Row[Any]]) -> None:
    """Two artists' "Greatest Hits" are two albums, while a compilation's many artists share one folder."""
    artists = {fold(row.album_artist or row.artist or "") for row in rows}
    folders = {re.sub(rb"(?i)[/\\](cd|dis[ck])\W*\d+$", b"", os.path.dirname(row.path)) for row in rows}
    if len(artists) > 1 and len(folders) > 1:
        raise OrganizerError(f"Several albums are called '{album}'. Add --artist, or name the folder.")
