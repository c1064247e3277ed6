"""The user's ratings of mood: valence and arousal, each from -1 to 1."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import select

from organizer.arguments import track_id_list
from organizer.errors import OrganizerError
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.paths import AnyPath
from organizer.library.lookup.sheets import export_rows, locate_rows, resolve_overlaps
from organizer.library.store import Library
from organizer.library.store.label_table import Rating, stored_ratings
from organizer.library.store.schema import ratings, tracks
from organizer.library.store.steps import Step, recorded
from organizer.sheets import Row, read_sheet
from organizer.text import plural

COLUMNS = ("path", "valence", "arousal")


def rate_tracks(library: Library, wanted: Mapping[int, Rating]) -> int:
    """Give each track its (valence, arousal), all or none. Returns their number."""
    with recorded(library, "ratings") as step:
        return store_ratings(step, wanted)


def unrate_tracks(library: Library, track_ids: Iterable[int]) -> int:
    """Returns the number of ratings removed."""
    with recorded(library, "ratings") as step:
        rated = stored_ratings(step.db, track_id_list(track_ids))
        step.set_ratings(dict.fromkeys(rated))
        step.description = f"Removed {plural(len(rated), 'rating')}."
    return len(rated)


def store_ratings(step: Step, wanted: Mapping[int, Rating]) -> int:
    try:
        checked = [_checked(*rating) for rating in wanted.values()]
    except (AttributeError, TypeError):
        raise OrganizerError("Ratings are two numbers for each track id: {id: (valence, arousal)}.") from None
    step.set_ratings(dict(zip(track_id_list(wanted), checked, strict=True)))
    step.description = f"Rated {plural(len(wanted), 'track')}."
    return len(wanted)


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
    with recorded(library, "ratings") as step:
        located = locate_rows(step.db, sheet, _parse, may_be_unknown=lambda row: skip_unknown)
        count = store_ratings(step, {id_: rating for id_, (_, _, rating) in resolve_overlaps(sheet, located).items()})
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
