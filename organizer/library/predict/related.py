"""Which tracks belong to one album or one artist, from their tags and folders."""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.text import fold

LARGEST_ALBUM = 40

# What rippers, players and shops write when they do not know, in the languages that they ship in.
_NOBODY = re.compile(
    r"(various|varios|vari[oa]s|diverse?|verschiedene|unknown|unbekannte[rs]?|no|new|untitled)"
    r"( (artists?|artistas?|artiesten|interpret(en)?|künstler|performers?|composers?|album|title|disc))?"
    r"( \(.*| \d+)?|(artistes?|interprètes?|artist[ai]|album|álbum|artiest|intérprete)"
    r"( (divers|inconnu|desconocido|desconhecido|sconosciuto|vari|varios))?|onbekende? \w+"
    r"|v[./ ]*a\.?|n/?a|none|null|default|anon(ymous)?|trad(itional)?|misc(ellaneous)?|singles?|downloads?"
    r"|(original )?soundtrack|ost|compilations?|non-album tracks?|title|audio cd|youtube"
    r"|разные исполнители|неизвест\w+( \w+)?|不明な\w+|未知\w*|群星|(https?://|www\.)\S+"
)
_GUESTS = re.compile(r"\s[(\[]?(feat\.?|ft\.?|featuring)\s.*")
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
def _name(text: str | None) -> str:
    """Empty for a name that names nobody."""
    name = fold(text or "")
    bare = name.strip("<>[]()?-_* ")
    return "" if not bare or _NOBODY.fullmatch(bare) or _NOBODY.fullmatch(name) else _GUESTS.sub("", name)


def _numbered_like_an_album(tracks: Sequence[Credits]) -> bool:
    found = (_LEADING_NUMBER.match(os.path.basename(track.path)) for track in tracks)
    numbers = {track.track_number or (match and int(match[1])) or 0 for track, match in zip(tracks, found, strict=True)}
    return len(numbers) == len(tracks) >= 3 and min(numbers) >= 1 and max(numbers) <= len(tracks) + 2


def _number(keys: Sequence[Hashable]) -> NDArray[np.int32]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) if key else -1 for key in keys], np.int32)


def relate(tracks: Sequence[Credits]) -> Relations:
    """An album is known by its artist as well as its name, and being on one compilation relates nobody."""
    artists = [(not track.compilation and _name(track.album_artist)) or _name(track.artist) for track in tracks]
    albums: list[Hashable] = [
        artist and (artist, _name(track.album) or row)
        for row, (track, artist) in enumerate(zip(tracks, artists, strict=True))
    ]
    presumed = np.zeros(len(tracks), bool)

    folders = defaultdict(list)
    for row, track in enumerate(tracks):
        folders[os.path.dirname(track.path)].append(row)
    for folder, rows in folders.items():
        if any(artists[row] for row in rows) or not 2 <= len(rows) <= LARGEST_ALBUM or len(folders) == 1:
            continue
        inside = [tracks[row] for row in rows]
        various = any(t.compilation or fold(t.album_artist or t.artist or "").startswith("va") for t in inside)
        if not various and len({_name(track.album) for track in inside}) == 1:
            presumed[rows] = not _numbered_like_an_album(inside)
            for row in rows:
                albums[row] = folder
    return Relations(_number(albums), _number(artists), presumed)
