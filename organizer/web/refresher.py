"""Keep guesses, questions and moods fresh in the background, whoever changes the library."""

import threading
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from organizer.library.labels.late_tracks import label_late_tracks
from organizer.library.predict.analysed import LibrarySnapshot
from organizer.library.store import Library, revisions
from organizer.web.jobs import describe_error
from organizer.web.snapshot import Snapshot

if TYPE_CHECKING:
    from organizer.library.mood import Moods
    from organizer.library.suggest import Question

QUESTIONS = 8

_LOOK_SECONDS = 0.5
_RETRY_SECONDS = 10
_LATE_SECONDS = 3  # between two searches for the rest of an album that was labelled during a scan
# New tracks alone are taken in after a rest of this many times what the last refresh cost. The scan gets the rest.
_REST = 5


class Refresher:
    """Requests read the attributes, which are replaced whole and never changed. `version` counts the changes."""

    def __init__(self, library: Library, scan_unfinished: Callable[[], bool]) -> None:
        self.library, self._scan_unfinished = library, scan_unfinished
        self.snapshot: Snapshot | None = None
        self.moods: Moods | None = None
        self.questions: list[Question] = []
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
        self._mood_thread = threading.Thread()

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
        """Tell the next questions which tracks were passed over, and which are about to be labelled."""
        self._skipped, self._pending = skipped, pending

    def wait(self, seen: int, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.version != seen, timeout)

    def _announce(self) -> None:
        with self._changed:
            self.version += 1
            self._changed.notify_all()

    def _run(self) -> None:
        rested = cost = caught_up = 0.0
        while not self._closed:
            woken = self._wake.wait(_LOOK_SECONDS)
            self._wake.clear()
            started = time.monotonic()
            try:
                with self.library.read() as db:
                    now = revisions(db)
                    changed = {name for name in now if now[name] != self.revisions.get(name)}
                    due = not self._closed and (woken or changed - {"tracks"} or (changed and started > rested))
                    # A label is answered first. The tracks that a scan has added meanwhile follow in their turn.
                    hurried = self.snapshot is not None and not self.error and changed >= {"tracks", "labels"}
                    if hurried:
                        now["tracks"] = self.revisions["tracks"]
                    if due:
                        self._refresh(LibrarySnapshot(self.library, db, same_tracks=hurried), now)
                if started > caught_up + _LATE_SECONDS or not self._scan_unfinished():
                    label_late_tracks(self.library, more_to_come=self._scan_unfinished())
                    caught_up = started
            except Exception as error:
                self._fail(error)
                self._wake.wait(_RETRY_SECONDS)
                continue
            if due and "tracks" in changed and not hurried:
                # The cheaper of the last two, since imports and the odd rebuild say nothing about the next.
                cost, before = time.monotonic() - started, cost
                rested = time.monotonic() + _REST * min(cost, before)
            # Moods take seconds in a large library, and the label that follows a rating must not wait for them.
            wanted = self.revisions.get("tracks"), self.revisions.get("ratings")
            if self.moods_of != wanted and not (self._closed or self._mood_thread.is_alive()):
                self._mood_thread = threading.Thread(target=self._refresh_moods, args=[wanted], daemon=True)
                self._mood_thread.start()

    def _refresh(self, library: LibrarySnapshot, now: dict[str, int]) -> None:
        """The guesses are shown as soon as they are there."""
        from organizer.library.suggest import next_questions

        if now != self.revisions or self.error:
            self.snapshot, self.revisions, self.error = Snapshot.take(library), now, None
            self._announce()
        self.questions = next_questions(library, QUESTIONS, self._skipped, self._pending)
        self._announce()

    def _refresh_moods(self, wanted: tuple[int, int]) -> None:
        from organizer.library.mood import estimate_moods

        try:
            self.moods = estimate_moods(self.library)
        except Exception as error:
            self._fail(error)
        self.moods_of = wanted
        self._announce()

    def _fail(self, error: Exception) -> None:
        self.error = describe_error(error)
        self._announce()
