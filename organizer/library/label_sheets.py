"""Labels from a CSV file with the columns `path,genre`, and to one."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

from sqlalchemy import Connection, bindparam, delete, insert, select

from organizer.errors import OrganizerError
from organizer.library.genres import clean_name, current_names
from organizer.library.labels import Label, LabelReport, Origin, read_labels, store_labels
from organizer.library.paths import AnyPath
from organizer.library.schema import genres, labels, sheet_rows, tracks
from organizer.library.sheets import export_rows, locate_rows, resolve_overlaps, sheet_folder
from organizer.library.store import Library, among
from organizer.sheets import Row, read_sheet, write_sheet
from organizer.text import fold

if TYPE_CHECKING:
    from organizer.library.tracks import Track

COLUMNS = ("path", "genre")


def import_labels(
    library: Library, path: AnyPath, *, only_new: bool = False, skip_unknown: bool = False
) -> LabelReport:
    """Apply all of a sheet or, if it has a bad row, none of it. Rows without a genre are still to be filled in.

    With `only_new`, rows that were applied before are left alone, whatever the user has done to those labels since.
    `skip_unknown` passes over rows whose tracks are not in the library.
    """
    sheet = read_sheet(path, COLUMNS)
    # A row that ends before the genre's column is more likely split at the wrong separator than left blank.
    blank = {row.line for row in sheet.rows if not row["genre"] and "genre" in row.cells}
    sheet.rows = [row for row in sheet.rows if row.line not in blank]
    base = sheet_folder(sheet)

    def place(row: Row) -> bytes:
        return os.fsencode(os.path.normpath(os.path.join(base, row["path"])))

    with library.write() as db:
        history = db.execute(select(sheet_rows)).all() if only_new else []
        old_rows = {(each.path, each.genre_key) for each in history}
        old_labels = {(each.track_id, each.genre_key) for each in history}
        labelled, renamed = (read_labels(db), current_names(db)) if only_new else ({}, {})

        def is_old(row: Row) -> bool:
            return (place(row), fold(row["genre"])) in old_rows

        located = locate_rows(db, sheet, _parse, may_be_unknown=lambda row: skip_unknown or is_old(row))
        wanted, records = {}, []
        for id_, (row, found, key) in sorted(resolve_overlaps(sheet, located).items(), key=lambda it: it[1][0].line):
            # An old row for a folder still speaks for the tracks that are new there.
            if (id_, key) not in old_labels and not (is_old(row) and (found.is_track or id_ in labelled)):
                origin = row["origin"].lower() if row["origin"].lower() in get_args(Origin) else "track"
                wanted[id_] = Label(renamed.get(key, row["genre"]), origin if found.is_track else "group")
            records.append({"path": place(row), "track_id": id_, "genre_key": key})
        report = store_labels(db, wanted)
        _remember(db, records)
    report.blank_rows = sorted(blank)
    if skip_unknown:
        report.unknown_rows = sorted({row.line for row in sheet.rows} - {row.line for row, _, _ in located})
    return report


def export_labels(library: Library, path: AnyPath) -> int:
    """Write every label, with what it takes to find its track after a move. Returns their number."""
    with library.read() as db:
        values = select(genres.c.name.label("genre"), labels.c.origin).select_from(labels.join(genres).join(tracks))
        return export_rows(db, path, values)


def write_blank_sheet(path: AnyPath, chosen: "Sequence[Track]") -> None:
    """A sheet of these tracks for the user to fill in."""
    write_sheet(path, [*COLUMNS, "artist", "title"], ([each.path, "", each.artist, each.title] for each in chosen))


def _parse(row: Row) -> str:
    if not row["genre"]:
        raise OrganizerError("it has no cell for the genre.")
    return fold(clean_name(row["genre"]))


def _remember(db: Connection, records: list[dict[str, Any]]) -> None:
    if records:
        paths = [{"old": path} for path in {record["path"] for record in records}]
        db.execute(delete(sheet_rows).where(sheet_rows.c.path == bindparam("old")), paths)
        db.execute(delete(sheet_rows).where(among(sheet_rows.c.track_id, [each["track_id"] for each in records])))
        db.execute(insert(sheet_rows), records)
