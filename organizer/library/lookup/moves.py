"""Work out where a collection has moved, from all the paths in a sheet or in playlists that lead nowhere.

A path and a stored one that end alike suggest a move: "D:/Music/Ana/01.mp3" and "/srv/audio/Ana/01.mp3" suggest that
"D:/Music" is now "/srv/audio". But "Bo/Live/CD1/01.mp3" and "Ana/Blue/CD1/01.mp3" end alike too, and are only
namesakes. So a move is believed only on the evidence that `Moves._has_evidence` lists.
"""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from organizer.library.lookup.credits import is_placeholder, main_artist
from organizer.library.lookup.paths import enclosing, loose_parts
from organizer.text import simplify

Parts = tuple[str, ...]  # As from `loose_parts`.

MOST_NAMESAKES = 4  # An ending that more stored paths share suggests nothing.
SEVERAL_NAMES = 5  # Two collections share a title or two by chance, but not this many in the same places.
MORE_THAN_AN_ALBUM = 40  # Two recordings of one work share all their titles, but not this many.
_ENOUGH = 2000  # Paths to look at for the evidence of one move; far more than any of the rules asks for.
SAME_LENGTH_SECONDS = 3  # Playlists round to whole seconds, and decoders differ by an encoder's padding.

_NUMBERING = re.compile(r"\b(audio ?track|track|titel|piste|pista|cd|dis[ck]|side|vol(ume)?|part)(?![a-z])|[\W\d_]+")
_COLLECTION = re.compile(r"(my)?(music|musik|musique|musica|música|songs|tracks|audio|mp|library|media)")
_COMMON = re.compile(
    r"live|intro|outro|interlude|skit|bonus|demos?|remix(es)?|mix(es)?|(thevery|the)?bestof|(greatest)?hits|unplugged"
    rf"|{_COLLECTION.pattern}|song|albums|flac|wav|old|unsorted|inbox|ep|lp|[a-z]"
)


class Stored(NamedTuple):
    id: int
    missing: bool
    audio_id: bytes | None
    size: int
    duration: float | None
    artist: str | None
    album: str | None


class Listed(NamedTuple):
    parts: Parts  # The first is "/" for an absolute path, and else the folder of its list, with a slash at the end.
    path: str
    size: int | None
    seconds: float | None


class _Move(NamedTuple):
    old: Parts
    new: Parts


class _Believed(NamedTuple):
    support: int  # The number of paths that suggest it.
    move: _Move
    lengths_agree: bool  # Most of the durations that are listed with them fit.


_Match = tuple[Listed, str]  # With the stored path.


class Moves:
    """`stored` has the paths of tracks and their folders. `in_place` are the listed paths that needed no move."""

    def __init__(
        self,
        stored: Mapping[Parts, list[str]],
        tracks: Mapping[str, Stored],
        roots: Sequence[str],
        in_place: Sequence[_Match],
        lost: Sequence[Listed],
    ) -> None:
        self._stored, self._tracks, self._roots = stored, tracks, set(map(loose_parts, roots))
        self._backwards = sorted(parts[::-1] for parts in stored)
        self._closest = cache(self._find_closest)
        root_of = cache(lambda folder: enclosing(folder, roots))
        self._root = lambda path: root_of(os.path.dirname(path) if path in tracks else path)
        self._used: dict[_Move, tuple[str, str]] = {}

        # The paths that could be in the library at all. A move that accounts for most of them needs less evidence.
        possible = {each.parts: each for each in lost if self._closest(each.parts)[0]}
        total = len(possible) + len({each.parts for each, _ in in_place})
        self._believed: dict[Parts, list[_Believed]] = defaultdict(list)
        self._weigh(self._suggested(possible.values()), in_place, total)

        # A sheet of bare file names, or of paths from a folder that it does not name.
        whole = {each.parts for each in lost if self._is_whole_ending(each) and distinctive_names(each.parts[1:])}
        self._names_suffice = len(whole) > max(1, total / 2) and not in_place

    @property
    def used(self) -> list[tuple[str, str]]:
        """The old and the new folder of each move that `follow` has followed."""
        return list(self._used.values())

    def follow(self, listed: Listed) -> list[str]:
        """The stored paths that this one has become: usually one or none, and several if that is unclear."""
        found = []
        for length in range(1, len(listed.parts) + 1):
            for support, move, lengths_agree in self._believed.get(listed.parts[:length], ()):
                for path in self._stored.get(move.new + listed.parts[length:], ()):
                    # Where the list's durations fit in general, one that does not fit is another recording's.
                    if not (lengths_agree and self._same_length(listed, path) is False):
                        found.append((support, path))
                        if move not in self._used:
                            below = len(listed.parts) - length
                            self._used[move] = _above(listed.path, below), _above(path, below)
        if found:
            return sorted({path for support, path in found if support == max(found)[0]})
        return [path for path in self.namesakes(listed) if self._is_same_file(listed, path)]

    def namesakes(self, listed: Listed) -> list[str]:
        """The tracks, or a few of them, whose paths share the longest ending with this one."""
        return [
            path for parts in self._closest(listed.parts)[1] for path in self._stored[parts] if path in self._tracks
        ]

    def _suggested(self, lost: Iterable[Listed]) -> dict[_Move, list[_Match]]:
        suggested = defaultdict(list)
        for listed in lost:
            length, hits = self._closest(listed.parts)
            for parts in hits if len(hits) <= MOST_NAMESAKES else ():
                suggested[_Move(listed.parts[:-length], parts[:-length])].append((listed, self._stored[parts][0]))
        return suggested

    def _weigh(self, suggested: dict[_Move, list[_Match]], in_place: Sequence[_Match], total: int) -> None:
        """Believe the moves that have evidence, the best supported first, unless an earlier one contradicts them."""
        # For an old folder and the scanned folder that it leads into: how many paths say so.
        settled: dict[tuple[Parts, str | None], int] = {}
        for start, root in {(listed.parts[0], self._root(path)) for listed, path in in_place}:
            settled[(start, *loose_parts(root or "")) if start == "/" else (start,), root] = total + 1
        for move, matches in sorted(suggested.items(), key=lambda each: (-len(each[1]), len(each[0].old))):
            reached, support = {self._root(path) for _, path in matches}, len(matches)
            # If "D:/Music" has become the scanned folder, then "D:/Music/Karaoke" has not.
            if any((move.old[:n], root) in settled for root in reached for n in range(1, len(move.old))):
                continue
            if any(settled.get((move.old, root), 0) > support for root in reached):
                continue
            lengths = [same for match in matches if (same := self._same_length(*match)) is not None]
            lengths_agree = sum(lengths) * 2 >= len(lengths)
            if self._has_evidence(move, matches, support * 2 > total, lengths_agree):
                self._believed[move.old].append(_Believed(support, move, lengths_agree))
                settled |= {(move.old, root): support for root in reached}

    def _has_evidence(self, move: _Move, matches: list[_Match], of_most_paths: bool, lengths_agree: bool) -> bool:
        matches = matches[:_ENOUGH]
        endings = [listed.parts[len(move.old) :] for listed, _ in matches]
        names = distinctive_names(name for ending in endings for name in ending)
        if sum(self._is_someone_elses(move, *match) for match in matches) * 2 > len(matches):
            return False
        if any(move.new[:n] in self._roots for n in range(len(move.new))):
            # Only a part of a scanned folder would have moved, as with another artist's album of the same name.
            files = [ending for ending, (_, path) in zip(endings, matches, strict=True) if path in self._tracks]
            folders = distinctive_names(name for ending in files for name in ending[:-1])
            return lengths_agree and (len(names) > MORE_THAN_AN_ALBUM or (of_most_paths and len(folders) > 1))
        # The paths agree all the way up to the scanned folder. Was the old folder a whole collection too?
        if move.new in self._roots:
            same_folder = len(move.old) > 1 and bool(_COLLECTION.fullmatch(_words(move.old[-1])))
        else:
            same_folder = any(_words(ending[0]) for ending in endings)
        return (
            (of_most_paths and (len(names) > 1 or same_folder or len(matches) > MORE_THAN_AN_ALBUM))
            or len(names) >= SEVERAL_NAMES
            or any(len(ending) > 2 and _is_distinctive(ending) for ending in endings)  # Artist, album and file.
        )

    def _is_someone_elses(self, move: _Move, listed: Listed, path: str) -> bool:
        """Whether the stored path names the track's artist or album just where the listed one names something else."""
        track, name = self._tracks.get(path), simplify(move.new[-1]) if move.new else ""
        if track is None or len(move.old) == 1 or not distinctive_names([name]):
            return False
        return name in (main_artist(track.artist), simplify(track.album or "")) and name not in simplify(listed.path)

    def _is_same_file(self, listed: Listed, path: str) -> bool:
        """Evidence in a single entry: the size in bytes, or a relative path that the stored one ends with."""
        if listed.size == self._tracks[path].size and distinctive_names(listed.parts[-1:]):
            return True
        names = listed.parts[1:]
        return (
            self._is_whole_ending(listed)
            and self._same_length(listed, path) is not False
            and (_is_distinctive(names) or (self._names_suffice and bool(distinctive_names(names))))
        )

    def _is_whole_ending(self, listed: Listed) -> bool:
        return listed.parts[0] != "/" and self._closest(listed.parts)[0] == len(listed.parts) - 1

    def _same_length(self, listed: Listed, path: str) -> bool | None:
        """None if either is unknown."""
        stored = self._tracks[path].duration if path in self._tracks else None
        return abs(listed.seconds - stored) <= SAME_LENGTH_SECONDS if listed.seconds and stored else None

    def _find_closest(self, parts: Parts) -> tuple[int, list[Parts]]:
        """The length of the longest ending that stored paths share with this one, and a few of those paths."""
        backwards = parts[::-1]
        at = bisect_left(self._backwards, backwards)
        neighbours = self._backwards[max(at - 1, 0) : at + 1]
        length = max((_shared_start(backwards, each) for each in neighbours), default=0)
        first = bisect_left(self._backwards, backwards[:length])
        following = self._backwards[first : first + MOST_NAMESAKES + 1] if length else []
        return length, [each[::-1] for each in following if each[:length] == backwards[:length]]


def distinctive_names(names: Iterable[str]) -> set[str]:
    """Those names that unrelated albums would not share, as they do "01.mp3", "CD1" and "Live"."""
    return {name for name in set(names) if _is_uncommon(name)}


def _is_distinctive(ending: Parts) -> bool:
    """Whether one path says enough by itself: two names that are more than numbers, one of them uncommon."""
    return sum(map(bool, map(_words, ending))) > 1 and bool(distinctive_names(ending))


@lru_cache(maxsize=4096)
def _is_uncommon(name: str) -> bool:
    return bool(words := _words(name)) and not _COMMON.fullmatch(words) and not is_placeholder(simplify(name))


def _words(name: str) -> str:
    return _NUMBERING.sub("", re.sub(r"\.\w{2,4}$", "", name))


def _shared_start(one: Parts, other: Parts) -> int:
    length = 0
    while length < len(one) and length < len(other) and one[length] == other[length]:
        length += 1
    return length


def _above(path: str, levels: int) -> str:
    starts = [name.start() for name in re.finditer(r"[^/\\]+", path)] + [len(path)]
    return path[: starts[-1 - levels]].rstrip("/\\") or path[: starts[0]] or "."
