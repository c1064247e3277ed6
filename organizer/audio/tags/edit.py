"""What each format's editor works on.

An editor reads a file and says which spans of bytes to replace. It never writes, and all that lies outside those spans
is copied as it is. Inside them it copies every entry but the genre and mood as bytes, understood or not.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple, TypeVar

from organizer.audio.tags.errors import TagError

Entry = TypeVar("Entry")


class Splice(NamedTuple):
    start: int
    end: int
    data: bytes
    # A table of numbers that all moved by one amount, which undo can store in a few bytes.
    is_table: bool = False


@dataclass
class Edit:
    file: BinaryIO
    # The new text for "genre", "mood" or both.
    values: dict[str, str]
    splices: list[Splice] = field(default_factory=list)
    # The old texts that go, by field. None stands for one that could not be decoded.
    displaced: list[tuple[str, str | None]] = field(default_factory=list)

    @property
    def length(self) -> int:
        return self.file.seek(0, os.SEEK_END)

    @property
    def growth(self) -> int:
        return sum(len(splice.data) - (splice.end - splice.start) for splice in self.splices)

    def read(self, start: int, end: int) -> bytes:
        if not 0 <= start <= end <= self.length:
            raise TagError("a tag or header reaches past the end of the file")
        self.file.seek(start)
        return self.file.read(end - start)

    def replace(self, start: int, end: int, data: bytes, *, is_table: bool = False) -> None:
        if self.read(start, end) != data:
            self.splices.append(Splice(start, end, data, is_table))

    def overwrite(self, start: int, data: bytes) -> None:
        self.replace(start, start + len(data), data)

    def sift(
        self, entries: Iterable[Entry], classify: Callable[[Entry], tuple[str | None, str | None]]
    ) -> tuple[list[Entry], dict[str, str]]:
        """Drop the entries that we replace; `classify` gives an entry's field and text.

        Returns the others, and the new values of the fields that were there.
        """
        kept, found = [], {}
        for entry in entries:
            name, text = classify(entry)
            if name in self.values:
                self.displaced.append((name, text))
                found[name] = self.values[name]
            else:
                kept.append(entry)
        return kept, found


def decoded(data: bytes, encoding: str = "utf-8") -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
