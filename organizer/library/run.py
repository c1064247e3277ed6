"""The whole job in one call: scan, label from a sheet, tag, and export. It is safe to repeat."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import get_args

from sqlalchemy import select

from organizer.arguments import one_of, path_text, public
from organizer.errors import OrganizerError
from organizer.library.label_sheets import COLUMNS, import_labels
from organizer.library.labels import LabelReport
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists import refresh_exports
from organizer.library.playlists.report import Export
from organizer.library.scan import ScanReport, scan
from organizer.library.status import Status, library_status
from organizer.library.store import Library, Progress
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import ratings
from organizer.library.tagging import Plan, plan_tags, write_tags
from organizer.library.tagging.report import Report
from organizer.library.tracks import TrackFilter
from organizer.settings import Method
from organizer.sheets import read_sheet

# From the name of a long step, "Scanning" or "Tagging", to a context that gives its `progress(done, total)`.
StepProgress = Callable[[str], AbstractContextManager[Progress | None]]


@dataclass
class RunReport:
    scan: ScanReport
    labelled: LabelReport | None  # None without a sheet.
    status: Status
    mood: bool  # Moods were asked for, and there are ratings to learn them from.
    plan: Plan | None = None  # None while there is neither a label nor a mood.
    tagged: Report | None = None  # None unless the plan was written.
    exports: list[Export] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        """Whether some file could not be written or some export could not be refreshed."""
        return bool(self.tagged and self.tagged.failed) or any(export.error for export in self.exports)


@public
def run(
    library: Library,
    folder: AnyPath,
    *,
    labels: AnyPath | None = None,
    encoding: str | None = None,
    playlists: AnyPath | None = None,
    write: bool = False,
    mood: bool = False,
    deep: bool = False,
    method: str | None = None,
    progress: StepProgress = lambda step: nullcontext(),
) -> RunReport:
    """Scan `folder`, apply the new rows of the sheet `labels`, plan its tags, and refresh every remembered export.

    No music file changes without `write`, and a write that was undone stays undone. `playlists` is a further folder
    to export to. With `mood`, mood words are tagged, and exported to that folder, as well as genres.
    """
    folder = path_text(folder)
    # What can be found wrong now should not come out after an hour of scanning.
    if method is not None:
        one_of("method", method, get_args(Method))
    if labels is not None:
        read_sheet(labels, COLUMNS, encoding=encoding)
    if playlists is not None and os.path.isfile(path_text(playlists)):
        raise OrganizerError(f"{playlists} is a file. The playlists need a folder.")

    with progress("Scanning") as step:
        scanned = scan(library, [folder], kinds=["deep"] * deep, progress=step)
    if not scanned.files:
        cause = "".join(f" Cannot read {path}: {why}." for path, why in scanned.unreadable.items())
        raise OrganizerError(
            f"There is no music in {folder}.{cause}" + " Is its disk connected?" * bool(scanned.missing)
        )
    labelled = None if labels is None else import_labels(library, labels, only_new=True, encoding=encoding)
    with library.read() as db:
        mood = mood and db.scalar(select(ratings.c.track_id).limit(1)) is not None
    report = RunReport(scanned, labelled, library_status(library, method), mood)

    if report.status.labels or mood:
        # Writing checks each file anyway.
        here = TrackFilter(paths=[folder])
        report.plan = plan_tags(library, here, mood=mood, automatic=True, method=method, check_files=not write)
        if write:
            with progress("Tagging") as step:
                report.tagged = write_tags(library, report.plan, step)
    # After the tags, so that a player which reads the new playlists finds the new genres.
    report.exports = refresh_exports(library, folder=playlists if report.plan else None, mood=mood, method=method)
    return report


def new_warnings(library: Library, folder: AnyPath, warnings: Iterable[str]) -> list[str]:
    """Those that the previous run on this folder did not have, so that a nightly one says each only once."""
    name = f"warnings of {os.path.realpath(folder)!a}"
    digests = {line: hashlib.sha256(ascii(line).encode()).hexdigest()[:16] for line in warnings}
    with library.read() as db:
        before = set(read_preference(db, name) or ())
    if before != set(digests.values()):
        with library.write() as db:
            write_preference(db, name, list(digests.values()))
    return [line for line, digest in digests.items() if digest not in before]
