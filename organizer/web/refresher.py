"""Keep guesses, suggestions and moods fresh in the background, whoever changes the library."""

import threading
import time
from collections.abc import Collection
from typing import TYPE_CHECKING

from organizer.library.store import Library, revisions
from organizer.web.jobs import describe_error
from organizer.web.snapshot import AtOneMoment, Snapshot

if TYPE_CHECKING:
    from organizer.library.mood import Moods

SUGGESTIONS = 8

_LOOK_SECONDS = 0.5
# New tracks alone are taken in after a rest of this many times what the last refresh cost. The scan gets the rest.
_REST = 5


class Refresher:
    """Requests read the attributes, which are replaced whole and never changed. `version` counts the changes."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.snapshot: Snapshot | None = None
        self.moods: Moods | None = None
        self.suggestions: list[int] = []
        self.revisions: dict[str, int] = {}  # of the snapshot
        self.moods_of: tuple[int, int] | None = None  # the revisions of tracks and ratings behind `moods`
        self.error: str | None = None
        self.version = 0
        self._skipped: Collection[int] = ()
        self._pending: Collection[int] = ()
        self._changed = threading.Condition()
        self._wake = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self.wake()
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._thread.join(2)

    def wake(self) -> None:
        """Refresh now, and have the page look again."""
        self._wake.set()
        self._announce()

    def steer(self, skipped: Collection[int], pending: Collection[int]) -> None:
        """Tell the next suggestions which tracks were passed over, and which are about to be labelled."""
        self._skipped, self._pending = skipped, pending

    def wait(self, seen: int, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != seen, timeout)

    def _announce(self) -> None:
        with self._changed:
            self.version += 1
            self._changed.notify_all()

    def _run(self) -> None:
        rested = cost = 0.0
        while not self._closed:
            woken = self._wake.wait(_LOOK_SECONDS)
            self._wake.clear()
            started = time.monotonic()
            try:
                with self.library.read() as db:
                    now = revisions(db)
                    changed = {name for name in now if now[name] != self.revisions.get(name)}
                    if self._closed or not (woken or changed - {"tracks"} or (changed and started > rested)):
                        continue
                    self._refresh(AtOneMoment(self.library, db), now)
            except Exception as error:
                self.error = describe_error(error)
                self._announce()
                self._wake.wait(10)
            # The cheaper of the last two, since imports and the odd rebuild say nothing about the next.
            cost, before = time.monotonic() - started, cost
            rested = time.monotonic() + _REST * min(cost, before)

    def _refresh(self, library: AtOneMoment, now: dict[str, int]) -> None:
        """The most awaited first. Each part is shown as soon as it is there."""
        from organizer.library.mood import estimate_moods
        from organizer.library.suggest import suggest_tracks

        if now != self.revisions or self.error:
            self.snapshot, self.revisions, self.error = Snapshot.take(library), now, None
            self._announce()
        self.suggestions = suggest_tracks(library, SUGGESTIONS, self._skipped, self._pending)
        self._announce()
        if self.moods_of != (now["tracks"], now["ratings"]):
            self.moods, self.moods_of = estimate_moods(library), (now["tracks"], now["ratings"])
            self._announce()
