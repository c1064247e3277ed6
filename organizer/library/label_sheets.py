"""Labels from a CSV file with the columns `path,genre`, and to one."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, get_args

from sqlalchemy import Connection, bindparam, delete, insert, select

from organizer.arguments import path_text, public
from organizer.errors import OrganizerError
from organizer.genre_names import NONE, lineage, parse_label
from organizer.library.labels import Label, LabelReport, Origin, store_labels
from organizer.library.lookup.locate import Found
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.sheet_exports import export_sheet, note_import
from organizer.library.lookup.sheets import locate_rows, resolve_overlaps, sheet_folder
from organizer.library.store import Library, among
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.label_table import stored_labels
from organizer.library.store.schema import labels, sheet_rows, tracks
from organizer.library.store.steps import recorded
from organizer.sheets import Row, Sheet, read_sheet, write_sheet
from organizer.text import fold, simplify

if TYPE_CHECKING:
    from organizer.library.tracks import Track

COLUMNS = ("path", "genre")

# What spreadsheets, scripts and people leave where they have no genre, as `simplify` gives it.
_LEFTOVER = re.compile(
    r"#[^ a-z]*[\w/ ]+[!?]|#(n/?[avdb]|н/д|yok|i/t|getting_data)|err:\d+"  # Errors, in many languages.
    r"|=[a-z.]+\(.*|=\$?[a-z]+\$?\d+|loading\.\.\."  # A formula in place of its result.
    r"|[ -/:-@\[-`{-~]+|.*(\?\?|\N{REPLACEMENT CHARACTER}).*"  # Mere signs, and letters that were lost in saving.
    r"|[<(\[]?(n/?a|n\.a\.|nan|null|nil|none|undefined|unknown|blank|empty|true|false|tbd|todo|\\n)[>)\]]?"
)


@public
def import_labels(
    library: Library,
    path: AnyPath,
    *,
    only_new: bool = False,
    skip_unknown: bool = False,
    replace: bool = False,
    encoding: str | None = None,
) -> LabelReport:
    """Apply all of a sheet or, if it has a bad row, none of it. Rows without a genre are still to be filled in.

    With `only_new`, rows that were applied before are left alone, whatever the user has done to those labels since.
    `skip_unknown` passes over rows whose tracks are not in the library. With `replace`, a folder's row also replaces
    labels that were given to single tracks. `encoding` is for a sheet in neither Unicode nor Windows-1252.
    """
    sheet = read_sheet(path_text(path), COLUMNS, encoding=encoding)
    # A row that ends before the genre's column is more likely split at the wrong separator than left blank.
    blank = {row.line for row in sheet.rows if not row["genre"] and "genre" in row.cells}
    sheet.rows = [row for row in sheet.rows if row.line not in blank]
    with recorded(library, "labels") as step:
        db, cells = step.db, _Cells(sheet, step.genres)
        memory = _Memory(db, sheet_folder(sheet), recall=only_new)
        located = locate_rows(db, sheet, cells.check, may_be_unknown=lambda row: skip_unknown, may_fail=memory.knows)
        resolved = sorted(resolve_overlaps(sheet, located).items(), key=lambda each: each[1][0].line)
        news = {id_: (row, found) for id_, (row, found, _) in resolved if memory.is_news(row, found, id_)}
        report = store_labels(step, cells.labels(news, memory.genres if only_new else None), replace=replace)
        memory.store(db, sheet.rows, [row for row, _, _ in located], {id_: row for id_, (row, _, _) in resolved})
        if len(located) == len(sheet.rows):
            note_import(db, sheet.path)
    report.step = step.number
    report.blank_rows = sorted(blank)
    if skip_unknown:
        report.unknown_rows = sorted({row.line for row in sheet.rows} - {row.line for row, _, _ in located})
    return report


@public
def export_labels(library: Library, path: AnyPath) -> int:
    """Write every label, with what it takes to find its track after a move. Returns their number.

    Of existing files, only an earlier export of labels is replaced.
    """
    with library.read() as db:
        tree = GenreTree(db)
        text = cache(lambda ids: "; ".join(map(tree.full_name, ids)) or NONE)
        cells = {id_: (text(label.genre_ids), label.origin) for id_, label in stored_labels(db).items()}
    return export_sheet(library, path_text(path), ("genre", "origin"), cells)


def write_blank_sheet(path: AnyPath, chosen: "Sequence[Track]") -> None:
    """A sheet of these tracks for the user to fill in."""
    write_sheet(path, [*COLUMNS, "artist", "title"], ([each.path, "", each.artist, each.title] for each in chosen))


@lru_cache(maxsize=4096)
def _genre_key(cell: str) -> str:
    """The same for cells that mean the same label."""
    try:
        return fold("; ".join(parse_label(cell)) or NONE)
    except OrganizerError:
        return fold(cell)


class _Cells:
    """Reads the genre column of one sheet."""

    def __init__(self, sheet: Sheet, tree: GenreTree) -> None:
        self._sheet, self._tree = sheet, tree
        # Looking up an empty cell gives 0, which is a genre only where the others are numbered too.
        self._numbered = any(row["genre"].isdigit() and row["genre"] != "0" for row in sheet.rows)
        self._checked = cache(self._check)

    def check(self, row: Row) -> tuple[str, ...]:
        """The row's genres without their parents, to compare rows by. Raises OrganizerError if they are none."""
        return self._checked(row["genre"])

    def labels(self, rows: Mapping[int, tuple[Row, Found]], applied: set[str] | None) -> dict[int, Label]:
        """The label of each track. With the genres `applied` by earlier runs, follow what the user has made of them."""
        genres: dict[str, tuple[str, ...]] = {}
        faults = []
        for row, _ in rows.values():
            if (cell := row["genre"]) not in genres:
                genres[cell] = ()
                try:
                    typed = parse_label(cell) if applied is None else self._as_now(cell, applied)
                    genres[cell] = tuple(self._tree.ensure(name).name for name in typed)
                except OrganizerError as error:
                    faults.append((row.line, error))
        self._sheet.refuse(faults)
        return {id_: Label(genres[row["genre"]], _origin(row, found)) for id_, (row, found) in rows.items()}

    def _check(self, cell: str) -> tuple[str, ...]:
        if not cell:
            raise OrganizerError("it has no cell for the genre.")
        lineages = [lineage(genre) for genre in parse_label(cell)]
        for name in (name for names in lineages for name in names if not self._tree.named(name)):
            if _LEFTOVER.fullmatch(simplify(name)) or (name == "0" and not self._numbered):
                raise OrganizerError(
                    f"'{name}' is no genre. Empty the cell to skip the row, or write - for none of your genres."
                )
        return tuple(fold(names[-1]) for names in lineages)

    def _as_now(self, cell: str, applied: set[str]) -> list[str]:
        """A genre that was renamed, merged or given another parent since its row was applied stays so."""
        genres = []
        for typed in [cell] if self._tree.successor(0, cell) else parse_label(cell):
            now = self._tree.successor(0, typed)
            names = [typed] if now else lineage(typed)
            names = [genre.name if (genre := self._tree.successor(0, name)) else name for name in names]
            genres.append(names[-1] if fold(typed) in applied and self._tree.named(names[-1]) else " > ".join(names))
        return genres


def _origin(row: Row, found: Found) -> str:
    stated = row["origin"].lower()
    return "group" if not found.is_track else stated if stated in get_args(Origin) else "track"


class _Memory:
    """What the rows of sheets have done before. Unless it is to `recall`, every row counts as new."""

    def __init__(self, db: Connection, folder: str, *, recall: bool) -> None:
        self._place = cache(lambda path: os.fsencode(os.path.normpath(os.path.join(folder, path))))
        query = select(sheet_rows, tracks.c.id).outerjoin(tracks, tracks.c.id == sheet_rows.c.track_id)
        history = db.execute(query).all() if recall else []
        self._rows = {(each.path, _genre_key(each.genre_key)) for each in history}
        self._rows_with_tracks = {(each.path, _genre_key(each.genre_key)) for each in history if each.id}
        self._given = {(each.track_id, _genre_key(each.genre_key)) for each in history}
        self._labelled = set(db.scalars(select(labels.c.track_id))) if recall else set()
        self.genres = {genre for key in {key for _, key in self._rows} for genre in key.split("; ")}

    def knows(self, row: Row) -> bool:
        return self._key(row) in self._rows

    def is_news(self, row: Row, found: Found, track_id: int) -> bool:
        if (track_id, _genre_key(row["genre"])) in self._given:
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
            {"path": self._place(row["path"]), "track_id": id_, "genre_key": _genre_key(row["genre"])}
            for id_, row in pairs
        ]
        db.execute(insert(sheet_rows).prefix_with("OR IGNORE"), records)

    def _key(self, row: Row) -> tuple[bytes, str]:
        return self._place(row["path"]), _genre_key(row["genre"])
