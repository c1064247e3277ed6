"""Turn the bytes of a sheet or a playlist into text, and tell text that was read in the wrong encoding."""

import codecs
import re
from typing import NamedTuple

from organizer.errors import OrganizerError

WESTERN = "windows-1252"  # Excel's plain "CSV" in Western Europe and the Americas.
ADVICE = "Save it as UTF-8, or name its encoding, such as --encoding windows-1251."

# The letters beyond a to z of French, German, Spanish, Portuguese, Italian and Catalan, Scandinavian, Finnish and
# Estonian, and Icelandic. Turkish "şarkı" is misread as "þarký", so an Icelandic word needs a mark of its own.
_ALPHABETS = ("àâæçéèêëîïôœùûüÿ", "äöüßé", "áéíñóúü", "áâãàçéêíóôõúü", "àçèéìíïòóùúü", "åäöæøéü", "äöõüšž")
_ICELANDIC, _ONLY_ICELANDIC = set("ðþýöáéíóúæ"), re.compile("[áéíóúæ]|[fg]ð|^ný|^þ([jrv]|ung)")
_SIGNS = set("‘’“”„«»–—…·•´°ªº¡¿€£©®™×\N{NO-BREAK SPACE}")
_WORDS = re.compile("[a-zA-Z\x80-\U0010ffff]+")
_IMPOSSIBLE = re.compile(
    "[ÂÃÄÅ][^\x00-\x7fÀ-ÿ]|â€"  # UTF-8, whose "é" becomes "Ã©" and whose apostrophe "â€™".
    "|^[^a-zA-Z]{2,}$|[^a-zA-Z]{4}"  # Another script: a whole word, or four in a row, of accented letters and signs.
    "|[a-z][À-ÞŠŽŒŸ]"  # A capital within a word, from the code pages of old Macs.
    "|[ªº¿£©®][a-z]|[a-z]¿|[a-z]{2}[ªº]"  # A sign in place of a letter: Romanian "ş", Polish "ż" and "Ł".
)
# Windows-1250's letters, misread as Western ones in places where the West does not put those. For words in lower case.
_MISPLACED = re.compile(
    "ã(?![oes]|$)|(ic|sc|[ae]r|as|[nr]al|lad)ã$"  # Romanian "ă": Muzică, populară; but Cristã, Alemã.
    "|œ(?![ui])|ñ(?![aeiouáéíóú])|ê([dkwz]|c[aeiy])"  # Polish "ś", "ń" and "ę": Tańce, Kolędy.
    "|è[aeojk]|[aeiou]èn[aioáéí]$|[aeio]æ"  # Czech, Slovak and Croatian "č" and "ć": Taneční, Klasična, Domaća.
    "|ì[b-df-hj-np-tv-z]|í.*[ìò]|ù[lvz]"  # Czech "ě", "ň" and "ů": Dětské, Písně, Různé.
    "|õ([aá]|s?$)|û(?![clmnrt])"  # Hungarian "ő" and "ű": Előadás, Pörgős, Műdal.
)


class Decoded(NamedTuple):
    text: str
    assumed: bool  # It was taken for Windows-1252 only because it is not Unicode, so its words need checking.
    code_page: str | None  # The encoding, if it took each byte for a letter. Such a one accepts nearly anything.

    def misread(self, part: str) -> bool:
        """Whether this part of the text seems to be in another encoding, as in a file that was joined from two."""
        if self.code_page is None or part.isascii():
            return False
        return _is_utf8(part.encode(self.code_page)) or (self.assumed and not looks_western(part))


def decode(data: bytes, name: object, encoding: str | None = None) -> Decoded:
    """A byte order mark decides, then `encoding`. Without either, what is not UTF-8 counts as Windows-1252."""
    stated, is_utf8 = _marked(data) or encoding, _is_utf8(data)
    chosen = stated or ("utf-8" if is_utf8 else WESTERN)
    try:
        text = data.decode(chosen)
    except (LookupError, TypeError):
        raise OrganizerError(f"There is no encoding {encoding!r}. Try windows-1251, shift-jis or mac-roman.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        what = stated.removesuffix("-sig") if stated else "UTF-8 or Windows-1252"
        raise OrganizerError(f"{name} is not {what}, from line {line} on. {ADVICE}") from None
    if "\0" in text:
        raise OrganizerError(f"{name} is not text, or is UTF-16 without a byte order mark. {ADVICE}")
    # Other encodings seldom give valid UTF-8, but a few Chinese words can, so neither reading is taken on trust.
    if is_utf8 and not data.isascii() and b"\0" not in data and text != data.decode("utf-8-sig"):
        raise OrganizerError(f"{name} looks like UTF-8, not {chosen}. Save it as UTF-8 and leave out --encoding.")
    return Decoded(text, not stated and chosen == WESTERN, chosen if len(text) == len(data) else None)


def looks_western(text: str) -> bool:
    """Whether each word could be of a Western European language. Misread text is all accented letters and signs."""
    return text.isascii() or all(map(_is_western_word, _WORDS.findall(text)))


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _marked(data: bytes) -> str | None:
    marks = {codecs.BOM_UTF32_LE: "utf-32", codecs.BOM_UTF32_BE: "utf-32", codecs.BOM_UTF8: "utf-8-sig"}
    marks |= {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
    return next((encoding for mark, encoding in marks.items() if data.startswith(mark)), None)


def _is_western_word(word: str) -> bool:
    letters = {letter for letter in word.lower() if not letter.isascii()} - _SIGNS
    in_one_alphabet = any(letters.issubset(alphabet) for alphabet in _ALPHABETS) or (
        letters <= _ICELANDIC and bool(_ONLY_ICELANDIC.search(word.lower()))
    )
    return in_one_alphabet and not _IMPOSSIBLE.search(word) and not _MISPLACED.search(word.lower())
