"""What the journal of tag writes says about the files as they are now."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select, true

from organizer.audio.tags.genre_codes import single_genres
from organizer.audio.tags.patch import file_checksum
from organizer.audio.tags.write import Fields, Rollback
from organizer.library.store.genre_table import current_names
from organizer.library.store.journal_schema import plugin_writes, tag_writes
from organizer.library.store.schema import tracks
from organizer.library.tracks import Track
from organizer.text import fold

Field = Literal["genre", "mood"]
Purpose = Literal["own", "tidy", "restore"]
FIELDS: tuple[Field, ...] = ("genre", "mood")


def written_by_us(db: Connection) -> dict[int, str]:
    """The tracks whose genre tag may be our own work, and that genre.

    This errs towards ours. It takes in every copy of a recording, also one converted to another format along with its
    tags, that holds among its genres one that we once wrote to any copy.
    """
    names, written = tracks.c["artist", "album", "title"], set()
    for table, own in (tag_writes, tag_writes.c.purpose == "own"), (plugin_writes, true()):
        writes = select(*table.c["genre", "track_id", "audio_id"], *names).where(table.c.genre.is_not(None), own)
        with_track = writes.outerjoin_from(table, tracks, tracks.c.id == table.c.track_id)
        written |= {mark for row in db.execute(with_track) for mark in _marks(*row)}
    tagged = select(*tracks.c["file_genre", "id", "audio_id"], *names).where(tracks.c.file_genre.is_not(None))
    rows = db.execute(tagged) if written else ()
    return {row.id: row.file_genre for row in rows if not written.isdisjoint(_marks(*row))}


def _marks(genres: str, track_id: int, audio_id: bytes | None, *names: str | None) -> list[tuple[object, str]]:
    """Each of these genres with each way to know the recording."""
    keys = [key for key in (track_id, audio_id, all(names) and names) if key]
    return [(key, genre) for genre in map(fold, re.split("[;/,]", genres)) for key in keys]


def same_value(one: str | None, other: str | None, separator: str) -> bool:
    """Whether two texts hold the same values. A program that saves a file may join them in its own way."""
    return one == other or single_genres([one or ""], separator) == single_genres([other or ""], separator)


def fields_before(db: Connection, write_id: int) -> Fields:
    """What the fields of a write held before it."""
    write = db.execute(select(tag_writes).filter_by(id=write_id)).one()
    if write.old_fields:
        return Fields.from_json(write.old_fields)
    # Format 0001 kept the genre as one text, and no mood. One that we had written ourselves is in an earlier row.
    earlier = select(tag_writes.c.mood).filter_by(track_id=write.track_id, state="written")
    earlier = earlier.where(tag_writes.c.id < write_id, tag_writes.c.mood.is_not(None)).order_by(tag_writes.c.id.desc())
    values = {} if write.genre is None else {"genre": write.old_genre.split("; ") if write.old_genre else []}
    return Fields(values if write.mood is None else values | {"mood": list(db.scalars(earlier.limit(1)))})


class Write(NamedTuple):
    id: int
    track_id: int
    value: str
    purpose: Purpose
    labelled: bool
    joined: bool | None
    old_genre: str | None
    # The write of our own genre that this one replaced.
    previous: "Write | None" = None

    @property
    def series(self) -> "list[Write]":
        """This write and those of ours that led up to it, the last first."""
        writes = [self]
        while previous := writes[-1].previous:
            writes.append(previous)
        return writes


def rollback_of(db: Connection, write_ids: Sequence[int]) -> Rollback | None:
    """The way back through these writes, if they changed nothing but the genre and nothing came between them."""
    query = select(*tag_writes.c["mood", "old_digest", "new_digest", "reverse"]).order_by(tag_writes.c.id.desc())
    writes = db.execute(query.where(tag_writes.c.id.in_(write_ids))).all()
    unbroken = all(later.old_digest == earlier.new_digest for later, earlier in pairwise(writes))
    if not unbroken or any(write.mood for write in writes):
        return None
    return Rollback(writes[0].new_digest, writes[-1].old_digest, [write.reverse for write in writes])


class History:
    """Our writes to one field."""

    def __init__(self, db: Connection, field: Field, separator: str) -> None:
        # By track: the last write that stands, and the last write if it was undone.
        self.written: dict[int, Write] = {}
        self.undone: dict[int, Write] = {}
        # By track: the genres that a plugin has had its own program write.
        self.by_plugin: defaultdict[int, list[str]] = defaultdict(list)
        self._separator, self._renamed = separator, current_names(db) if field == "genre" else {}
        self._by_content: defaultdict[tuple[bytes, str], dict[bytes, Write]] = defaultdict(dict)

        columns = tag_writes.c["id", "track_id", field, "purpose", "labelled", "joined", "old_genre"]
        query = select(*columns, *tag_writes.c["state", "audio_id", "old_digest", "new_digest"])
        for *stored, state, audio_id, old, new in db.execute(query.where(columns[2].is_not(None)).order_by(columns[0])):
            write = Write(*stored)
            if field == "genre" and write.old_genre:
                copied = self._by_content.get((audio_id, write.old_genre), {}).get(old)
                write = write._replace(previous=self._standing(write.track_id, write.old_genre) or copied)
            if field == "mood":
                write = write._replace(purpose="own")
            if write.purpose == "own":
                self._by_content[audio_id, write.value][new] = write
            if state in ("undone", "replaced"):
                self.undone[write.track_id] = write
            else:
                self.written[write.track_id] = write
                self.undone.pop(write.track_id, None)
        for track_id, genre in db.execute(select(*plugin_writes.c["track_id", "genre"])) if field == "genre" else ():
            self.by_plugin[track_id].append(genre)
        known = db.execute(select(tracks.c.id, tracks.c.audio_id)) if self._by_content else ()
        self._audio_ids = {row[0]: row[1] for row in known}

    def same(self, written: str, names: Sequence[str]) -> bool:
        """Whether what we once wrote is these names, perhaps before they were renamed or merged."""
        between = f";|{re.escape(self._separator)}"
        for parts in [written], re.split(between, written):
            today = dict.fromkeys(fold(self._renamed.get(fold(part), part)) for part in parts)
            if list(today) == list(map(fold, names)):
                return True
        return False

    def had_its_say(self, track: Track, names: Sequence[str]) -> bool:
        """Whether these genres are what was last written for the track."""
        write = self.written.get(track.id)
        texts = [*self.by_plugin.get(track.id, ()), *([write.value] if write and write.purpose == "own" else ())]
        return any(self.same(text, names) for text in texts)

    def source_of(self, track: Track, value: str) -> Write | None:
        """The write that put this value here, or into a file of which this is an exact copy. It errs towards none."""
        if write := self._standing(track.id, value):
            return write
        writes = self._by_content.get((self._audio_ids.get(track.id, b""), value), {})
        try:
            digests = [file_checksum(track.path, like=like) for like in {len(each): each for each in writes}.values()]
        except OSError:
            return None
        return next(filter(None, map(writes.get, digests)), None)

    def set_by_plugin(self, track: Track, value: str) -> bool:
        return any(same_value(text, value, self._separator) for text in self.by_plugin.get(track.id, ()))

    def is_purged(self, write: Write) -> bool:
        return write.track_id not in self._audio_ids

    def _standing(self, track_id: int, value: str) -> Write | None:
        write = self.written.get(track_id)
        return write if write and write.purpose == "own" and same_value(write.value, value, self._separator) else None
