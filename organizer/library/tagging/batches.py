"""Replace files in step with the journal, so that a job can be cut off at any moment. Tagging and undo share this.

For each batch of files:
1. Record the names of the copies.
2. Make and check the copies.
3. Record the change as under way.
4. Rename the copies over the files.
5. Record the change as done.
Whatever is left of 1 to 4 when the next job starts, `settle` clears up by looking at the files.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection, bindparam, select

from organizer.audio.tags import TagError, Tags, atomic, read_tags
from organizer.audio.tags.errors import FileChanged
from organizer.audio.tags.patch import file_checksum
from organizer.audio.tags.write import Staged
from organizer.library.store import Library, Progress, among
from organizer.library.store.errors import BusyError, LibraryError
from organizer.library.store.journal_schema import tag_runs, tag_temporaries, tag_writes
from organizer.library.store.schema import tracks
from organizer.library.tagging.report import Report, Skipped

# A batch costs three commits, and its copies need room on the disk until it ends.
_BATCH_FILES = 64
_BATCH_BYTES = 256 << 20
# While one copy waits for the disk or the network, others are checked. More would make a hard disk seek.
_AT_ONCE = 4
_UNDER_WAY = tag_writes.c.state.in_(["writing", "undoing"])


class Job(Protocol):
    @property
    def track_id(self) -> int: ...
    @property
    def path(self) -> str: ...
    @property
    def size(self) -> int: ...


AnyJob = TypeVar("AnyJob", bound=Job)


@contextmanager
def exclusive(library: Library, *, wait: float = 5) -> Iterator[None]:
    """Be the one job that changes files, starting and ending with nothing under way."""
    with library.job_lock("tag", wait=wait):
        settle(library)
        try:
            yield
        finally:
            with suppress(LibraryError):
                settle(library)


def settle_if_idle(library: Library) -> None:
    """Clear up after a job that was cut off, unless it is still running."""
    with library.read() as db:
        left = db.scalar(select(tag_temporaries.c.track_id).limit(1))
    if left is not None:
        with suppress(BusyError), exclusive(library, wait=0):
            pass


def replace_files(
    library: Library,
    jobs: Sequence[AnyJob],
    stage: Callable[[AnyJob, str, str], Staged | None],
    announce: Callable[[Connection, list[tuple[AnyJob, Staged]]], list[int]],
    progress: Progress | None,
) -> Report:
    """Call within `exclusive`.

    `stage(job, target, temporary)` makes a copy, or returns None if the file needs none; several run at once.
    `announce` records the copies as under way, and returns their rows in the journal.
    """
    report, done = Report(), 0
    for batch in _batches(jobs):
        copies = [(job, target, atomic.temporary_beside(target)) for job, target in batch]
        names = [{"path": os.fsencode(temporary), "track_id": job.track_id} for job, _, temporary in copies]
        with library.write() as db:
            db.execute(tag_temporaries.insert(), names)

        ready: list[tuple[AnyJob, Staged]] = []
        # Copies that met trouble with the disk stay on record for `settle`.
        gone: list[str] = []
        pool = ThreadPoolExecutor(_AT_ONCE)
        try:
            for (job, _, temporary), task in [(copy, pool.submit(stage, *copy)) for copy in copies]:
                try:
                    if staged := task.result():
                        ready.append((job, staged))
                    else:
                        gone.append(temporary)
                except (TagError, OSError) as error:
                    report.skipped.append(Skipped.because(job.path, error))
                    gone += [temporary] * isinstance(error, TagError)
                if progress:
                    progress(done := done + 1, len(jobs))
        finally:
            pool.shutdown(cancel_futures=True)

        with library.write() as db:
            rows = announce(db, ready) if ready else []
        swapped, untouched = [], []
        for row, (job, staged) in zip(rows, ready, strict=True):
            try:
                swapped.append((row, job.track_id, staged.commit(), staged.tags))
                gone.append(staged.temporary)
            except (FileChanged, OSError) as error:
                report.skipped.append(Skipped.because(job.path, error))
                untouched += [row] * isinstance(error, FileChanged)
                with suppress(OSError):
                    os.unlink(staged.temporary)
        for folder in {os.path.dirname(staged.target) for _, staged in ready}:
            atomic.sync_folder(folder)

        with library.write() as db:
            _finish(db, swapped)
            _withdraw(db, untouched)
            _forget_copies(db, [os.fsencode(temporary) for temporary in gone])
        report.changed += len(swapped)
    return report


def settle(library: Library) -> None:
    """Remove leftover copies, and find out which of the changes under way took place."""
    with library.read() as db:
        with_track = tag_temporaries.outerjoin(tracks, tracks.c.id == tag_temporaries.c.track_id)
        copies = db.execute(select(tag_temporaries.c.path, tracks.c.path).select_from(with_track)).all()
        columns = tag_writes.c["id", "track_id", "state", "old_digest", "new_digest"]
        with_track = tag_writes.outerjoin(tracks, tracks.c.id == tag_writes.c.track_id)
        changes = db.execute(select(*columns, tracks.c.path).select_from(with_track).where(_UNDER_WAY)).all()
    if not copies and not changes:
        return

    removed = [copy for copy, path in copies if _remove_copy(copy, path)]
    swapped = []
    untouched: list[int] = []
    unknown: list[int] = []
    for change in changes:
        row, track_id, old, new = change.id, change.track_id, change.old_digest, change.new_digest
        before, after = (old, new) if change.state == "writing" else (new, old)
        try:
            path = os.fsdecode(change.path or b"")
            status, digest = os.stat(path), file_checksum(path, like=new)
            if digest == after:
                swapped.append((row, track_id, status, read_tags(path)))
            else:
                (untouched if digest == before else unknown).append(row)
        except (TagError, OSError):
            unknown.append(row)
    with library.write() as db:
        _finish(db, swapped)
        _withdraw(db, untouched)
        # To count these as written is safe, since undo goes by what it finds in the file.
        db.execute(tag_writes.update().where(among(tag_writes.c.id, unknown)).values(state="written"))
        _forget_copies(db, removed)


def _batches(jobs: Sequence[AnyJob]) -> Iterator[list[tuple[AnyJob, str]]]:
    """Jobs with the files that their paths lead to, few enough that the copies fit on the disk together."""
    batch: dict[object, tuple[AnyJob, str]] = {}
    room = 0
    for job in jobs:
        target = os.path.realpath(job.path)
        # Two names of one file go in different batches, so that the second sees what the first did.
        try:
            status = os.stat(target)
            file: object = status.st_dev, status.st_ino or target
        except OSError:
            file = target
        if batch and (len(batch) == _BATCH_FILES or job.size > room or file in batch):
            yield list(batch.values())
            batch = {}
        if not batch:
            room = _BATCH_BYTES
            with suppress(OSError):
                room = min(room, shutil.disk_usage(os.path.dirname(target)).free // 4)
        batch[file] = job, target
        room -= job.size
    if batch:
        yield list(batch.values())


def _remove_copy(copy: bytes, track: bytes | None) -> bool:
    """Whether the copy is surely gone. Its folder may have moved, or be on a share that is not mounted just now."""
    reachable = track is None or os.path.exists(track)
    moved = os.path.join(os.path.dirname(os.path.realpath(track or copy)), os.path.basename(copy))
    for path in {copy, moved}:
        try:
            os.unlink(path)
            return True
        except FileNotFoundError:
            pass
        except OSError:
            return not os.path.lexists(path) and reachable
    return reachable


def _forget_copies(db: Connection, paths: list[bytes]) -> None:
    if paths:
        query = tag_temporaries.delete().where(tag_temporaries.c.path == bindparam("gone"))
        db.execute(query, [{"gone": path} for path in paths])


def _finish(db: Connection, swapped: list[tuple[int, int, os.stat_result, Tags]]) -> None:
    rows = among(tag_writes.c.id, [row for row, *_ in swapped])
    for under_way, finished in [("writing", "written"), ("undoing", "undone")]:
        db.execute(tag_writes.update().where(rows, tag_writes.c.state == under_way).values(state=finished))
    # With its new size and time on record, the next scan need not open the file.
    update_tracks(
        db, {id_: (tags, {"size": status.st_size, "mtime_ns": status.st_mtime_ns}) for _, id_, status, tags in swapped}
    )


def update_tracks(db: Connection, seen: dict[int, tuple[Tags, dict[str, Any]]]) -> None:
    """Store the genre and mood that these tracks' files hold, with any further columns."""
    if seen:
        values = [
            {"track": id_, "file_genre": tags.genre, "file_mood": tags.mood, **more}
            for id_, (tags, more) in seen.items()
        ]
        db.execute(tracks.update().where(tracks.c.id == bindparam("track")), values)


def _withdraw(db: Connection, untouched: list[int]) -> None:
    """Take back changes that were announced and never made."""
    if untouched:
        rows = among(tag_writes.c.id, untouched)
        db.execute(tag_writes.delete().where(rows, tag_writes.c.state == "writing"))
        db.execute(tag_writes.update().where(rows).values(state="written"))
        db.execute(tag_runs.delete().where(tag_runs.c.id.not_in(select(tag_writes.c.run_id))))
