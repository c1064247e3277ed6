"""What the journal of tag writes says about the files as they are now."""

from collections import defaultdict
from typing import Literal

from sqlalchemy import Connection, select

from organizer.audio.tags.atomic import file_digest
from organizer.library.journal_schema import tag_writes
from organizer.library.schema import tracks
from organizer.library.tracks import Track
from organizer.text import fold

Field = Literal["genre", "mood"]


def written_by_us(db: Connection) -> dict[int, str]:
    """The tracks whose genre tag may be our own work, and that genre.

    This errs towards ours: it takes in every copy of a recording that holds a genre we once wrote to any copy of it.
    """
    written = set()
    for track_id, audio_id, genre in db.execute(select(*tag_writes.c["track_id", "audio_id", "genre"])):
        if genre is not None:
            written |= {(track_id, fold(genre)), (audio_id or track_id, fold(genre))}
    tagged = select(*tracks.c["id", "audio_id", "file_genre"]).where(tracks.c.file_genre.is_not(None))
    return {
        track_id: genre
        for track_id, audio_id, genre in (db.execute(tagged) if written else ())
        if not written.isdisjoint([(track_id, fold(genre)), (audio_id, fold(genre))])
    }


class History:
    """Our writes to one field."""

    def __init__(self, db: Connection, field: Field) -> None:
        # By track: the value of the last write that stands, and the last write if it was undone.
        self.written: dict[int, str] = {}
        self.undone: dict[int, tuple[str, bool]] = {}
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

    def is_ours(self, track: Track, value: str) -> bool:
        """Whether we wrote this value, here or to a file of which this is an exact copy. This errs towards theirs."""
        if self.written.get(track.id) == value:
            return True
        digests = self._digests.get((self._audio_ids.get(track.id, b""), value))
        try:
            return digests is not None and file_digest(track.path) in digests
        except OSError:
            return False
