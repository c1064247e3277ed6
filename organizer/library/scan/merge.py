"""Make one track of two that hold the same recording, of which one has lost its file.

The result is what a move would have left: the older id, the file that is there, one label, one rating, and the rows
that other tables have for either. A deleted file cannot be told from one on an unplugged disk, so what was the absent
file's own is kept in `absent_copies`, under the spare id, and comes back with it.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    Connection,
    Integer,
    MetaData,
    Row,
    Table,
    bindparam,
    delete,
    exists,
    func,
    or_,
    select,
    update,
)

from organizer.audio.ids import same_audio
from organizer.library.store import among, insert_many
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.journal_schema import tag_writes
from organizer.library.store.label_table import (
    Rating,
    StoredLabel,
    stored_labels,
    stored_ratings,
    write_labels,
    write_ratings,
)
from organizer.library.store.schema import absent_copies, labels, metadata, ratings, step_changes, steps, tracks
from organizer.text import fold

is_annotated = or_(exists().where(labels.c.track_id == tracks.c.id), exists().where(ratings.c.track_id == tracks.c.id))
# How directly the user gave a label.
ORIGIN_RANK = {"tags": 1, "group": 2, "copy": 2, "track": 3}

# How to read and write each kind of thing that a user says of a track.
ANNOTATIONS: dict[str, tuple[Callable[..., dict[int, Any]], Callable[..., None]]] = {
    "labels": (stored_labels, write_labels),
    "ratings": (stored_ratings, write_ratings),
}

_update_write = update(tag_writes).where(tag_writes.c.id == bindparam("write_id"))
_new_ids = Table(
    "new_ids", MetaData(), Column("old", Integer, primary_key=True), Column("new", Integer), prefixes=["TEMPORARY"]
)


def aside_path(row: Row[Any]) -> bytes:
    """For a track that was saved over. Paths are unique, and its own now belongs to another."""
    return row.path + b" (replaced %d)" % row.id


def former_path(row: Row[Any]) -> bytes:
    return row.path.removesuffix(b" (replaced %d)" % row.id)


class Pair(NamedTuple):
    """Two whole rows of `tracks`."""

    absent: Row[Any]
    present: Row[Any]
    overwritten: bool = False  # The present file was saved over the absent one, which so cannot return.

    @property
    def kept_id(self) -> int:
        return min(self.absent.id, self.present.id)

    @property
    def spare_id(self) -> int:
        return max(self.absent.id, self.present.id)


class _Said(NamedTuple):
    """A track's label or rating, and the last step of the history that changed it; 0 if none did."""

    value: Any
    step: int


def merge(db: Connection, pairs: Sequence[Pair]) -> int:
    """No track may be in two pairs. Returns how many were merged: not those of which it is unclear what holds."""
    ids = [row.id for pair in pairs for row in (pair.absent, pair.present)]
    found = {kind: read(db, ids) for kind, (read, _) in ANNOTATIONS.items()}
    last, writes, tree = _last_steps(db, ids), _writes(db, ids), GenreTree(db)
    merged, remembered, journal = [], [], []
    chosen: dict[str, dict[int, Any]] = {kind: {} for kind in found}
    for pair in pairs:
        said = {
            kind: [_Said(values.get(row.id), last.get((kind, row.id), 0)) for row in (pair.absent, pair.present)]
            for kind, values in found.items()
        }
        winners = {kind: _winner(*both) for kind, both in said.items()}
        if not all(winners.values()):
            continue
        merged.append(pair)
        details: dict[str, Any] = {"track": pair.kept_id, "writes": [row.id for row in writes[pair.absent.id]]}
        for kind, winner in winners.items():
            assert winner
            chosen[kind][pair.kept_id] = winner.value
            details[kind] = [_storable(each.value, tree) for each in (*said[kind], winner)]
        if not pair.overwritten:
            remembered.append((pair.spare_id, pair.absent.path, pair.absent.audio_id, json.dumps(details)))
        own, theirs = writes[pair.absent.id], writes[pair.present.id]
        carried = _carried(pair, own, theirs)
        journal += [{"write_id": row.id, "track_id": pair.kept_id} for row in own[:carried] + theirs]
        journal += [{"write_id": row.id, "track_id": pair.spare_id} for row in own[carried:]]
    if merged:
        _follow(db, merged)
        db.execute(delete(tracks).where(among(tracks.c.id, [pair.spare_id for pair in merged])))
        names = [name for name in tracks.c.keys() if name != "id"]  # noqa: SIM118
        rows = [{name: getattr(pair.present, name) for name in names} | {"track_id": pair.kept_id} for pair in merged]
        db.execute(update(tracks).where(tracks.c.id == bindparam("track_id")), rows)
        for kind, (_, write) in ANNOTATIONS.items():
            write(db, chosen[kind])
        insert_many(db, absent_copies, remembered)
    if journal:
        db.execute(_update_write, journal)
    return len(merged)


class Returning:
    """The files among `paths` that were absent when their tracks were merged."""

    def __init__(self, db: Connection, paths: Collection[bytes]) -> None:
        self._db = db
        query = select(absent_copies).where(absent_copies.c.path.in_(paths))
        self._by_path = {row.path: row for row in db.execute(query)}
        self._claimed: dict[int, dict[str, Any]] = {}

    def claim(self, path: bytes, audio_id: bytes | None) -> int | None:
        """The id that the file's track is to have, if it is one of them."""
        row = self._by_path.get(path)
        if row is None or not same_audio(row.audio_id, audio_id):
            return None
        self._claimed[row.track_id] = json.loads(row.details)
        return row.track_id

    def restore(self) -> None:
        """Once their tracks are stored, give them back what was theirs, and the copies what the merge displaced."""
        if not self._claimed:
            return
        db, tree = self._db, GenreTree(self._db)
        copy_ids = [details["track"] for details in self._claimed.values()]
        for kind, (read, write) in ANNOTATIONS.items():
            current, wanted = read(db, copy_ids), {}
            for id_, details in self._claimed.items():
                own, displaced, chosen = details[kind]
                wanted[id_] = _restored(own, kind, tree)
                now = current.get(details["track"])
                if displaced and now and _storable(now, tree) == chosen:
                    before = _restored(displaced, kind, tree)
                    wanted[details["track"]] = before if _differ(before, now) else now
            write(db, wanted)
        journal = [{"write_id": row, "track_id": id_} for id_, each in self._claimed.items() for row in each["writes"]]
        if journal:
            db.execute(_update_write, journal)
        db.execute(delete(absent_copies).where(among(absent_copies.c.track_id, self._claimed)))


def _winner(absent: _Said, present: _Said) -> _Said | None:
    """The label given more directly, or else what was said later. None if nothing decides between two that differ."""
    if absent.value is None:
        return present
    if present.value is None:
        return present if present.step > absent.step else absent

    def weight(said: _Said) -> tuple[int, int]:
        return ORIGIN_RANK[said.value.origin] if isinstance(said.value, StoredLabel) else 0, said.step

    if weight(absent) == weight(present) and _differ(absent.value, present.value):
        return None
    return max(present, absent, key=weight)


def _differ(one: Any, other: Any) -> bool:
    return bool(getattr(one, "genre_ids", one) != getattr(other, "genre_ids", other))


def _storable(value: StoredLabel | Rating | None, tree: GenreTree) -> list[Any] | None:
    """With the genres' names, since a genre that no label has is dropped."""
    if isinstance(value, StoredLabel):
        return [[[id_, tree.by_id[id_].name] for id_ in value.genre_ids], value.origin]
    return value and list(value)


def _restored(stored: list[Any] | None, kind: str, tree: GenreTree) -> Any:
    if stored is None or kind == "ratings":
        return stored and tuple(stored)
    ids = [(tree.successor(id_, name) or tree.add(name, id_)).id for id_, name in stored[0]]
    return StoredLabel(tuple(dict.fromkeys(ids)), stored[1])


def _last_steps(db: Connection, ids: Collection[int]) -> dict[tuple[str, int], int]:
    columns = steps.c.kind, step_changes.c.track_id
    query = select(*columns, func.max(steps.c.id)).join_from(step_changes, steps).group_by(*columns)
    rows = db.execute(query.where(among(step_changes.c.track_id, ids), ~steps.c.undone))
    return {(kind, track_id): step for kind, track_id, step in rows}


def _writes(db: Connection, ids: Collection[int]) -> dict[int, list[Row[Any]]]:
    """By track, oldest first."""
    found = defaultdict(list)
    query = select(*tag_writes.c["id", "track_id", "genre", "old_genre", "old_digest", "new_digest"])
    for row in db.execute(query.where(among(tag_writes.c.track_id, ids)).order_by(tag_writes.c.id)):
        found[row.track_id].append(row)
    return found


def _carried(pair: Pair, own: list[Row[Any]], theirs: list[Row[Any]]) -> int:
    """How many of our writes to the absent file were made before it was copied, and so are in the present one."""
    tags = [(row.file_genre, row.file_mood) for row in (pair.absent, pair.present)]
    if pair.overwritten or (not theirs and tags[0] == tags[1]):
        return len(own)
    genre, digest = (theirs[0].old_genre, theirs[0].old_digest) if theirs else (pair.present.file_genre, None)
    matching = [row.new_digest == digest or (row.genre and fold(row.genre) == fold(genre or "")) for row in own]
    return max((count for count, matches in enumerate(matching, 1) if matches), default=0)


def _follow(db: Connection, pairs: Sequence[Pair]) -> None:
    """In every other table that names tracks, turn the spare ids into the kept ones."""
    _new_ids.create(db)
    insert_many(db, _new_ids, [(pair.spare_id, pair.kept_id) for pair in pairs])
    for table in metadata.tables.values():
        if "track_id" in table.c and table not in (labels, ratings, tag_writes, absent_copies):
            new = select(_new_ids.c.new).where(_new_ids.c.old == table.c.track_id).scalar_subquery()
            moved = update(table).where(table.c.track_id.in_(select(_new_ids.c.old))).values(track_id=new)
            db.execute(moved.prefix_with("OR IGNORE"))
    _new_ids.drop(db)
