"""Run a scan's calls on a Dask cluster whose workers see the same storage. Only the caller writes the library."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from functools import cache
from typing import Any

from organizer import __version__
from organizer.analysis.workers import Result, WorkerDied, Workers
from organizer.errors import OrganizerError

CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, address: str, timeout: float, sample_paths: Sequence[str]) -> None:
        """Connect, and make sure that every worker has this program and sees `sample_paths`."""
        try:
            from distributed import Client
        except ImportError:
            raise OrganizerError("--scheduler needs Dask. In the project's folder: pip install '.[cluster]'") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self.address, self.timeout = address, timeout
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise OrganizerError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
        try:
            self._check_workers(sample_paths)
            # Twice the threads, so that none idles while an answer travels.
            self.slots = 2 * sum(self._client.nthreads().values())
        except BaseException:
            self.close()
            raise

    def call(self, function: Callable[..., Result], path: str, *arguments: Any) -> Result:
        from distributed import KilledWorker

        try:
            # As bytes, because Dask cannot send a name that is not valid text.
            task = self._client.submit(_call, self.timeout, function, os.fsencode(path), arguments, pure=False)
            result, error = self._wait_for(task)
        except KilledWorker:
            raise WorkerDied("it ended several of the cluster's workers") from None
        except (CancelledError, OSError, RuntimeError) as lost:
            raise OrganizerError(f"Lost the scheduler at {self.address}. Scan again to go on.") from lost
        if isinstance(error, FileNotFoundError) and os.path.exists(path):
            raise OrganizerError(f"A worker of the cluster does not see {path}. All need the same paths.")
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        self._client.close()

    def _wait_for(self, task: Any) -> Any:
        while True:
            try:
                return task.result(timeout=CONNECT_SECONDS)
            except TimeoutError:
                # Dask would wait for ever for a new worker.
                self._need_a_worker()

    def _need_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise OrganizerError(f"The cluster has no workers. Start some: dask worker {self.address}") from None

    def _check_workers(self, paths: Sequence[str]) -> None:
        self._need_a_worker()

        # Local, so that it is sent by value and runs on a worker that lacks this package.
        def look(names: list[bytes]) -> tuple[str | None, list[int]]:
            from importlib import import_module, util

            version = import_module("organizer").__version__ if util.find_spec("organizer") else None
            return version, [n for n, name in enumerate(names) if not os.path.exists(name)]

        for worker, (version, unseen) in self._client.run(look, [os.fsencode(path) for path in paths]).items():
            if version != __version__:
                raise OrganizerError(f"Worker {worker} needs genre-organizer {__version__}; it has {version}.")
            if unseen:
                raise OrganizerError(f"Worker {worker} does not see {paths[unseen[0]]}. All need the same paths.")


@cache
def _processes(timeout: float) -> Workers:
    return Workers(slots=0, timeout=timeout)


def _call(timeout: float, function: Callable[..., Any], path: bytes, arguments: Any) -> tuple[Any, Exception | None]:
    """On a Dask worker. The call runs in a child, as in a local scan, so a bad file cannot hang or end the worker."""
    try:
        return _processes(timeout).call(function, os.fsdecode(path), *arguments), None
    except Exception as error:
        return None, error
