"""Read an M3U or M3U8 file: a path or an address on each line, and comments that start with "#"."""

import os
import re
from pathlib import Path

from organizer.decoding import WESTERN, decode
from organizer.errors import OrganizerError
from organizer.library.label_playlists.playlist import Playlist, PlaylistError, path_of_address
from organizer.library.lookup.locate import Entry
from organizer.library.lookup.paths import as_file_name

_DURATION = re.compile(r"#EXTINF: *(\d{1,9}(?:\.\d+)?)")
_STREAM = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://|spotify:")
_ESCAPED = re.compile(r"[!-~]*%[0-9A-F]{2}[!-~]*")


def read_m3u(file: Path, folders: tuple[str, ...], encoding: str | None) -> Playlist:
    """`encoding` is for .m3u files only, since .m3u8 means UTF-8."""
    try:
        text, assumed, _ = decode(file.read_bytes(), file, encoding if file.suffix.lower() == ".m3u" else None)
    except OrganizerError as error:
        raise PlaylistError(*error.args) from None
    playlist, base = Playlist((*folders, file.stem), str(file), encoding_assumed=assumed), str(file.parent)
    seconds = None
    # Files that were joined together have a byte order mark at each joint.
    for line in filter(None, (each.strip(" \t\ufeff") for each in re.split("[\r\n]", text))):
        if duration := _DURATION.match(line):
            seconds = float(duration[1])
        elif not line.startswith("#"):
            if _STREAM.match(line) and not line.lower().startswith("file:"):
                playlist.not_files.append(line)
            else:
                playlist.entries.append(Entry(_path(line, base, assumed), base, seconds=seconds))
            seconds = None
    return playlist


def _path(line: str, base: str, encoding_assumed: bool) -> str:
    if line.lower().startswith("file:"):
        return path_of_address(line)
    # VLC writes a relative path as an address too.
    if "%" in line and _ESCAPED.fullmatch(line) and not os.path.lexists(os.path.join(base, line)):
        return path_of_address(line)
    # Players on Linux write a file's name byte for byte, whatever its encoding.
    if encoding_assumed and os.name == "posix":
        raw = os.fsdecode(line.encode(WESTERN))
        if os.path.lexists(os.path.join(base, raw)):
            return raw
    return as_file_name(line)
