"""The user's ratings of mood: valence and arousal, each from -1 to 1."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, delete, func, insert, select

from organizer.errors import OrganizerError
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.sheets import export_rows, locate_rows, resolve_overlaps
from organizer.library.store import Library, among
from organizer.library.store.schema import ratings, tracks
from organizer.sheets import Row, read_sheet

COLUMNS = ("path", "valence", "arousal")

Rating = tuple[float, float]


def rate_tracks(library: Library, wanted: Mapping[int, Rating]) -> int:
    """Give each track its (valence, arousal), all or none. Returns their number."""
    with library.write() as db:
        return _store(db, {id_: _checked(*rating) for id_, rating in wanted.items()})


def unrate_tracks(library: Library, track_ids: Iterable[int]) -> int:
    """Returns the number of ratings removed."""
    with library.write() as db:
        return db.execute(delete(ratings).where(among(ratings.c.track_id, list(track_ids)))).rowcount


def tracks_at(library: Library, paths: Sequence[AnyPath]) -> list[int]:
    with library.read() as db:
        return sorted({id_ for path in paths for id_ in ids_at(db, path)[0]})


def import_ratings(library: Library, path: AnyPath, *, skip_unknown: bool = False) -> tuple[int, list[int]]:
    """Apply all of a sheet or, if it has a bad row, none of it.

    Returns the number of tracks rated, and the rows skipped: those whose values are still to be filled in and,
    with `skip_unknown`, those whose tracks are not in the library.
    """
    sheet = read_sheet(path, COLUMNS)
    blank = {row.line for row in sheet.rows if row.cells.get("valence") == row.cells.get("arousal") == ""}
    sheet.rows = [row for row in sheet.rows if row.line not in blank]
    with library.write() as db:
        located = locate_rows(db, sheet, _parse, may_be_unknown=lambda row: skip_unknown)
        count = _store(db, {id_: rating for id_, (_, _, rating) in resolve_overlaps(sheet, located).items()})
    unknown = {row.line for row in sheet.rows} - {row.line for row, _, _ in located}
    return count, sorted(blank | unknown)


def export_ratings(library: Library, path: AnyPath) -> int:
    """Write every rating, with what it takes to find its track after a move. Returns their number."""
    with library.read() as db:
        return export_rows(db, path, select(ratings.c.valence, ratings.c.arousal).select_from(ratings.join(tracks)))


def _parse(row: Row) -> Rating:
    return _checked(row.number("valence"), row.number("arousal"))


def _checked(valence: float, arousal: float) -> Rating:
    for name, value in ("valence", valence), ("arousal", arousal):
        if not -1 <= value <= 1:
            raise OrganizerError(f"{name} is {value:g}, but must be from -1 to 1.")
    return float(valence), float(arousal)


def _store(db: Connection, wanted: Mapping[int, Rating]) -> int:
    if db.scalar(select(func.count()).where(among(tracks.c.id, wanted))) != len(wanted):
        raise OrganizerError("A track is no longer in the library.")
    # Writing an unchanged rating again would make the stored estimates look stale.
    before = {id_: (valence, arousal) for id_, valence, arousal in db.execute(select(ratings))}
    changed = {int(id_): rating for id_, rating in wanted.items() if before.get(id_) != rating}
    if changed:
        rows = [
            {"track_id": id_, "valence": valence, "arousal": arousal} for id_, (valence, arousal) in changed.items()
        ]
        db.execute(insert(ratings).prefix_with("OR REPLACE"), rows)
    return len(wanted)
