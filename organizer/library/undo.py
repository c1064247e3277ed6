"""Restore, byte for byte, the files that the latest run of tagging changed."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, func, or_, select

from organizer.audio.tags.atomic import file_digest
from organizer.audio.tags.errors import FileChanged
from organizer.audio.tags.write import Options, Staged, stage_undo
from organizer.library.store import Library, Progress, among
from organizer.library.store.journal_schema import tag_runs, tag_writes
from organizer.library.store.schema import tracks
from organizer.library.tagging.batches import exclusive, replace_files
from organizer.library.tagging.report import Report


@dataclass
class UndoReport(Report):
    # Whether there was a run to undo, and how many are left before it.
    found: bool = False
    earlier_runs: int = 0


class _Write(NamedTuple):
    id: int
    track_id: int
    path: str
    size: int
    old_genre: str | None
    old_digest: bytes
    new_digest: bytes
    reverse: bytes


def undo_last(library: Library, progress: Progress | None = None) -> UndoReport:
    """Undo the latest run, or finish an undo that was cut off.

    Files that an earlier undo had to skip are tried again first. If none of them can be restored now either, the run
    before is next, so that one lost file does not block the way back.
    """
    with exclusive(library):
        with library.read() as db:
            standing = select(tag_writes.c.run_id).where(tag_writes.c.state == "written")
            query = select(tag_runs.c.id, tag_runs.c.undone).where(or_(~tag_runs.c.undone, tag_runs.c.id.in_(standing)))
            runs = db.execute(query.order_by(tag_runs.c.id.desc())).all()
        still_skipped = []
        for position, (run_id, tried_before) in enumerate(runs):
            report = _undo_run(library, run_id, progress)
            if report.changed or not tried_before:
                earlier = sum(not undone for _, undone in runs[position + 1 :])
                return UndoReport(report.changed, report.skipped, found=True, earlier_runs=earlier)
            still_skipped += report.skipped
    return UndoReport(0, still_skipped)


def _undo_run(library: Library, run_id: int, progress: Progress | None) -> Report:
    with library.read() as db:
        writes = _writes(db, run_id)
    undoer = _Undoer(run_id, Options(library.settings.tags.keep_mtime, library.settings.tags.break_hard_links))
    report = replace_files(library, writes, undoer.stage, undoer.announce, progress)
    with library.write() as db:
        db.execute(tag_writes.update().where(among(tag_writes.c.id, undoer.as_before)).values(state="undone"))
        db.execute(tag_runs.update().where(tag_runs.c.id == run_id).values(undone=True))
    return report


def _writes(db: Connection, run_id: int) -> list[_Write]:
    """The writes of a run that stand, with where their files are now. A purged track is sought by its audio."""
    own, twin = tracks.alias(), tracks.alias()
    track_id = func.coalesce(
        select(own.c.id).where(own.c.id == tag_writes.c.track_id).correlate(tag_writes).scalar_subquery(),
        select(func.max(twin.c.id))
        .where(twin.c.audio_id == tag_writes.c.audio_id, twin.c.id > tag_writes.c.track_id)
        .correlate(tag_writes)
        .scalar_subquery(),
    )
    stored = tag_writes.c["old_genre", "old_digest", "new_digest", "reverse"]
    query = (
        select(tag_writes.c.id, *tracks.c["id", "path", "size"], *stored)
        .join_from(tag_writes, tracks, tracks.c.id == track_id)
        .where(tag_writes.c.run_id == run_id, tag_writes.c.state == "written")
        .order_by(tag_writes.c.id.desc())
    )
    return [_Write(row, track, os.fsdecode(path), *rest) for row, track, path, *rest in db.execute(query)]


@dataclass
class _Undoer:
    run_id: int
    options: Options
    # Writes whose file is the original already, restored from a backup perhaps.
    as_before: list[int] = field(default_factory=list)

    def stage(self, write: _Write, target: str, temporary: str) -> Staged | None:
        try:
            return stage_undo(
                target,
                temporary,
                write.reverse,
                written=write.new_digest,
                original=write.old_digest,
                options=self.options,
            )
        except FileChanged as error:
            if file_digest(target) != write.old_digest:
                raise FileChanged(f"{error}; before, its genre was {write.old_genre or 'empty'}") from None
        self.as_before.append(write.id)
        return None

    def announce(self, db: Connection, ready: list[tuple[_Write, Staged]]) -> list[int]:
        rows = [write.id for write, _ in ready]
        db.execute(tag_writes.update().where(among(tag_writes.c.id, rows)).values(state="undoing"))
        # If we are cut off from here on, the next undo finishes this run and goes no further.
        db.execute(tag_runs.update().where(tag_runs.c.id == self.run_id).values(undone=False))
        return rows
