"""Fields to copy into a new tag.

Readers take the best tag that a file has and ignore the rest, so a new one with just a genre would hide the title.
"""

import re
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from organizer.audio.tags.code_pages import Undeclared, in_other_code_page
from organizer.audio.tags.cover import pictures
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.genre_codes import genre_names
from organizer.audio.tags.layers import Layer


class Names(NamedTuple):
    """What a field is called, where that is not its name in a Vorbis comment."""

    id3: str | None = None
    info: str | None = None
    ape: str | None = None


FIELDS = {
    "TITLE": Names("TIT2", "INAM"),
    "ARTIST": Names("TPE1", "IART"),
    "ALBUM": Names("TALB", "IPRD"),
    "ALBUMARTIST": Names("TPE2", ape="ALBUM ARTIST"),
    "TRACKNUMBER": Names("TRCK", "IPRT", "TRACK"),
    "DISCNUMBER": Names("TPOS", ape="DISC"),
    "DATE": Names("TDRC", "ICRD", "YEAR"),
    "GENRE": Names("TCON", "IGNR"),
    "MOOD": Names("TMOO"),
    "COMMENT": Names("COMM", "ICMT"),
    "LYRICS": Names("USLT"),
    "COMPOSER": Names("TCOM", "IMUS"),
    "LYRICIST": Names("TEXT", "IWRI"),
    "CONDUCTOR": Names("TPE3"),
    "REMIXER": Names("TPE4", "IEDT", "MIXARTIST"),
    "SUBTITLE": Names("TIT3"),
    "COMPILATION": Names("TCMP"),
    "BPM": Names("TBPM", "IBPM"),
    "INITIALKEY": Names("TKEY"),
    "COPYRIGHT": Names("TCOP", "ICOP"),
    "LABEL": Names("TPUB", "IPUB"),
    "ISRC": Names("TSRC", "ISRC"),
    "LANGUAGE": Names("TLAN", "ILNG"),
    "MEDIA": Names("TMED", "IMED"),
    "ENCODEDBY": Names("TENC", "ITCH"),
    "ENCODING": Names("TSSE", "ISFT"),
    "ARRANGER": Names(info="IENG"),
    "PERFORMER": Names(info="ISTR"),
    "ARTISTWEBPAGE": Names(info="IBSU"),
    "DISCSUBTITLE": Names(info="PRT1"),
    "ENCODINGTIME": Names(info="IDIT"),
    "RELEASECOUNTRY": Names(info="ICNT"),
    "RELEASESTATUS": Names(ape="MUSICBRAINZ_ALBUMSTATUS"),
    "RELEASETYPE": Names(ape="MUSICBRAINZ_ALBUMTYPE"),
}
_FROM_ID3 = {names.id3: field for field, names in FIELDS.items() if names.id3} | {"TYER": "DATE"}
_FROM_INFO = {names.info: field for field, names in FIELDS.items() if names.info} | {"ITRK": "TRACKNUMBER"}
_FROM_APE = {names.ape: field for field, names in FIELDS.items() if names.ape}


class Carried(NamedTuple):
    fields: dict[str, list[str]]
    # Each picture's role and data.
    pictures: list[tuple[int, bytes]]
    # The kind of ID3 tag, if any, with text in an unknown code page. A new tag could only hide that text, or garble it.
    left_behind: str | None = None

    def check_complete(self) -> None:
        if self.left_behind:
            raise TagError(
                "its tag is in an old code page, and a new tag would hide the title "
                "(name the code page in the setting tags.code_page, such as cp1251)"
            )


NOTHING = Carried({}, [])


def carry_over(layers: list[Layer], replaced: Collection[str]) -> Carried:
    """Every text field of these tags but those being replaced, each from the first tag that has it."""
    fields: dict[str, list[str]] = {}
    unreadable: dict[str, str] = {}
    # No tag that we add outranks the other kinds.
    layers = [layer for layer in layers if layer.kind in ("id3", "id3v1", "ape", "info")]
    for layer in layers:
        legacy = in_other_code_page(chain(*layer.fields.values()))
        for key, values in layer.fields.items():
            name = _field_name(layer.kind, key.upper())
            texts = [str(value) for value in values if (isinstance(value, str) or key == "USLT") and str(value)]
            if name == "GENRE":
                texts = list(genre_names(texts))
            elif key == "TDRC":
                # mutagen forces any text into a date, and makes 0003-12 of 03/12.
                texts = [text for text in texts if not text.startswith("0")]
            if not (name and texts) or name.lower() in replaced or name in fields:
                continue
            if not (legacy and any(isinstance(value, Undeclared) for value in values)):
                fields[name] = _with_day(texts, layer) if key == "TYER" else texts
            # Readers that prefer a new tag to INFO or APE cannot decode such text there in any case.
            elif layer.kind.startswith("id3"):
                unreadable[name] = layer.kind
    left_behind = next((kind for name, kind in unreadable.items() if name not in fields), None)
    return Carried(fields, [picture for layer in layers for picture in pictures(layer)], left_behind)


def _with_day(year: list[str], layer: Layer) -> list[str]:
    """ID3v2.3 has the day and month in a frame of their own."""
    day = re.fullmatch(r"(\d{4}) (\d\d)(\d\d)", " ".join([*year, *layer.texts("TDAT")]))
    return [f"{day[1]}-{day[3]}-{day[2]}"] if day else year


def _field_name(kind: str, key: str) -> str | None:
    if kind == "info":
        return _FROM_INFO.get(key)
    if kind == "ape":
        return _FROM_APE.get(key, key)
    frame, _, description = key.partition(":")
    if frame == "COMM":
        # Comments with a description are programs' own notes.
        return "COMMENT" if description.startswith((":", "ID3V1")) else None
    if frame == "TXXX":
        return description if description.isascii() and description.isprintable() and "=" not in description else None
    return _FROM_ID3.get(frame)
