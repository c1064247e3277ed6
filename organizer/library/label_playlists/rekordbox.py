"""Read the playlists in a collection that Rekordbox exported as XML.

https://cdn.rekordbox.com/files/20200410160904/xml_format_list.pdf
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from organizer.extras import import_extra
from organizer.library.label_playlists.playlist import Playlist, PlaylistError, path_of_address
from organizer.library.lookup.locate import Entry


def read_rekordbox(file: Path) -> list[Playlist]:
    rbxml = import_extra("pyrekordbox.rbxml", "rekordbox")
    try:
        xml, base = rbxml.RekordboxXml(file), str(file.parent)
        tracks = {track.TrackID: _entry(track, base) for track in xml.get_tracks() if track.Location}
        playlists = []
        for names, node in _lists(xml.root_playlist_folder, ()):
            playlist = Playlist(names, str(file))
            for key in node.get_tracks():
                # A list names its tracks by their ids or by their addresses.
                if entry := Entry(path_of_address(key), base) if isinstance(key, str) else tracks.get(key):
                    playlist.entries.append(entry)
                else:
                    playlist.not_files.append(f"track {key}")
            playlists.append(playlist)
    except (ParseError, RuntimeError, ValueError, KeyError, TypeError) as error:
        raise PlaylistError(f"{file} is not readable as Rekordbox's XML ({error}).") from None
    return playlists


def _lists(folder: Any, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for node in folder.get_playlists():
        names = (*above, node.name)
        yield from _lists(node, names) if node.is_folder else [(names, node)]


def _entry(track: Any, base: str) -> Entry:
    # pyrekordbox has undone the escapes, and has taken the first slash away with "file://localhost/".
    path = track.Location.replace("\\", "/")
    address = path if path.startswith(("file:", "/")) else f"/{path}"
    return Entry(path_of_address(address, escaped=False), base, size=track.Size, seconds=track.TotalTime)
