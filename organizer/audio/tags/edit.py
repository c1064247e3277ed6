"""What each format's editor works on.

An editor reads a file and says which spans of bytes to replace. It never writes, and all that lies outside those spans
is copied as it is. Inside them it copies every entry but the genre and mood as bytes, understood or not.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.errors import TagError

# The texts for "genre", "mood" or both. A field without any is removed.
Values = Mapping[str, Sequence[str]]
# By field and tag: the entries that the field had there, as stored.
Entries = dict[str, dict[str, list[bytes]]]


class Splice(NamedTuple):
    start: int
    end: int
    data: bytes
    # A table of numbers that all moved by one amount, which undo can store in a few bytes.
    is_table: bool = False


class Entry(NamedTuple):
    """One frame, comment or item of a tag."""

    raw: bytes
    field: str | None = None
    # None if it cannot be decoded. Several values are separated by NUL.
    text: str | None = None


@dataclass
class Edit:
    file: BinaryIO
    values: Values
    # Stands between several values in a tag that takes only one, or with `always_join` in every tag.
    separator: str = "; "
    always_join: bool = False
    # Entries to put back in place of `values`, in the tags that they came from.
    former: Entries = field(default_factory=dict)

    splices: list[Splice] = field(default_factory=list)
    # The entries that go: all together, and as a later edit would put them back.
    displaced: list[Entry] = field(default_factory=list)
    old_entries: Entries = field(default_factory=dict)
    # Whether several values went into one text in the main tag. None if there was no choice.
    joined: bool | None = None
    # What the user should know before this is written.
    notes: set[str] = field(default_factory=set)
    _tags_seen: Counter[str] = field(default_factory=Counter)

    @cached_property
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

    def keeps(self, entry: Entry) -> bool:
        return entry.field not in self.values

    def renew(
        self,
        kind: str,
        entries: Sequence[Entry],
        make: Callable[[str, Sequence[str]], Iterable[bytes]],
        *,
        main: bool = True,
        takes_lists: bool = True,
        is_new: bool = False,
    ) -> list[bytes]:
        """The entries that take the place of those that a tag does not keep. `make(field, texts)` builds them.

        A tag that is not the `main` one gets only the fields that it had. One that `is_new` hid no other tag before,
        so its lack of a field is not a state to return to.
        """
        self._tags_seen[kind] += 1
        tag, added = f"{kind} {self._tags_seen[kind]}", []
        for name, texts in self.values.items():
            old = [entry for entry in entries if entry.field == name]
            self.displaced += old
            if old or not is_new:
                self.old_entries.setdefault(name, {})[tag] = [entry.raw for entry in old]
            if tag in self.former.get(name, ()):
                added += self.former[name][tag]
            elif texts and (main or old):
                if len(texts) > 1 and main and takes_lists:
                    self.joined = self.always_join
                added += make(name, texts if takes_lists and not self.always_join else [self.separator.join(texts)])
        return added


def decoded(data: bytes, encoding: str = "utf-8") -> str | None:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError:
        return None
