"""Tell our exports from other people's playlists, so that our guesses never come back as labels."""

import os
from pathlib import Path

from sqlalchemy import select

from organizer.arguments import explains_os_errors, path_text
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists import m3u, rekordbox, serato
from organizer.library.playlists.folder import digest
from organizer.library.store import Library
from organizer.library.store.export_schema import playlists

_HEAD_BYTES = 4096  # The signature of a crate or an XML file lies well within this.
_LARGEST = 256 << 20  # More than the playlist of a million tracks.


@explains_os_errors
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
