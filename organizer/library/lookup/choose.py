"""The tracks that a command means by files, folders, an artist and an album."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, select

from organizer.errors import OrganizerError, did_you_mean
from organizer.library.lookup.albums import albums_among
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.names import with_album, with_artist
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.replaced import refuse_replaced
from organizer.library.store import among
from organizer.library.store.schema import tracks


def choose_tracks(db: Connection, paths: Sequence[AnyPath], artist: str | None, album: str | None) -> dict[int, bool]:
    """The ids of the tracks meant, each with whether its own file was named."""
    if not paths and artist is None and album is None:
        raise OrganizerError("Say which tracks: files or folders, --artist or --album.")
    chosen: dict[int, bool] = {}
    for ids, is_track in sorted((ids_at(db, path) for path in paths), key=lambda found: found[1]):
        chosen.update(dict.fromkeys(ids, is_track))
    refuse_replaced(db, [id_ for id_, is_track in chosen.items() if is_track])
    if artist is None and album is None:
        return chosen
    where = [among(tracks.c.id, chosen)] if paths else []
    if artist is not None:
        where.append(_existing(db, where, "artist", artist))
    if album is not None:
        where.append(_existing(db, where, "album", album))
    if artist is None and not paths and albums_among(db, *where) > 1:
        raise OrganizerError(f"Several albums are called '{album}'. Add --artist, or name the folder.")
    return {id_: chosen.get(id_, False) for id_ in db.scalars(select(tracks.c.id).where(*where))}


def _existing(db: Connection, where: list[ColumnElement[bool]], column: str, name: str) -> ColumnElement[bool]:
    """The condition for an artist or album, which some of the tracks in `where` must meet."""
    condition = with_artist(db, name) if column == "artist" else with_album(db, name)
    if db.scalar(select(tracks.c.id).where(*where, condition).limit(1)) is None:
        known = db.scalars(select(tracks.c[column]).where(*where, tracks.c[column].is_not(None)).distinct())
        raise OrganizerError(f"No track{' there' * bool(where)} has the {column} '{name}'.{did_you_mean(name, known)}")
    return condition
