"""Compare and show the text that people and their files supply."""

import re
import unicodedata

# Control characters, line separators, direction overrides, and the surrogates that stand for undecodable bytes.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# On other letters a mark may be no accent: it tells й from и, and ガ from カ.
_ACCENTS = re.compile("[\u0300-\u036f](?<=[a-zα-ω].)[\u0300-\u036f]*")
# Unicode does not decompose these.
_PLAIN = (
    dict.fromkeys("‘’‚‛′`´ʼ", "'")
    | dict.fromkeys("“”„‟″«»", '"')
    | dict.fromkeys("‐‑‒–—―−", "-")
    | {"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
)
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")  # Several times as fast as str.translate on other scripts.


def fold(text: str) -> str:
    """The form in which two names count as the same: letter case, spacing and Unicode composition are ignored."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def simplify(text: str) -> str:
    """As `fold`, and also without accents on Latin letters and with plain quotes and dashes: what people type."""
    if text.isascii():
        return " ".join(text.lower().replace("`", "'").split())
    bare = _plain(_ACCENTS.sub("", unicodedata.normalize("NFKD", _plain(text)).casefold()))
    return " ".join(unicodedata.normalize("NFC", bare).split())


def _plain(text: str) -> str:
    return _NOT_PLAIN.sub(lambda match: _PLAIN[match[0]], text)


def printable(text: object) -> str:
    """One line that is safe for any terminal or page, with what cannot be shown written as an escape."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1].replace("\\udc", "\\x"), str(text))


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
