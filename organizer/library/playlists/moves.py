"""Follow an export whose folder has moved together with the music around it."""

import os
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select

from organizer.library.lookup.paths import known_folders
from organizer.library.playlists.folder import digest
from organizer.library.playlists.remembered import RememberedExport, list_exports, remember
from organizer.library.store import Library
from organizer.library.store.export_schema import exports, playlists


def follow_moves(library: Library) -> None:
    """Remember the new place of each export whose folder is gone, if there is a sign of a move.

    The sign is one of its files, unchanged, at the same place within a music folder, where we never exported.
    """
    for export in list_exports(library):
        if export.style and not os.path.isdir(export.destination):
            _follow(library, export)


def _follow(library: Library, export: RememberedExport) -> None:
    old = Path(export.destination)
    with library.read() as db:
        rows, music_folders = db.execute(select(playlists)).all(), known_folders(db)
    files = [(row.name, row.digest) for row in rows if row.folder == bytes(old)]
    used = {row.folder for row in rows if row.kind in (export.kind, export.format)}
    for old_root in (each for each in (old, *old.parents) if not each.exists()):
        for new_root in music_folders:
            new = Path(new_root, old.relative_to(old_root))
            if bytes(new) not in used and any(
                (new / name).is_file() and digest((new / name).read_bytes()) == known for name, known in files
            ):
                with library.write() as db:
                    db.execute(exports.update().filter_by(id=export.id).values(destination=bytes(new)))
                remember(library, _with_root(export, old_root, new_root))
                return


def _with_root(export: RememberedExport, old_root: Path, new_root: str) -> RememberedExport:
    def moved(path: str | os.PathLike[str]) -> str:
        return str(Path(new_root, Path(path).relative_to(old_root)) if Path(path).is_relative_to(old_root) else path)

    filter = replace(export.selection.filter, paths=tuple(map(moved, export.selection.filter.paths)))
    style = export.style and replace(export.style, relative_to=moved(export.style.relative_to))
    selection = replace(export.selection, filter=filter)
    return replace(export, destination=moved(export.destination), style=style, selection=selection)
