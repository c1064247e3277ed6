"""Bring the library up to date with its folders: index and analyse what is new or changed."""

import os
import queue
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from sqlalchemy import select

from organizer.analysis import passes
from organizer.analysis.examine import Finding, examine
from organizer.analysis.workers import Runner, Workers, usable_cores
from organizer.library.lookup.paths import AnyPath, at_or_under, enclosing
from organizer.library.scan.catalogue import Catalogue, save_analyses
from organizer.library.scan.roots import choose_roots, count_missing, forget_vacated, outermost
from organizer.library.scan.walk import walk
from organizer.library.store import Library, Progress, revisions
from organizer.library.store.schema import analyses, tracks

# A kill loses at most this much work.
SAVE_SECONDS = 1.0
SAVE_FILES = 400


@dataclass
class ScanReport:
    folders: list[str] = field(default_factory=list)
    files: int = 0
    added: int = 0
    moved: int = 0
    changed: int = 0
    analysed: dict[str, int] = field(default_factory=dict)  # By kind.
    missing: int = 0  # Tracks of these folders whose files are gone, now or since earlier.
    replaced: int = 0  # Labelled tracks among the missing whose file now holds another recording.
    problems: dict[str, str] = field(default_factory=dict)  # Files that this scan could not analyse, and why.
    unreadable: dict[str, str] = field(default_factory=dict)  # Folders that it could not list, and why.
    stopped: bool = False


def scan(
    library: Library,
    folders: Iterable[AnyPath] = (),
    *,
    kinds: Sequence[str] = (),
    retry: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> ScanReport:
    """Scan `folders`, or all the known ones. Results are saved as they come, so an interrupted scan resumes.

    `kinds` are further passes ("deep", "marsyas"), and `progress` starts again for each. `retry` tries files that
    failed although they have not changed. Another thread may set `stop`. Raises BusyError if a scan is running.
    """
    with library.job_lock("scan"):
        job = _Scan(library, scheduler, progress or (lambda done, total: None), stop or threading.Event())
        with suppress(_Stopped):
            job.run(folders, kinds, retry)
        return job.report


def spread(paths: Iterable[str]) -> list[str]:
    """An order whose every beginning covers the collection: a track of each folder first, then all evenly."""
    shuffled = sorted(paths)
    random.Random(0).shuffle(shuffled)
    by_folder = defaultdict(list)
    for path in shuffled:
        by_folder[os.path.dirname(path)].append(path)
    turn = {path: n / len(group) for group in by_folder.values() for n, path in enumerate(group)}
    return sorted(shuffled, key=turn.__getitem__)


class _Stopped(Exception):
    pass


class _Scan:
    def __init__(self, library: Library, scheduler: str | None, progress: Progress, stop: threading.Event) -> None:
        self.library, self.settings = library, library.settings
        self.scheduler, self.progress, self.stop = scheduler, progress, stop
        self.report = ScanReport()
        self.runner: Runner | None = None
        # A thread of its own, because an import can swallow a Ctrl-C.
        self.loader = threading.Thread(target=_load_solver)

    def run(self, folders: Iterable[AnyPath], kinds: Sequence[str], retry: bool) -> None:
        before = self._revision()
        try:
            self.report.folders, elsewhere = choose_roots(self.library, folders)
            self._index(elsewhere, retry)
            # New tracks would get no genre without the features that the settings learn from.
            for kind in sorted({*kinds, self.settings.learn.features} - {"sound", "scan"}):
                self._further_pass(kind)
        finally:
            if self.runner:
                self.runner.close()
            if self.loader.is_alive():
                self.loader.join()
        if self._revision() != before:
            from organizer.library.predict import warm_up

            warm_up(self.library)

    def _revision(self) -> int:
        with self.library.read() as db:
            return revisions(db)["tracks"]

    def _check_stop(self) -> None:
        if self.stop.is_set():
            self.report.stopped = True
            raise _Stopped

    def _index(self, elsewhere: list[str], retry: bool) -> None:
        report, version = self.report, passes.version("sound", self.settings)
        listing = walk(report.folders, self.settings.scan.exclude, elsewhere=elsewhere, checkpoint=self._check_stop)
        report.files, report.unreadable = len(listing.files), listing.unreadable
        catalogue = Catalogue(self.library, version, listing.files)
        changed, pending = catalogue.compare(outermost(report.folders), retry=retry)
        report.changed = len(changed)
        try:
            if changed or pending:
                self._update(catalogue, changed, pending)
            if changed or pending or not catalogue.found_all:
                report.replaced = catalogue.settle_replaced()
                report.missing = count_missing(self.library, report.folders)
        finally:
            report.added, report.moved = catalogue.added, catalogue.moved
        for folder in forget_vacated(self.library, report.folders):
            report.unreadable.pop(folder, None)

    def _update(self, catalogue: Catalogue, changed: list[str], pending: list[str]) -> None:
        analysed = self._analysed("sound")
        # First learn which known paths hold other audio now, so that files which swapped names keep their tracks.
        self._examine(changed, None, analysed, lambda batch: pending.extend(catalogue.save(batch, add=False)))
        self._examine(spread(pending), "sound", analysed, lambda batch: catalogue.save(batch, add=True))

    def _further_pass(self, kind: str) -> None:
        version, analysed = passes.version(kind, self.settings), self._analysed(kind)
        usable = select(tracks.c.audio_id, tracks.c.path).where(~tracks.c.missing, tracks.c.problem.is_(None))
        folders = outermost(self.report.folders)
        with self.library.read() as db:
            rows = [row for folder in folders for row in db.execute(usable.where(at_or_under(folder)))]
        paths = {audio_id: os.fsdecode(path) for audio_id, path in rows if audio_id not in analysed}

        def save(batch: list[Finding]) -> None:
            with self.library.write() as db:
                save_analyses(db, kind, version, batch)

        self._examine(spread(paths.values()), kind, analysed, save)

    def _analysed(self, kind: str) -> set[bytes]:
        current = (analyses.c.kind == kind) & (analyses.c.version == passes.version(kind, self.settings))
        with self.library.read() as db:
            return set(db.scalars(select(analyses.c.audio_id).where(current)))

    def _examine(
        self, paths: list[str], kind: str | None, analysed: set[bytes], save: Callable[[list[Finding]], Any]
    ) -> None:
        """Examine files on all workers, and save the findings in batches from this thread."""
        if not paths:
            return
        if kind:
            passes.prepare(kind, self.settings)
        runner = self.runner = self.runner or self._start_runner(paths)
        # Bounded, so that workers wait rather than fill the memory while the library is locked.
        findings: queue.Queue[Finding | Exception] = queue.Queue(4 * SAVE_FILES)
        waiting = iter(paths)
        batch: list[Finding] = []

        def feed() -> None:
            try:
                for path in waiting:
                    findings.put(examine(runner, path, kind, analysed, self.settings))
            except Exception as error:
                findings.put(error)

        def flush() -> None:
            saving, batch[:] = batch[:], []
            if saving:
                save(saving)
            if kind:
                new = [finding.audio_id for finding in saving if finding.audio_id and finding.data is not None]
                analysed.update(new)
                self.report.analysed[kind] = self.report.analysed.get(kind, 0) + len(new)
                self.report.problems |= {each.path: each.problem for each in saving if each.problem and not each.gone}

        # Daemons, because one may be stuck on a dead share when the user gives up.
        for _ in islice(paths, runner.slots):
            threading.Thread(target=feed, daemon=True).start()
        done, saved_at = 0, time.monotonic()
        self.progress(done, len(paths))
        try:
            while done < len(paths):
                self._check_stop()
                with suppress(queue.Empty):
                    finding = findings.get(timeout=0.2)
                    if isinstance(finding, Exception):
                        raise finding
                    batch.append(finding)
                    self.progress(done := done + 1, len(paths))
                if len(batch) >= SAVE_FILES or time.monotonic() - saved_at >= SAVE_SECONDS:
                    flush()
                    if self.report.analysed.get("sound") and self.loader.ident is None:
                        self.loader.start()
                    saved_at = time.monotonic()
        finally:
            # Leave the feeders nothing more to take, and room for what they still hold.
            for _ in waiting:
                pass
            while not findings.empty():
                findings.get()
            flush()

    def _start_runner(self, paths: list[str]) -> Runner:
        if self.scheduler is None:
            return Workers(self.settings.scan.workers or usable_cores(), self.settings.scan.timeout)
        from organizer.analysis.cluster import Cluster

        roots = set(self.report.folders)
        samples = {enclosing(path, roots): path for path in paths}
        return Cluster(self.scheduler, self.settings.scan.timeout, list(samples.values()))


def _load_solver() -> None:
    """The graph needs compiled code that takes a second to load. While the workers are busy, that is no wait."""
    import numpy as np

    from organizer.similarity.emd import earth_movers

    earth_movers(np.ones((1, 1, 3)), np.zeros(1, int), np.zeros(1, int))
