"""Everything that one run of the server holds: the library, the background work, and what pages were shown."""

import os
import threading
from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from fastapi import Depends, Request

from organizer.errors import OrganizerError
from organizer.library.labels.seen import stamp_revision, track_stamps
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library
from organizer.library.store.errors import BusyError
from organizer.web.jobs import Job
from organizer.web.refresher import Refresher
from organizer.web.shapes import MOST_DESCRIBED, describe_genres, shown

if TYPE_CHECKING:
    from organizer.library.suggest import Question
    from organizer.library.tagging import Plan


class Session:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.fresh = Refresher(library, self._scan_unfinished)
        self.jobs: dict[str, Job] = {}  # the latest in each lane: "scan", "files" and "exports"
        self.plans: dict[str, Plan] = {}  # the previews last shown, by name
        self.questions: dict[int, Question] = {}  # those handed to a page, by track id
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self.fresh.start()
        return self

    def __exit__(self, *exception: object) -> None:
        for job in self.jobs.values():
            job.stop.set()
        for job in self.jobs.values():
            job.thread.join(10)
        self.fresh.close()

    def changed(self, said: str, step: int | None, track_ids: Collection[int] = ()) -> dict[str, Any]:
        """The answer to a change: what it did, its number in the history, and what the next change must know of it."""
        ids = track_ids if len(track_ids) <= MOST_DESCRIBED else ()
        with self.library.read() as db:
            stamps = {"stamps": dict.fromkeys(ids, "") | track_stamps(db, ids), "revision": stamp_revision(db)}
        answer = {"said": said, "step": step, "genres": describe_genres(self.library)} | stamps
        self.fresh.wake()
        return answer

    def start_job(self, lane: str, kind: str, work: Callable[[Job], dict[str, Any]]) -> None:
        with self._lock:
            if lane in self.jobs and self.jobs[lane].running:
                raise BusyError("That has to wait until the running job is done.")
            self.jobs[lane] = Job(kind, work, self.fresh.wake)
        self.fresh.wake()

    def start_scan(self, folder: AnyPath | None, kinds: Sequence[str] = ()) -> None:
        """Of that folder, or of all the known ones."""
        folders = [] if folder is None else [os.path.expanduser(folder)]
        if folders and not os.path.isdir(folders[0]):
            raise OrganizerError(f"There is no folder {folder}.")

        def work(job: Job) -> dict[str, Any]:
            from organizer.library.scan import scan

            report = scan(self.library, folders, kinds=kinds, progress=job.progress, stop=job.stop)
            counts = {name: getattr(report, name) for name in ("files", "added", "stopped")}
            return counts | {"warnings": list(map(shown, report.warnings))}

        self.start_job("scan", "deep" if "deep" in kinds else "scan", work)

    def _scan_unfinished(self) -> bool:
        job = self.jobs.get("scan")
        return job is not None and (job.result is None or job.result["stopped"])


async def _session(request: Request) -> Session:
    return request.app.state.session


Current = Annotated[Session, Depends(_session)]
