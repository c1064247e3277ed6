"""Notice that a path no longer holds the recording that the last scan found there, as after two files swapped names."""

import os
from collections.abc import Collection
from contextlib import suppress

from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.library.store import among
from organizer.library.store.schema import tracks


def replaced_files(db: Connection, track_ids: Collection[int]) -> dict[int, OrganizerError]:
    """The error for each such track. Only a file whose size or time has changed is opened."""
    found = {}
    known = select(*tracks.c["id", "path", "size", "mtime_ns", "audio_id"]).where(tracks.c.audio_id.is_not(None))
    for id_, path, size, mtime_ns, stored in db.execute(known.where(among(tracks.c.id, track_ids))).all():
        with suppress(OSError):  # A missing track can be labelled.
            status = os.stat(path)
            if (status.st_size, status.st_mtime_ns) != (size, mtime_ns) and _holds_other(os.fsdecode(path), stored):
                found[id_] = OrganizerError(
                    f"{os.fsdecode(path)} holds other audio than at the last scan. Run 'organizer scan' first."
                )
    return found


def refuse_replaced(db: Connection, track_ids: Collection[int]) -> None:
    """Whoever names or plays such a file means the new recording, and the library would change the old one."""
    for error in replaced_files(db, track_ids).values():
        raise error


def _holds_other(path: str, stored: bytes) -> bool:
    from organizer.audio.identity import audio_id
    from organizer.audio.ids import same_audio

    return not same_audio(audio_id(path), stored)
