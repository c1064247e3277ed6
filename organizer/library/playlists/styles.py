"""Choose an export's format and paths: from its options, else from what its folder holds, else from the settings."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from sqlalchemy import select

from organizer.arguments import one_of, path_text
from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists.folder import Folder
from organizer.library.playlists.remembered import exports_to
from organizer.library.playlists.report import Export
from organizer.library.store import Library
from organizer.library.store.schema import tracks
from organizer.settings import PlaylistSettings

_LINES_TRIED = 200  # Of earlier playlists, to work out their kind of paths. A few would do if no file had moved.


def style_for(
    library: Library,
    folder: AnyPath,
    *,
    format: str | None = None,
    paths: str | None = None,
    relative_to: AnyPath | None = None,
    prefix: str | None = None,
) -> PlaylistSettings:
    """The settings with these options on top. A folder of our `.m3u` files keeps their style, as MPD needs it."""
    folder, style = absolute(folder), library.settings.playlists
    if format in (None, "m3u") and style.format in ("m3u", "m3u8"):
        held = styles_in(library, folder)
        if "m3u" in held and "m3u8" not in held and (style.format != "m3u" or not style.relative_to):
            style = held["m3u"]
    elif format in ("rekordbox", "serato") and format != style.format:
        # The paths in the settings are meant for another program.
        style = styles_in(library, folder).get(format) or PlaylistSettings()
    if paths:
        style = replace(style, relative_to="", prefix="")
    given: dict[str, Any] = {"format": format, "paths": paths, "relative_to": relative_to, "prefix": prefix}
    given["confident"] = library.settings.playlists.confident
    return checked(replace(style, **{name: value for name, value in given.items() if value is not None}))


def checked(style: PlaylistSettings) -> PlaylistSettings:
    """A copy that means the same in any working folder. Raises OrganizerError for a slip."""
    if not isinstance(style, PlaylistSettings):
        raise OrganizerError(f"The style must be a PlaylistSettings, not {style!r}.")
    one_of("playlist format", style.format, get_args(PlaylistSettings.__annotations__["format"]))
    one_of("kind of paths", style.paths, get_args(PlaylistSettings.__annotations__["paths"]))
    return replace(style, relative_to=absolute(style.relative_to) if style.relative_to else "")


def absolute(folder: AnyPath) -> str:
    return os.path.abspath(os.path.expanduser(path_text(folder)))


def styles_in(library: Library, folder: str) -> dict[str, PlaylistSettings]:
    """By format, the style of our playlists in a folder, whether or not the library remembers their export."""
    found = {each.format: each.style for each in exports_to(library, folder) if each.style}
    for format in sorted({"m3u", "m3u8"} - found.keys()):
        kinds = (f"{format} {by}" for by in ("genre", "mood"))
        if names := sorted(name for kind in kinds for name in Folder(library, Export(folder), kind).ours):
            found[format] = replace(_read_paths(library, folder, names), format=format)  # type: ignore[arg-type]
    return found


def _read_paths(library: Library, folder: str, names: list[str]) -> PlaylistSettings:
    """Work out from the lines of playlists which options made them."""
    texts = (Path(folder, name).read_bytes().decode("utf-8", "surrogateescape") for name in names)
    lines = list(islice((line for text in texts for line in text.split("\n") if line[:1] not in "#"), _LINES_TRIED))
    namesakes = defaultdict(list)
    with library.read() as db:
        for path in map(os.fsdecode, db.scalars(select(tracks.c.path))):
            namesakes[os.path.basename(path)].append(path)
    real_folder = os.path.realpath(folder)
    votes: Counter[tuple[Any, str, str]] = Counter()
    for line in lines:
        if line.startswith("file:/"):
            votes["uri", "", ""] += 1
            continue
        parts = re.split(r"[/\\]", re.sub(r"^\.[/\\]", "", line))
        candidates = namesakes.get(parts[-1], [])
        if line in candidates:
            votes["absolute", "", ""] += 1
        elif {os.path.normpath(os.path.join(start, line)) for start in (folder, real_folder)} & set(candidates):
            votes["relative", "", ""] += 1
        else:
            # The true folder and prefix explain every line, and those of a namesake only a few.
            votes.update(_folder_and_prefix(path, parts, "\\" if "\\" in line else "/") for path in candidates)
    if not votes:
        return library.settings.playlists  # None of their tracks is left, so they lead nowhere in any style.
    paths, relative_to, prefix = max(votes, key=lambda style: (votes[style], -len(style[2])))
    return PlaylistSettings(paths=paths, relative_to=relative_to, prefix=prefix)


def _folder_and_prefix(path: str, parts: list[str], slash: str) -> tuple[str, str, str]:
    """What is left of a track's path and of a line's `parts` without the names that they share at the end."""
    ours = path.split(os.sep)
    shared = len(os.path.commonprefix([ours[:0:-1], parts[::-1]]))
    rest = parts[: len(parts) - shared]
    return "relative", os.sep.join(ours[:-shared]) or os.sep, slash.join(rest) + slash if rest else ""
