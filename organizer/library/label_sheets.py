"""Labels from a CSV file with the columns `path,genre`, and to one."""

import os
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, get_args

from sqlalchemy import Connection, bindparam, delete, insert, select

from organizer.errors import OrganizerError
from organizer.library.labels import Label, LabelReport, Origin, store_labels
from organizer.library.lookup.locate import Found
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.sheets import export_rows, locate_rows, resolve_overlaps, sheet_folder
from organizer.library.store import Library, among
from organizer.library.store.genre_table import current_names
from organizer.library.store.schema import genres, labels, sheet_rows, tracks
from organizer.library.store.steps import recorded
from organizer.sheets import Row, read_sheet, write_sheet
from organizer.text import fold

if TYPE_CHECKING:
    from organizer.library.tracks import Track

COLUMNS = ("path", "genre")


def import_labels(
    library: Library, path: AnyPath, *, only_new: bool = False, skip_unknown: bool = False, replace: bool = False
) -> LabelReport:
    """Apply all of a sheet or, if it has a bad row, none of it. Rows without a genre are still to be filled in.

    With `only_new`, rows that were applied before are left alone, whatever the user has done to those labels since.
    `skip_unknown` passes over rows whose tracks are not in the library.
    """
    sheet = read_sheet(path, COLUMNS)
    # A row that ends before the genre's column is more likely split at the wrong separator than left blank.
    blank = {row.line for row in sheet.rows if not row["genre"] and "genre" in row.cells}
    sheet.rows = [row for row in sheet.rows if row.line not in blank]
    with recorded(library, "labels") as step:
        db = step.db
        memory = _Memory(db, sheet_folder(sheet), recall=only_new)
        located = locate_rows(db, sheet, _parse, may_be_unknown=lambda row: skip_unknown, may_fail=memory.knows)
        resolved = sorted(resolve_overlaps(sheet, located).items(), key=lambda each: each[1][0].line)
        renamed = current_names(db) if only_new else {}
        wanted = {
            id_: Label.parse(renamed.get(key, row["genre"]), _origin(row, found))
            for id_, (row, found, key) in resolved
            if memory.is_news(row, found, id_)
        }
        report = store_labels(step, wanted, replace=replace)
        memory.store(db, sheet.rows, [row for row, _, _ in located], {id_: row for id_, (row, _, _) in resolved})
    report.step = step.number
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
    return fold(Label.parse(row["genre"]).text)


def _origin(row: Row, found: Found) -> str:
    stated = row["origin"].lower()
    return "group" if not found.is_track else stated if stated in get_args(Origin) else "track"


class _Memory:
    """What the rows of sheets have done before. Unless it is to `recall`, every row counts as new."""

    def __init__(self, db: Connection, folder: str, *, recall: bool) -> None:
        self._place = cache(lambda path: os.fsencode(os.path.normpath(os.path.join(folder, path))))
        query = select(sheet_rows, tracks.c.id).outerjoin(tracks, tracks.c.id == sheet_rows.c.track_id)
        history = db.execute(query).all() if recall else []
        self._rows = {(each.path, each.genre_key) for each in history}
        self._rows_with_tracks = {(each.path, each.genre_key) for each in history if each.id}
        self._given = {(each.track_id, each.genre_key) for each in history}
        self._labelled = set(db.scalars(select(labels.c.track_id))) if recall else set()

    def knows(self, row: Row) -> bool:
        return self._key(row) in self._rows

    def is_news(self, row: Row, found: Found, track_id: int) -> bool:
        if (track_id, fold(row["genre"])) in self._given:
            return False
        if not self.knows(row):
            return True
        # An old row still speaks for the tracks that are new in its folder, and for one that was purged and is back.
        return track_id not in self._labelled and not (found.is_track and self._key(row) in self._rows_with_tracks)

    def store(self, db: Connection, rows: list[Row], located: list[Row], by_track: dict[int, Row]) -> None:
        """Rows that were not located, because their files have moved or gone, stay on record as they were."""
        if not located:
            return
        places = {self._place(row["path"]) for row in located}
        kept = {self._place(row["path"]) for row in rows} - places
        overruled = select(*sheet_rows.c["path", "track_id"]).where(among(sheet_rows.c.track_id, by_track))
        db.execute(delete(sheet_rows).where(sheet_rows.c.path == bindparam("old")), [{"old": each} for each in places])
        if stale := [{"old": path, "id": id_} for path, id_ in db.execute(overruled).all() if path not in kept]:
            db.execute(delete(sheet_rows).filter_by(path=bindparam("old"), track_id=bindparam("id")), stale)
        # A row whose tracks all go by other rows is recorded with no track.
        in_force = {row.line for row in by_track.values()}
        pairs = [*by_track.items(), *((0, row) for row in located if row.line not in in_force)]
        records = [
            {"path": self._place(row["path"]), "track_id": id_, "genre_key": fold(row["genre"])} for id_, row in pairs
        ]
        db.execute(insert(sheet_rows).prefix_with("OR IGNORE"), records)

    def _key(self, row: Row) -> tuple[bytes, str]:
        return self._place(row["path"]), fold(row["genre"])
