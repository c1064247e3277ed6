"""Call functions in processes that may hang or crash without taking the caller with them.

A worker is a fresh interpreter that reads pickled calls from its standard input. Unlike a fork, that is safe in a
process with threads; unlike multiprocessing, it does not import the caller's main module, and one worker's death
leaves the others' work alone. A worker ends when its input does, so none outlives a killed scan.
"""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from organizer.errors import OrganizerError

Result = TypeVar("Result")

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# glibc would hand every large array back to the kernel, and fault the same pages in again for the next track.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20)}


class WorkerDied(Exception):
    """The call hung or crashed its process."""


class Runner(Protocol):
    """Somewhere to run calls: processes here, or a cluster. Up to `slots` threads call it at once."""

    slots: int

    def call(self, function: Callable[..., Result], path: str, *arguments: Any) -> Result: ...

    def close(self) -> None:
        """End all calls, also those under way."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Processes on this machine, started as they are needed."""

    def __init__(self, slots: int, timeout: float) -> None:
        self.slots, self.timeout = slots, timeout
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._all: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def call(self, function: Callable[..., Result], path: str, *arguments: Any) -> Result:
        """`function(path, *arguments)` or what it raises. It gets a second chance: the file may not be to blame."""
        try:
            return self._call(self._take(), function, (path, *arguments))
        except WorkerDied:
            return self._call(self._start(), function, (path, *arguments))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            processes = list(self._all)
        for process in processes:
            self._end(process)

    def _take(self) -> subprocess.Popen[bytes]:
        try:
            return self._idle.get_nowait()
        except queue.Empty:
            return self._start()

    def _start(self) -> subprocess.Popen[bytes]:
        limits = dict.fromkeys(_THREAD_LIMITS, "1")
        environment = {**_KEEP_MEMORY, **os.environ, **limits, "PYTHONPATH": os.pathsep.join(sys.path)}
        with self._lock:
            if self._closed:
                raise OrganizerError("The scan has ended.")
            process = subprocess.Popen(
                [sys.executable, "-P", "-X", f"utf8={sys.flags.utf8_mode}", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
            self._all.add(process)
        assert process.stdout
        if process.stdout.read(1) != b"!":
            self._end(process)
            raise OrganizerError(f"A worker process did not start. Try '{sys.executable} -m {__name__}' to see why.")
        return process

    def _call(self, process: subprocess.Popen[bytes], function: Callable[..., Result], arguments: Any) -> Result:
        assert process.stdin and process.stdout
        request = pickle.dumps((self.timeout, function, arguments))
        started = time.monotonic()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self._end(process)
            hung = time.monotonic() - started >= self.timeout
            raise WorkerDied(f"the decoder hung for {self.timeout:g} s" if hung else "the decoder crashed") from None
        self._idle.put(process)
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def _end(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        # Reaped, so that its processor time counts towards the command's. One stuck on a dead share cannot be.
        with suppress(subprocess.TimeoutExpired, OSError):
            process.wait(5)
            for pipe in (process.stdout, process.stdin):
                assert pipe
                pipe.close()
        with self._lock:
            self._all.discard(process)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not end up among the answers.
    answers.write(b"!")
    answers.flush()
    requests = os.fdopen(0, "rb")
    while requests.peek(1):
        answer: tuple[Any, Exception | None]
        try:
            timeout, function, arguments = pickle.load(requests)
            # A watchdog thread in C, which ends the process even while a decoder holds the interpreter's lock.
            faulthandler.dump_traceback_later(timeout, exit=True)
            answer = function(*arguments), None
        except Exception as error:
            answer = None, _portable(error)
        faulthandler.cancel_dump_traceback_later()
        answers.write(pickle.dumps(answer))
        answers.flush()


def _portable(error: Exception) -> Exception:
    """An error that the caller can unpickle without importing the library that raised it."""
    if isinstance(error, OSError):
        return OSError(error.errno, error.strerror or str(error))
    return error if isinstance(error, OrganizerError) else RuntimeError(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    _serve()
