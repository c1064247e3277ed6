"""Take back a run of tagging.

A file that is still as we wrote it is restored byte for byte. In one that another program has changed since, our
fields get their earlier values and the other change stays.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, Select, func, select

from organizer.arguments import public, whole_number
from organizer.audio.ids import same_audio
from organizer.audio.tags import TagError, Tags, read_tags
from organizer.audio.tags.errors import FileChanged, UnseenValue
from organizer.audio.tags.write import Fields, Staged, stage_undo, stage_write
from organizer.errors import OrganizerError
from organizer.library.store import Library, Progress, among
from organizer.library.store.journal_schema import tag_runs, tag_writes
from organizer.library.store.schema import absent_copies, tracks
from organizer.library.tagging.batches import exclusive, replace_files, update_tracks
from organizer.library.tagging.journal import FIELDS, fields_before, same_value
from organizer.library.tagging.report import Report, Skipped


@dataclass
class UndoReport(Report):
    # Whether there was a run to undo, and how many are left before it.
    found: bool = False
    earlier_runs: int = 0
    # The numbers in the history of this run and of the one before.
    number: int | None = None
    earlier: int | None = None
    # Files that still hold what we wrote. `undo_last` tries them again, and goes no further until they are restored.
    left: int = 0


class Run(NamedTuple):
    number: int
    files: int


class _Write(NamedTuple):
    id: int
    track_id: int
    path: str
    size: int
    mtime_ns: int
    audio_id: bytes | None
    # The track that we wrote to. If that was purged, `track_id` is only one with the same audio.
    written_to: int
    genre: str | None
    mood: str | None
    old_digest: bytes
    new_digest: bytes
    reverse: bytes


def run_to_undo(library: Library) -> Run | None:
    """The run that `undo_last` would take back."""
    with library.read() as db:
        number = next(iter(_open_runs(db)), None)
        standing = select(func.count()).select_from(tag_writes).filter_by(run_id=number, state="written")
        return None if number is None else Run(number, db.execute(standing).scalar_one())


@public
def undo_last(library: Library, progress: Progress | None = None) -> UndoReport:
    """Undo the latest run, or the rest of it if an undo was cut off or had to skip files."""
    with exclusive(library):
        run = run_to_undo(library)
        return _undo(library, run.number, ["written"], progress) if run else UndoReport()


@public
def undo_run(library: Library, number: int, progress: Progress | None = None) -> UndoReport:
    """Undo the run with this number in the history. A field that a later run has changed again stays."""
    number = whole_number("The number of a run", number)
    with exclusive(library):
        with library.read() as db:
            states = set(db.scalars(select(tag_writes.c.state).filter_by(run_id=number).distinct()))
            is_open = number in _open_runs(db)
        if not states:
            raise OrganizerError(f"Entry {number} is no run of tagging. 'organizer history' lists them.")
        if not is_open and states == {"undone"}:
            raise OrganizerError(f"Entry {number} has been taken back already.")
        return _undo(library, number, ["written", "replaced"], progress)


def _open_runs(db: Connection) -> list[int]:
    """Those that no undo has been through, or has had to leave files of; the latest first."""
    runs = db.execute(select(tag_runs.c.id, tag_runs.c.undone).order_by(tag_runs.c.id.desc())).all()
    return [id_ for id_, undone in runs if not undone or db.execute(_writes(id_).limit(1)).first()]


def _undo(library: Library, run_id: int, states: Collection[str], progress: Progress | None) -> UndoReport:
    with library.read() as db:
        rows = db.execute(_writes(run_id, states))
        writes = [_Write(row, track, os.fsdecode(path), *rest) for row, track, path, *rest in rows]
    undoer = _Undoer(library, run_id)
    report = replace_files(library, writes, undoer.stage, undoer.announce, progress)
    with library.write() as db:
        for state, ids in undoer.settled.items():
            db.execute(tag_writes.update().where(among(tag_writes.c.id, ids)).values(state=state))
        update_tracks(db, {id_: (tags, {}) for id_, tags in undoer.seen.items()})
        db.execute(tag_runs.update().filter_by(id=run_id).values(undone=True, planned=None))
        left = len({row.path for row in db.execute(_writes(run_id))})
        earlier = [id_ for id_ in _open_runs(db) if id_ < run_id]
    skipped = report.skipped + undoer.kept
    return UndoReport(report.changed, skipped, True, len(earlier), run_id, next(iter(earlier), None), left)


def _writes(run_id: int, states: Collection[str] = ("written",)) -> Select:
    """The writes of a run, the last first, with where their files are now. A purged track is sought by its audio."""
    own, twin = tracks.alias(), tracks.alias()
    track_id = func.coalesce(
        select(own.c.id).where(own.c.id == tag_writes.c.track_id).correlate(tag_writes).scalar_subquery(),
        select(func.max(twin.c.id))
        .where(twin.c.audio_id == tag_writes.c.audio_id, twin.c.id > tag_writes.c.track_id)
        .correlate(tag_writes)
        .scalar_subquery(),
    )
    stored = tag_writes.c["track_id", "genre", "mood", "old_digest", "new_digest", "reverse"]
    return (
        select(tag_writes.c.id, *tracks.c["id", "path", "size", "mtime_ns", "audio_id"], *stored)
        .join_from(tag_writes, tracks, tracks.c.id == track_id)
        .where(tag_writes.c.run_id == run_id, tag_writes.c.state.in_(states))
        # Those come back with their disk.
        .where(tag_writes.c.track_id.not_in(select(absent_copies.c.track_id)))
        .order_by(tag_writes.c.id.desc())
    )


@dataclass
class _Undoer:
    library: Library
    run_id: int
    # Writes that need no change to their file, by their new state, and the tags that those files have.
    settled: dict[str, list[int]] = field(default_factory=lambda: {"undone": [], "replaced": []})
    seen: dict[int, Tags] = field(default_factory=dict)
    # Fields in which another program has replaced our value.
    kept: list[Skipped] = field(default_factory=list)
    # Tracks whose file has changes that no scan has seen.
    unscanned: list[int] = field(default_factory=list)

    def stage(self, write: _Write, target: str, temporary: str) -> Staged | None:
        digests = {"written": write.new_digest, "original": write.old_digest}
        try:
            return stage_undo(target, temporary, write.reverse, settings=self.library.settings.tags, **digests)
        except FileChanged:
            return self._stage_fields(write, target, temporary)

    def _stage_fields(self, write: _Write, target: str, temporary: str) -> Staged | None:
        settings, status = self.library.settings.tags, os.stat(target)
        if (status.st_size, status.st_mtime_ns) != (write.size, write.mtime_ns):
            from organizer.audio.identity import audio_id

            if not same_audio(audio_id(target), write.audio_id):
                raise FileChanged("holds other audio now ('organizer scan' would look for ours)")
            self.unscanned.append(write.track_id)
        tags = read_tags(target)
        with self.library.read() as db:
            before = fields_before(db, write.id)
            ours, theirs = self._sort_fields(db, write, tags, before)
        for name in theirs:
            now, old = getattr(tags, name) or "empty", "; ".join(before.values[name]) or "empty"
            reason = f"changed since we wrote it, so its {name} stays {now}; before, its {name} was {old}"
            self.kept.append(Skipped(write.path, reason))

        def approve(status: os.stat_result, found: Tags) -> None:
            if found != tags:
                raise FileChanged("changed while it was being restored")

        while ours:
            try:
                return stage_write(target, temporary, before.only(ours), settings=settings, approve=approve)
            except UnseenValue as error:
                self.kept.append(Skipped(write.path, f"changed since we wrote it, and has {error.found} now"))
                ours.remove(error.field)
                theirs.append(error.field)
        self.settled["replaced" if theirs else "undone"].append(write.id)
        self.seen[write.track_id] = tags
        return None

    def _sort_fields(self, db: Connection, write: _Write, tags: Tags, before: Fields) -> tuple[list[str], list[str]]:
        """The fields that are still as we wrote them, and those that hold somebody else's new value."""
        separator = self.library.settings.tags.separator
        ours: list[str] = []
        theirs: list[str] = []
        for name in FIELDS:
            now, written = getattr(tags, name), getattr(write, name)
            if written is None or (now != written and (now or "") == "; ".join(before.values[name])):
                continue
            later = select(tag_writes.c.run_id, tag_writes.c[name]).where(
                tag_writes.c.track_id == write.track_id,
                tag_writes.c.id > write.id,
                tag_writes.c.state == "written",
                tag_writes.c[name].is_not(None),
            )
            last = db.execute(later.order_by(tag_writes.c.id.desc())).first()
            if last and same_value(now, last[1], separator):
                raise TagError(f"entry {last.run_id} has changed its {name} again; undo that first")
            # A twin may have had this very genre all along.
            is_ours = same_value(now, written, separator) and write.track_id == write.written_to
            (ours if is_ours else theirs).append(name)
        return ours, theirs

    def announce(self, db: Connection, ready: list[tuple[_Write, Staged]]) -> list[int]:
        rows = [write.id for write, _ in ready]
        db.execute(tag_writes.update().where(among(tag_writes.c.id, rows)).values(state="undoing"))
        # If we are cut off from here on, the next undo finishes this run and goes no further.
        db.execute(tag_runs.update().filter_by(id=self.run_id).values(undone=False, planned=None))
        # Their new size and time will be on record, which would hide the other program's change from a scan.
        db.execute(tracks.update().where(among(tracks.c.id, self.unscanned)).values(scanned_with=None))
        self.unscanned.clear()
        return rows
