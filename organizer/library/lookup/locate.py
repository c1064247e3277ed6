"""Find tracks by the paths in a sheet, which may be relative, respelled, or from before the collection moved."""

import os
from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.library.lookup.paths import (
    AnyPath,
    at_or_under,
    known_folders,
    loose_parts,
    not_in_library,
    shared_ending,
    spellings,
    upwards,
)
from organizer.library.store.schema import tracks


class Found(NamedTuple):
    ids: list[int]
    is_track: bool  # As opposed to a folder of tracks.


class Locator:
    """All stored paths in memory, for sheets with a row for every track."""

    def __init__(self, db: Connection) -> None:
        rows = db.execute(select(tracks.c.id, tracks.c.path, tracks.c.missing, tracks.c.audio_id)).all()
        self._ids = {os.fsdecode(row.path): row.id for row in rows}
        self._missing = {row.id for row in rows if row.missing}
        self._audio = {row.id: row.audio_id for row in rows}
        self._roots = known_folders(db)
        self._spellings = cache(lambda folder: list(dict.fromkeys(spellings(folder))))
        self._ending_indexes: dict[int, dict[tuple[str, ...], list[str]]] = {}

    def find(self, path: str, *, base: str, audio_id: str = "", moved: bool = True) -> Found:
        """The tracks at a file's or folder's path, relative to `base`. Raises OrganizerError unless that is clear.

        With `moved`, a path may also be relative to a scanned folder or to the working folder, or lie where the
        collection used to be; and `audio_id`, in hexadecimal, finds a track whatever has become of its path.
        """
        if "\0" in path:
            raise OrganizerError("the path holds a NUL character.")
        path = os.path.expanduser(path)
        place = os.path.abspath(os.path.join(base, path))
        others = [] if os.path.isabs(path) or not moved else [*self._roots, os.getcwd()]
        found = self._among([place], path) or self._among([os.path.join(start, path) for start in others], path)
        copies = self._by_audio.get(audio_id.lower(), []) if audio_id else []
        # Two files that swapped names are told apart by their audio.
        if found and (not copies or any(self._ids[copy] in found.ids for copy in copies)):
            return found
        if copies:
            return Found([self._ids[copy] for copy in self._closest(path, copies)], True)
        # A file that exists but is not in the library has not moved, and a namesake must not get its label.
        if moved and not os.path.lexists(place) and (found := self._by_ending(path)):
            return found
        raise not_in_library(place if os.path.lexists(place) else path)

    def _among(self, places: list[str], typed: str) -> Found | None:
        for look_up in (self._exactly, self._through_links, self._loosely):
            hits = sorted({hit for place in places for hit in look_up(os.path.abspath(place))})
            if hits:
                return self._only(hits, typed)
        return None

    def _exactly(self, place: str) -> list[str]:
        return [place] if place in self._ids or place in self._folders else []

    def _through_links(self, place: str) -> list[str]:
        folder, name = os.path.split(place)
        names = [os.path.join(spelling, name) for spelling in self._spellings(folder)]
        if os.path.islink(place):
            names.append(os.path.realpath(place))
        return [hit for spelling in names for hit in self._exactly(spelling)][:1]

    def _loosely(self, place: str) -> list[str]:
        hits = self._by_loose_path.get(loose_parts(place), [])
        # Where letter case matters, "a.mp3" that was never scanned is not the "A.mp3" that was.
        if hits and os.path.exists(place):
            return [hit for hit in hits if os.path.exists(hit) and os.path.samefile(hit, place)]
        return hits

    def _by_ending(self, path: str) -> Found | None:
        """The track whose path ends like this one: in its folder and name, or in all of a shorter path."""
        parts = loose_parts(path)
        for length in range(len(parts), min(len(parts), 2) - 1, -1):
            if hits := self._endings(length).get(parts[-length:]):
                return self._only(hits, path)
        # A track at the top of a scanned folder has no folder name of its own to go by.
        hits = [hit for hit in self._endings(1).get(parts[-1:], []) if os.path.dirname(hit) in self._roots]
        if hits and not os.path.isdir(os.path.dirname(path)) and len(self._endings(1)[parts[-1:]]) == 1:
            return self._only(hits, path)
        return None

    def _only(self, hits: list[str], typed: str) -> Found:
        hits = [hit for hit in hits if self._ids.get(hit) not in self._missing] or hits
        if len(hits) > 1:
            raise OrganizerError(f"{typed} could be {hits[0]} or {hits[1]}. Give its full path.")
        return Found([self._ids[hits[0]]], True) if hits[0] in self._ids else Found(self._folders[hits[0]], False)

    def _closest(self, path: str, copies: list[str]) -> list[str]:
        """Those of several copies whose paths share the longest ending with `path`."""
        shared = {copy: shared_ending(path, copy) for copy in copies}
        longest = max(shared.values())
        return [copy for copy in copies if shared[copy] == longest]

    def _endings(self, length: int) -> dict[tuple[str, ...], list[str]]:
        if length not in self._ending_indexes:
            index = self._ending_indexes[length] = defaultdict(list)
            for parts, paths in self._by_loose_path.items():
                if len(parts) >= length:
                    index[parts[-length:]] += [path for path in paths if path in self._ids]
        return self._ending_indexes[length]

    @cached_property
    def _folders(self) -> dict[str, list[int]]:
        direct = defaultdict(list)
        for path, id_ in self._ids.items():
            direct[os.path.dirname(path)].append(id_)
        below: dict[str, list[int]] = defaultdict(list)
        for folder, ids in direct.items():
            for each in upwards(folder):
                below[each] += ids
        return dict(below)

    @cached_property
    def _by_loose_path(self) -> dict[tuple[str, ...], list[str]]:
        index = defaultdict(list)
        for path in [*self._ids, *self._folders]:
            index[loose_parts(path)].append(path)
        return index

    @cached_property
    def _by_audio(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path, id_ in self._ids.items():
            if self._audio[id_]:
                index[self._audio[id_].hex()].append(path)
        return index


def ids_at(db: Connection, path: AnyPath) -> tuple[list[int], bool]:
    """The ids of the tracks that a file or folder stands for, and whether it is a single track."""
    for spelling in spellings(path):
        if rows := db.execute(select(tracks.c.id, tracks.c.path).where(at_or_under(spelling))).all():
            return [row.id for row in rows], rows[0].path == os.fsencode(spelling)
    found = Locator(db).find(os.fspath(path), base=os.getcwd(), moved=False)
    return found.ids, found.is_track
