"""Read what playlists say about their tracks."""

import os
from collections.abc import Collection
from typing import Any, NamedTuple

from organizer.library.store import Library

_FEW = 5000  # Up to this many tracks, looking them up is quicker than reading all.


class Entry(NamedTuple):
    id: int
    path: str
    title: str | None
    artist: str | None
    duration: float | None
    album: str | None
    size: int
    file_genre: str | None


def read_entries(library: Library, ids: Collection[int] | None) -> list[Entry]:
    """In the order of their ids. With None, all tracks whose files are there."""
    return [Entry(id_, os.fsdecode(path), *rest) for id_, path, *rest in read_rows(library, ids, Entry._fields)]


def read_rows(library: Library, ids: Collection[int] | None, columns: tuple[str, ...]) -> list[Any]:
    """As `read_entries`, but plain tuples with the path as bytes. `columns` starts with "id".

    It goes past SQLAlchemy, whose handling of 100,000 rows takes longer than the rest of an export.
    """
    where = "NOT missing" if ids is None else "1"
    if ids is not None and len(ids) < _FEW:
        where = f"id IN ({', '.join(map(str, ids))})"
    with library.read() as db:
        result = db.exec_driver_sql(f"SELECT {', '.join(columns)} FROM tracks WHERE {where} ORDER BY id")
        return [row for row in result.cursor.fetchall() if ids is None or row[0] in ids]
