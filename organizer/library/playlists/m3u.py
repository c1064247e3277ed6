"""Turn a list of tracks into an M3U playlist, and a genre into its file name."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from organizer.errors import OrganizerError
from organizer.library.tagging.report import Skipped
from organizer.library.tracks import Track
from organizer.settings import PlaylistSettings

# Whatever some reader takes for the end of a line, other control characters, and undecodable bytes.
_BREAKS = "\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029"
_NOT_TEXT = re.compile(f"[{_BREAKS}\x00-\x1f\x7f\ud800-\udfff]+")
_LINE_BREAK = re.compile(f"[{_BREAKS}]")
_UNDECODABLE = re.compile("[\ud800-\udfff]")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)
_LONGEST_NAME = 200


class Rendered(NamedTuple):
    content: bytes
    entries: int
    skipped: list[Skipped]


def render(tracks: Iterable[Track], folder: str | None, style: PlaylistSettings) -> Rendered:
    """A playlist that will lie in `folder`. If that is unknown, as for a download, paths cannot be relative to it."""
    spell = _speller(folder, style)
    lines, skipped = ["#EXTM3U"], []
    for track in tracks:
        path = spell(track.path)
        if path is None:
            skipped.append(Skipped(track.path, f"lies outside {style.relative_to}"))
        elif _LINE_BREAK.search(path):
            skipped.append(Skipped(track.path, "has a line break in its path, which no playlist can hold"))
        elif style.format == "m3u8" and _UNDECODABLE.search(path):
            skipped.append(Skipped(track.path, "has a path that is not UTF-8 (--format m3u would include it)"))
        else:
            title = track.title or os.path.splitext(os.path.basename(track.path))[0]
            title = _NOT_TEXT.sub(" ", f"{track.artist} - {title}" if track.artist else title)
            lines += [f"#EXTINF:{round(track.duration) if track.duration else -1},{title}", path]
    return Rendered("\n".join([*lines, ""]).encode("utf-8", "surrogateescape"), len(lines) // 2, skipped)


def _speller(folder: str | None, style: PlaylistSettings) -> Callable[[str], str | None]:
    if style.prefix and not style.relative_to:
        raise OrganizerError("A prefix takes the place of a folder: name that folder with --relative-to.")
    base = os.path.expanduser(style.relative_to) or (folder if style.paths == "relative" else None)
    if base is None:
        return lambda path: path
    # ".." leads to the parent of the real folder, not to that of a link to it.
    real_base = os.path.realpath(base)
    separator = os.sep if not style.prefix else "\\" if "\\" in style.prefix else "/"

    @cache
    def spell_folder(parent: str) -> str | None:
        for root, inner in [
            (os.path.abspath(base), parent),
            (real_base, parent),
            (real_base, os.path.realpath(parent)),
        ]:
            if (inner + os.sep).startswith(os.path.join(root, "")):
                inside = os.path.join(inner, "")[len(os.path.join(root, "")) :].replace(os.sep, separator)
                return style.prefix.rstrip("/\\") + separator + inside if style.prefix else inside
        if style.relative_to:
            return None
        try:
            return os.path.join(os.path.relpath(parent, real_base), "")
        except ValueError:  # Another drive, on Windows.
            return os.path.join(parent, "")

    def spell(path: str) -> str | None:
        parent, name = os.path.split(path)
        if (start := spell_folder(parent)) is None:
            return None
        # Such a line would be taken for a comment, or be trimmed.
        line = start + name
        return f".{separator}{line}" if line[0] == "#" or line[0].isspace() else line

    return spell


def safe_name(title: str) -> str:
    """A file name, without its suffix, that Linux, macOS and Windows all accept."""
    name = re.sub(r'[<>:"/\\|?*]', "_", _NOT_TEXT.sub(" ", unicodedata.normalize("NFC", title)))
    name = name.encode()[:_LONGEST_NAME].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name
