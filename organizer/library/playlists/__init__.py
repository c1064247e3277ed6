"""Export a playlist per genre or mood. A later export replaces and removes only the files that we made."""

import hashlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from sqlalchemy.dialects.sqlite import insert

from organizer.audio.tags.atomic import file_digest
from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists.m3u import Rendered, render, safe_name
from organizer.library.store import Library
from organizer.library.store.export_schema import playlists
from organizer.library.tagging.report import Skipped
from organizer.library.tracks import Track, TrackFilter, list_tracks
from organizer.settings import PlaylistSettings
from organizer.text import fold

# One name for every export, so that the next one takes over a file that was left half written.
_TEMPORARY = ".organizer-playlist.tmp"


@dataclass
class Export:
    folder: str
    # The number of tracks by file name.
    written: dict[str, int] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    # Files with a name that we wanted, which somebody else made or edited.
    spared: list[str] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def export_playlists(
    library: Library,
    folder: AnyPath,
    *,
    by: Literal["genre", "mood"] = "genre",
    style: PlaylistSettings | None = None,
    method: str | None = None,
) -> Export:
    """One playlist per genre or mood, surest tracks first. `style` defaults to the settings."""
    style = style or library.settings.playlists
    export = Export(os.path.abspath(os.path.expanduser(folder)))
    tracks = list_tracks(library, TrackFilter(order="surest"), method)
    if not tracks:
        # An unmounted share is no reason to take the playlists away.
        return export
    groups = _by_genre(tracks, style.confident) if by == "genre" else _by_mood(library, tracks, style.confident)
    rendered = {title: render(groups[title], export.folder, style) for title in sorted(groups, key=fold)}
    export.skipped = [skipped for playlist in rendered.values() for skipped in playlist.skipped]
    if style.relative_to and export.skipped and not any(playlist.entries for playlist in rendered.values()):
        raise OrganizerError(f"No track lies within {style.relative_to}, so no path can be relative to it.")
    if rendered or os.path.isdir(export.folder):
        with library.job_lock("playlists", wait=60):
            _store(library, export, by, {title: each for title, each in rendered.items() if each.entries}, style.format)
    return export


def write_playlist(library: Library, path: AnyPath, tracks: Iterable[Track]) -> Rendered:
    """Write any tracks as one playlist, in the style of the settings. An existing file is replaced only if ours."""
    folder, name = os.path.split(os.path.abspath(os.path.expanduser(path)))
    playlist = render(tracks, folder, library.settings.playlists)
    with library.job_lock("playlists", wait=60):
        if os.path.lexists(os.path.join(folder, name)) and name not in _ours(library, folder, "single"):
            raise OrganizerError(f"{path} exists, and is not a playlist that we made. Choose another name.")
        _write(library, folder, "single", {name: playlist.content})
    return playlist


def _by_genre(tracks: list[Track], confident_only: bool) -> dict[str, list[Track]]:
    groups = defaultdict(list)
    for track in tracks:
        if track.genre and (track.confident or not confident_only):
            groups[track.genre].append(track)
    return groups


def _by_mood(library: Library, tracks: list[Track], confident_only: bool) -> dict[str, list[Track]]:
    from organizer.library.tagging import require_moods

    moods, by_id = require_moods(library), {track.id: track for track in tracks}
    groups = defaultdict(list)
    for row in (-moods.confidence - moods.rated).argsort(kind="stable").tolist():
        if (track := by_id.get(int(moods.track_ids[row]))) and (moods.confident[row] or not confident_only):
            groups[f"Mood - {moods.words[row]}"].append(track)
    return groups


def _store(library: Library, export: Export, kind: str, rendered: dict[str, Rendered], suffix: str) -> None:
    os.makedirs(export.folder, exist_ok=True)
    ours = _ours(library, export.folder, kind)
    # Names are compared as a file system that ignores case and composition would.
    foreign = {fold(name): name for name in _names_in(export.folder) - ours}
    contents: dict[str, bytes] = {}
    taken = set()
    for title, playlist in rendered.items():
        for number in count(1):
            name = f"{safe_name(title)}{f' ({number})' if number > 1 else ''}.{suffix}"
            if fold(name) in taken:
                continue
            # A file that says just what we would write is ours from an earlier library.
            if fold(name) not in foreign or _digest_at(export.folder, name) == _digest(playlist.content):
                break
            export.spared.append(foreign[fold(name)])
        taken.add(fold(name))
        contents[name], export.written[name] = playlist.content, playlist.entries

    stale = sorted(ours - contents.keys())
    # "rock" must make way for "Rock" first, as the two may be one file. The others go once all the new are there.
    for name in stale:
        if fold(name) in taken:
            os.unlink(os.path.join(export.folder, name))
    _write(library, export.folder, kind, contents)
    export.removed = [name for name in stale if fold(name) not in taken]
    for name in export.removed:
        os.unlink(os.path.join(export.folder, name))
    with library.write() as db:
        here = playlists.c.folder == os.fsencode(export.folder)
        db.execute(playlists.delete().where(here, playlists.c.kind == kind))
        if contents:
            db.execute(insert(playlists).on_conflict_do_nothing(), _rows(export.folder, kind, contents))


def _ours(library: Library, folder: str, kind: str) -> set[str]:
    """The playlists of this kind in the folder that are as we left them, even if the folder has moved since."""
    digests = defaultdict(set)
    with library.read() as db:
        for row in db.execute(playlists.select().where(playlists.c.kind == kind)):
            digests[row.name].add(row.digest)
    return {name for name in digests.keys() & _names_in(folder) if _digest_at(folder, name) in digests[name]}


def _names_in(folder: str) -> set[str]:
    # Some file systems hand back a name with its accents decomposed.
    return {unicodedata.normalize("NFC", name) for name in os.listdir(folder)}


def _write(library: Library, folder: str, kind: str, contents: dict[str, bytes]) -> None:
    if not contents:
        return
    # On record first, so that whichever version a kill leaves is known as ours.
    with library.write() as db:
        db.execute(insert(playlists).on_conflict_do_nothing(), _rows(folder, kind, contents))
    temporary = Path(folder, _TEMPORARY)
    temporary.unlink(missing_ok=True)
    try:
        for name, content in contents.items():
            # An unchanged playlist keeps its time, so that servers do not import it again.
            if _digest_at(folder, name) != _digest(content):
                with open(temporary, "xb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                os.replace(temporary, os.path.join(folder, name))
    finally:
        temporary.unlink(missing_ok=True)


def _rows(folder: str, kind: str, contents: dict[str, bytes]) -> list[dict[str, object]]:
    return [
        {"folder": os.fsencode(folder), "name": name, "digest": _digest(content), "kind": kind}
        for name, content in contents.items()
    ]


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def _digest_at(folder: str, name: str) -> bytes | None:
    path = os.path.join(folder, name)
    return file_digest(path) if os.path.isfile(path) and not os.path.islink(path) else None
