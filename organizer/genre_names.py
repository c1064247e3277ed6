"""Genres as text: what may be a name, how a label is typed, and which spellings mean the same."""

import re
from functools import lru_cache

from organizer.errors import OrganizerError
from organizer.text import fold, printable, simplify

LONGEST_NAME = 100
MOST_PER_TRACK = 20  # Shops and databases give up to about ten.
NONE = "-"  # Typed in place of a genre: "none of my genres".

_REMEMBERED = 50_000  # A large collection repeats the same few thousand values.

# What shops, rippers and spreadsheets put in a field that they have nothing for, and YouTube's categories,
# which downloaders write as the genre. Its "Comedy" is a genre of records too.
_NO_GENRES = """other; others; unknown; unknown genre; genre; no genre; none; null; n/a; default; misc; miscellaneous;
    undefined; unspecified; unclassified; unclassifiable; uncategorized; untitled; various; audio; mp3; unbekannt;
    inconnu; desconocido; sconosciuto; onbekend; другое; неизвестно; music; people & blogs; entertainment;
    film & animation; gaming; education; howto & style; news & politics; nonprofits & activism; pets & animals;
    science & technology; sports; travel & events; autos & vehicles"""
_ADDRESS = re.compile(
    r"https?://|\bwww\.|\bt\.me/|^@\w+$|\w\.(com|net|org|info|biz|io|fm|ru|pk|in|to|cc|me|ws|se|de|uk|ir|xyz)\b(?![-.'])"
)
_DATE = re.compile(r"(19|20)\d\d([-./]\d\d?){0,2}")


def clean_name(typed: str) -> str:
    """The name without stray spaces. Raises OrganizerError if it cannot be a genre."""
    name = " ".join(typed.split())
    if not fold(name):
        raise OrganizerError("The genre is empty.")
    if len(name) > LONGEST_NAME:
        raise OrganizerError(f"The genre '{name[:30]}...' is longer than {LONGEST_NAME} characters.")
    if printable(name) != name or "\n" in typed.strip():
        raise OrganizerError(f"The genre '{printable(typed)}' holds a line break or a character that is not text.")
    return name


def single_name(typed: str) -> str:
    """As `clean_name`, where the signs that a label is typed with would be misread later."""
    name = clean_name(typed)
    if name == NONE or ";" in name or ">" in name:
        raise OrganizerError(f"'{name}' cannot be one genre's name: ';' separates genres, '>' nests them, '-' is none.")
    return name


def parse_label(typed: str) -> tuple[str, ...]:
    """The genres in "Jazz; Vocal", the main one first; none for "-". Each may name its parents: "House > Deep"."""
    parts = [part for part in typed.split(";") if part.strip()]
    # A word processor or a phone makes a dash of a hyphen that stands alone.
    if [simplify(part) for part in parts] == [NONE]:
        return ()
    names = tuple(" > ".join(lineage(part)) for part in parts or [typed])
    if len(names) > MOST_PER_TRACK:
        raise OrganizerError(f"A track may have {MOST_PER_TRACK} genres, not {len(names):,}.")
    return names


def lineage(typed: str) -> list[str]:
    """The names in "House > Deep House", the outermost first."""
    parts = typed.split(">")
    if len(parts) > 1 and not all(map(str.strip, parts)):
        raise OrganizerError(f"'{printable(typed.strip())}' needs a name on each side of '>'.")
    return [single_name(part) for part in parts]


@lru_cache(maxsize=_REMEMBERED)
def spelling_key(name: str) -> str:
    """The same for names that differ only in case, spacing, punctuation, accents, or "&", "and" and "n"."""
    # Signs are dropped one by one, since \w would drop the vowels of Indian scripts too.
    return re.sub(r"[\s!-/:-@\[-`{-~·•]", "", re.sub(r"&|\band\b", "n", simplify(name))) or fold(name)


_NO_GENRE_KEYS = frozenset(map(spelling_key, _NO_GENRES.split(";")))


@lru_cache(maxsize=_REMEMBERED)
def is_no_genre(value: str) -> bool:
    """Whether a value in a genre tag names no genre: a placeholder, a web address, a year, a site's category."""
    text = simplify(value)
    return (
        not any(map(str.isalnum, text))
        or spelling_key(text) in _NO_GENRE_KEYS
        or is_web_address(text)
        or bool(_DATE.fullmatch(text))
    )


def is_web_address(value: str) -> bool:
    """Whether it is one, or holds one."""
    return bool(_ADDRESS.search(value.strip().lower()))
