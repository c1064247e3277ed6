"""Read a Serato crate. Its file is named "Parent%%Child.crate", and its paths start from the root of its drive.

https://github.com/mixxxdj/mixxx/wiki/Serato-Database-Format
"""

import os
import struct
from pathlib import Path

from organizer.extras import import_extra
from organizer.library.label_playlists.playlist import Playlist, PlaylistError
from organizer.library.lookup.locate import Entry
from organizer.library.lookup.paths import as_file_name


def read_crate(file: Path) -> Playlist:
    try:
        records = import_extra("serato_crate.crate_file", "serato").read_crate_file(file)
    except (KeyError, IndexError, ValueError, struct.error, RecursionError):
        raise PlaylistError(f"{file} is damaged, or is not a Serato crate.") from None
    fields = (field for tag, record in records if tag == "otrk" for field in record)
    paths = [as_file_name(value).lstrip("/") for tag, value in fields if tag == "ptrk"]
    # On another drive than the system's, "_Serato_" lies in the root. On the system's it lies in the user's Music.
    beside = next((str(each.parent) for each in file.parents if each.name == "_Serato_"), file.anchor)
    root = beside if any(os.path.lexists(os.path.join(beside, path)) for path in paths) else file.anchor
    entries = [Entry(os.path.join(root, path), str(file.parent)) for path in paths]
    return Playlist(tuple(file.stem.split("%%")), str(file), entries)
