"""What the journal of tag writes says about the files as they are now."""

from collections import defaultdict
from typing import Literal

from sqlalchemy import Connection, select

from organizer.audio.tags.atomic import file_digest
from organizer.library.store.genre_table import current_names
from organizer.library.store.journal_schema import tag_writes
from organizer.library.store.schema import tracks
from organizer.library.tracks import Track
from organizer.text import fold

Field = Literal["genre", "mood"]


def written_by_us(db: Connection) -> dict[int, str]:
    """The tracks whose genre tag may be our own work, and that genre.

    This errs towards ours. It takes in every copy of a recording, also one converted to another format along with its
    tags, that holds among its genres one that we once wrote to any copy.
    """
    names = tracks.c["artist", "album", "title"]
    writes = select(*tag_writes.c["genre", "track_id", "audio_id"], *names).where(tag_writes.c.genre.is_not(None))
    with_track = writes.outerjoin_from(tag_writes, tracks, tracks.c.id == tag_writes.c.track_id)
    written = {mark for row in db.execute(with_track) for mark in _marks(*row)}
    tagged = select(*tracks.c["file_genre", "id", "audio_id"], *names).where(tracks.c.file_genre.is_not(None))
    rows = db.execute(tagged) if written else ()
    return {row.id: row.file_genre for row in rows if not written.isdisjoint(_marks(*row))}


def _marks(genres: str, track_id: int, audio_id: bytes | None, *names: str | None) -> list[tuple[object, str]]:
    """Each of these genres with each way to know the recording."""
    keys = [key for key in (track_id, audio_id, all(names) and names) if key]
    return [(key, genre) for genre in map(fold, genres.split(";")) for key in keys]


class History:
    """Our writes to one field."""

    def __init__(self, db: Connection, field: Field) -> None:
        # By track: the value of the last write that stands, and the last write if it was undone.
        self.written: dict[int, str] = {}
        self.undone: dict[int, tuple[str, bool]] = {}
        self._renamed = current_names(db) if field == "genre" else {}
        self._digests: defaultdict[tuple[bytes, str], set[bytes]] = defaultdict(set)
        columns = tag_writes.c["track_id", "audio_id", "state", field, "labelled", "new_digest"]
        rows = db.execute(select(*columns).where(tag_writes.c[field].is_not(None)).order_by(tag_writes.c.id))
        for track_id, audio_id, state, value, labelled, digest in rows:
            self._digests[audio_id, value].add(digest)
            if state == "undone":
                self.undone[track_id] = value, labelled
            else:
                self.written[track_id] = value
                self.undone.pop(track_id, None)
        tagged = select(tracks.c.id, tracks.c.audio_id).where(tracks.c[f"file_{field}"].is_not(None))
        self._audio_ids = {row.id: row.audio_id for row in (db.execute(tagged) if self._digests else ())}

    def same(self, written: str | None, value: str) -> bool:
        """Whether what we once wrote is this value, perhaps under a name that was since renamed or merged away."""
        return written is not None and fold(self._renamed.get(fold(written), written)) == fold(value)

    def is_ours(self, track: Track, value: str) -> bool:
        """Whether we wrote this value, here or to a file of which this is an exact copy. This errs towards theirs."""
        if self.written.get(track.id) == value:
            return True
        digests = self._digests.get((self._audio_ids.get(track.id, b""), value))
        try:
            return digests is not None and file_digest(track.path) in digests
        except OSError:
            return False
