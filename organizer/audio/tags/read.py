"""The few tags that the library keeps about a track."""

import re
from dataclasses import dataclass
from typing import Any

from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.layers import Layer, read_layers

_ITUNES = "----:com.apple.itunes:"

# Each field's keys in ID3, Vorbis comments and APEv2, MP4, ASF, RIFF INFO and AIFF. No two formats' keys clash.
KEYS = {
    "title": ("TIT2", "title", "©nam", "inam"),
    "artist": ("TPE1", "artist", "©art", "author", "iart"),
    "album": ("TALB", "album", "©alb", "wm/albumtitle", "iprd"),
    "album_artist": ("TPE2", "albumartist", "album artist", "album_artist", "aart", "wm/albumartist"),
    "track_number": ("TRCK", "tracknumber", "track", "trkn", "wm/tracknumber", "itrk", "iprt"),
    "compilation": ("TCMP", "TXXX:compilation", "compilation", "cpil", "wm/iscompilation"),
    "genre": ("TCON", "TXXX:genre", "genre", "©gen", _ITUNES + "genre", "wm/genre", "wm/genreid", "ignr"),
    "mood": ("TMOO", "TXXX:mood", "mood", _ITUNES + "mood", "wm/mood"),
}


@dataclass(frozen=True)
class Tags:
    title: str | None = None
    artist: str | None = None
    album: str | None = None
    album_artist: str | None = None
    track_number: int | None = None
    genres: tuple[str, ...] = ()
    mood: str | None = None
    compilation: bool = False

    @property
    def genre(self) -> str | None:
        """All the genres as one text."""
        return "; ".join(self.genres) or None

    def texts(self, field: str) -> list[str]:
        """The values of "genre" or "mood"."""
        return list(self.genres) if field == "genre" else [self.mood] if self.mood else []


def read_tags(path: str) -> Tags:
    """Read a file's tags. A format without tags that we know has none; damaged ones raise TagError."""
    with open(path, "rb") as file:
        return summarise(read_layers(file, partial=True))


def summarise(layers: list[Layer]) -> Tags:
    """Take each field from the first tag that has it."""
    number = re.match(r"\(?([0-9]{1,6})\b", _text(layers, "track_number") or "")
    genres = (genre_names(_values(layer, "genre")) for layer in layers)
    return Tags(
        title=_text(layers, "title"),
        artist=_text(layers, "artist"),
        album=_text(layers, "album"),
        album_artist=_text(layers, "album_artist"),
        track_number=(int(number[1]) or None) if number else None,
        genres=next(filter(None, genres), ()),
        mood=_text(layers, "mood"),
        compilation=(_text(layers, "compilation") or "").lower() in ("1", "true", "yes"),
    )


def _text(layers: list[Layer], field: str) -> str | None:
    texts = ("; ".join(dict.fromkeys(_values(layer, field))) for layer in layers)
    return next(filter(None, texts), None)


def _values(layer: Layer, field: str) -> list[str]:
    """The values under the first of a field's keys that has any."""
    for key in KEYS[field]:
        values: list[Any] = [value for value in layer.fields.get(key, ()) if isinstance(value, str | int | tuple)]
        texts = [text.strip() for value in values for text in str(value).split("\0") if text.strip()]
        if genre_names(texts) if field == "genre" else texts:
            return texts
    return []
