"""Long work in a thread, with progress for the page to show."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any

from organizer.errors import OrganizerError, describe_os_error
from organizer.text import printable


def describe_error(error: Exception) -> str:
    """One line for the page. What nobody foresaw also goes to the terminal in full."""
    if isinstance(error, OSError):
        return printable(describe_os_error(error))
    if isinstance(error, OrganizerError):
        return printable(error)
    logging.getLogger(__name__).error("Unexpected error", exc_info=error)
    return f"Something went wrong ({type(error).__name__}). The terminal has the details."


class Job:
    """`work` gets the job, to report `progress` and to heed `stop`, and returns what the page is to show."""

    def __init__(self, kind: str, work: Callable[["Job"], dict[str, Any]], when_done: Callable[[], None]) -> None:
        self.kind, self.stop = kind, threading.Event()
        self.running, self.done, self.total = True, 0, 0
        self.result: dict[str, Any] | None = None
        self.error: str | None = None
        self._started = time.monotonic()
        self.thread = threading.Thread(target=self._run, args=[work, when_done], daemon=True)
        self.thread.start()

    def progress(self, done: int, total: int) -> None:
        if not done:
            self._started = time.monotonic()
        self.done, self.total = done, total

    def progress_or_stop(self, done: int, total: int) -> None:
        """For work that has no `stop` of its own, and is safe to break off like Ctrl-C does."""
        self.progress(done, total)
        if self.stop.is_set():
            raise OrganizerError("Stopped. Every file is either as before or done.")

    def describe(self) -> dict[str, Any]:
        elapsed = time.monotonic() - self._started
        left = elapsed * (self.total - self.done) / self.done if self.done and elapsed > 3 else None
        shown = ("kind", "running", "done", "total", "result", "error")
        return {name: getattr(self, name) for name in shown} | {"seconds_left": left}

    def _run(self, work: Callable[["Job"], dict[str, Any]], when_done: Callable[[], None]) -> None:
        try:
            self.result = work(self)
        except Exception as error:
            self.error = describe_error(error)
        finally:
            self.running = False
            when_done()
