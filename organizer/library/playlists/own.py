"""Tell our exports from other people's playlists, so that our guesses never come back as labels."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sqlalchemy import select

from organizer.arguments import path_text, public
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists import m3u, rekordbox, serato
from organizer.library.playlists.folder import digest
from organizer.library.playlists.selection import Chosen
from organizer.library.store import Library
from organizer.library.store.export_schema import exported_sets, playlists
from organizer.library.tracks.assigned import LABEL

_HEAD_BYTES = 4096  # The signature of a crate or an XML file lies well within this.
_LARGEST = 256 << 20  # More than the playlist of a million tracks.


@public
def is_own_export(library: Library, path: AnyPath) -> bool:
    """Whether this M3U, crate or Rekordbox XML file is one that we exported, even if copied, renamed or edited."""
    file = Path(os.path.abspath(os.path.expanduser(path_text(path))))
    if not file.is_file():
        return False
    with open(file, "rb") as stream:
        content = stream.read(_HEAD_BYTES)
        if rekordbox.SIGNATURE in content or serato.SIGNATURE.search(content):
            return True
        if file.suffix.lower() == ".xml" or file.stat().st_size > _LARGEST:
            return False
        content += stream.read()
    if b"\n" + m3u.SIGNATURE in content:
        return True
    # A crate whose columns were changed in Serato, or a playlist from before they had a signature.
    digests = [digest(content), *(serato.fingerprints(str(file), content) if file.suffix == ".crate" else ())]
    with library.read() as db:
        return db.scalar(select(playlists.c.name).where(playlists.c.digest.in_(digests)).limit(1)) is not None


def is_own_playlist(library: Library, track_ids: Iterable[int]) -> bool:
    """Whether we once exported just these tracks as a playlist, with a guess among them.

    That finds our playlists inside another program's export, after the user has imported them there.
    """
    with library.read() as db:
        return db.scalar(select(exported_sets).filter_by(digest=_set_digest(list(set(track_ids))))) is not None


def record_playlists(library: Library, chosen: Chosen) -> None:
    """For `is_own_playlist`. A playlist of labels alone may well equal the crate that they came from."""
    labelled = set(chosen.assigned.ids[chosen.assigned.source == LABEL].tolist())
    rows = [{"digest": _set_digest(each.ids)} for each in chosen.playlists if not labelled.issuperset(each.ids)]
    if rows:
        with library.write() as db:
            db.execute(exported_sets.insert().prefix_with("OR IGNORE"), rows)


def _set_digest(track_ids: list[int]) -> int:
    return int.from_bytes(digest(np.sort(np.array(track_ids, "<i8")).tobytes())[:8]) >> 1
