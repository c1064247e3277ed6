"""Decide by sound whether a file that took another's place is the same recording, encoded again.

A track that was saved over is set aside: it is missing, and has "(replaced N)" after its path. It is compared with
whatever comes to that path. Any missing track is compared with a new file of its name but for the ending and, if it
was set aside with a label or rating, with new files anywhere that are as long.
"""

import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, exists, func, or_, select

from organizer.analysis.workers import WorkerDied, Workers, usable_cores
from organizer.errors import OrganizerError
from organizer.features import VERSION
from organizer.library.scan.copies import pass_on
from organizer.library.scan.merge import Pair, former_path, is_annotated, merge
from organizer.library.store import Library, among
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import analyses, tracks
from organizer.text import fold

# Encoders and rippers add or drop some silence at the ends.
_SAME_LENGTH_SECONDS = 3.0
# Below this the excerpts are the whole track, and no search can find better ones.
_SEARCHABLE_SECONDS = 36
# The last track that a scan has compared, so that one that was cut off leaves none out.
_COMPARED = "last track compared"
_AT_ONCE = 1000
_ROWS = select(tracks, is_annotated.label("annotated"))


class Outcome(NamedTuple):
    encoded_again: int
    removed: int  # Saved over by another recording, with nothing to keep them for.
    kept: int  # The same, but with a label or rating.


def settle(library: Library, stored: Collection[int], vacated: Mapping[int, bytes]) -> Outcome:
    """`stored` are the tracks that this scan found at a new path, and `vacated` the paths of those it set aside."""
    with library.read() as db:
        compared, last = read_preference(db, _COMPARED) or 0, db.scalar(select(func.max(tracks.c.id))) or 0
        new, gone, moved = [], [], []
        if vacated or db.scalar(select(exists().where(tracks.c.missing))):
            arrived = or_(tracks.c.id > compared, among(tracks.c.id, stored))
            new = list(db.execute(_ROWS.where(arrived, ~tracks.c.missing)))
            gone, moved = _missing(db, new), [row for row in new if row.id in vacated and row.annotated]
    pairs = _same_recordings(library, list(_candidates(gone, new)))
    # The old file was put elsewhere and keeps its track. A new encoding in its place is then like a copy.
    unlabelled = {row.path: row for row in new if not row.annotated}
    successors = [Pair(row, unlabelled[vacated[row.id]]) for row in moved if vacated[row.id] in unlabelled]
    heirs = [(pair.present.id, pair.absent.id) for pair in _same_recordings(library, successors)]
    matched = {pair.absent.id for pair in pairs}
    aside = [row.id for row in gone if _is_aside(row) and row.id not in matched]
    merged = removed = 0
    if pairs or heirs or aside or last > compared:
        with library.write() as db:
            pass_on(db, heirs, new=True)
            merged = merge(db, pairs) if pairs else 0
            removed = db.execute(delete(tracks).where(among(tracks.c.id, aside), ~is_annotated)).rowcount
            write_preference(db, _COMPARED, max(last, compared))
    return Outcome(merged, removed, len(aside) - removed)


def _missing(db: Connection, new: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Those set aside, and at least the namesakes of `new`. An unplugged disk must not slow down adding an album."""
    missing = _ROWS.where(tracks.c.missing)
    if len(new) > _AT_ONCE:
        return list(db.execute(missing))
    wanted = [tracks.c.path.between(stem + b".", stem + b"/") for stem in map(_stem, new)]
    aside = func.instr(tracks.c.path, b" (replaced ") > 0
    return list({row.id: row for each in [*wanted, aside] for row in db.execute(missing.where(each))}.values())


def _is_aside(row: Row[Any]) -> bool:
    return former_path(row) != row.path


def _stem(row: Row[Any]) -> bytes:
    return os.path.splitext(former_path(row))[0]


def _candidates(gone: Sequence[Row[Any]], new: Sequence[Row[Any]]) -> Iterator[Pair]:
    by_stem = defaultdict(list)
    for row in new:
        by_stem[_stem(row)].append(row)
    by_length = sorted((row for row in new if row.duration and not row.annotated), key=lambda row: row.duration)
    lengths = [row.duration for row in by_length]
    for old in gone:
        namesakes = by_stem.get(_stem(old), [])
        yield from (Pair(old, row, overwritten=row.path == former_path(old)) for row in namesakes)
        if _is_aside(old) and old.annotated and old.duration:
            ends = (bisect(lengths, old.duration + side * _SAME_LENGTH_SECONDS) for side in (-1, 1))
            yield from (Pair(old, row, True) for row in by_length[slice(*ends)] if _stem(row) != _stem(old))


def _same_recordings(library: Library, candidates: list[Pair]) -> list[Pair]:
    """Each track in one pair at most: that which is most alike."""
    if not candidates:
        return []
    from organizer.features.sameness import SAME_RECORDING

    found: list[tuple[float, Pair]] = []
    for start in range(0, len(candidates), _AT_ONCE):
        some = candidates[start : start + _AT_ONCE]
        found += [each for each in zip(_unlikeness(library, some), some, strict=True) if each[0] <= SAME_RECORDING]
    pairs = []
    taken: set[int] = set()
    for _, pair in sorted(found, key=lambda each: each[0]):
        if taken.isdisjoint(ids := (pair.absent.id, pair.present.id)):
            taken.update(ids)
            pairs.append(pair)
    return pairs


def _unlikeness(library: Library, pairs: list[Pair]) -> list[float]:
    from organizer.analysis.recognise import aligned_unlikeness
    from organizer.features.packing import unpack
    from organizer.features.sameness import SAME_RECORDING, unlikeness

    audio_ids = {row.audio_id for pair in pairs for row in (pair.absent, pair.present)}
    query = select(analyses.c.audio_id, analyses.c.data).where(analyses.c.kind == "sound")
    query = query.where(analyses.c.version.startswith(f"{VERSION} "))
    with library.read() as db:
        stored = {id_: data for id_, data in db.execute(query.where(analyses.c.audio_id.in_(audio_ids)))}  # noqa: C416
    descriptors = dict(zip(stored, unpack(list(stored.values()))["descriptor"], strict=True))

    def measure(pair: Pair) -> float:
        old, new = pair.absent, pair.present
        if old.audio_id not in descriptors:
            return SAME_RECORDING if _is_repaired(pair) else float("inf")
        if new.audio_id not in descriptors:
            return float("inf")
        value = float(unlikeness(descriptors[old.audio_id], descriptors[new.audio_id][None])[0])
        if value <= SAME_RECORDING or not _deserves_search(pair):
            return value
        try:
            return workers.call(aligned_unlikeness, os.fsdecode(new.path), new.duration, descriptors[old.audio_id])
        except (OSError, OrganizerError, RuntimeError, WorkerDied):
            return value

    settings = library.settings.scan
    workers = Workers(settings.workers or usable_cores(), settings.timeout)
    with ThreadPoolExecutor(workers.slots) as threads, closing(workers):
        return list(threads.map(measure, pairs))


def _deserves_search(pair: Pair) -> bool:
    """It takes as long as analysing a dozen tracks, so a label must be at stake and the match be likely."""
    old, new = pair.absent, pair.present
    shorter, longer = sorted([old.duration or 0, new.duration or 0])
    related = _stem(old) == _stem(new) or not old.missing or (old.title and fold(old.title) == fold(new.title or ""))
    return bool(old.annotated and related and shorter >= max(_SEARCHABLE_SECONDS, 0.9 * longer))


def _is_repaired(pair: Pair) -> bool:
    """A file that could not be decoded was labelled by its name, and a good copy saved over it is the usual cure."""
    old, new = pair.absent, pair.present
    titles_differ = old.title and new.title and fold(old.title) != fold(new.title)
    return old.duration is None and new.path == former_path(old) and not titles_differ
