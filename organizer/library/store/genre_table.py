"""Read and change the table of genres. Names that differ only in case or spacing are one genre."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select
from sqlalchemy.dialects.sqlite import insert

from organizer.errors import OrganizerError, did_you_mean
from organizer.library.store.schema import former_names, genres, labels
from organizer.text import fold, printable

LONGEST_NAME = 100
MAX_GENRES = 1000


def clean_name(typed: str) -> str:
    """The name without stray spaces. Raises OrganizerError if it cannot be a genre."""
    name = " ".join(typed.split())
    if not fold(name):
        raise OrganizerError("The genre is empty.")
    if len(name) > LONGEST_NAME:
        raise OrganizerError(f"The genre '{name[:30]}...' is longer than {LONGEST_NAME} characters.")
    if printable(name) != name or "\n" in typed.strip():
        raise OrganizerError(f"The genre '{printable(typed)}' holds a line break or a character that is not text.")
    return name


def genre_ids(db: Connection, names: Iterable[str]) -> dict[str, int]:
    """The id for each name, adding the genres that are new."""
    keys = {name: fold(clean_name(name)) for name in dict.fromkeys(names)}
    if keys:
        rows = [{"name": clean_name(name), "key": key} for name, key in keys.items()]
        db.execute(insert(genres).on_conflict_do_nothing(), rows)
    ids = {row.key: row.id for row in db.execute(select(genres))}
    if len(ids) > MAX_GENRES:
        raise OrganizerError(f"That would make {len(ids):,} genres, and a library may have {MAX_GENRES:,}.")
    return {name: ids[key] for name, key in keys.items()}


def current_names(db: Connection) -> dict[str, str]:
    """Today's spelling by folded name, also for the names that were renamed or merged away."""
    former = db.execute(select(former_names.c.key, genres.c.name).join(genres))
    return {key: name for key, name in [*former, *db.execute(select(genres.c.key, genres.c.name))]}  # noqa: C416


def drop_unused_genres(db: Connection) -> None:
    db.execute(delete(genres).where(genres.c.id.not_in(select(labels.c.genre_id))))


def label_counts(db: Connection) -> dict[str, int]:
    counts = select(genres.c.name, func.count()).join(labels).group_by(genres.c.id).order_by(genres.c.key)
    return {name: count for name, count in db.execute(counts)}  # noqa: C416


def find_genre(db: Connection, name: str) -> Row[Any]:
    known = {row.key: row for row in db.execute(select(genres))}
    if fold(name) not in known:
        raise OrganizerError(f"There is no genre '{name}'.{did_you_mean(name, [row.name for row in known.values()])}")
    return known[fold(name)]
