"""Each genre's slot, which decides its digit and its colour on the page. Fingers and eyes learn them, so they stay.

The first ten slots have a digit. A genre that is merged away or loses its last label leaves its slot empty, and gets
it back when that is undone. Only when no digit is left that was never used does a new genre take an empty one.
"""

from collections.abc import Container, Iterable
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from organizer.errors import OrganizerError
from organizer.library.store import Library, insert_many
from organizer.library.store.errors import LibraryError
from organizer.library.store.genre_table import GenreTree, label_counts
from organizer.library.store.schema import genre_slots
from organizer.text import fold

DIGITS = 10

_Holders = dict[int, tuple[int, str]]  # The id and name of the genre that has, or last had, each slot.


class SlottedGenre(NamedTuple):
    id: int
    name: str
    parent_id: int | None
    labels: int
    slot: int


def slotted_genres(library: Library) -> list[SlottedGenre]:
    """All genres, by slot. Those that have none yet get one."""
    with library.read() as db:
        stored = _stored(db)
        holders, genres = _assign(db, stored)
    if holders != stored:
        # A library that cannot be written to works the same slots out again each time.
        with suppress(LibraryError), library.write() as db:
            holders, genres = _assign(db, _stored(db))
            _store(db, holders)
    return genres


def set_digit(library: Library, genre_id: int, slot: int | None) -> None:
    """Give a genre one of the slots with a digit, or with None one without. A genre that is there swaps with it."""
    if slot is not None and not 0 <= slot < DIGITS:
        raise OrganizerError(f"The slots with a digit are 0 to {DIGITS - 1}, not {slot}.")
    with library.write() as db:
        holders, genres = _assign(db, _stored(db))
        old = next((genre.slot for genre in genres if genre.id == genre_id), None)
        if old is None:
            raise OrganizerError("That genre is no longer in the library.")
        new = _first_unused(holders, count(DIGITS)) if slot is None else slot
        moved = holders.pop(old)
        if new in holders:
            holders[old] = holders[new]
        _store(db, holders | {new: moved})


def _assign(db: Connection, stored: _Holders) -> tuple[_Holders, list[SlottedGenre]]:
    tree, labels = GenreTree(db), label_counts(db)
    slot_of = {id_: slot for slot, (id_, _) in stored.items() if id_ in tree.by_id}
    empty = {slot: fold(name) for slot, (id_, name) in sorted(stored.items()) if id_ not in tree.by_id}
    namesakes = {key: slot for slot, key in empty.items()}
    slot_of |= {id_: namesakes[g.key] for id_, g in tree.by_id.items() if id_ not in slot_of and g.key in namesakes}

    # Of many new genres, as after adopting tags, the commonest get the digits.
    new = sorted(tree.by_id.keys() - slot_of.keys(), key=lambda id_: (-labels[tree.by_id[id_].name], id_))
    taken, unused = set(slot_of.values()), [slot for slot in range(DIGITS) if slot not in stored]
    for id_ in new:
        slot_of[id_] = _first_unused(taken, unused, count())
        taken.add(slot_of[id_])

    in_order = [(slot, tree.by_id[id_]) for id_, slot in sorted(slot_of.items(), key=lambda pair: pair[1])]
    holders = stored | {slot: (genre.id, genre.name) for slot, genre in in_order}
    return holders, [SlottedGenre(g.id, g.name, g.parent_id, labels[g.name], slot) for slot, g in in_order]


def _first_unused(used: Container[int], *candidates: Iterable[int]) -> int:
    return next(slot for slot in chain(*candidates) if slot not in used)


def _stored(db: Connection) -> _Holders:
    return {slot: (id_, name) for slot, id_, name in db.execute(select(genre_slots))}


def _store(db: Connection, holders: _Holders) -> None:
    db.execute(delete(genre_slots))
    insert_many(db, genre_slots, [(slot, *holder) for slot, holder in holders.items()])
