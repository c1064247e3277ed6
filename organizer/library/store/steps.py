"""Record each change to labels, genres and ratings as a step of the history, in the transaction that makes it.

A step keeps each track's label or rating before and after, and the same for the genres. `history` takes steps back.
"""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

from sqlalchemy import Connection, delete, func, insert, select, update

from organizer.errors import OrganizerError
from organizer.library.store import Library, among, insert_many
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.label_table import (
    Rating,
    StoredLabel,
    stored_labels,
    stored_ratings,
    write_labels,
    write_ratings,
)
from organizer.library.store.schema import counters, step_changes, steps, tracks

# The oldest steps go beyond either bound: days of labelling by hand, or five changes to all of 100,000 tracks (20 MB).
MOST_STEPS = 5000
MOST_CHANGES = 500_000

Kind = Literal["labels", "genres", "ratings"]


class Step:
    """A change being made. Change genres through `genres`, and say what happened in `description`."""

    def __init__(self, db: Connection, kind: Kind) -> None:
        self.db, self.kind, self.description = db, kind, ""
        self.genres = GenreTree(db)
        self.number: int | None = None  # In the history, once recorded. It stays None if nothing changed.
        self._genres_before, self._former_before = self.genres.by_id.copy(), self.genres.former.copy()
        self._changes: dict[int, tuple[Any, Any]] = {}

    def set_labels(self, wanted: Mapping[int, StoredLabel | None]) -> None:
        write_labels(self.db, self._note(wanted, stored_labels(self.db, wanted)))

    def set_ratings(self, wanted: Mapping[int, Rating | None]) -> None:
        write_ratings(self.db, self._note(wanted, stored_ratings(self.db, wanted)))

    def _note(self, wanted: Mapping[int, Any], present: Mapping[int, Any]) -> dict[int, Any]:
        """Returns what differs, since writing the same again would make every derived result look stale."""
        changed = {id_: new for id_, new in wanted.items() if new != present.get(id_)}
        if self.db.scalar(select(func.count()).where(among(tracks.c.id, changed))) != len(changed):
            raise OrganizerError("A track is no longer in the library, or its id is wrong.")
        for id_, new in changed.items():
            self._changes[id_] = self._changes[id_][0] if id_ in self._changes else present.get(id_), new
        return changed

    def record(self) -> None:
        self.genres.drop_unused()
        before, after = self._genres_before, self.genres.by_id
        genres = _differences(before, after)
        if not (self._changes or genres):
            return
        pairs = set(self._changes.values())
        in_labels = {id_ for pair in pairs for each in pair if isinstance(each, StoredLabel) for id_ in each.genre_ids}
        known = before | after
        # A later step may drop any of these, so the record holds what it takes to bring one back.
        mentioned = set()
        for id_ in in_labels | {up for _, *rows in genres for row in rows if row for up in (row.id, row.parent_id)}:
            while id_ and id_ not in mentioned:
                mentioned.add(id_)
                id_ = known[id_].parent_id
        details = {
            "genres": genres,
            "former": _differences(self._former_before, self.genres.former),
            "mentioned": [known[id_] for id_ in mentioned],
        }
        self.number = next_number(self.db)
        row = {"kind": self.kind, "description": self.description, "tracks": len(self._changes), "undone": False}
        self.db.execute(insert(steps).values(id=self.number, time=time.time(), details=json.dumps(details), **row))
        _insert_changes(self.db, self.number, self._changes)
        _forget_oldest(self.db)


@contextmanager
def recorded(library: Library, kind: Kind) -> Iterator[Step]:
    """A write transaction whose changes become one step."""
    with library.write() as db:
        yield (step := Step(db, kind))
        step.record()


def extend_step(db: Connection, number: int, wanted: Mapping[int, StoredLabel]) -> bool:
    """Label more tracks as part of an earlier step, such as the rest of an album that a scan has just found.

    Tracks that have a label, or that the step has dealt with, stay as they are. False if the step no longer stands.
    """
    if db.scalar(select(steps.c.id).filter_by(id=number, undone=False)) is None:
        return False
    done = {*db.scalars(select(step_changes.c.track_id).filter_by(step_id=number)), *stored_labels(db, wanted)}
    new = {id_: label for id_, label in wanted.items() if id_ not in done}
    write_labels(db, new)
    _insert_changes(db, number, {id_: (None, label) for id_, label in new.items()})
    db.execute(update(steps).filter_by(id=number).values(tracks=steps.c.tracks + len(new)))
    return True


def next_number(db: Connection) -> int:
    """Steps and runs of tagging share one sequence, so that `undo N` can mean either."""
    db.execute(update(counters).filter_by(name="history").values(value=counters.c.value + 1))
    return db.execute(select(counters.c.value).filter_by(name="history")).scalar_one()


def _insert_changes(db: Connection, number: int, changes: Mapping[int, tuple[Any, Any]]) -> None:
    text = cache(lambda value: json.dumps(value, separators=(",", ":")))
    insert_many(db, step_changes, [(number, id_, text(old), text(new)) for id_, (old, new) in changes.items()])


def _differences(before: Mapping[Any, Any], after: Mapping[Any, Any]) -> list[tuple[Any, Any, Any]]:
    return [(key, before.get(key), after.get(key)) for key in {**before, **after} if before.get(key) != after.get(key)]


def _forget_oldest(db: Connection) -> None:
    count, changes = db.execute(select(func.count(), func.sum(steps.c.tracks))).one()
    if count <= MOST_STEPS and changes <= MOST_CHANGES:
        return
    for id_, size in db.execute(select(steps.c.id, steps.c.tracks).order_by(steps.c.id)).all()[:-1]:
        if count > MOST_STEPS or changes > MOST_CHANGES:
            db.execute(delete(steps).filter_by(id=id_))
            count, changes = count - 1, changes - size
