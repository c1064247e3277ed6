"""The files by which people tell other programs to leave a folder out: Android's and Navidrome's."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from unicodedata import normalize

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MARKERS = (".ndignore", ".nomedia")
_MOST_BYTES = 1 << 20


def read_marker(path: str) -> list[str] | None:
    """Its patterns, where none at all means the whole folder. As in Navidrome, one that cannot be read says nothing."""
    if os.path.basename(path) == ".nomedia":
        return []
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        lines = map(str.strip, normalize("NFC", file.read(_MOST_BYTES)).splitlines())
    return [line for line in lines if line and not line.startswith("#")]


@dataclass(frozen=True)
class Rules:
    """The patterns of the markers in a folder and above it, outermost first. They are written as in a .gitignore."""

    by_folder: tuple[tuple[str, "GitIgnoreSpec"], ...] = ()

    def with_patterns(self, folder: str, lines: list[str]) -> "Rules":
        return Rules((*self.by_folder, (os.path.join(folder, ""), _patterns(lines))))

    def skips(self, entry: os.DirEntry[str]) -> bool:
        """As in Git, the innermost pattern that matches decides."""
        for folder, patterns in reversed(self.by_folder):
            inside = normalize("NFC", entry.path.removeprefix(folder)) + ("/" if _is_folder(entry) else "")
            if (skipped := patterns.check_file(inside).include) is not None:
                return skipped
        return False


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()  # A link may point at itself.


def _patterns(lines: list[str]) -> "GitIgnoreSpec":
    """A line that is no pattern is passed over, as Git does."""
    from pathspec import GitIgnoreSpec

    valid = []
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
