"""Ratings of mood from a CSV file with the columns `path,valence,arousal`, and to one."""

from organizer.arguments import path_text, public
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.sheet_exports import export_sheet, note_import
from organizer.library.lookup.sheets import locate_rows, resolve_overlaps
from organizer.library.ratings import checked_rating, store_ratings
from organizer.library.store import Library
from organizer.library.store.label_table import Rating, stored_ratings
from organizer.library.store.steps import recorded
from organizer.sheets import Row, read_sheet

COLUMNS = ("path", "valence", "arousal")


@public
def import_ratings(
    library: Library, path: AnyPath, *, skip_unknown: bool = False, encoding: str | None = None
) -> tuple[int, list[int]]:
    """Apply all of a sheet or, if it has a bad row, none of it.

    Returns the number of tracks rated, and the rows skipped: those whose values are still to be filled in and,
    with `skip_unknown`, those whose tracks are not in the library.
    """
    sheet = read_sheet(path_text(path), COLUMNS, encoding=encoding)
    blank = {row.line for row in sheet.rows if row.cells.get("valence") == row.cells.get("arousal") == ""}
    sheet.rows = [row for row in sheet.rows if row.line not in blank]
    with recorded(library, "ratings") as step:
        located = locate_rows(step.db, sheet, _parse, may_be_unknown=lambda row: skip_unknown)
        count = store_ratings(step, {id_: rating for id_, (_, _, rating) in resolve_overlaps(sheet, located).items()})
        unknown = {row.line for row in sheet.rows} - {row.line for row, _, _ in located}
        if not unknown:
            note_import(step.db, sheet.path)
    return count, sorted(blank | unknown)


@public
def export_ratings(library: Library, path: AnyPath) -> int:
    """Write every rating, with what it takes to find its track after a move. Returns their number.

    Of existing files, only an earlier export of ratings is replaced.
    """
    with library.read() as db:
        rated = stored_ratings(db)
    return export_sheet(library, path_text(path), COLUMNS[1:], rated)


def _parse(row: Row) -> Rating:
    return checked_rating(row.number("valence"), row.number("arousal"))
