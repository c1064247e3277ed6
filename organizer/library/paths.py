"""Match the paths that people type to the paths that a scan stored."""

import os
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from organizer.errors import OrganizerError
from organizer.library.schema import tracks

AnyPath = str | os.PathLike[str]


def spellings(path: AnyPath) -> Iterator[str]:
    """The absolute path as typed, then with more and more of its symbolic links resolved.

    A scan resolves the links in the folder that it is given but not those that it meets below.
    """
    typed = Path(os.path.abspath(os.path.expanduser(path)))
    yield str(typed)
    for start in [*reversed(typed.parents), typed]:
        if os.path.islink(start) or start == typed:
            yield str(Path(os.path.realpath(start), typed.relative_to(start)))


def at_or_under(path: str) -> ColumnElement[bool]:
    """The track at this stored path, or all below it, as a range that the index on paths can serve."""
    prefix = os.fsencode(os.path.join(path, ""))
    after = prefix[:-1] + bytes([prefix[-1] + 1])
    return or_(tracks.c.path == os.fsencode(path), and_(tracks.c.path > prefix, tracks.c.path < after))


def ids_at(db: Connection, path: AnyPath) -> tuple[list[int], bool]:
    """The ids of the tracks that a file or folder stands for, and whether it is a single track."""
    for spelling in spellings(path):
        if rows := db.execute(select(tracks.c.id, tracks.c.path).where(at_or_under(spelling))).all():
            return [row.id for row in rows], rows[0].path == os.fsencode(spelling)
    from organizer.library.locate import Locator

    found = Locator(db).find(os.fspath(path), base=os.getcwd(), moved=False)
    return found.ids, found.is_track


def not_in_library(path: AnyPath) -> OrganizerError:
    if os.path.lexists(path):
        return OrganizerError(f"{path} is not in the library. Add its folder with 'organizer scan'.")
    return OrganizerError(f"{path} is not in the library, and there is no such file or folder.")
