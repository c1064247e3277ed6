"""Sheets whose rows name tracks: find the tracks, and decide which row counts for each."""

import os
from collections.abc import Callable, Iterable
from typing import TypeVar

from sqlalchemy import Connection

from organizer.decoding import ADVICE, looks_western
from organizer.errors import OrganizerError
from organizer.library.lookup.locate import Entry, Found, Locator
from organizer.library.lookup.paths import NotInLibrary, as_file_name
from organizer.library.lookup.replaced import replaced_files
from organizer.sheets import Row, Sheet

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
    faults: list[tuple[int, object]] = [(row.line, "the path is empty.") for row in sheet.rows if not row["path"]]
    rows = [row for row in sheet.rows if row["path"]]
    for row in rows:
        row.cells["path"] = as_file_name(row["path"])
    located, entries = [], [Entry(row["path"], base, row["audio_id"]) for row in rows]
    finds = list(zip(rows, locator.find_all(entries, [os.getcwd()]), strict=True))
    # A row with an audio_id names its recording itself.
    by_path = {
        row.line: each.ids[0]
        for row, each in finds
        if isinstance(each, Found) and each.is_track and not row["audio_id"]
    }
    replaced = replaced_files(db, list(by_path.values()))
    for row, found in finds:
        try:
            value = parse(row)
            if isinstance(found, OrganizerError):
                raise _explained(found, row["path"], sheet, locator)
            if by_path.get(row.line) in replaced:
                raise replaced[by_path[row.line]]
            located.append((row, found, value))
        except OrganizerError as error:
            if not (may_fail(row) or (isinstance(error, NotInLibrary) and may_be_unknown(row))):
                faults.append((row.line, str(error)))
    sheet.refuse(faults)
    return located


def resolve_overlaps(sheet: Sheet, located: Iterable[tuple[Row, Found, Value]]) -> dict[int, tuple[Row, Found, Value]]:
    """The row that counts for each track: its own before its folder's, an inner folder's before an outer one's.

    Rows that say different things about the same file or folder are refused.
    """
    first: dict[str | tuple[int, ...], tuple[Row, Found, Value]] = {}
    faults = []
    for row, found, value in located:
        earlier, _, said = first.setdefault(found.folder or tuple(found.ids), (row, found, value))
        if said != value:
            faults.append((row.line, f"it contradicts row {earlier.line}, about {row['path']}."))
    sheet.refuse(faults)
    widest_first = sorted(first.values(), key=lambda each: (each[1].is_track, -len(each[1].ids), each[1].folder or ""))
    return {id_: each for each in widest_first for id_ in each[1].ids}


def sheet_folder(sheet: Sheet) -> str:
    return os.path.dirname(os.path.abspath(sheet.path))


def _explained(error: OrganizerError, path: str, sheet: Sheet, locator: Locator) -> OrganizerError:
    """A path may be unknown because the sheet was misread, and then it is no row to pass over."""
    if not isinstance(error, NotInLibrary):
        return error
    if len(path.splitlines()) > 1:
        return OrganizerError("its path holds a line break. Is a quotation mark left open?")
    if not sheet.encoding_assumed or path.isascii():
        return error
    if not looks_western(path) or locator.has_other_spelling(path):
        return OrganizerError(f"{path} matches no track, and looks like another encoding, misread. {ADVICE}")
    return NotInLibrary(f"{error} If its letters are wrong, name the sheet's encoding with --encoding.")
