"""Tracks with the same audio: a copy starts with the original's label, and takes its place when it is gone."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, case, func, or_, select

from organizer.audio.ids import SHORT_ID
from organizer.library.lookup.paths import at_or_under, enclosing, known_folders, loose_parts
from organizer.library.scan.merge import ANNOTATIONS, ORIGIN_RANK, Pair, former_path, merge
from organizer.library.store import Library, among
from organizer.library.store.label_table import StoredLabel
from organizer.library.store.schema import labels, step_changes, steps, tracks

_original, _copy = tracks.alias("original"), tracks.alias("copy")


def inherit(db: Connection, *, heirs: Collection[int] = (), donors: Collection[int] = ()) -> None:
    """Pass labels and ratings to copies that have none: to new ones, and from those that have just gone missing."""
    if not heirs and not donors:
        return
    pairs = select(_copy.c.id, _original.c.id).where(~_copy.c.missing, _copy.c.id != _original.c.id)
    if heirs:
        ids = [_copy.c.audio_id, func.substr(_copy.c.audio_id, 1, SHORT_ID)]
        pairs = pairs.where(among(_copy.c.id, heirs), _original.c.audio_id.in_(ids))
    else:
        pairs = pairs.where(among(_original.c.id, donors), _original.c.audio_id == _copy.c.audio_id)
    pass_on(db, list(db.execute(pairs.order_by(_original.c.id))), new=bool(heirs))


def pass_on(db: Connection, found: Sequence[Sequence[int]], *, new: bool) -> None:
    """For each (heir, donor). Of several donors, the one labelled most directly counts, and else the first."""
    if not found:
        return
    involved = {id_ for pair in found for id_ in pair}
    for kind, (read, write) in ANNOTATIONS.items():
        values = read(db, involved)
        # The user may have taken the copy's own away.
        spoken_for = set(db.scalars(_changed_by_user(kind))) if values and not new else set()
        passed: dict[int, Any] = {}
        for heir, donor in sorted(found, key=lambda pair: -_rank(values.get(pair[1]))):
            if donor in values and heir not in values and heir not in spoken_for:
                passed.setdefault(heir, _inherited(values[donor]))
        write(db, passed)


def gone_originals(db: Connection, folders: Sequence[str]) -> list[int]:
    """Tracks outside these folders whose files are gone, and of which a later copy lies inside."""
    inside = set(folders)
    if all(enclosing(known, inside) for known in known_folders(db)):
        return []
    older = and_(_original.c.audio_id == _copy.c.audio_id, _original.c.id < _copy.c.id, ~_original.c.missing)
    query = select(_original.c.id, _original.c.path).join_from(_copy, _original, older)
    rows = {row for folder in folders for row in db.execute(query.where(at_or_under(folder, _copy.c.path)))}
    paths = {id_: os.fsdecode(path) for id_, path in rows}
    return [id_ for id_, path in paths.items() if not enclosing(path, inside) and not os.path.lexists(path)]


def join_copies(library: Library) -> int:
    """Merge each missing original with the copy whose path is most alike, and return how many there were.

    The original is the older track, or the one that the user labelled. A missing track that is neither, such as one on
    a backup disk, just stays missing.
    """
    by_user = _changed_by_user("labels", "ratings")
    is_original = or_(
        _original.c.id < _copy.c.id,
        _origin_rank(_original.c.id) > _origin_rank(_copy.c.id),
        _original.c.id.in_(by_user) & _copy.c.id.not_in(by_user),
    )
    twins = and_(_original.c.audio_id == _copy.c.audio_id, _original.c.missing, ~_copy.c.missing, is_original)
    with library.read() as db:
        allowed = {(absent, present) for absent, present in db.execute(select(_original.c.id, _copy.c.id).where(twins))}
    if not allowed:
        return 0
    with library.write() as db:
        rows = db.execute(select(tracks).where(among(tracks.c.id, {id_ for pair in allowed for id_ in pair}))).all()
        # One that was saved over waits for its song to return to its own path.
        return merge(db, list(_pair_up([row for row in rows if former_path(row) == row.path], allowed)))


def _pair_up(rows: Sequence[Row[Any]], allowed: set[tuple[int, int]]) -> Iterator[Pair]:
    """Those whose paths share the longest ending first."""
    waiting = {row.id: (row, loose_parts(os.fsdecode(row.path))[::-1]) for row in rows}
    for depth in reversed(range(max(len(names) for _, names in waiting.values()) + 1)):
        alike = defaultdict(list)
        for row, names in waiting.values():
            alike[row.audio_id, names[:depth]].append(row)
        for group in alike.values():
            for absent in (row for row in group if row.missing):
                present = next((row for row in group if row.id in waiting and (absent.id, row.id) in allowed), None)
                if present:
                    del waiting[absent.id], waiting[present.id]
                    yield Pair(absent, present)


def _inherited(value: Any) -> Any:
    """The copy was not itself given the label, so it may not replace a genre that somebody else wrote there."""
    return value._replace(origin="copy") if isinstance(value, StoredLabel) and value.origin == "track" else value


def _rank(value: Any) -> int:
    return ORIGIN_RANK[value.origin] if isinstance(value, StoredLabel) else 0


def _origin_rank(track_id: ColumnElement[int]) -> ColumnElement[int]:
    rank = select(case(ORIGIN_RANK, value=labels.c.origin)).where(labels.c.track_id == track_id, labels.c.position == 0)
    return func.coalesce(rank.scalar_subquery(), 0)


def _changed_by_user(*kinds: str) -> Any:
    return select(step_changes.c.track_id).join(steps).where(steps.c.kind.in_(kinds), ~steps.c.undone)
