"""Sheets whose rows name tracks: find the tracks, and export rows that will find them again after a move."""

import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from sqlalchemy import Connection, Select

from organizer.errors import OrganizerError
from organizer.library.lookup.locate import Found, Locator
from organizer.library.lookup.paths import AnyPath, NotInLibrary
from organizer.library.store.schema import tracks
from organizer.sheets import Row, Sheet, write_sheet

Value = TypeVar("Value")


def locate_rows(
    db: Connection,
    sheet: Sheet,
    parse: Callable[[Row], Value],
    *,
    may_be_unknown: Callable[[Row], bool] = lambda row: False,
    may_fail: Callable[[Row], bool] = lambda row: False,
) -> list[tuple[Row, Found, Value]]:
    """Each row with its tracks and with what `parse` makes of it. One error names all the rows that fail either."""
    locator, base = Locator(db), sheet_folder(sheet)
    located, faults = [], []
    for row in sheet.rows:
        try:
            if not row["path"]:
                raise OrganizerError("the path is empty.")
            # No change where file names are UTF-8; elsewhere, such as in a plain C locale, their bytes still are.
            row.cells["path"] = os.fsdecode(row["path"].encode(errors="replace"))
            value = parse(row)
            located.append((row, locator.find(row["path"], base=base, audio_id=row["audio_id"]), value))
        except OrganizerError as error:
            if not (may_fail(row) or (isinstance(error, NotInLibrary) and may_be_unknown(row))):
                faults.append((row.line, error))
    sheet.refuse(faults)
    return located


def resolve_overlaps(sheet: Sheet, located: Iterable[tuple[Row, Found, Value]]) -> dict[int, tuple[Row, Found, Value]]:
    """The row that counts for each track: its own before its folder's, an inner folder's before an outer one's.

    Rows that say different things about the same tracks are refused.
    """
    first: dict[tuple[bool, tuple[int, ...]], tuple[Row, Found, Value]] = {}
    faults = []
    for row, found, value in located:
        earlier, _, said = first.setdefault((found.is_track, tuple(found.ids)), (row, found, value))
        if said != value:
            faults.append((row.line, f"it contradicts row {earlier.line}, about {row['path']}."))
    sheet.refuse(faults)
    widest_first = sorted(first.values(), key=lambda each: (each[1].is_track, -len(each[1].ids)))
    return {id_: each for each in widest_first for id_ in each[1].ids}


def sheet_folder(sheet: Sheet) -> str:
    return os.path.dirname(os.path.abspath(sheet.path))


def export_rows(db: Connection, path: AnyPath, values: Select[Any]) -> int:
    """Write `path`, the columns of a query that is joined to tracks, and `audio_id`. Returns the number of rows."""
    rows = db.execute(values.add_columns(tracks.c.path, tracks.c.audio_id).order_by(tracks.c.path)).all()
    lines = ([os.fsdecode(stored), *cells, (audio_id or b"").hex()] for *cells, stored, audio_id in rows)
    write_sheet(path, ["path", *values.selected_columns.keys(), "audio_id"], lines)
    return len(rows)
