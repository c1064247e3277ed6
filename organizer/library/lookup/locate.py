"""Find tracks by the paths in a sheet or a playlist: relative, respelled, or from before the collection moved."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.library.lookup.moves import Listed, Moves, Stored, distinctive_names
from organizer.library.lookup.paths import (
    AnyPath,
    NotInLibrary,
    at_or_under,
    enclosing,
    known_folders,
    loose_parts,
    not_in_library,
    shared_ending,
    spellings,
    upwards,
)
from organizer.library.store.schema import tracks

# An audio id may have grown longer since a sheet was exported. Its first 16 bytes stay the same.
_AUDIO_ID = re.compile(r"([0-9a-f]{2})+")
_SHORTEST_ID = 32


class Entry(NamedTuple):
    """A path in a sheet or a playlist, and whatever else is said there about its file."""

    path: str
    base: str  # The folder of the sheet or the playlist.
    audio_id: str = ""  # In hexadecimal.
    size: int | None = None
    seconds: float | None = None


class Found(NamedTuple):
    ids: list[int]
    folder: str | None = None  # If the path names a folder of tracks.

    @property
    def is_track(self) -> bool:
        return self.folder is None


class Locator:
    """All stored paths in memory, for lists that name every track."""

    def __init__(self, db: Connection) -> None:
        columns = tracks.c["path", "id", "missing", "audio_id", "size", "duration", "artist", "album"]
        self._tracks = {os.fsdecode(row[0]): Stored(*row[1:]) for row in db.execute(select(*columns)).all()}
        self._roots = known_folders(db)
        self._spellings, self._is_folder = cache(self._other_spellings), cache(os.path.isdir)
        self._is_among_music = cache(self._holds_part_of_a_scan)
        self.moved: list[tuple[str, str]] = []  # The folders that `find_all` took to have moved: (old, new).

    def find(self, path: str) -> Found:
        """The tracks at a path that was typed just now. Raises OrganizerError unless that is clear."""
        place = os.path.abspath(os.path.expanduser(path))
        if hits := self._among([place]):
            return self._only(hits, path)
        raise not_in_library(place if os.path.lexists(place) else path)

    def find_all(self, entries: Sequence[Entry], starts: Sequence[str] = ()) -> list[Found | OrganizerError]:
        """The tracks of each entry, or why there are none.

        A path may be relative to its list, a scanned folder or one of `starts`, or lie where the collection used
        to be if `Moves` finds evidence of that. An audio id finds a track whatever has become of its path.
        """
        places = [_place(entry) for entry in entries]
        hits = [[place] if place in self._tracks else self._among([place]) for place in places]
        anchored = {
            entry.base for entry, hit in zip(entries, hits, strict=True) if hit and not _is_absolute(entry.path)
        }
        for n, entry in enumerate(entries):
            if not hits[n] and not _is_absolute(entry.path):
                hits[n] = self._from_other_folders(entry, places[n], starts, entry.base in anchored)

        # A file that exists but is not in the library has not moved.
        lost = [n for n, place in enumerate(places) if not hits[n] and place and not self._exists(place)]
        namesakes: dict[int, list[str]] = {}
        if lost:
            in_place = [(self._listed(entry), hit[0]) for entry, hit in zip(entries, hits, strict=True) if hit]
            listed = [self._listed(entries[n]) for n in lost]
            moves = Moves(self._by_loose_path, self._tracks, self._roots, in_place, listed)
            for n, each in zip(lost, listed, strict=True):
                hits[n], namesakes[n] = moves.follow(each), moves.namesakes(each)
            self.moved = moves.used

        results: list[Found | OrganizerError] = []
        for n, entry in enumerate(entries):
            try:
                results.append(self._decide(entry, hits[n], namesakes.get(n)))
            except OrganizerError as error:
                results.append(error.with_traceback(None))
        return results

    def has_other_spelling(self, path: str) -> bool:
        """Whether a name in this path differs from a stored one only in its letters beyond ASCII."""
        return any(name not in self._by_ascii_letters.get(_ascii_letters(name), [name]) for name in loose_parts(path))

    def _decide(self, entry: Entry, hits: list[str], namesakes: list[str] | None) -> Found:
        audio_id = entry.audio_id.lower()
        if _AUDIO_ID.fullmatch(audio_id) and not any(hit not in self._tracks for hit in hits):
            # Two files that swapped names are told apart by their audio.
            copies = [path for path, id_ in self._by_audio.get(audio_id[:_SHORTEST_ID], ()) if _same(id_, audio_id)]
            if named := [hit for hit in hits if hit in copies]:
                hits = named
            elif len({self._tracks[copy].audio_id for copy in copies}) == 1:
                shared = {copy: shared_ending(entry.path, copy) for copy in copies}
                longest = max(shared.values())
                return Found([self._tracks[copy].id for copy in copies if shared[copy] == longest])
            elif len(audio_id) >= _SHORTEST_ID and hits and all(self._tracks[hit].audio_id for hit in hits):
                raise NotInLibrary(
                    f"{hits[0]} holds other audio than when this row was exported. "
                    "If it is still the same song, empty the row's audio_id."
                )
        if hits:
            return self._only(hits, entry.path)
        if namesakes is None:
            raise not_in_library(_place(entry)) if _place(entry) else OrganizerError("the path holds a NUL character.")
        if len(namesakes) > 1 and shared_ending(entry.path, namesakes[0]) == len(loose_parts(entry.path)):
            raise _ambiguous(entry.path, namesakes)
        if len(namesakes) == 1:
            raise NotInLibrary(
                f"{entry.path} is not in the library. If {namesakes[0]} is the same recording, give that path."
            )
        raise NotInLibrary(f"{entry.path} is not in the library, and there is no such file or folder.")

    def _from_other_folders(
        self, entry: Entry, place: str, starts: Sequence[str], others_are_beside: bool
    ) -> list[str]:
        """Take a relative path from the scanned folders and `starts`, unless it is meant for its list's own folder."""
        meant_for_here = others_are_beside or not distinctive_names(loose_parts(entry.path))
        if not place or (self._is_among_music(entry.base) and meant_for_here):
            return []
        hits = self._among([os.path.abspath(os.path.join(start, entry.path)) for start in [*self._roots, *starts]])
        if hits and os.path.isfile(place):  # The unscanned file beside the list is meant, so only its copy will do.
            return [hit for hit in hits if hit in self._tracks and self._tracks[hit].size == os.path.getsize(place)]
        return hits

    def _listed(self, entry: Entry) -> Listed:
        absolute = _is_absolute(entry.path)
        # A list that lies among the music says by its own place whose files it means.
        path = _place(entry) if not absolute and self._is_among_music(entry.base) else entry.path
        start = "/" if absolute or path != entry.path else entry.base + "/"
        return Listed((start, *loose_parts(path)), path, entry.size, entry.seconds)

    def _among(self, places: list[str]) -> list[str]:
        for look_up in (self._exactly, self._through_links, self._loosely):
            if hits := sorted({hit for place in places if place for hit in look_up(place)}):
                return hits
        return []

    def _exists(self, place: str) -> bool:
        """Asks the disk once for a folder that is gone, not once for each of its files."""
        return self._is_folder(os.path.dirname(place)) and os.path.lexists(place)

    def _other_spellings(self, folder: str) -> list[str]:
        above, name = os.path.split(folder)
        if name and not self._exists(folder):
            return [os.path.join(spelling, name) for spelling in self._spellings(above)]
        return [spelling for spelling in dict.fromkeys(spellings(folder)) if spelling != folder]

    def _holds_part_of_a_scan(self, folder: str) -> bool:
        """As an album's folder does, unlike a scanned folder itself or one that has only playlists."""
        names = [folder, *self._spellings(folder)]
        return any(name in self._folders and enclosing(name, self._roots) not in (None, name) for name in names)

    def _exactly(self, place: str) -> list[str]:
        return [place] if place in self._tracks or place in self._folders else []

    def _through_links(self, place: str) -> list[str]:
        folder, name = os.path.split(place)
        names = [os.path.join(spelling, name) for spelling in self._spellings(folder)]
        if self._is_folder(folder) and os.path.islink(place):
            names.append(os.path.realpath(place))
        return [hit for spelling in names for hit in self._exactly(spelling)][:1]

    def _loosely(self, place: str) -> list[str]:
        hits = self._by_loose_path.get(loose_parts(place), [])
        # Where letter case matters, "a.mp3" that was never scanned is not the "A.mp3" that was.
        if hits and os.path.exists(place):
            return [hit for hit in hits if os.path.exists(hit) and os.path.samefile(hit, place)]
        return hits

    def _only(self, hits: list[str], typed: str) -> Found:
        hits = [hit for hit in hits if hit not in self._tracks or not self._tracks[hit].missing] or hits
        if len(hits) > 1:
            raise _ambiguous(typed, hits)
        return Found([self._tracks[hits[0]].id]) if hits[0] in self._tracks else Found(self._folders[hits[0]], hits[0])

    @cached_property
    def _folders(self) -> dict[str, list[int]]:
        direct = defaultdict(list)
        for path, track in self._tracks.items():
            direct[os.path.dirname(path)].append(track.id)
        below: dict[str, list[int]] = defaultdict(list)
        for folder, ids in direct.items():
            for each in upwards(folder):
                below[each] += ids
        return dict(below)

    @cached_property
    def _by_loose_path(self) -> dict[tuple[str, ...], list[str]]:
        index = defaultdict(list)
        for path in [*self._tracks, *self._folders]:
            index[loose_parts(path)].append(path)
        return index

    @cached_property
    def _by_audio(self) -> dict[str, list[tuple[str, str]]]:
        index = defaultdict(list)
        for path, track in self._tracks.items():
            if track.audio_id:
                index[track.audio_id.hex()[:_SHORTEST_ID]].append((path, track.audio_id.hex()))
        return index

    @cached_property
    def _by_ascii_letters(self) -> dict[str, set[str]]:
        index = defaultdict(set)
        for name in {parts[-1] for parts in self._by_loose_path if parts and not parts[-1].isascii()}:
            index[_ascii_letters(name)].add(name)
        return index


def ids_at(db: Connection, path: AnyPath) -> tuple[list[int], bool]:
    """The ids of the tracks that a file or folder stands for, and whether it is a single track."""
    for spelling in spellings(path):
        if rows := db.execute(select(tracks.c.id, tracks.c.path).where(at_or_under(spelling))).all():
            return [row.id for row in rows], rows[0].path == os.fsencode(spelling)
    found = Locator(db).find(os.fspath(path))
    return found.ids, found.is_track


def _place(entry: Entry) -> str:
    """The absolute path; empty if no file could have it."""
    if "\0" in entry.path:
        return ""
    place = os.path.join(entry.base, os.path.expanduser(entry.path))
    if "\\" in entry.path and not os.path.lexists(place):
        place = os.path.join(entry.base, entry.path.replace("\\", "/"))
    return os.path.abspath(place)


def _is_absolute(path: str) -> bool:
    """On the system that wrote it."""
    return path.startswith(("/", "\\", "~/")) or path[1:3] in (":/", ":\\")


def _same(audio_id: str, other: str) -> bool:
    return audio_id.startswith(other) or other.startswith(audio_id)


def _ascii_letters(name: str) -> str:
    return re.sub(r"[^\0-\x7f]+", "\0", name)


def _ambiguous(typed: str, paths: list[str]) -> OrganizerError:
    return OrganizerError(f"{typed} could be {paths[0]} or {paths[1]}. Give its full path.")
