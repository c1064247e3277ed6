"""Find our tracks among the songs of a server.

A server's path may be made up from the tags, as Navidrome's is, and its size is stale between our tagging and its next
scan. So there are several rounds, from the strongest evidence to the weakest. A track and a song are paired only if
neither has another candidate in that round.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

from organizer.library.lookup.paths import loose_parts
from organizer.library.playlists.entries import Entry
from organizer.text import simplify

# Servers give whole seconds, rounded either way, and decoders differ on an MP3's padding.
SECONDS_APART = 2.0
# More namesakes than this cannot be told apart by their durations, and comparing them all would take long.
_MOST_COMPARED = 50

_PLACEHOLDER = re.compile(r"\[?(unknown( artist| album)?|non-album tracks)\]?")
_FURTHER_CREDIT = re.compile(r" ?[;,/&•].*| (feat|ft)\b.*")


class Recording(NamedTuple):
    """A track or a song, with its texts simplified. What is not known is empty or 0."""

    id: Any
    parts: tuple[str, ...]  # Of its path.
    is_absolute: bool
    suffix: str
    size: float
    duration: float
    title: str  # Without a tag, the file's name, as servers show it.
    artist: str  # The first of several, since servers join them in their own ways.
    album: str


def from_track(entry: Entry) -> Recording:
    return from_song(entry._asdict())


def from_song(song: dict[str, Any]) -> Recording:
    path, title, artist, album = (str(song.get(name) or "") for name in ("path", "title", "artist", "album"))
    parts = loose_parts(path)
    stem, suffix = os.path.splitext(parts[-1] if parts else "")
    suffix = suffix or f".{str(song.get('suffix') or '').lower()}"
    size, duration = (max(n, 0) if isinstance(n, int | float) else 0 for n in (song.get("size"), song.get("duration")))
    artist, album = ("" if _PLACEHOLDER.fullmatch(text) else text for text in (simplify(artist), simplify(album)))
    is_absolute = re.match(r"[/\\]|.:[/\\]", path) is not None
    title = simplify(title or stem).removesuffix(suffix)
    artist = _FURTHER_CREDIT.sub("", artist) or artist
    return Recording(song["id"], parts, is_absolute, suffix, size, duration, title, artist, album)


def match(tracks: Iterable[Recording], songs: Iterable[Recording]) -> tuple[dict[int, str], set[int]]:
    """The song's id for each track's id that has one, and the tracks that are left out as ambiguous."""
    pairing = _Pairing(tracks, songs)
    depths = sorted({len(song.parts) for song in pairing.songs.values()} - {0}, reverse=True)
    deepest = depths[0] if depths else 0

    def by_path(with_size: bool) -> None:
        for depth in range(deepest, 0, -1):
            # A relative path must match as a whole. An absolute one may start at another mount point.
            songs = [
                song
                for song in pairing.songs.values()
                if len(song.parts) == depth or (song.is_absolute and len(song.parts) > depth > 1)
            ]
            pairing.round(partial(_ending, depth, with_size), _same_length if with_size else _same_tags, songs)

    by_path(with_size=True)
    pairing.round(lambda each: each.size and (each.size, each.title, each.artist, each.album), _same_length)
    by_path(with_size=False)
    pairing.round(lambda each: each.size and (each.size, each.title), _same_tags)
    pairing.round(lambda each: each.artist and (each.title, each.artist, each.album, each.suffix), _same_length)
    return pairing.paired, pairing.ambiguous - pairing.paired.keys()


def _ending(depth: int, with_size: bool, each: Recording) -> Hashable:
    return (each.size or not with_size) and (each.parts[-depth:], with_size and each.size)


def _same_length(track: Recording, song: Recording) -> bool:
    return not (track.duration and song.duration) or abs(track.duration - song.duration) <= SECONDS_APART


def _same_tags(track: Recording, song: Recording) -> bool:
    """Servers make up an artist or an album for a file that has none."""
    pairs = (track.artist, song.artist), (track.album, song.album)
    agree = all(ours == theirs or not (ours and theirs) for ours, theirs in pairs)
    return agree and track.title == song.title and _same_length(track, song)


class _Pairing:
    def __init__(self, tracks: Iterable[Recording], songs: Iterable[Recording]) -> None:
        # Those that are not paired yet.
        self.tracks, self.songs = {each.id: each for each in tracks}, {each.id: each for each in songs}
        self.paired: dict[int, str] = {}
        self.ambiguous: set[int] = set()

    def round(
        self,
        key: Callable[[Recording], Hashable],
        agree: Callable[[Recording, Recording], bool],
        songs: Iterable[Recording] | None = None,
    ) -> None:
        """Candidates have the same `key`, which is empty where it cannot be known, and `agree`."""
        groups: dict[Hashable, tuple[list[Recording], list[Recording]]] = defaultdict(lambda: ([], []))
        for song in self.songs.values() if songs is None else songs:
            if found := key(song):
                groups[found][1].append(song)
        for track in self.tracks.values() if groups else ():
            if (found := key(track)) in groups:
                groups[found][0].append(track)
        for ours, theirs in groups.values():
            if max(len(ours), len(theirs)) > _MOST_COMPARED:
                self.ambiguous.update(track.id for track in ours)
                continue
            pairs = [(track.id, song.id) for track in ours for song in theirs if agree(track, song)]
            per_track, per_song = Counter(pair[0] for pair in pairs), Counter(pair[1] for pair in pairs)
            for track_id, song_id in pairs:
                if per_track[track_id] == per_song[song_id] == 1:
                    self.paired[track_id] = song_id
                    del self.tracks[track_id], self.songs[song_id]
                else:
                    self.ambiguous.add(track_id)
