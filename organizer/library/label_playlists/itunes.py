"""Read the playlists in a library that iTunes or Music exported as XML, which is a property list."""

import plistlib
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from organizer.library.label_playlists.playlist import Playlist, PlaylistError, path_of_address
from organizer.library.lookup.locate import Entry


def read_itunes(file: Path) -> list[Playlist]:
    try:
        with file.open("rb") as stream:
            library = plistlib.load(stream, fmt=plistlib.FMT_XML)
        folders = {each.get("Playlist Persistent ID"): each for each in library["Playlists"] if each.get("Folder")}
        return [_read(each, library["Tracks"], folders, file) for each in library["Playlists"] if _is_the_users(each)]
    except (ExpatError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise PlaylistError(f"{file} is not readable as a library of iTunes or Music ({error}).") from None


def _is_the_users(listed: dict[str, Any]) -> bool:
    """Not "Library", "Music" or "Podcasts", nor a folder, which repeats the tracks of its playlists."""
    return listed.get("Visible", True) and not any(map(listed.get, ("Master", "Distinguished Kind", "Folder")))


def _read(listed: dict[str, Any], tracks: dict[str, Any], folders: dict[str, Any], file: Path) -> Playlist:
    above: list[Any] = [listed]
    while (key := above[0].get("Parent Persistent ID")) and key in folders and folders[key] not in above:
        above.insert(0, folders[key])
    names = tuple(str(each.get("Name", "")) for each in above)
    playlist = Playlist(names, str(file), automatic="Smart Info" in listed or "Genius Track ID" in listed)
    for item in listed.get("Playlist Items", ()):
        track = tracks.get(str(item["Track ID"]), {})
        if (address := track.get("Location", "")).startswith("file:"):
            seconds = track.get("Total Time", 0) / 1000
            playlist.entries.append(Entry(path_of_address(address), "/", size=track.get("Size"), seconds=seconds))
        else:
            playlist.not_files.append(str(track.get("Name") or address or f"track {item['Track ID']}"))
    return playlist
