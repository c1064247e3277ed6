"""Everything that one run of the server holds: the library, the background work, and what can be undone."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, Self

from fastapi import Depends, Request

from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library
from organizer.library.store.errors import BusyError
from organizer.web.jobs import Job
from organizer.web.refresher import Refresher
from organizer.web.shapes import troubles

if TYPE_CHECKING:
    from organizer.library.tagging import Plan


class Session:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.fresh = Refresher(library)
        self.jobs: dict[str, Job] = {}  # the latest "scan", and the latest job on "files"
        self.plans: dict[str, Plan] = {}  # the preview last shown, under its name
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

    def changed(self, said: str) -> dict[str, Any]:
        """The answer to a request that changed labels or ratings."""
        self.fresh.wake()
        return {"said": said}

    def start_job(self, lane: str, kind: str, work: Callable[[Job], dict[str, Any]]) -> None:
        with self._lock:
            if lane in self.jobs and self.jobs[lane].running:
                raise BusyError("That has to wait until the running job is done.")
            self.jobs[lane] = Job(kind, work, self.fresh.wake)
        self.fresh.wake()

    def start_scan(self, folder: AnyPath | None) -> None:
        """Of that folder, or of all the known ones."""
        folders = [] if folder is None else [os.path.expanduser(folder)]
        if folders and not os.path.isdir(folders[0]):
            raise OrganizerError(f"There is no folder {folder}.")

        def work(job: Job) -> dict[str, Any]:
            from organizer.library.scan import scan

            report = scan(self.library, folders, progress=job.progress, stop=job.stop)
            counts = {name: getattr(report, name) for name in ("files", "added", "stopped")}
            return counts | troubles([*report.unreadable.items(), *report.problems.items()])

        self.start_job("scan", "scan", work)


async def _session(request: Request) -> Session:
    return request.app.state.session


Current = Annotated[Session, Depends(_session)]
