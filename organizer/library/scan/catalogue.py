"""Record what a scan found, so that a track's id, label and rating follow its audio wherever it goes.

- Known audio at a new path, while its old file is gone, is the same track, moved.
- Known audio at a new path, while its old file stays, is a copy: a new track with the same label.
- Other audio at a known path sets the old track aside as missing, for its audio may turn up elsewhere. If it does
  not, and the new file looks like the same song encoded again, the two become one track.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, case, delete, exists, or_, select, update
from sqlalchemy.dialects.sqlite import insert

from organizer.analysis.examine import Finding
from organizer.library.lookup.paths import at_or_under, shared_ending
from organizer.library.store import Library, among
from organizer.library.store.schema import analyses, labels, ratings, tracks
from organizer.text import fold

SAME_LENGTH_SECONDS = 2.0

is_annotated = or_(exists().where(labels.c.track_id == tracks.c.id), exists().where(ratings.c.track_id == tracks.c.id))
_update_track = update(tracks).where(tracks.c.id == bindparam("track_id"))


class _Former(NamedTuple):
    """Where a track's file was."""

    path: str
    size: int
    missing: bool


class Catalogue:
    """The writing half of one scan. It relies on the scan's lock: nobody else adds, moves or removes tracks."""

    def __init__(self, library: Library, version: str, walked: dict[str, tuple[int, int]]) -> None:
        self.library, self.version, self._walked = library, version, walked
        self.added = self.moved = 0
        self.found_all = True  # Whether `compare` found a file for every track.
        # New files that are still to be stored, by name and size.
        self._arrivals: dict[tuple[str, int], set[str]] = defaultdict(set)

    def compare(self, folders: Iterable[str], *, retry: bool) -> tuple[list[str], list[str]]:
        """Mark what has gone or come back. Returns the known files that changed, and those new or unfinished."""
        unmatched = self._walked.copy()
        changed, unfinished, gone, back = [], [], [], []
        finished = tracks.c.scanned_with == self.version
        if retry:
            finished &= tracks.c.problem.is_(None)
        columns = select(*tracks.c["id", "path", "size", "mtime_ns", "missing"], finished)
        # This loop is a third of a rescan, so it takes the driver's own rows and spells out os.fsdecode.
        encoding, errors = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
        with self.library.read() as db:
            for folder in folders:
                with db.execute(columns.where(at_or_under(folder))) as result:
                    for id_, stored, size, mtime_ns, missing, done in iter(result.cursor.fetchone, None):
                        stamp = unmatched.pop(path := stored.decode(encoding, errors), None)
                        if stamp is None:
                            self.found_all = False
                            if not missing:
                                gone.append(id_)
                            continue
                        if missing:
                            back.append(id_)
                        if stamp != (size, mtime_ns):
                            changed.append(path)
                        elif not done:
                            unfinished.append(path)
        if gone or back:
            with self.library.write() as db:
                db.execute(update(tracks).where(among(tracks.c.id, back)).values(missing=False))
                _mark_missing(db, gone)
        for path, (size, _) in unmatched.items():
            self._arrivals[os.path.basename(path), size].add(path)
        return changed, [*unmatched, *unfinished]

    def save(self, findings: Sequence[Finding], *, add: bool) -> list[str]:
        """Store a batch in one transaction. Without `add`, only tracks whose audio is unchanged are updated.

        Returns the paths that were left for a later batch.
        """
        with self.library.write() as db:
            paths = [os.fsencode(finding.path) for finding in findings]
            known = {row.path: row for row in db.execute(select(tracks).where(tracks.c.path.in_(paths)))}
            rows = [known.get(path) for path in paths]
            _mark_missing(db, [row.id for row, finding in zip(rows, findings, strict=True) if row and finding.gone])
            durations = _durations(db, [finding.audio_id for finding in findings if finding.data is None])
            left, newcomers = [], []
            for row, finding in zip(rows, findings, strict=True):
                if finding.gone:
                    continue
                if row and self._holds_other_audio(row, finding):
                    self._set_aside(db, row)
                    row = None
                if not add and not (row and row.audio_id and finding.settled):
                    left.append(finding.path)
                    continue
                finding.duration = finding.duration or durations.get(finding.audio_id)
                newcomers += self._store(db, row, finding)
            save_analyses(db, "sound", self.version, findings)
            _inherit(db, heirs=newcomers)
        return left

    def settle_replaced(self) -> int:
        """Decide about the tracks set aside whose audio has not turned up. Returns how many stay, for their labels."""
        with self.library.read() as db:
            gone = db.execute(select(tracks, is_annotated.label("annotated")).where(tracks.c.missing)).all()
        aside = [row for row in gone if row.path.endswith(_aside_suffix(row.id))]
        if not aside:
            return 0
        kept = 0
        with self.library.write() as db:
            for old in aside:
                path = old.path.removesuffix(_aside_suffix(old.id))
                new = db.execute(select(tracks).where(tracks.c.path == path, ~is_annotated)).first()
                # An older track that has moved in keeps its id, and so its history, unless a label is at stake.
                if new and (new.id > old.id or old.annotated) and _same_song(old, new):
                    db.execute(delete(tracks).where(tracks.c.id == new.id))
                    db.execute(update(tracks).where(tracks.c.id == old.id).values({**new._mapping, "id": old.id}))
                    self.added = max(self.added - 1, 0)
                elif old.annotated:
                    kept += 1
                else:
                    db.execute(delete(tracks).where(tracks.c.id == old.id))
            drop_unused_analyses(db)
        return kept

    def _holds_other_audio(self, row: Row[Any], finding: Finding) -> bool:
        if finding.tags is None or row.audio_id == finding.audio_id:
            return False
        # A file that was empty or unreadable, as in the middle of a sync, may turn out to be a track that has moved.
        return row.audio_id is not None or bool(self._candidates.get(finding.audio_id))

    def _store(self, db: Connection, row: Row[Any] | None, finding: Finding) -> list[int]:
        """Returns the track's id if its audio is new to it."""
        values: dict[str, Any] = {"problem": finding.problem, "scanned_with": self.version if finding.settled else None}
        if row is None or finding.tags is not None or finding.settled:
            # Windows has dates from 1601, which SQLite's integers do not reach.
            values |= {"size": finding.size, "mtime_ns": max(-(2**63), min(finding.mtime_ns, 2**63 - 1))}
        if finding.tags is not None:
            values |= finding.tags | {"audio_id": finding.audio_id, "duration": finding.duration}
        if row:
            db.execute(_update_track, values | {"track_id": row.id})
            return [] if row.audio_id else [row.id]
        values |= {"path": os.fsencode(finding.path), "missing": False}
        if moved := self._claim(finding):
            db.execute(_update_track, values | {"track_id": moved})
            self.moved += 1
            return []
        self.added += 1
        return [db.execute(tracks.insert(), values).lastrowid]

    def _set_aside(self, db: Connection, row: Row[Any]) -> None:
        # Paths are unique, and this one now belongs to another track.
        db.execute(_update_track, {"track_id": row.id, "path": row.path + _aside_suffix(row.id), "missing": True})
        if row.audio_id:
            path = os.fsdecode(row.path)
            self._candidates[row.audio_id].setdefault(os.path.basename(path), {})[row.id] = _Former(
                path, row.size, True
            )

    def _claim(self, finding: Finding) -> int | None:
        """The track with this audio whose file is gone; of several, the one whose path was most alike."""
        own_name = os.path.basename(finding.path)
        self._arrivals.get((own_name, finding.size), set()).discard(finding.path)
        by_name = self._candidates.get(finding.audio_id, {})
        for namesakes in chain([by_name.get(own_name, {})], by_name.values()):
            for id_, old in sorted(namesakes.items(), key=lambda each: -shared_ending(each[1].path, finding.path)):
                if not self._has_closer_heir(old, finding.path):
                    del namesakes[id_]
                    if old.missing or not os.path.lexists(old.path):
                        return id_
        return None

    def _has_closer_heir(self, old: _Former, path: str) -> bool:
        """A file may have moved and been copied since the last scan, and the copy may be examined first."""
        rivals = self._arrivals.get((os.path.basename(old.path), old.size), ())
        return any(shared_ending(old.path, rival) > shared_ending(old.path, path) for rival in rivals)

    @cached_property
    def _candidates(self) -> dict[bytes | None, dict[str, dict[int, _Former]]]:
        """Tracks that may have moved, by audio and file name: the missing, and those outside the walked folders."""
        found: dict[bytes | None, dict[str, dict[int, _Former]]] = defaultdict(dict)
        with self.library.read() as db:
            rows = db.execute(select(*tracks.c["id", "audio_id", "path", "size", "missing"]))
            for id_, audio_id, stored, size, missing in rows:
                path = os.fsdecode(stored)
                if audio_id and (missing or path not in self._walked):
                    found[audio_id].setdefault(os.path.basename(path), {})[id_] = _Former(path, size, missing)
        return found


def save_analyses(db: Connection, kind: str, version: str, findings: Sequence[Finding]) -> None:
    new = {finding.audio_id: finding.data for finding in findings if finding.data is not None}
    if new:
        rows = [{"kind": kind, "audio_id": id_, "version": version, "data": data} for id_, data in new.items()]
        db.execute(insert(analyses).prefix_with("OR REPLACE"), rows)


def drop_unused_analyses(db: Connection) -> None:
    db.execute(delete(analyses).where(~exists().where(tracks.c.audio_id == analyses.c.audio_id)))


def _aside_suffix(track_id: int) -> bytes:
    return b" (replaced %d)" % track_id


def _same_song(old: Row[Any], new: Row[Any]) -> bool:
    if old.title and new.title:
        if fold(old.title) != fold(new.title):
            return False
        # Every disc has a "Track 01", and many artists an "Intro".
        if old.artist and fold(old.artist) == fold(new.artist or "") and not any(map(str.isdigit, old.title)):
            return True
    # A file that could not be decoded has no duration, and a good copy saved over it is the usual cure.
    return old.duration is None or abs(old.duration - (new.duration or -99)) <= SAME_LENGTH_SECONDS


def _durations(db: Connection, audio_ids: list[bytes | None]) -> dict[bytes | None, float]:
    known = select(tracks.c.audio_id, tracks.c.duration).where(tracks.c.audio_id.in_(audio_ids))
    return {row.audio_id: row.duration for row in db.execute(known.where(tracks.c.duration.is_not(None)).distinct())}


def _mark_missing(db: Connection, ids: Collection[int]) -> None:
    if ids:
        db.execute(update(tracks).where(among(tracks.c.id, ids)).values(missing=True))
        _inherit(db, donors=ids)


def _inherit(db: Connection, *, heirs: Collection[int] = (), donors: Collection[int] = ()) -> None:
    """Pass labels and ratings to copies that have none: to new ones, and from those that have just gone missing."""
    if not heirs and not donors:
        return
    heir, donor = tracks.alias("heir"), tracks.alias("donor")
    chosen = among(heir.c.id, heirs) if heirs else among(donor.c.id, donors)
    # The copy was not itself given the label, so it may not replace a genre that somebody else wrote there.
    origin = case((labels.c.origin == "track", "group"), else_=labels.c.origin)
    for table, values in [
        (labels, (labels.c.position, labels.c.genre_id, origin)),
        (ratings, (ratings.c.valence, ratings.c.arousal)),
    ]:
        passed = select(heir.c.id, *values).where(
            chosen,
            ~heir.c.missing,
            heir.c.id.not_in(select(table.c.track_id).correlate(None)),
            heir.c.audio_id == donor.c.audio_id,
            table.c.track_id == donor.c.id,
        )
        db.execute(insert(table).prefix_with("OR IGNORE").from_select(table.c.keys(), passed))
