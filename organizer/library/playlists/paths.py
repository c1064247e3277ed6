"""Spell a track's path as the program that reads the playlist needs it."""

import os
from collections.abc import Callable
from functools import cache

from organizer.errors import OrganizerError


def speller(base: str | None, *, inside_only: bool = False, prefix: str = "") -> Callable[[str], str | None]:
    """A function that makes a path relative to the folder `base`, or with None leaves it absolute.

    Relative paths have forward slashes on every system: Windows reads those too, and servers read no others.
    `prefix` stands in for `base`, and chooses the kind of slash. With `inside_only`, a path outside `base` gives None.
    """
    if prefix and not inside_only:
        raise OrganizerError("A prefix takes the place of a folder: name that folder with --relative-to.")
    if base is None:
        return lambda path: path
    typed_base = os.path.join(os.path.abspath(base), "")
    # ".." leads to the parent of the real folder, not to that of a link to it.
    real_base = os.path.join(os.path.realpath(base), "")
    drive = os.path.splitdrive(real_base)[0] + os.sep
    slash = "\\" if "\\" in prefix else "/"
    start = prefix.rstrip("/\\") + slash if prefix else ""

    @cache
    def real(folder: str) -> str:
        """As os.path.realpath, but each parent is looked at once and not for every album."""
        parent, name = os.path.split(folder)
        if not name:
            return folder
        resolved = os.path.join(real(parent), name)
        return os.path.realpath(resolved) if os.path.islink(resolved) else resolved

    @cache
    def climb(folder: str) -> str:
        """The way from the base to a folder outside it. os.path.relpath is slow, so it is asked about few."""
        cut = folder.rfind(os.sep, 0, -1) + 1
        if folder.startswith(drive) and not real_base.startswith(folder):
            return f"{climb(folder[:cut])}{folder[cut:-1]}/"
        return os.path.relpath(folder, real_base).replace(os.sep, "/") + "/"

    @cache
    def spell_folder(folder: str) -> str | None:
        for root in typed_base, real_base:
            if folder.startswith(root):
                return start + folder[len(root) :].replace(os.sep, slash)
        if inside_only:
            resolved = os.path.join(real(os.path.dirname(folder)), "")
            return spell_folder(resolved) if resolved.startswith(real_base) else None
        try:
            return climb(folder)
        except ValueError:  # Another drive, on Windows.
            return folder

    def spell(path: str) -> str | None:
        cut = path.rfind(os.sep) + 1
        folder = spell_folder(path[:cut])
        return None if folder is None else folder + path[cut:]

    return spell
