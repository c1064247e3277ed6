"""Match the paths that people type to the paths that a scan stored."""

import os
import unicodedata
from collections.abc import Container, Iterator
from pathlib import Path

from sqlalchemy import ColumnElement, Connection, and_, or_, select

from organizer.errors import OrganizerError
from organizer.library.store.schema import folders, tracks

AnyPath = str | os.PathLike[str]


class NotInLibrary(OrganizerError):
    """A path leads to no track."""


def spellings(path: AnyPath) -> Iterator[str]:
    """The absolute path as typed, then with more and more of its symbolic links resolved.

    A scan resolves the links in the folder that it is given but not those that it meets below.
    """
    typed = Path(os.path.abspath(os.path.expanduser(path)))
    yield str(typed)
    for start in [*reversed(typed.parents), typed]:
        if os.path.islink(start) or start == typed:
            yield str(Path(os.path.realpath(start), typed.relative_to(start)))


def as_file_name(text: str) -> str:
    """A path from a text file, as `os` spells it. The two differ only in a plain C locale."""
    return os.fsdecode(text.encode(errors="replace"))


def known_folders(db: Connection) -> list[str]:
    return [os.fsdecode(path) for path in db.scalars(select(folders.c.path).order_by(folders.c.path))]


def at_or_under(path: str, column: ColumnElement[bytes] = tracks.c.path) -> ColumnElement[bool]:
    """The track at this stored path, or all below it, as a range that the index on paths can serve."""
    prefix = os.fsencode(os.path.join(path, ""))
    after = prefix[:-1] + bytes([prefix[-1] + 1])
    return or_(column == os.fsencode(path), and_(column > prefix, column < after))


def loose_parts(path: str) -> tuple[str, ...]:
    """A path's names, whatever system wrote it: either slash, any letter case, NFC or NFD, "?" for stray bytes."""
    text = unicodedata.normalize("NFC", path).casefold().encode(errors="replace").decode()
    return tuple([name for name in text.replace("\\", "/").split("/") if name and name != "."])


def shared_ending(path: str, other: str) -> int:
    """How many names two paths have in common at their ends."""
    return len(os.path.commonprefix([loose_parts(path)[::-1], loose_parts(other)[::-1]]))


def not_in_library(path: AnyPath) -> NotInLibrary:
    if os.path.lexists(path):
        return NotInLibrary(f"{path} is not in the library. Add its folder with 'organizer scan'.")
    return NotInLibrary(f"{path} is not in the library, and there is no such file or folder.")


def enclosing(path: str, folders: Container[str]) -> str | None:
    """The innermost of these folders that is `path` or holds it."""
    return next((folder for folder in upwards(path) if folder in folders), None)


def upwards(path: str) -> Iterator[str]:
    """The path, then each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)
