"""The user's genres. Names that differ only in case or spacing are one genre, spelled as first typed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from organizer.errors import OrganizerError, did_you_mean
from organizer.library.schema import former_names, genres, labels
from organizer.library.store import Library
from organizer.text import fold, printable

LONGEST_NAME = 100
MAX_GENRES = 1000


@dataclass
class GenreCount:
    name: str
    labelled: int
    confident: int = 0  # Guesses.
    unsure: int = 0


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


def list_genres(library: Library, method: str | None = None) -> list[GenreCount]:
    """Every genre with its numbers of labels and guesses, by name."""
    from organizer.library.tracks import current_guesses

    guessed: Counter[tuple[str, bool]] = Counter()
    guesses = current_guesses(library, method)
    with library.read() as db:
        counts, labelled = label_counts(db), set(db.scalars(select(labels.c.track_id)))
    if guesses:
        rows = zip(guesses.track_ids.tolist(), guesses.best.tolist(), guesses.confident.tolist(), strict=True)
        guessed.update((guesses.genres[best], sure) for id_, best, sure in rows if best >= 0 and id_ not in labelled)
    return [GenreCount(name, count, guessed[name, True], guessed[name, False]) for name, count in counts.items()]


def rename_genre(library: Library, old: str, new: str) -> str:
    """Rename a genre or correct its spelling. Returns the new name."""
    new = clean_name(new)
    with library.write() as db:
        genre = find_genre(db, old)
        if taken := db.scalar(select(genres.c.name).where(genres.c.key == fold(new), genres.c.id != genre.id)):
            raise OrganizerError(f"There already is a genre '{taken}'. To make one of the two, merge them.")
        db.execute(update(genres).where(genres.c.id == genre.id).values(name=new, key=fold(new)))
        _remember(db, genre.key, genre.id)
    return new


def merge_genres(library: Library, sources: Sequence[str], into: str) -> int:
    """Move the labels of `sources` to a genre, which may be new. Returns how many moved."""
    moved = 0
    with library.write() as db:
        merged = {find_genre(db, source) for source in sources}
        target = genre_ids(db, [into])[into]
        for genre in merged:
            if genre.id != target:
                moved += db.execute(update(labels).filter_by(genre_id=genre.id).values(genre_id=target)).rowcount
                db.execute(update(former_names).filter_by(genre_id=genre.id).values(genre_id=target))
                _remember(db, genre.key, target)
        drop_unused_genres(db)
    return moved


def find_genre(db: Connection, name: str) -> Row[Any]:
    known = {row.key: row for row in db.execute(select(genres))}
    if fold(name) not in known:
        raise OrganizerError(f"There is no genre '{name}'.{did_you_mean(name, [row.name for row in known.values()])}")
    return known[fold(name)]


def _remember(db: Connection, key: str, genre_id: int) -> None:
    db.execute(insert(former_names).prefix_with("OR REPLACE").values(key=key, genre_id=genre_id))
