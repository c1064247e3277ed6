"""Playlists as Serato crates: one file each, named "Parent%%Child.crate". Serato's database is never opened.

A crate is a row of records, and its paths are relative to the root of the drive that it lies on:
https://github.com/mixxxdj/mixxx/wiki/Serato-Database-Format
"""

import os
import re
import struct
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from organizer.extras import import_extra
from organizer.library.playlists.entries import Entry
from organizer.library.playlists.folder import Folder, digest
from organizer.library.playlists.names import LONGEST_NAME, safe_name
from organizer.library.playlists.paths import speller
from organizer.library.playlists.report import skipped
from organizer.library.playlists.selection import Playlist
from organizer.settings import PlaylistSettings

# The columns that Serato shows, with their widths. A crate has no comments, so these odd widths mark it as ours.
_COLUMNS = [("song", "347"), ("artist", "233"), ("genre", "157"), ("bpm", "0"), ("key", "0"), ("length", "0")]
SIGNATURE = re.compile(
    b".{8,24}".join(re.escape(text.encode("utf-16-be")) for column in _COLUMNS[:3] for text in column), re.DOTALL
)
# serato-crate takes time that grows with the square of the number of records that it encodes at once.
_RECORDS_AT_ONCE = 200


def crate_folder(folder: str) -> str:
    """Serato looks for crates in one place only."""
    return os.path.join(folder, "Subcrates") if os.path.basename(folder) == "_Serato_" else folder


def write_crates(folder: Folder, playlists: list[Playlist], entries: list[Entry], style: PlaylistSettings) -> None:
    root = style.relative_to or _drive_root(folder.path)
    spell = speller(root, inside_only=True, prefix=style.prefix) if root else speller(None, prefix=style.prefix)
    report, paths = folder.report, {}
    for entry in entries:
        path = spell(entry.path)
        if path is None:
            report.skipped.append(skipped(entry.path, f"lies outside {root}, and each drive has its own crates"))
        elif re.search("[\ud800-\udfff]", path):
            report.skipped.append(skipped(entry.path, "has a path that is not UTF-8"))
        else:
            on_windows = PureWindowsPath(style.prefix).drive or "\\" in style.prefix
            paths[entry.id] = (re.sub("^.:", "", path).replace("\\", "/") if on_windows else path).lstrip("/")
    report.count(playlists, paths)

    header = [
        ("vrsn", "1.0/Serato ScratchLive Crate"),
        *(("ovct", [("tvcn", name), ("tvcw", width)]) for name, width in _COLUMNS),
    ]
    depth = 1 + max((len(playlist.parents) for playlist in playlists), default=0)
    # A sub-crate goes under the name that its parent got, so never into a crate of the user's.
    starts: dict[tuple[str, ...], str] = {}
    for playlist in playlists:
        if records := [("otrk", [("ptrk", paths[id_])]) for id_ in playlist.ids if id_ in paths]:
            own = re.sub("^%|%$|%(?=%)", "_", safe_name(playlist.name, LONGEST_NAME // depth))
            name = folder.add(starts.get(playlist.parents, "") + own, ".crate", _encode(header + records))
            starts.setdefault((*playlist.parents, playlist.name), name.removesuffix(".crate") + "%%")
            report.written[name] = len(records)


def _drive_root(folder: str) -> str | None:
    """The root of the drive whose crates lie in this folder, or None for the system's own."""
    for each in Path(folder).parents:
        if each.name == "_Serato_" and os.path.ismount(each.parent):
            return str(each.parent)
    return Path(folder).anchor if os.sep == "\\" else None


def _encode(records: list[Any]) -> bytes:
    crate_file, parts = import_extra("serato_crate.crate_file", "serato"), []
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "part.crate")
        for start in range(0, len(records), _RECORDS_AT_ONCE):
            crate_file.write_crate_file(path, records[start : start + _RECORDS_AT_ONCE])
            parts.append(path.read_bytes())
    return b"".join(parts)


def fingerprints(path: str, content: bytes) -> list[bytes]:
    """A digest of a crate's place and tracks. It lasts when Serato saves the crate with other columns or order."""
    records, start = [], 0
    # Not through serato-crate, which fails on the fields that it does not know.
    while start + 8 <= len(content):
        tag, length = struct.unpack_from(">4sI", content, start)
        if tag == b"otrk":
            records.append(content[start : start + 8 + length])
        start += 8 + length
    return [digest(os.fsencode(path) + b"".join(sorted(records)))]
