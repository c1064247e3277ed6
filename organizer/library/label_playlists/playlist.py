"""What every reader of playlists gives."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from organizer.errors import OrganizerError
from organizer.library.lookup.locate import Entry
from organizer.library.lookup.paths import as_file_name

_FILE_ADDRESS = re.compile(r"file:(?://(?:localhost)?(?=/|[a-z]:))?", re.IGNORECASE)


class PlaylistError(OrganizerError):
    """A file cannot be read as playlists."""


@dataclass
class Playlist:
    names: tuple[str, ...]  # Of the folders that it is in, the outermost first, and then its own.
    source: str  # The file that it was read from.
    entries: list[Entry] = field(default_factory=list)
    not_files: list[str] = field(default_factory=list)  # Streams, and tracks that are only in a cloud.
    automatic: bool = False  # Filled by a rule, which may rest on the genres that we wrote.
    encoding_assumed: bool = False  # See `decoding.Decoded`.


def path_of_address(address: str, *, escaped: bool = True) -> str:
    """The path in "file://localhost/C:/A%20B.mp3" and its kin (RFC 8089). A host's name stays: "//nas/music"."""
    # Not through urlparse, since programs leave "#" and "?" in file names unescaped.
    path = as_file_name(address[start.end() :] if (start := _FILE_ADDRESS.match(address)) else address)
    return re.sub("^/(?=[A-Za-z]:)", "", unquote(path, errors="surrogateescape") if escaped else path)
