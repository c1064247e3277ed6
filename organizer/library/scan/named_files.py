"""Bring the library up to date with files that another program names, as beets does with its items."""

import os
from collections.abc import Collection, Iterable
from functools import cache

from sqlalchemy import select

from organizer.library.lookup.paths import enclosing, known_folders, spellings
from organizer.library.scan import scan
from organizer.library.store import Library, Progress
from organizer.library.store.schema import tracks


def scan_files(
    library: Library, paths: Collection[str], new_folders: Iterable[str], progress: Progress | None = None
) -> dict[str, int]:
    """The track id of each of these files, after a scan of the folders in which one is new, moved or changed.

    A file outside the scanned folders adds the outermost of `new_folders` that holds it. If there is none, or if the
    settings exclude the file, it is left out.
    """
    ids, stale = track_ids_of(library, paths)
    if not stale:
        return ids
    with library.read() as db:
        known = set(known_folders(db))
    allowed, roots = set(new_folders), set()
    for folder in {os.path.dirname(path) for path in stale}:
        root = next(filter(None, (enclosing(each, known) for each in spellings(folder))), None)
        roots.add(root or _outermost(folder, allowed))
    if folders := sorted(filter(None, roots)):
        scan(library, folders, progress=progress)
        ids, _ = track_ids_of(library, paths)
    return ids


def track_ids_of(library: Library, paths: Collection[str]) -> tuple[dict[str, int], list[str]]:
    """The ids of the tracks stored at these paths, and those existing files that are new or have changed."""
    with library.read() as db:
        rows = db.execute(select(*tracks.c["path", "id", "size", "mtime_ns", "missing"])).all()
    stored = {os.fsdecode(row.path): row for row in rows}
    spelled = cache(lambda folder: list(spellings(folder)))
    ids, stale = {}, []
    for path in paths:
        folder, name = os.path.split(path)
        row = next(filter(None, (stored.get(os.path.join(each, name)) for each in spelled(folder))), None)
        if row := row or stored.get(os.path.realpath(path)):
            ids[path] = row.id
        try:
            status = os.stat(path)
        except OSError:
            continue
        if row is None or row.missing or (row.size, row.mtime_ns) != (status.st_size, status.st_mtime_ns):
            stale.append(path)
    return ids, stale


def _outermost(path: str, folders: Collection[str]) -> str | None:
    inner = enclosing(path, folders)
    if inner is None or os.path.dirname(inner) == inner:
        return inner
    return _outermost(os.path.dirname(inner), folders) or inner
