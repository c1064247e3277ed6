"""Playlists as one file in Rekordbox's XML format. Rekordbox only reads it, and its own database is never opened."""

import os
import re
from typing import Any

from organizer import __version__
from organizer.errors import OrganizerError
from organizer.extras import import_extra
from organizer.library.playlists.entries import Entry
from organizer.library.playlists.folder import Folder
from organizer.library.playlists.names import Namer, one_line
from organizer.library.playlists.paths import speller
from organizer.library.playlists.report import skipped
from organizer.library.playlists.selection import Playlist
from organizer.settings import PlaylistSettings

PRODUCT = "genre-organizer"
SIGNATURE = f'<PRODUCT Name="{PRODUCT}"'.encode()


def write_xml(
    folder: Folder, playlists: list[Playlist], entries: list[Entry], style: PlaylistSettings, genres: dict[int, str]
) -> None:
    """`genres` has the sure main genre by track id. It is shown for the files that have no genre of their own."""
    if style.relative_to and not style.prefix:
        raise OrganizerError("Rekordbox needs whole paths. Add --prefix, with its name for the folder --relative-to.")
    xml = import_extra("pyrekordbox.rbxml", "rekordbox").RekordboxXml(name=PRODUCT, version=__version__)
    spell = speller(style.relative_to or None, inside_only=bool(style.relative_to), prefix=style.prefix)
    report, held = folder.report, set()
    for entry in entries:
        path = spell(entry.path)
        if path is None:
            report.skipped.append(skipped(entry.path, f"lies outside {style.relative_to}"))
        elif re.search("[\ud800-\udfff]", path) or (os.sep == "/" and "\\" in entry.path):
            report.skipped.append(skipped(entry.path, "has a path that Rekordbox's format cannot hold"))
        else:
            # pyrekordbox puts "file://localhost/" in front, and Rekordbox itself writes no second slash there.
            xml.add_track(path.removeprefix("/"), TrackID=entry.id, **_fields(entry, genres.get(entry.id)))
            held.add(entry.id)
    report.count(playlists, held)

    # A folder cannot hold tracks, so a genre with sub-genres is a folder that starts with the genre's own playlist.
    with_children = {playlist.parents for playlist in playlists}
    folders: dict[tuple[str, ...], tuple[Any, Namer]] = {(): (xml.root_playlist_folder, Namer())}
    shown = Namer()
    for playlist in playlists:
        if not (ids := [id_ for id_ in playlist.ids if id_ in held]):
            continue
        lineage, name = (*playlist.parents, playlist.name), one_line(playlist.name)
        node, namer = folders.get(playlist.parents, folders[()])
        if lineage in with_children and lineage not in folders:
            node, namer = folders[lineage] = node.add_playlist_folder(namer.take(name)), Namer()
        listed = node.add_playlist(namer.take(name))
        for id_ in ids:
            listed.add_track(id_)
        report.written[shown.take(" > ".join(lineage))] = len(ids)
    if held:
        folder.add("rekordbox", ".xml", xml.tostring().encode())


def _fields(entry: Entry, genre: str | None) -> dict[str, object]:
    stem, suffix = os.path.splitext(os.path.basename(entry.path))
    texts = {
        "Name": entry.title or stem,
        "Artist": entry.artist,
        "Album": entry.album,
        "Genre": entry.file_genre or genre,
        "Kind": f"{suffix[1:].upper()} File",
    }
    fields = {name: one_line(text) for name, text in texts.items() if text}
    return {**fields, "Size": entry.size, "TotalTime": round(entry.duration or 0)}
