"""Playlists as M3U and M3U8 files."""

import os
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from organizer.library.playlists.folder import Folder
from organizer.library.playlists.names import LINE_BREAKS, one_line, safe_name
from organizer.library.playlists.paths import speller
from organizer.library.playlists.report import Export, skipped
from organizer.library.playlists.selection import Playlist
from organizer.settings import PlaylistSettings

if TYPE_CHECKING:
    from organizer.library.tagging.report import Skipped
    from organizer.library.tracks import Track

# A comment, by which a copy or an edited version is still known to hold our guesses.
SIGNATURE = b"# Made by genre-organizer"

_LINE_BREAK = re.compile(f"[{LINE_BREAKS}]")
_UNDECODABLE = re.compile("[\ud800-\udfff]")
# Readers take such a start for a comment, trim it, or take it for the scheme of an address, as in "Live: 1999/a.mp3".
_MISLEADING_START = re.compile(r"[#\s]|[A-Za-z0-9+.-]+:(?![/\\])")
# VLC reads every line as an address (ProcessMRL in its playlist.c): "#" and "?" end the path, and "%41" is an "A".
# Escapes are no way out, as MPD, Jellyfin and Gonic take a line as it stands, and Navidrome all but a "file://" one.
_MISREAD_BY_VLC = re.compile("[#?]|%[0-9A-Fa-f]{2}")


COLUMNS = "id", "path", "title", "artist", "duration"
Row = tuple[int, bytes, str | None, str | None, float | None]


class Rendered(NamedTuple):
    content: bytes
    entries: int
    skipped: list["Skipped"]


def render(tracks: Iterable["Track"], folder: str | None, style: PlaylistSettings) -> Rendered:
    """A playlist that will lie in `folder`. If that is unknown, as for a download, paths cannot be relative to it."""
    chosen, report = list(tracks), Export(folder or "")
    rows = [(each.id, os.fsencode(each.path), each.title, each.artist, each.duration) for each in chosen]
    texts = _texts(rows, folder, style, report)
    held = [texts[track.id] for track in chosen if track.id in texts]
    return Rendered(_content(held), len(held), report.skipped)


def write_lists(folder: Folder, playlists: list[Playlist], rows: list[Row], style: PlaylistSettings) -> None:
    report = folder.report
    texts = _texts(rows, folder.path, style, report)
    report.count(playlists, texts)
    for playlist in playlists:
        if held := list(filter(None, map(texts.get, playlist.ids))):
            name = folder.add(safe_name(playlist.name), f".{style.format}", _content(held))
            report.written[name] = len(held)


def _content(texts: list[str]) -> bytes:
    return b"#EXTM3U\n%s%s\n" % ("".join(texts).encode("utf-8", "surrogateescape"), SIGNATURE)


def _texts(rows: Iterable[Row], folder: str | None, style: PlaylistSettings, report: Export) -> dict[int, str]:
    """The two lines of each track, by id. Those that a playlist cannot hold go into the report."""
    base = os.path.expanduser(style.relative_to) or (folder if style.paths == "relative" else None)
    spell = speller(base, inside_only=bool(style.relative_to), prefix=style.prefix)
    as_uri, decoding = style.paths == "uri", (sys.getfilesystemencoding(), sys.getfilesystemencodeerrors())
    texts = {}
    # This loop is most of the time of a large export, so a quick test goes before each search.
    for id_, stored, title, artist, duration in rows:
        line = spell(path := stored.decode(*decoding))
        if line is None:
            report.skipped.append(skipped(path, f"lies outside {style.relative_to}"))
            continue
        if as_uri:
            line = _uri(line)
        elif not line.isprintable() and (fault := _fault(line, style.format)):
            report.skipped.append(skipped(path, fault))
            continue
        else:
            if line[0] not in "./" and _MISLEADING_START.match(line):
                line = f"./{line}"
            if ("#" in line or "?" in line or "%" in line) and _MISREAD_BY_VLC.search(line) and not style.relative_to:
                report.misread_by_vlc += 1
        title = title or os.path.splitext(os.path.basename(path))[0]
        title = one_line(f"{artist} - {title}" if artist else title)
        texts[id_] = f"#EXTINF:{round(duration) if duration else -1},{title}\n{line}\n"
    return texts


def _fault(line: str, format: str) -> str | None:
    if _LINE_BREAK.search(line):
        return "has a line break in its path, which no playlist can hold"
    if format != "m3u" and _UNDECODABLE.search(line):
        return "has a path that is not UTF-8 (--format m3u would include it)"
    return None


def _uri(path: str) -> str:
    """A path of any system as an address (RFC 8089). A relative path stays relative."""
    if drive := re.match(r"[A-Za-z]:(?=[/\\])|\\(?=\\)", path):
        start, path = "/" if drive[0] == "\\" else f"///{drive[0]}", path[drive.end() :].replace("\\", "/")
    else:
        start = "//" if path.startswith("/") else ""
    escaped = quote(path, errors="surrogateescape")
    return f"file:{start}{escaped}" if start else escaped
