"""Give playlists names that are safe, and that differ from each other and from other people's."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count

from organizer.text import fold

# Whatever some reader takes for the end of a line.
LINE_BREAKS = "\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029"
# Those, other control characters, undecodable bytes, and what XML cannot hold.
_NOT_TEXT = re.compile(f"[{LINE_BREAKS}\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]+")
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³])(?= *(\.|$))", re.IGNORECASE)
LONGEST_NAME = 200  # Bytes. File systems allow 255, which leaves room for a number and a suffix.


def one_line(text: str) -> str:
    return text if text.isprintable() else _NOT_TEXT.sub(" ", text)


def safe_name(title: str, longest: int = LONGEST_NAME) -> str:
    """A file name, without its suffix, that Linux, macOS and Windows all accept."""
    name = re.sub(r'[<>:"/\\|?*]', "_", one_line(unicodedata.normalize("NFC", title)))
    name = name.encode()[:longest].decode(errors="ignore").strip(". ") or "_"
    return f"_{name}" if _DEVICE.match(name) else name


class Namer:
    """Hands out names. They are compared as a file system that ignores letter case and composition would."""

    def __init__(self, foreign: Iterable[str] = ()) -> None:
        self._foreign = {fold(name): name for name in foreign}
        self._taken: set[str] = set()
        self.spared: list[str] = []  # The foreign names that were in the way.

    def take(self, stem: str, suffix: str = "", may_adopt: Callable[[str], bool] = lambda name: False) -> str:
        """The first free one of "Rock", "Rock (2)" and so on. `may_adopt` can claim a foreign name."""
        for number in count(1):
            name = f"{stem}{f' ({number})' if number > 1 else ''}{suffix}"
            if fold(name) in self._taken:
                continue
            if fold(name) not in self._foreign or may_adopt(name):
                break
            self.spared.append(self._foreign[fold(name)])
        self._taken.add(fold(name))
        return name
