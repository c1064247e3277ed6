"""Decide which files get which genre and mood, and write them."""

import json
import os
import stat
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, func, select

from organizer.arguments import public
from organizer.audio.tags import TagError, Tags
from organizer.audio.tags.atomic import check_replaceable
from organizer.audio.tags.errors import FileChanged
from organizer.audio.tags.genre_codes import needs_care
from organizer.audio.tags.write import Fields, Staged, is_taggable, rehearse_write, stage_write
from organizer.errors import OrganizerError
from organizer.library.store import Library, Progress, among, revisions
from organizer.library.store.errors import LibraryError
from organizer.library.store.journal_schema import tag_runs, tag_writes
from organizer.library.store.schema import tracks
from organizer.library.store.steps import next_number
from organizer.library.tagging.batches import exclusive, replace_files, settle_if_idle, update_tracks
from organizer.library.tagging.journal import Field, Purpose, rollback_of, same_value
from organizer.library.tagging.report import Report, Skipped
from organizer.library.tagging.rules import Choices, GenreRules, MoodRules, Reason, Wanted
from organizer.library.tracks import Track, TrackFilter, list_tracks

__all__ = ["Change", "Plan", "Reason", "StalePlan", "plan_stamp", "plan_tags", "write_tags"]


class StalePlan(OrganizerError):
    """Labels, ratings or files were changed after the plan was made."""


@dataclass(slots=True)
class Change:
    track: Track
    fields: Fields
    # The fields in which even somebody else's value may go.
    overwrite: set[str]
    # Of the genre: "own" is a label or guess, "tidy" respells the file's, "restore" puts back what it had before.
    purpose: Purpose = "own"
    # The rows in the journal that it takes back, if that is all it does.
    takes_back: tuple[int, ...] = ()

    @property
    def values(self) -> dict[str, str]:
        """The new text for "genre", "mood" or both: several genres joined by "; ", and empty if the field goes."""
        return {name: "; ".join(texts) for name, texts in self.fields.values.items()}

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
    # What the user should know before writing, as sentences.
    notes: list[str] = field(default_factory=list)
    # The files that `tidy` would have respelled.
    untidy: int = 0
    # Equal to `plan_stamp` for as long as the plan is current.
    stamp: list[int] = field(default_factory=list)


@public
def plan_tags(
    library: Library,
    filter: TrackFilter | None = None,
    *,
    include_unsure: bool = False,
    overwrite: bool = False,
    mood: bool = False,
    tidy: bool = False,
    automatic: bool = False,
    method: str | None = None,
    check_files: bool = True,
) -> Plan:
    """What `write_tags` would do.

    With `mood`, moods come too. With `tidy`, the files' own genres get the names that their labels have now. With
    `automatic`, an undone write stays undone. Without `check_files`, only writing shows that a file is untaggable.
    """
    settle_if_idle(library)
    _check_code_page(library.settings.tags.code_page)
    with library.read() as db:
        plan = Plan(stamp=plan_stamp(db))
    moods: dict[int, tuple[str, bool]] = {}
    if mood:
        from organizer.library.mood import require_moods

        found = require_moods(library)
        moods = dict(
            zip(found.track_ids.tolist(), zip(found.words, found.confident.tolist(), strict=True), strict=True)
        )
    chosen, choices = list_tracks(library, filter, method), Choices(include_unsure, overwrite, automatic)
    changes = []
    with library.read() as db:
        genre_rules = GenreRules(db, library.settings, choices)
        mood_rules = MoodRules(db, library.settings, choices) if mood else None
        for track in chosen:
            judged: dict[Field, Wanted | Reason] = {"genre": genre_rules.judge(track, track.file_genre)}
            if judged["genre"] in _NOT_OURS and (tidied := genre_rules.tidy(track)):
                judged["genre"] = tidied if tidy else judged["genre"]
                plan.untidy += not tidy
            if mood_rules:
                judged["mood"] = mood_rules.judge(track, *moods.get(track.id, (None, False)))
            wanted: dict[Field, Wanted] = {}
            for name, each in judged.items():
                if isinstance(each, Wanted):
                    wanted[name] = each
                else:
                    plan.left_out[name, each] += 1
            if wanted:
                changes.append(_combine(track, wanted))

    _check_files(library, changes, plan, look_inside=check_files)
    return plan


_NOT_OURS = (Reason.UP_TO_DATE, Reason.ADOPTED, Reason.THEIRS)


def plan_stamp(db: Connection) -> list[int]:
    """Changes with the labels, the genres and the ratings, and with each write or undo. A scan does not change it."""
    counters = revisions(db)
    last = db.scalar(select(func.max(tag_writes.c.id))) or 0
    undone = db.execute(select(func.count()).where(tag_writes.c.state.in_(["undone", "replaced"]))).scalar_one()
    return [counters["labels"], counters["ratings"], last, undone]


def _check_code_page(name: str) -> None:
    try:
        b"a".decode(name or "ascii", "ignore")
    except LookupError:
        raise OrganizerError(f"tags.code_page: there is no code page '{name}'. Try cp1251 or shift_jis.") from None


def _combine(track: Track, wanted: dict[Field, Wanted]) -> Change:
    first, *others = wanted.values()
    overwrite: set[str] = {name for name, each in wanted.items() if each.overwrite}
    if not others:
        return Change(track, first.fields, overwrite, first.purpose, first.takes_back)
    values = {name: texts for each in wanted.values() for name, texts in each.fields.values.items()}
    return Change(track, Fields(values, first.fields.entries), overwrite, first.purpose)


def _check_files(library: Library, changes: list[Change], plan: Plan, *, look_inside: bool) -> None:
    """Add each change to the plan, or its file to those that are skipped."""
    with library.read() as db:
        rows = (
            db.execute(select(tracks.c.id, tracks.c.taggable).where(tracks.c.taggable.is_not(True))) if changes else ()
        )
        doubtful = {row[0]: row[1] for row in rows}
    settings, notes, tried = library.settings.tags, set(), []
    for change in changes:
        path = change.path
        try:
            target, status = path, os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                target, status = os.path.realpath(path), os.stat(path)
            check_replaceable(target, status, break_links=settings.break_hard_links)
            in_doubt = look_inside and change.track_id in doubtful
            # The scans of format 0001 tried no edit.
            if in_doubt and doubtful[change.track_id] is None and is_taggable(path):
                in_doubt = False
                tried.append(change.track_id)
            if in_doubt or any(map(needs_care, change.fields.values.get("genre", ()))):
                notes |= rehearse_write(path, change.fields, settings=settings, overwrite=change.overwrite)
            plan.changes.append(change)
        except (TagError, OSError) as error:
            plan.skipped.append(Skipped.because(path, error))
    plan.notes = sorted(notes)
    if tried:
        with suppress(LibraryError), library.write() as db:
            db.execute(
                tracks.update().where(among(tracks.c.id, tried), tracks.c.taggable.is_(None)).values(taggable=True)
            )


@public
def write_tags(library: Library, plan: Plan, progress: Progress | None = None, *, refuse_stale: bool = False) -> Report:
    """Carry out a plan as one run for `undo_last`. A file that has changed since the plan is left alone.

    If the last run was cut off and this one writes some of what that left, it becomes part of that run.
    """
    with exclusive(library):
        with library.read() as db:
            if refuse_stale and plan.stamp != plan_stamp(db):
                raise StalePlan("Labels, moods or files have changed since this preview. Look at the new one first.")
            planned = [change.track_id for change in plan.changes]
            writer = _Writer(library, planned, _run_to_finish(db, planned))
        report = replace_files(library, plan.changes, writer.stage, writer.announce, progress)
        if plan.changes:
            with library.write() as db:
                update_tracks(db, {id_: (tags, {}) for id_, tags in writer.surprises.items()})
                db.execute(tag_runs.update().filter_by(id=writer.run_id).values(planned=None))
    report.skipped[:0] = plan.skipped
    return report


def _run_to_finish(db: Connection, track_ids: list[int]) -> int | None:
    last = db.execute(select(tag_runs.c.id, tag_runs.c.planned).order_by(tag_runs.c.id.desc()).limit(1)).first()
    if not (last and last.planned):
        return None
    left = set(json.loads(last.planned)) - set(db.scalars(select(tag_writes.c.track_id).filter_by(run_id=last.id)))
    return None if left.isdisjoint(track_ids) else last.id


class _AlreadyThere(Exception):
    """The file has the new values: it was reached by another path too, or another job was quicker."""


@dataclass
class _Writer:
    library: Library
    planned: list[int]
    run_id: int | None
    # Tags that are not what the library thought. An editor that keeps a file's size and time hides them from the scan.
    surprises: dict[int, Tags] = field(default_factory=dict)

    def stage(self, change: Change, target: str, temporary: str) -> Staged | None:
        rollback = None
        if change.takes_back:
            with self.library.read() as db:
                rollback = rollback_of(db, change.takes_back)
        try:
            return stage_write(
                target,
                temporary,
                change.fields,
                settings=self.library.settings.tags,
                overwrite=change.overwrite,
                approve=partial(self._approve, change),
                rollback=rollback,
            )
        except _AlreadyThere:
            return None

    def _approve(self, change: Change, status: os.stat_result, tags: Tags) -> None:
        track = change.track
        if (tags.genre, tags.mood) != (track.file_genre, track.file_mood):
            self.surprises[track.id] = tags
            separator = self.library.settings.tags.separator
            if all(same_value(getattr(tags, name), value, separator) for name, value in change.values.items()):
                raise _AlreadyThere
        if track.id in self.surprises or (status.st_size, status.st_mtime_ns) != (track.size, track.mtime_ns):
            raise FileChanged("changed since the last scan ('organizer scan' would include it)")

    def announce(self, db: Connection, ready: list[tuple[Change, Staged]]) -> list[int]:
        # A run whose every change was withdrawn has been deleted.
        if db.scalar(select(tag_runs.c.id).where(tag_runs.c.id == self.run_id)) is None:
            self.run_id = next_number(db)
            run = {"id": self.run_id, "undone": False, "time": time.time(), "planned": json.dumps(self.planned)}
            db.execute(tag_runs.insert().values(run))
        ids = among(tracks.c.id, [change.track_id for change, _ in ready])
        audio_ids = {row.id: row.audio_id for row in db.execute(select(tracks.c.id, tracks.c.audio_id).where(ids))}
        first = (db.scalar(select(func.max(tag_writes.c.id))) or 0) + 1
        rows = [
            {
                "id": id_,
                "run_id": self.run_id,
                "track_id": change.track_id,
                "audio_id": audio_ids.get(change.track_id),
                "state": "writing",
                "genre": (staged.tags.genre or change.values["genre"]) if "genre" in change.values else None,
                "mood": change.values.get("mood"),
                "labelled": change.track.source == "label",
                "purpose": change.purpose,
                "joined": staged.joined,
                "old_fields": staged.old_fields.to_json(),
                "old_genre": change.track.file_genre,
                "old_digest": staged.old_digest,
                "new_digest": staged.new_digest,
                "reverse": staged.reverse,
            }
            for id_, (change, staged) in enumerate(ready, first)
        ]
        db.execute(tag_writes.insert(), rows)
        return list(range(first, first + len(rows)))
