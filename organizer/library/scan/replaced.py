"""Decide by sound whether a file that took another's place is the same recording, encoded again.

A track that was saved over is set aside: it is missing, and has "(replaced N)" after its path. A missing track is
compared with the files of its own name, whatever their ending. One with a label or rating is also compared with files
that are as long: with any new one if it was set aside, and else with those in another format that have its tags.
In the scan that finds it missing, it is also compared with the new files that are just as long, whatever their names.
"""

import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Row, cast, delete, exists, func, or_, select

from organizer.analysis.workers import WorkerDied, Workers, usable_cores
from organizer.audio.ids import SHORT_ID, same_audio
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
# For files that only their length brings together. Chance has more tries among them, so they must agree more closely.
# Most plain conversions of real tracks scored under 0.1, and a track that is also on an album of remixes 0.36.
_STRANGERS_SECONDS, _STRANGERS_UNLIKENESS = 0.5, 0.3
# Of these, a track is compared with so many longer and so many shorter ones, which bounds the cost of a scan.
_STRANGERS_EACH_WAY = 10
# Below this the excerpts are the whole track, and no search can find better ones.
_SEARCHABLE_SECONDS = 36
# The last track that a scan has compared, so that one that was cut off leaves none out.
_COMPARED = "last track compared"
_AT_ONCE = 1000
_SEP = os.fsencode(os.sep)
_twin = tracks.alias("twin")
_HAS_COPY = exists().where(_twin.c.audio_id == tracks.c.audio_id, ~_twin.c.missing)
_ROWS = select(tracks, is_annotated.label("annotated"))


class Outcome(NamedTuple):
    encoded_again: int
    removed: int  # Saved over by another recording, with nothing to keep them for.
    kept: int  # The same, but with a label or rating.


def settle(library: Library, stored: Collection[int], lost: Collection[int], vacated: Mapping[int, bytes]) -> Outcome:
    """This scan found `stored` at a new path and `lost` missing. `vacated` has the paths of those it set aside."""
    with library.read() as db:
        compared, last = read_preference(db, _COMPARED) or 0, db.scalar(select(func.max(tracks.c.id))) or 0
        new: list[Row[Any]] = []
        if vacated or db.scalar(select(exists().where(tracks.c.missing))):
            arrived = or_(tracks.c.id > compared, among(tracks.c.id, stored))
            new = list(db.execute(_ROWS.where(arrived, ~tracks.c.missing)))
        was_set_aside = func.instr(tracks.c.path, b" (replaced ") > 0
        set_aside = [row for row in db.execute(_ROWS.where(tracks.c.missing, was_set_aside)) if _is_aside(row)]
        without_file = tracks.c.missing & ~was_set_aside & ~_HAS_COPY
        candidates = list(_candidates(set_aside + _akin(db, without_file, new), new))
        # A file may have been converted before the last scan, and deleted only since.
        late = list(db.execute(_ROWS.where(among(tracks.c.id, lost), without_file, is_annotated)))
        candidates += _candidates(late, _akin(db, ~tracks.c.missing & ~is_annotated, late))
    pairs = _same_recordings(library, list({(each.absent.id, each.present.id): each for each in candidates}.values()))
    paired = {row.id for pair in pairs for row in (pair.absent, pair.present)}
    strangers = _as_long(*([row for row in rows if row.id not in paired] for rows in (late, new)))
    pairs += _same_recordings(library, list(strangers), _STRANGERS_UNLIKENESS)
    moved = [row for row in new if row.id in vacated and row.annotated]
    # The old file was put elsewhere and keeps its track. A new encoding in its place is then like a copy.
    unlabelled = {row.path: row for row in new if not row.annotated}
    successors = [Pair(row, unlabelled[vacated[row.id]]) for row in moved if vacated[row.id] in unlabelled]
    heirs = [(pair.present.id, pair.absent.id) for pair in _same_recordings(library, successors)]
    matched = {pair.absent.id for pair in pairs}
    aside = [row.id for row in set_aside if row.id not in matched]
    merged = removed = 0
    if pairs or heirs or aside or last > compared:
        with library.write() as db:
            pass_on(db, heirs, new=True)
            merged = merge(db, pairs) if pairs else 0
            removed = db.execute(delete(tracks).where(among(tracks.c.id, aside), ~is_annotated)).rowcount
            write_preference(db, _COMPARED, max(last, compared))
    return Outcome(merged, removed, len(aside) - removed)


def _akin(db: Connection, condition: ColumnElement[bool], others: Sequence[Row[Any]]) -> list[Row[Any]]:
    """Tracks that meet the condition: at least those with the name or tags of one of `others`, and few more."""
    query = _ROWS.where(condition)
    if len(others) > _AT_ONCE:
        return list(db.execute(query))
    wanted: list[Any] = [tracks.c.path.between(stem + b".", stem + b"/") for stem in map(_stem, others)]
    if titles := {row.title for row in others if row.title and row.artist}:
        wanted.append(tracks.c.title.in_(titles))
    if seconds := {int(row.duration) for row in others if row.duration and not (row.title and row.artist)}:
        wanted.append(among(cast(tracks.c.duration, Integer), [each + off for each in seconds for off in (-1, 0, 1)]))
    return list({row.id: row for each in wanted for row in db.execute(query.where(each))}.values())


def _is_aside(row: Row[Any]) -> bool:
    return former_path(row) != row.path


def _stem(row: Row[Any]) -> bytes:
    return os.path.splitext(former_path(row))[0]


def _song(row: Row[Any]) -> tuple[Any, ...]:
    """What a converter keeps: the tags, or else the names of the file and its folder."""
    return (row.title, row.artist, row.album) if row.title and row.artist else tuple(_stem(row).split(_SEP)[-2:])


def _candidates(gone: Sequence[Row[Any]], present: Sequence[Row[Any]]) -> Iterator[Pair]:
    by_stem, by_song = defaultdict(list), defaultdict(list)
    for row in present:
        by_stem[_stem(row)].append(row)
    by_length = sorted((row for row in present if row.duration and not row.annotated), key=lambda row: row.duration)
    lengths = [row.duration for row in by_length]
    for row in by_length:
        by_song[_song(row)].append(row)
    for old in gone:
        others = []
        if old.annotated and old.duration and _is_aside(old):
            others = by_length[
                slice(*(bisect(lengths, old.duration + side * _SAME_LENGTH_SECONDS) for side in (-1, 1)))
            ]
        elif old.annotated and old.duration:
            suffix = os.path.splitext(old.path)[1]
            converted = (row for row in by_song[_song(old)] if not row.path.endswith(suffix))
            others = [row for row in converted if abs(row.duration - old.duration) <= _SAME_LENGTH_SECONDS]
        yield from (Pair(old, row, overwritten=_is_aside(old)) for row in by_stem[_stem(old)] + others)


def _as_long(gone: Sequence[Row[Any]], present: Sequence[Row[Any]]) -> Iterator[Pair]:
    """Not those with another title: a clean edit or an instrumental may be as long, and sound much the same."""
    by_length = sorted((row for row in present if row.duration and not row.annotated), key=lambda row: row.duration)
    by_title = defaultdict(list)
    for row in by_length:
        by_title[fold(row.title or "")].append(row)
    for old in (row for row in gone if row.duration):
        for rows in [by_title[fold(old.title)], by_title[""]] if old.title else [by_length]:
            at = bisect(rows, old.duration, key=lambda row: row.duration)
            nearest = rows[max(at - _STRANGERS_EACH_WAY, 0) : at + _STRANGERS_EACH_WAY]
            yield from (Pair(old, row) for row in nearest if abs(row.duration - old.duration) <= _STRANGERS_SECONDS)


def _same_recordings(library: Library, candidates: list[Pair], limit: float | None = None) -> list[Pair]:
    """Each track in one pair at most: that which is most alike. `limit` is a stricter bound on their unlikeness."""
    if not candidates:
        return []
    from organizer.features.sameness import SAME_RECORDING

    limit = limit or SAME_RECORDING
    found: list[tuple[float, Pair]] = []
    for start in range(0, len(candidates), _AT_ONCE):
        some = candidates[start : start + _AT_ONCE]
        found += [each for each in zip(_unlikeness(library, some), some, strict=True) if each[0] <= limit]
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
        # Ids that only start alike are those of a song and an edit of it.
        if new.audio_id not in descriptors or _is_edit(old.audio_id, new.audio_id):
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
    related = _stem(old) == _stem(new) or _song(old) == _song(new) or not old.missing
    return bool(old.annotated and related and shorter >= max(_SEARCHABLE_SECONDS, 0.9 * longer))


def _is_edit(one: bytes, other: bytes) -> bool:
    return one[:SHORT_ID] == other[:SHORT_ID] and not same_audio(one, other)


def _is_repaired(pair: Pair) -> bool:
    """A file that could not be decoded was labelled by its name, and a good copy saved over it is the usual cure."""
    old, new = pair.absent, pair.present
    titles_differ = old.title and new.title and fold(old.title) != fold(new.title)
    return old.duration is None and new.path == former_path(old) and not titles_differ
