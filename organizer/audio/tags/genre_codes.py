"""The numbered genres of ID3v1, which turn up as `17` or `(17)` in every kind of tag."""

import re
from collections.abc import Iterable
from functools import lru_cache

from mutagen.id3 import TCON

NAMES: list[str] = TCON.GENRES
NO_CODE = 255

_NAME_OF = {str(code): NAMES[code] if code < len(NAMES) else "" for code in range(256)} | {"RX": "Remix", "CR": "Cover"}
_CODE_OF = {name.casefold(): code for code, name in enumerate(NAMES)}
_PLACEHOLDERS = {"", "other", "unknown", "unknown genre", "<unknown>", "(null)"}
_CODED = re.compile(r"((?:\((?:[0-9]{1,3}|RX|CR)\))*)(.*)", re.DOTALL)


def code_of(genre: str) -> int:
    return _CODE_OF.get(genre.casefold(), NO_CODE)


def is_code(genre: str) -> bool:
    return _decode(genre) != [genre]


def code_at_start(genre: str) -> str | None:
    """The numbered genre that FFmpeg makes of a name such as "80s" in ID3, where it reads no further than a number."""
    number = re.match(r"\s*\(?\s*\+?0*([0-9]{1,3})(?![0-9])", genre)
    return _NAME_OF.get(number[1]) if number else None


def starts_with_brackets(genre: str) -> bool:
    """TagLib takes them for a code in ID3, whatever they hold."""
    return genre.startswith("(") and ")" in genre


@lru_cache(maxsize=2000)
def needs_care(genre: str) -> bool:
    """Whether some reader would get this name wrong if it were written as it is."""
    return is_code(genre) or bool(code_at_start(genre)) or starts_with_brackets(genre)


def single_genres(texts: Iterable[str], separator: str) -> list[str]:
    """What these values come to however they were joined, by us with `separator` or by another tagger."""
    between = f"{re.escape(separator)}|[;/,\0]"
    return list(genre_names(part for name in genre_names(texts) for part in re.split(between, name)))


def genre_names(values: Iterable[str]) -> tuple[str, ...]:
    """The distinct genres that these tag values stand for: codes become names, and placeholders are dropped."""
    names: dict[str, str] = {}
    for value in values:
        for name in _decode(value.strip()):
            if name.casefold() not in _PLACEHOLDERS:
                names.setdefault(name.casefold(), name)
    return tuple(names.values())


def _decode(value: str) -> list[str]:
    if value.isascii() and value.isdigit() and len(value) <= 3:
        return [_NAME_OF.get(str(int(value)), value)]
    if value in _NAME_OF:
        return [_NAME_OF[value]]
    match = _CODED.fullmatch(value)
    assert match
    codes = [code.lstrip("0") or "0" for code in re.findall(r"\w+", match[1])]
    if not all(code in _NAME_OF for code in codes):
        return [value]
    # ID3v2.3 doubles a bracket that starts a name.
    rest = match[2].strip()
    return [_NAME_OF[code] for code in codes] + [rest[1:] if rest.startswith("((") else rest]
