"""List what the user has changed, and take back changes to labels, genres and ratings."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import Connection, Row, bindparam, func, select, update

from organizer.arguments import public, whole_number
from organizer.errors import OrganizerError
from organizer.library.store import Library, among
from organizer.library.store.genre_table import Genre, GenreTree
from organizer.library.store.journal_schema import tag_runs, tag_writes
from organizer.library.store.label_table import (
    StoredLabel,
    stored_labels,
    stored_ratings,
    write_labels,
    write_ratings,
)
from organizer.library.store.schema import absent_copies, step_changes, steps, tracks
from organizer.text import plural


@dataclass
class Entry:
    number: int
    time: float | None  # Seconds since 1970; None for a run from before times were kept.
    kind: str  # "labels", "genres", "ratings", or "files" for a run of tagging.
    description: str
    tracks: int
    undone: bool
    track: str | None = None  # The title, or else the file name, if it changed just one.


@dataclass
class StepUndone:
    entry: Entry
    track_ids: list[int] = field(default_factory=list)  # Those that are as before the step again.
    kept: int = 0  # Tracks that a later step has changed. They stay as they are.
    purged: int = 0  # Tracks that are no longer in the library.

    @property
    def in_vain(self) -> bool:
        """Whether nothing of the step was left to take back."""
        return bool(self.caveats) and not self.track_ids and self.entry.kind != "genres"

    @property
    def caveats(self) -> list[str]:
        """A sentence on each part of the step that was not taken back."""
        kept = f"Left {plural(self.kept, 'track')} as a later change has set {'it' if self.kept == 1 else 'them'}."
        purged = f"Could not take it back for {plural(self.purged, 'track')} purged from the library since."
        return [kept] * bool(self.kept) + [purged] * bool(self.purged)


@public
def list_history(library: Library, limit: int | None = None) -> list[Entry]:
    """Steps and runs of tagging, newest first."""
    limit = None if limit is None else whole_number("limit", limit)
    files = select(func.count()).where(tag_writes.c.run_id == tag_runs.c.id).scalar_subquery()
    runs = select(tag_runs.c.id, tag_runs.c.time, tag_runs.c.undone, files).order_by(tag_runs.c.id.desc())
    with library.read() as db:
        found = [_entry(row) for row in db.execute(select(steps).order_by(steps.c.id.desc()).limit(limit))]
        _name_single_tracks(db, found)
        for number, time, undone, count in db.execute(runs.limit(limit)):
            found.append(Entry(number, time, "files", f"Tagged {plural(count, 'file')}.", count, undone))
    return sorted(found, key=lambda entry: -entry.number)[:limit]


def find_entry(library: Library, number: int) -> Entry:
    number = whole_number("The number of an entry", number)
    entry = next((each for each in list_history(library) if each.number == number), None)
    if entry is None:
        raise OrganizerError(f"The history has no entry {number}. 'organizer history' lists them.")
    return entry


@public
def undo_step(library: Library, number: int | None = None) -> StepUndone | None:
    """Take back a change to labels, genres or ratings: that entry, or else the latest that stands, if there is one.

    What a later step has changed again is newer, and stays.
    """
    if number is not None and find_entry(library, number).kind == "files":
        raise OrganizerError(f"Entry {number} changed files, not labels. 'organizer undo {number}' restores them.")
    chosen = ~steps.c.undone if number is None else steps.c.id == int(number)
    with library.write() as db:
        step = db.execute(select(steps).where(chosen).order_by(steps.c.id.desc()).limit(1)).first()
        if step is None:
            return None
        if step.undone:
            raise OrganizerError(f"Entry {number} has been taken back already.")
        tree, details = GenreTree(db), json.loads(step.details)
        genres = _PastGenres(tree, details)
        genres.revert()
        if step.kind == "ratings":
            report = _revert(db, step, stored_ratings, write_ratings, tuple, tuple)
        else:
            report = _revert(db, step, stored_labels, write_labels, genres.label_today, genres.label_restored)
        tree.drop_unused()
        db.execute(update(steps).filter_by(id=step.id).values(undone=True))
    report.entry.undone = True
    return report


def _entry(step: Row[Any]) -> Entry:
    return Entry(step.id, step.time, step.kind, step.description, step.tracks, step.undone)


def _name_single_tracks(db: Connection, entries: list[Entry]) -> None:
    single = {entry.number: entry for entry in entries if entry.tracks == 1}
    query = select(step_changes.c.step_id, tracks.c.title, tracks.c.path).where(among(step_changes.c.step_id, single))
    for number, title, path in db.execute(query.where(tracks.c.id == step_changes.c.track_id)):
        single[number].track = title or os.path.basename(os.fsdecode(path))


def _revert(
    db: Connection,
    step: Row[Any],
    read: Callable[..., dict[int, Any]],
    write: Callable[..., None],
    as_after: Callable[[Any], Any],
    as_before: Callable[[Any], Any],
) -> StepUndone:
    """Give each track its value from before the step, if it still has the one from after."""
    recorded = select(*step_changes.c["track_id", "before", "after"]).filter_by(step_id=step.id)
    changes = db.execute(recorded).all()
    existing = set(db.scalars(select(tracks.c.id).where(among(tracks.c.id, [change[0] for change in changes]))))
    present = read(db, existing)
    after = cache(lambda text: (value := json.loads(text)) and as_after(value))
    before = cache(lambda text: (value := json.loads(text)) and as_before(value))
    wanted = {id_: before(old) for id_, old, new in changes if id_ in existing and present.get(id_) == after(new)}
    write(db, wanted)
    if overtaken := {id_: old for id_, old, _ in changes if id_ in existing and id_ not in wanted}:
        _pass_on(db, step, overtaken)
    # A track that was merged with its copy has gone on under that one's id.
    gone = {change[0] for change in changes} - existing - set(db.scalars(select(absent_copies.c.track_id)))
    return StepUndone(_entry(step), list(wanted), len(existing) - len(wanted), len(gone))


def _pass_on(db: Connection, step: Row[Any], before: dict[int, str]) -> None:
    """Make the next step that changed each of these tracks lead back to before this one, which no longer stands."""
    later = select(step_changes.c.track_id, func.min(steps.c.id)).join(steps).group_by(step_changes.c.track_id)
    same_field = (steps.c.kind == "ratings") == (step.kind == "ratings")
    following = db.execute(
        later.where(steps.c.id > step.id, ~steps.c.undone, same_field, among(step_changes.c.track_id, before))
    ).all()
    if following:
        change = update(step_changes).filter_by(step_id=bindparam("number"), track_id=bindparam("track"))
        db.execute(change, [{"number": number, "track": id_, "before": before[id_]} for id_, number in following])
    for number, text in db.execute(
        select(steps.c.id, steps.c.details).where(among(steps.c.id, {n for _, n in following}))
    ).all():
        details = json.loads(text)
        details["mentioned"] = list(
            {row[0]: row for row in json.loads(step.details)["mentioned"] + details["mentioned"]}.values()
        )
        db.execute(update(steps).filter_by(id=number).values(details=json.dumps(details)))


class _PastGenres:
    """The genres that a step knew, and what has become of them."""

    def __init__(self, tree: GenreTree, details: dict[str, Any]) -> None:
        self.tree, self.former = tree, details["former"]
        self.changed = [(old and Genre(*old), new and Genre(*new)) for _, old, new in details["genres"]]
        self.known = {row[0]: Genre(*row) for row in details["mentioned"]}

    def today(self, id_: int | None) -> int | None:
        genre = id_ and self.tree.successor(id_, self.known[id_].name if id_ in self.known else "")
        return genre.id if genre else None

    def restored(self, id_: int) -> int:
        """A genre that has since lost its last label comes back, under its parent."""
        if found := self.today(id_):
            return found
        old = self.known[id_]
        self.tree.add(old.name, id_)
        if old.parent_id:
            self.tree.nest(id_, self.restored(old.parent_id))
        return id_

    def label_today(self, stored: Any) -> StoredLabel:
        return StoredLabel(tuple(dict.fromkeys(self.today(id_) or 0 for id_ in stored[0])), stored[1])

    def label_restored(self, stored: Any) -> StoredLabel:
        return StoredLabel(tuple(dict.fromkeys(map(self.restored, stored[0]))), stored[1])

    def revert(self) -> None:
        """Undo the step's own changes to names and parents, where no later step has changed them again."""
        tree = self.tree
        # First, so that a name that was merged away no longer leads to the genre that took it in.
        stale = [(key, old) for key, old, new in self.former if tree.former.get(key) == self.today(new)]
        for key, _ in stale:
            tree.set_former(key, None)
        kept = [(old, new) for old, new in self.changed if old and new and old.id in tree.by_id]
        for old, new in kept:
            if tree.by_id[old.id].name == new.name != old.name:
                tree.rename(old.id, old.name)
        moved = [
            old
            for old, new in kept
            if old.parent_id != new.parent_id and tree.by_id[old.id].parent_id == self.today(new.parent_id)
        ]
        # All are detached before any is attached, or a swap of parent and child would look like a cycle.
        for old in moved:
            tree.nest(old.id, None)
        for old, new in self.changed:
            if old and not new:
                self.restored(old.id)
        for old in moved:
            tree.nest(old.id, old.parent_id and self.restored(old.parent_id))
        for key, id_ in stale:
            tree.set_former(key, self.today(id_))
