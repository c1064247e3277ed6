"""Decide which files get which genre and mood, and write them."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection, select

from organizer.audio.tags import TagError, Tags
from organizer.audio.tags.atomic import check_replaceable
from organizer.audio.tags.errors import FileChanged
from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.write import Options, Staged, stage_write
from organizer.errors import OrganizerError
from organizer.library.store import Library, Progress, among
from organizer.library.store.journal_schema import tag_runs, tag_writes
from organizer.library.store.schema import tracks
from organizer.library.store.steps import next_number
from organizer.library.tagging.batches import exclusive, replace_files, settle_if_idle, update_tracks
from organizer.library.tagging.journal import Field, History
from organizer.library.tagging.report import Report, Skipped
from organizer.library.tracks import Track, TrackFilter, list_tracks
from organizer.text import fold

if TYPE_CHECKING:
    from organizer.library.mood import Moods


class Reason(Enum):
    """Why a field of a track is not written."""

    UP_TO_DATE = "up to date"
    NOTHING = "nothing to write"
    UNSURE = "unsure"
    THEIRS = "somebody else's"
    ADOPTED = "adopted from the tags"
    UNDONE = "undone"


@dataclass(slots=True)
class Change:
    track: Track
    # The new text for "genre", "mood" or both.
    values: dict[str, str]
    # The fields in which even somebody else's value may go.
    overwrite: set[str]

    @property
    def track_id(self) -> int:
        return self.track.id

    @property
    def path(self) -> str:
        return self.track.path

    @property
    def size(self) -> int:
        return self.track.size


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    # How many tracks, by field and reason.
    left_out: Counter[tuple[Field, Reason]] = field(default_factory=Counter)
    # Files that need a change and may not have one, such as read-only ones.
    skipped: list[Skipped] = field(default_factory=list)


class _Candidate(NamedTuple):
    value: str | None
    in_file: str | None
    confident: bool
    # The user said so, and did so of this very track.
    given: bool
    personal: bool
    adopted: bool = False


@dataclass
class _Rules:
    include_unsure: bool
    overwrite: bool
    automatic: bool

    def judge(self, track: Track, candidate: _Candidate, history: History) -> Reason | None:
        value, in_file = candidate.value, candidate.in_file
        if value is None:
            return Reason.NOTHING
        ours = history.written.get(track.id)
        if in_file is None:
            # A genre such as "Other" reads back as none.
            if ours == value and not genre_names([value]):
                return Reason.UP_TO_DATE
        # We follow a change of spelling in our own tags only.
        elif in_file == value or (in_file != ours and fold(in_file) == fold(value)):
            return Reason.UP_TO_DATE
        if candidate.adopted:
            return Reason.ADOPTED
        # A label has had its say once it was written. A repeated run leaves what the user has put over it since.
        insists = candidate.personal and not (self.automatic and history.same(ours, value))
        if in_file is not None and not (self.overwrite or insists or history.is_ours(track, in_file)):
            return Reason.THEIRS
        if not (candidate.confident or self.include_unsure):
            return Reason.UNSURE
        if self.automatic and track.id in history.undone:
            undone, was_label = history.undone[track.id]
            if not candidate.given or (was_label and history.same(undone, value)):
                return Reason.UNDONE
        return None


def plan_tags(
    library: Library,
    filter: TrackFilter | None = None,
    *,
    include_unsure: bool = False,
    overwrite: bool = False,
    mood: bool = False,
    automatic: bool = False,
    method: str | None = None,
) -> Plan:
    """What `write_tags` would do. With `mood`, moods come too; with `automatic`, an undone write stays undone."""
    settle_if_idle(library)
    moods: dict[int, tuple[str, bool]] = {}
    if mood:
        found = require_moods(library)
        moods = dict(
            zip(found.track_ids.tolist(), zip(found.words, found.confident.tolist(), strict=True), strict=True)
        )
    chosen = list_tracks(library, filter, method)
    fields: list[Field] = ["genre", "mood"] if mood else ["genre"]
    with library.read() as db:
        histories = {name: History(db, name) for name in fields}

    rules, plan = _Rules(include_unsure, overwrite, automatic), Plan()
    for track in chosen:
        change = Change(track, {}, set())
        for name, history in histories.items():
            if name == "genre":
                given, origin = track.source == "label", track.origin
                candidate = _Candidate(
                    track.genre, track.file_genre, track.confident, given, origin == "track", origin == "tags"
                )
            else:
                word, confident = moods.get(track.id, (None, False))
                # A rating may have been given to a whole folder, and nothing records which were.
                candidate = _Candidate(word, track.file_mood, confident, given=False, personal=False)
            if reason := rules.judge(track, candidate, history):
                plan.left_out[name, reason] += 1
            elif candidate.value:
                change.values[name] = candidate.value
                if overwrite or candidate.personal:
                    change.overwrite.add(name)
        if change.values:
            try:
                check_replaceable(track.path, os.stat(track.path), break_links=library.settings.tags.break_hard_links)
                plan.changes.append(change)
            except (TagError, OSError) as error:
                plan.skipped.append(Skipped.because(track.path, error))
    return plan


def require_moods(library: Library) -> "Moods":
    from organizer.library.mood import estimate_moods

    moods = estimate_moods(library)
    if moods is None:
        raise OrganizerError("There are no moods yet. Rate a few tracks with 'organizer rate' first.")
    return moods


def write_tags(library: Library, plan: Plan, progress: Progress | None = None) -> Report:
    """Carry out a plan as one run for `undo_last`. A file that has changed since the plan is left alone."""
    writer = _Writer(Options(library.settings.tags.keep_mtime, library.settings.tags.break_hard_links))
    with exclusive(library):
        report = replace_files(library, plan.changes, writer.stage, writer.announce, progress)
        if writer.surprises:
            with library.write() as db:
                update_tracks(db, {id_: (tags, {}) for id_, tags in writer.surprises.items()})
    report.skipped[:0] = plan.skipped
    return report


class _AlreadyThere(Exception):
    """The file has the new values: it was reached by another path too, or another job was quicker."""


@dataclass
class _Writer:
    options: Options
    run_id: int | None = None
    # Tags that are not what the library thought. An editor that keeps a file's size and time hides them from the scan.
    surprises: dict[int, Tags] = field(default_factory=dict)

    def stage(self, change: Change, target: str, temporary: str) -> Staged | None:
        approve = partial(self._approve, change)
        try:
            return stage_write(
                target, temporary, change.values, options=self.options, overwrite=change.overwrite, approve=approve
            )
        except _AlreadyThere:
            return None

    def _approve(self, change: Change, status: os.stat_result, tags: Tags) -> None:
        track = change.track
        if (tags.genre, tags.mood) != (track.file_genre, track.file_mood):
            self.surprises[track.id] = tags
            if all(getattr(tags, name) == value for name, value in change.values.items()):
                raise _AlreadyThere
        if track.id in self.surprises or (status.st_size, status.st_mtime_ns) != (track.size, track.mtime_ns):
            raise FileChanged("changed since the last scan ('organizer scan' would include it)")

    def announce(self, db: Connection, ready: list[tuple[Change, Staged]]) -> list[int]:
        # A run whose every change was withdrawn has been deleted.
        if db.scalar(select(tag_runs.c.id).where(tag_runs.c.id == self.run_id)) is None:
            self.run_id = next_number(db)
            db.execute(tag_runs.insert().values(id=self.run_id, undone=False, time=time.time()))
        ids = among(tracks.c.id, [change.track_id for change, _ in ready])
        audio_ids = {row.id: row.audio_id for row in db.execute(select(tracks.c.id, tracks.c.audio_id).where(ids))}
        rows = [
            {
                "run_id": self.run_id,
                "track_id": change.track_id,
                "audio_id": audio_ids.get(change.track_id),
                "state": "writing",
                "genre": change.values.get("genre"),
                "mood": change.values.get("mood"),
                "labelled": change.track.source == "label",
                "old_genre": change.track.file_genre,
                "old_digest": staged.old_digest,
                "new_digest": staged.new_digest,
                "reverse": staged.reverse,
            }
            for change, staged in ready
        ]
        return list(db.scalars(tag_writes.insert().returning(tag_writes.c.id, sort_by_parameter_order=True), rows))
