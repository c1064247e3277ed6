"""Which tracks belong to one album or one artist, from their tags and folders.

Names are first reduced to numbers, track by track. Relating those takes no loop over the library.
"""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.library.lookup.credits import is_placeholder, main_artist
from organizer.text import fold, simplify

LARGEST_ALBUM = 40  # A double album of short songs.

# Checksums of the names, with 0 for none; the track's number, or 0; whether it is marked as by various artists.
CREDIT_KEYS = np.dtype([("artist", "u8"), ("album", "u8"), ("folder", "u8"), ("number", "u1"), ("various", "?")])

_LEADING_NUMBER = re.compile(rb"(?:track)?[ _]?(?:\d[-.])?(\d{1,2})(?![0-9a-z])", re.IGNORECASE)


class Credits(NamedTuple):
    path: bytes
    artist: str | None
    album: str | None
    album_artist: str | None
    track_number: int | None
    compilation: bool


class Relations(NamedTuple):
    """Per track. Albums and artists are numbered, with -1 for none."""

    albums: NDArray[np.int32]
    artists: NDArray[np.int32]
    # The album is only a small folder of untagged files, and counts only if they sound alike.
    presumed: NDArray[np.bool_]


@lru_cache(maxsize=4096)
def checksum(name: str | bytes) -> int:
    """64 bits; 0 for an empty name."""
    data = name.encode(errors="surrogatepass") if isinstance(name, str) else name
    return int.from_bytes(blake2b(data, digest_size=8).digest()) if data else 0


@lru_cache(maxsize=4096)
def _album_key(title: str | None) -> int:
    name = simplify(title or "")
    return 0 if is_placeholder(name) else checksum(name)


def credit_keys(tracks: Sequence[Credits]) -> NDArray:
    """A `CREDIT_KEYS` for each. Being on one compilation relates nobody."""

    def keys(track: Credits) -> tuple[int, int, int, int, bool]:
        folder, _, name = track.path.rpartition(os.sep.encode())
        artist = (not track.compilation and main_artist(track.album_artist)) or main_artist(track.artist)
        number = track.track_number or ((match := _LEADING_NUMBER.match(name)) and int(match[1])) or 0
        various = not artist and (track.compilation or fold(track.album_artist or track.artist or "").startswith("va"))
        return checksum(artist), _album_key(track.album), checksum(folder), min(max(number, 0), 255), various

    return np.array(list(map(keys, tracks)), CREDIT_KEYS)


def _number(keys: NDArray, counted: NDArray) -> NDArray[np.int32]:
    """Equal keys get one number, in the order of their first rows. Rows that are not `counted` get -1."""
    _, first, places = np.unique(keys[counted], return_index=True, return_inverse=True)
    numbers = np.full(len(keys), -1, np.int32)
    numbers[counted] = first.argsort().argsort()[places]
    return numbers


def relate(keys: NDArray) -> Relations:
    """From `credit_keys`. An album is known by its artist and its name, or else is a folder of untagged files."""
    rows, credited = np.arange(len(keys)), keys["artist"] > 0
    _, first, folders, sizes = np.unique(keys["folder"], return_index=True, return_inverse=True, return_counts=True)

    def none_in_folder(flags: NDArray) -> NDArray[np.bool_]:
        return np.bincount(folders, flags)[folders] == 0

    size, numbers = sizes[folders], keys["number"]
    mixed = credited | keys["various"] | (keys["album"] != keys["album"][first[folders]])
    in_folder_album = none_in_folder(mixed) & (size >= 2) & (size <= LARGEST_ALBUM) & (len(sizes) > 1)
    _, places, repeats = np.unique(256 * folders + numbers, return_inverse=True, return_counts=True)
    numbered = none_in_folder((repeats[places] > 1) | (numbers < 1) | (numbers > size + 2)) & (size >= 3)

    # A track that has an artist but no album is an album of its own.
    titles = np.where(keys["album"] > 0, keys["album"], rows.astype(np.uint64))
    albums = np.where(credited, 3 * keys["artist"] + titles, keys["folder"])
    return Relations(
        _number(albums, credited | in_folder_album), _number(keys["artist"], credited), in_folder_album & ~numbered
    )
