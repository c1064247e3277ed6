"""Decide by sound whether a file that took another's place is the same recording, encoded again.

A track that was saved over is set aside: it is missing, and has "(replaced N)" after its path.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Integer, Row, cast, delete, exists, func, or_, select

from organizer.library.scan.candidates import as_long, by_name_or_tags, is_aside, returned, stem
from organizer.library.scan.compare import Comparer
from organizer.library.scan.copies import pass_on
from organizer.library.scan.merge import Pair, is_annotated, merge
from organizer.library.store import Library, among
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import tracks

# A match by name this close ends the search, and one by length alone must be this close, as chance has more tries.
# Most plain conversions of real tracks scored under 0.1, and a track that is also on an album of remixes 0.36.
_CLEARLY_THE_SAME = 0.3
# The last track that a scan has compared, so that one that was cut off leaves none out.
_COMPARED = "last track compared"
_AT_ONCE = 1000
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
        set_aside = [row for row in db.execute(_ROWS.where(tracks.c.missing, was_set_aside)) if is_aside(row)]
        without_file = tracks.c.missing & ~was_set_aside & ~_HAS_COPY
        candidates = list(by_name_or_tags(set_aside + _akin(db, without_file, new), new))
        # A file may have been converted before the last scan, and deleted only since.
        late = list(db.execute(_ROWS.where(among(tracks.c.id, lost), without_file, is_annotated)))
        candidates += by_name_or_tags(late, _akin(db, ~tracks.c.missing & ~is_annotated, late))
    same_recordings = Comparer(library).same_recordings
    # A whole collection may have been encoded again in place. What clearly matches by name needs no further search.
    clear = same_recordings(candidates, _CLEARLY_THE_SAME)
    pairs = same_recordings([*candidates, *returned(*_unpaired(clear, set_aside, new))])
    pairs += same_recordings(as_long(*_unpaired(pairs, late, new)), _CLEARLY_THE_SAME)
    moved = [row for row in new if row.id in vacated and row.annotated]
    # The old file was put elsewhere and keeps its track. A new encoding in its place is then like a copy.
    unlabelled = {row.path: row for row in new if not row.annotated}
    successors = [Pair(row, unlabelled[vacated[row.id]]) for row in moved if vacated[row.id] in unlabelled]
    heirs = [(pair.present.id, pair.absent.id) for pair in same_recordings(successors)]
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
    wanted: list[Any] = [tracks.c.path.between(name + b".", name + b"/") for name in map(stem, others)]
    if titles := {row.title for row in others if row.title and row.artist}:
        wanted.append(tracks.c.title.in_(titles))
    if seconds := {int(row.duration) for row in others if row.duration and not (row.title and row.artist)}:
        wanted.append(among(cast(tracks.c.duration, Integer), [each + off for each in seconds for off in (-1, 0, 1)]))
    return list({row.id: row for each in wanted for row in db.execute(query.where(each))}.values())


def _unpaired(pairs: list[Pair], *groups: Sequence[Row[Any]]) -> Iterator[list[Row[Any]]]:
    paired = {row.id for pair in pairs for row in (pair.absent, pair.present)}
    return ([row for row in rows if row.id not in paired] for rows in groups)
