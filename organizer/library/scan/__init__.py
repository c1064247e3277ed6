"""Bring the library up to date with its folders: index and analyse what is new or changed."""

import os
import queue
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from sqlalchemy import select

from organizer.analysis import passes
from organizer.analysis.encoder_files import load_model, locate
from organizer.analysis.examine import Finding, examine
from organizer.analysis.workers import Runner, Workers, usable_cores
from organizer.arguments import listed, one_of, path_text, public
from organizer.library.encoders import choose_encoders, lacking
from organizer.library.lookup.paths import AnyPath, at_or_under, enclosing
from organizer.library.scan.catalogue import Catalogue, save_analyses
from organizer.library.scan.roots import choose_roots, count_missing, forget_vacated, outermost, remember_unreadable
from organizer.library.scan.walk import walk
from organizer.library.store import Library, Progress, revisions
from organizer.library.store.schema import analyses, tracks
from organizer.settings import DeepSettings, Settings

KINDS = ("sound", "deep", "marsyas")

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
    warnings: list[str] = field(default_factory=list)  # Such as an encoder whose files have gone.
    stopped: bool = False


@public
def scan(
    library: Library,
    folders: AnyPath | Iterable[AnyPath] = (),
    *,
    kinds: str | Sequence[str] = (),
    models: AnyPath | Iterable[AnyPath] = (),
    retry: bool = False,
    scheduler: str | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
) -> ScanReport:
    """Scan `folders`, or all the known ones. Results are saved as they come, so an interrupted scan resumes.

    `kinds` are further passes ("deep", "marsyas"), and `progress` starts again for each. The library remembers the
    deep pass, and later scans keep it up to date. `models` chooses its encoders in place of the setting `deep.model`.
    `retry` tries files that failed although they have not changed. Another thread may set `stop`.
    Raises BusyError if a scan is running.
    """
    folders = [path_text(folder) for folder in listed(folders)]
    kinds = [one_of("kind of analysis", kind, KINDS) for kind in listed(kinds)]
    located = list(dict.fromkeys(map(locate, listed(models))))
    for model in filter(os.path.isabs, located):
        load_model(model)  # A slip is reported now, not after the first pass.
    with library.job_lock("scan"):
        job = _Scan(library, scheduler, progress or (lambda done, total: None), stop or threading.Event())
        with suppress(_Stopped):
            job.run(folders, kinds, located, retry)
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

    def run(self, folders: Iterable[AnyPath], kinds: Sequence[str], models: list[str], retry: bool) -> None:
        before = self._revision()
        try:
            self.report.folders, elsewhere = choose_roots(self.library, folders)
            self._index(elsewhere, retry)
            # New tracks would get no genre without the features that the settings learn from.
            if "marsyas" in (*kinds, self.settings.learn.features):
                self._further_pass("marsyas", "marsyas", self.settings)
            self._deep_pass(models, asked="deep" in kinds or bool(models))
        finally:
            if self.runner:
                self.runner.close()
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
                report.replaced = catalogue.settle()
                report.missing = count_missing(self.library, report.folders)
        finally:
            report.added, report.moved = catalogue.added, catalogue.moved
        for folder in forget_vacated(self.library, report.folders):
            report.unreadable.pop(folder, None)
        remember_unreadable(self.library, report.folders, report.unreadable)

    def _update(self, catalogue: Catalogue, changed: list[str], pending: list[str]) -> None:
        analysed = self._analysed("sound")
        # First learn which known paths hold other audio now, so that files which swapped names keep their tracks.
        self._examine(changed, None, analysed, lambda batch: pending.extend(catalogue.save(batch, add=False)))
        self._examine(spread(pending), "sound", analysed, lambda batch: catalogue.save(batch, add=True))

    def _deep_pass(self, models: list[str], *, asked: bool) -> None:
        self._check_stop()
        encoders, self.report.warnings = choose_encoders(self.library, models, asked=asked)
        for encoder in encoders:
            settings = replace(self.settings, deep=DeepSettings(encoder.location))
            self._further_pass(encoder.kind, f"deep {encoder.digest}", settings)

    def _further_pass(self, stored_as: str, kind: str, settings: Settings) -> None:
        wanted = select(tracks.c.audio_id, tracks.c.path).where(lacking(self.library, stored_as))
        folders = outermost(self.report.folders)
        with self.library.read() as db:
            rows = [row for folder in folders for row in db.execute(wanted.where(at_or_under(folder)))]
        paths = {audio_id: os.fsdecode(path) for audio_id, path in rows}

        def save(batch: list[Finding]) -> None:
            with self.library.write() as db:
                save_analyses(db, stored_as, passes.version(stored_as, settings), batch)

        self._examine(spread(paths.values()), kind, set(), save, settings)

    def _analysed(self, kind: str) -> set[bytes]:
        current = (analyses.c.kind == kind) & (analyses.c.version == passes.version(kind, self.settings))
        with self.library.read() as db:
            return set(db.scalars(select(analyses.c.audio_id).where(current)))

    def _examine(
        self,
        paths: list[str],
        kind: str | None,
        analysed: set[bytes],
        save: Callable[[list[Finding]], Any],
        settings: Settings | None = None,
    ) -> None:
        """Examine files on all workers, and save the findings in batches from this thread."""
        if not paths:
            return
        runner = self.runner = self.runner or self._start_runner(paths)
        # Bounded, so that workers wait rather than fill the memory while the library is locked.
        findings: queue.Queue[Finding | Exception] = queue.Queue(4 * SAVE_FILES)
        waiting = iter(paths)
        batch: list[Finding] = []

        def feed() -> None:
            try:
                for path in waiting:
                    findings.put(examine(runner, path, kind, analysed, settings or self.settings))
            except Exception as error:
                findings.put(error)

        def flush() -> None:
            saving, batch[:] = batch[:], []
            if saving:
                save(saving)
            if kind:
                new = [finding.audio_id for finding in saving if finding.audio_id and finding.data is not None]
                analysed.update(new)
                name = kind.split()[0]  # All encoders count as "deep".
                self.report.analysed[name] = self.report.analysed.get(name, 0) + len(new)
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
