"""Text in tags that state no encoding, or whose Latin-1 is really the code page of the computer that wrote them."""

import re
from collections.abc import Iterable
from typing import Self

from organizer.audio.tags.edit import decoded

# Anything but the letters and punctuation of Western titles, or three of those beyond ASCII in a row. Cyrillic, Greek
# and East Asian text read as Windows-1252 has one or the other within a word.
_NOT_WESTERN = re.compile(r"[^\0-\x7fÀ-ÿŠšŽžŒœ‘’“”–—…•€¡¿«»°ºª´`·©®™§½²\xa0]|[^\0-\x7f]{3}")


class Undeclared(str):
    """Text as a Western reader shows it. `raw` may mean other characters."""

    raw: bytes

    def __new__(cls, shown: str, raw: bytes = b"") -> Self:
        text = super().__new__(cls, shown)
        text.raw = raw
        return text


def undeclared_text(data: bytes) -> str:
    """Most programs write UTF-8, and Windows its own code page."""
    data = data.partition(b"\0")[0]
    text = decoded(data)
    return Undeclared(data.decode("cp1252", "replace"), data) if text is None else text


def in_other_code_page(values: Iterable[object]) -> bool:
    """Whether the values of one tag hold text that is neither Unicode nor Western."""
    texts = (value.raw.decode("cp1252", "replace") for value in values if isinstance(value, Undeclared))
    return any(_NOT_WESTERN.search(text) or re.fullmatch(r"[^A-Za-z]*[À-ÿ]{2}[^A-Za-z]*", text) for text in texts)
