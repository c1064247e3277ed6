"""Record what a scan found, so that a track's id, label and rating follow its audio wherever it goes.

- Known audio at a new path, while its old file is gone, is the same track, moved.
- Known audio at a new path, while its old file stays, is a copy: a new track with the same label. If the old file
  goes later, the two become one track (`copies`).
- Other audio at a known path sets the old track aside as missing, for its audio may turn up elsewhere. If it does
  not, and the new file sounds like the same recording encoded again, the two become one track (`replaced`).
"""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, exists, select, update
from sqlalchemy.dialects.sqlite import insert

from organizer.analysis.examine import Finding
from organizer.audio.ids import SHORT_ID, same_audio
from organizer.library.lookup.paths import at_or_under, shared_ending
from organizer.library.scan import copies, merge, replaced, short_ids
from organizer.library.scan.merge import is_annotated as is_annotated
from organizer.library.store import Library, among
from organizer.library.store.schema import analyses, tracks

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
        # Tracks that may have moved, by audio and file name: the missing, and those outside the walked folders.
        self._candidates: dict[bytes, dict[str, dict[int, _Former]]] = {}
        self._stored: set[int] = set()  # Tracks whose audio is new at their path.
        self._lost: list[int] = []  # Tracks that have gone missing since the last scan.
        self._vacated: dict[int, bytes] = {}  # The paths of the tracks set aside.

    def compare(self, folders: Sequence[str], *, retry: bool) -> tuple[list[str], list[str]]:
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
            if elsewhere := copies.gone_originals(db, folders):
                gone += elsewhere
                self.found_all = False
        self._lost = gone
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
        longer = short_ids.lengthened(self.library, findings)
        with self.library.write() as db:
            short_ids.lengthen(db, longer, findings)
            paths = [os.fsencode(finding.path) for finding in findings]
            known = {row.path: row for row in db.execute(select(tracks).where(tracks.c.path.in_(paths)))}
            rows = [known.get(path) for path in paths]
            _mark_missing(db, [row.id for row, finding in zip(rows, findings, strict=True) if row and finding.gone])
            durations = _durations(db, _ids(finding for finding in findings if finding.data is None))
            self._find_candidates(db, _ids(findings) - self._candidates.keys())
            returning = merge.Returning(db, paths)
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
                finding.duration = finding.duration or durations.get((finding.audio_id or b"")[:SHORT_ID])
                newcomers += self._store(db, row, finding, returning)
            save_analyses(db, "sound", self.version, findings)
            returning.restore()
            copies.inherit(db, heirs=newcomers)
            short_ids.tidy(db, longer)
        return left

    def settle(self) -> int:
        """Join missing tracks to their copies and new encodings, now that it is known which audio has turned up.

        Returns how many tracks were saved over by another recording and stay, for their labels.
        """
        self.moved += copies.join_copies(self.library)
        outcome = replaced.settle(self.library, self._stored, self._lost, self._vacated)
        self.added = max(self.added - outcome.encoded_again, 0)
        if outcome.encoded_again or outcome.removed or self.added:
            with self.library.write() as db:
                short_ids.lengthen_journal(db)
                if outcome.encoded_again or outcome.removed:
                    drop_unused_analyses(db)
        return outcome.kept

    def _holds_other_audio(self, row: Row[Any], finding: Finding) -> bool:
        if finding.tags is None or row.audio_id == finding.audio_id or same_audio(row.audio_id, finding.audio_id):
            return False
        # A file that was empty or unreadable, as in the middle of a sync, may turn out to be a track that has moved.
        return row.audio_id is not None or any(self._candidates[id_] for id_ in _ids([finding]))

    def _store(self, db: Connection, row: Row[Any] | None, finding: Finding, returning: merge.Returning) -> list[int]:
        """Returns the track's id if its audio is new to it."""
        values: dict[str, Any] = {"problem": finding.problem, "scanned_with": self.version if finding.settled else None}
        if row is None or finding.tags is not None or finding.settled:
            # Windows has dates from 1601, which SQLite's integers do not reach.
            values |= {"size": finding.size, "mtime_ns": max(-(2**63), min(finding.mtime_ns, 2**63 - 1))}
        if finding.tags is not None:
            values |= finding.tags | {"audio_id": finding.audio_id, "duration": finding.duration}
        if row:
            db.execute(_update_track, values | {"track_id": row.id})
            if row.scanned_with is None or row.problem:
                self._stored.add(row.id)
            return [] if row.audio_id else [row.id]
        values |= {"path": os.fsencode(finding.path), "missing": False}
        self._arrivals.get((os.path.basename(finding.path), finding.size), set()).discard(finding.path)
        former_id = returning.claim(values["path"], finding.audio_id)
        if not former_id and (moved := self._claim(finding)):
            db.execute(_update_track, values | {"track_id": moved})
            self.moved += 1
            self._stored.add(moved)
            return []
        self.added += not former_id
        self._stored.add(id_ := db.execute(tracks.insert(), values | {"id": former_id}).lastrowid)
        return [id_]

    def _set_aside(self, db: Connection, row: Row[Any]) -> None:
        db.execute(_update_track, {"track_id": row.id, "path": merge.aside_path(row), "missing": True})
        self._vacated[row.id] = row.path
        if row.audio_id in self._candidates:
            self._add_candidate(row, missing=True)

    def _claim(self, finding: Finding) -> int | None:
        """The track with this audio whose file is gone; of several, the one whose path was most alike."""
        for audio_id in sorted(_ids([finding]), reverse=True):
            by_name = self._candidates[audio_id]
            for namesakes in chain([by_name.get(os.path.basename(finding.path), {})], by_name.values()):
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

    def _find_candidates(self, db: Connection, audio_ids: set[bytes]) -> None:
        self._candidates |= {audio_id: {} for audio_id in audio_ids}
        columns = tracks.c["id", "audio_id", "path", "size", "missing"]
        for row in db.execute(select(*columns).where(tracks.c.audio_id.in_(audio_ids))):
            if row.missing or os.fsdecode(row.path) not in self._walked:
                self._add_candidate(row, missing=row.missing)

    def _add_candidate(self, row: Row[Any], *, missing: bool) -> None:
        path = os.fsdecode(merge.former_path(row))
        self._candidates[row.audio_id].setdefault(os.path.basename(path), {})[row.id] = _Former(path, row.size, missing)


def save_analyses(db: Connection, kind: str, version: str, findings: Sequence[Finding]) -> None:
    new = {finding.audio_id: finding.data for finding in findings if finding.audio_id and finding.data is not None}
    if not new:
        return
    if kind == "sound":
        import numpy as np

        from organizer.features.layout import RECORD
        from organizer.features.packing import pack

        new = dict(zip(new, pack(np.frombuffer(b"".join(new.values()), RECORD)), strict=True))
    else:  # Only the first pass lengthens the ids of tracks.
        shorter = {id_[:SHORT_ID]: id_ for id_ in new if len(id_) > SHORT_ID}
        for short in db.scalars(select(tracks.c.audio_id).where(tracks.c.audio_id.in_(shorter)).distinct()):
            new[short] = new.pop(shorter[short])
    rows = [{"kind": kind, "audio_id": id_, "version": version, "data": data} for id_, data in new.items()]
    db.execute(insert(analyses).prefix_with("OR REPLACE"), rows)


def drop_unused_analyses(db: Connection) -> None:
    db.execute(delete(analyses).where(~exists().where(tracks.c.audio_id == analyses.c.audio_id)))


def _ids(findings: Iterable[Finding]) -> set[bytes]:
    """The ids under which the library may know this audio."""
    return {id_ for finding in findings if (full := finding.audio_id) for id_ in (full, full[:SHORT_ID])}


def _durations(db: Connection, audio_ids: set[bytes]) -> dict[bytes, float]:
    """By short id."""
    known = select(tracks.c.audio_id, tracks.c.duration).where(tracks.c.audio_id.in_(audio_ids))
    rows = db.execute(known.where(tracks.c.duration.is_not(None)).distinct())
    return {row.audio_id[:SHORT_ID]: row.duration for row in rows}


def _mark_missing(db: Connection, ids: Collection[int]) -> None:
    if ids:
        db.execute(update(tracks).where(among(tracks.c.id, ids)).values(missing=True))
        copies.inherit(db, donors=ids)
