"""The user's genres. Names that differ only in case or spacing are one genre, spelled as first typed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from organizer.errors import OrganizerError
from organizer.errors import did_you_mean as did_you_mean
from organizer.library.store import Library
from organizer.library.store.genre_table import LONGEST_NAME as LONGEST_NAME
from organizer.library.store.genre_table import MAX_GENRES as MAX_GENRES
from organizer.library.store.genre_table import (
    clean_name,
    drop_unused_genres,
    find_genre,
    genre_ids,
    label_counts,
)
from organizer.library.store.genre_table import current_names as current_names
from organizer.library.store.schema import former_names, genres, labels
from organizer.text import fold
from organizer.text import printable as printable


@dataclass
class GenreCount:
    name: str
    labelled: int
    confident: int = 0  # Guesses.
    unsure: int = 0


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


def _remember(db: Connection, key: str, genre_id: int) -> None:
    db.execute(insert(former_names).prefix_with("OR REPLACE").values(key=key, genre_id=genre_id))
