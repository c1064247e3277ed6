"""Write labels or ratings to a sheet whose rows find their tracks again after a move, and never over a user's sheet."""

import codecs
import hashlib
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from sqlalchemy import Connection, select

from organizer.audio.ids import SHORT_ID
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library, among
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import tracks
from organizer.sheets import SheetError, read_sheet, write_sheet


def export_sheet(library: Library, path: AnyPath, columns: Sequence[str], cells: Mapping[int, Sequence[object]]) -> int:
    """Write `path`, these columns and `audio_id` for each track id. Returns the number of rows."""
    header = ["path", *columns, "audio_id"]
    with library.read() as db:
        if os.path.lexists(path) and (cause := _why_to_keep(db, Path(path), header, bool(cells))):
            raise SheetError(f"{path} {cause}, so it was left as it is. Name a new file.")
        query = select(*tracks.c["id", "path", "audio_id"]).where(among(tracks.c.id, cells)).order_by(tracks.c.path)
        rows = db.execute(query).all()
        foreign = os.path.lexists(path) and not read_preference(db, _record(path))
    if foreign:
        _keep_what_would_be_lost(Path(path), header, [row.audio_id for row in rows if row.audio_id])
    write_sheet(path, header, ([os.fsdecode(at), *cells[id_], (audio or b"").hex()] for id_, at, audio in rows))
    if not library.read_only:
        with library.write() as db:
            write_preference(db, _record(path), _digest(path))
    return len(rows)


def note_import(db: Connection, path: AnyPath) -> None:
    """Edits to an export are safe in the library once it is imported, so the next export may replace it."""
    if read_preference(db, _record(path)):
        write_preference(db, _record(path), _digest(path))


def _why_to_keep(db: Connection, path: Path, header: list[str], has_rows: bool) -> str | None:
    if not path.is_file():
        return "is not a file"
    if not path.stat().st_size:
        return None
    try:
        sheet = read_sheet(path, header)
    except SheetError:
        return "exists and is not an export of this kind"
    if sheet.rows and not has_rows:
        return "has rows, while this library has nothing to export"
    if recorded := read_preference(db, _record(path)):
        return None if recorded == _digest(path) and sheet.columns == header else "was edited since it was exported"
    # An export from another library, or from an earlier version, is known by its form alone.
    with path.open("rb") as file:
        untouched = file.readline() == codecs.BOM_UTF8 + ",".join(header).encode() + b"\r\n"
    whole = all(
        all(row[column] for column in header[:-1]) and re.fullmatch("[0-9a-f]*", row.cells.get("audio_id", "?"))
        for row in sheet.rows
    )
    return None if untouched and whole else "exists and was made or edited by hand"


def _keep_what_would_be_lost(path: Path, header: list[str], exported: list[bytes]) -> None:
    """Another library's export may be the only backup of one that was lost."""
    here = {id_[:SHORT_ID].hex() for id_ in exported}
    if path.stat().st_size and any(
        row["audio_id"][: 2 * SHORT_ID] not in here for row in read_sheet(path, header).rows
    ):
        names = (path.with_stem(f"{path.stem}.earlier-{number}") for number in count(1))
        shutil.copy2(path, next(name for name in names if not os.path.lexists(name)))


def _record(path: AnyPath) -> str:
    return f"exported sheet {os.path.realpath(path)!a}"


def _digest(path: AnyPath) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
