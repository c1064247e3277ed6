"""Changes to labels, genres and ratings made on the page, each of which can be taken back in turn."""

import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlalchemy import select

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.labels import Label, read_labels, set_labels, store_labels
from organizer.library.ratings import Rating, rate_tracks, unrate_tracks
from organizer.library.store import Library
from organizer.library.store.genre_table import find_genre
from organizer.library.store.schema import ratings
from organizer.text import fold, plural

STEPS = 200


class Step(NamedTuple):
    said: str
    revert: Callable[[], object]
    track_id: int | None = None  # the track to go back to


class History:
    """Each method returns a sentence that says what it did."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.steps: deque[Step] = deque(maxlen=STEPS)
        self._lock = threading.Lock()

    def label(self, genre: str | None, own: Collection[int], group: Collection[int] = ()) -> str:
        """Label, or with None unlabel. A label given to a `group` spares those given to single tracks."""
        with self._lock:
            with self.library.write() as db:
                spared = {id_ for id_, old in read_labels(db, group).items() if genre and old.origin == "track"}
                origins = dict.fromkeys(set(group) - spared, "group") | dict.fromkeys(own, "track")
                wanted = {id_: None if genre is None else Label(genre, origin) for id_, origin in origins.items()}
                report = store_labels(db, wanted)
            if genre is None:
                said = f"Removed {plural(report.changed, 'label')}."
            else:
                said = f"Labelled {plural(len(wanted), 'track')} as {next(iter(report.genres), genre)}."
            if kept := len(spared.difference(own)):
                said += f" {kept:,} kept your own label."
            return self._relabelled(said, report.previous, next(iter(own), None))

    def adopt(self, only: Sequence[str]) -> str:
        with self._lock:
            report = adopt_tags(self.library, only)
            return self._relabelled(f"Adopted {plural(report.genres.total(), 'label')} from the tags.", report.previous)

    def rename(self, old: str, new: str) -> str:
        with self._lock:
            with self.library.read() as db:
                old = find_genre(db, old).name
            new = rename_genre(self.library, old, new)
            return self._add(Step(f"Renamed {old} to {new}.", lambda: rename_genre(self.library, new, old)))

    def merge(self, source: str, into: str) -> str:
        with self._lock:
            with self.library.read() as db:
                before = {id_: old for id_, old in read_labels(db).items() if fold(old.genre) == fold(source)}
            merge_genres(self.library, [source], into)
            return self._relabelled(f"Merged {source} into {into}.", dict(before))

    def rate(self, track_id: int, rating: Rating) -> str:
        def revert() -> None:
            if old:
                rate_tracks(self.library, {track_id: (old.valence, old.arousal)})
            else:
                unrate_tracks(self.library, [track_id])

        with self._lock:
            with self.library.read() as db:
                old = db.execute(select(ratings).where(ratings.c.track_id == track_id)).first()
            rate_tracks(self.library, {track_id: rating})
            return self._add(Step("Set the mood.", revert, track_id))

    def undo(self) -> Step:
        with self._lock:
            if not self.steps:
                raise OrganizerError("There is nothing to undo.")
            self.steps[-1].revert()
            return self.steps.pop()

    def _relabelled(self, said: str, before: dict[int, Label | None], track_id: int | None = None) -> str:
        def current() -> dict[int, Label]:
            with self.library.read() as db:
                return read_labels(db, before)

        def revert() -> None:
            # A label that a command has changed since is newer than ours, and stays.
            now = current()
            set_labels(self.library, {id_: old for id_, old in before.items() if now.get(id_) == after.get(id_)})

        after = current()
        return self._add(Step(said, revert, track_id))

    def _add(self, step: Step) -> str:
        self.steps.append(step)
        return step.said
