"""The atoms of MP4 and QuickTime files, and the several places in which muxers put tags among them."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.edit import decoded
from organizer.audio.tags.errors import TagError

# Where iTunes keeps its tags, and every tagger looks.
ITUNES_PATH = (b"moov", b"udta", b"meta", b"ilst")
# The atoms that may lead to tags.
_INSIDE = {b"": (b"moov",), b"moov": (b"udta", b"meta", b"trak"), b"trak": (b"udta", b"meta"), b"udta": (b"meta",)}
_TEXTS = {b"\xa9nam": "title", b"\xa9ART": "artist", b"aART": "album_artist", b"\xa9alb": "album", b"\xa9gen": "genre"}
_TEXTS_3GP = {b"titl": "title", b"perf": "artist", b"albm": "album", b"gnre": "genre"}


class Atom(NamedTuple):
    name: bytes
    start: int
    data_start: int
    end: int

    def read(self, file: BinaryIO) -> bytes:
        file.seek(self.data_start)
        return file.read(self.end - self.data_start)


class TagList(NamedTuple):
    """An item list (ilst), or user data (udta), whose children QuickTime and 3GPP use as tags."""

    # From the whole file down to the list.
    path: tuple[Atom, ...]
    items: list[Atom]
    # QuickTime's metadata names an item by its number in this list, from 1.
    keys: list[str]


def atom(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(data), name) + data


def whole_file(file: BinaryIO) -> Atom:
    return Atom(b"", 0, 0, file.seek(0, os.SEEK_END))


def first_child_at(file: BinaryIO, parent: Atom) -> int:
    """ISO's meta starts with a version and flags, and QuickTime's does not. Keys start with those and a count."""
    file.seek(parent.data_start)
    return parent.data_start + (
        8 if parent.name == b"keys" else 4 * (parent.name == b"meta" and file.read(4) == bytes(4))
    )


def children(file: BinaryIO, parent: Atom, *, strict: bool = True) -> list[Atom]:
    """Without `strict`, those before any damage."""
    at, atoms = first_child_at(file, parent), []
    while at + 8 <= parent.end:
        file.seek(at)
        size, name = struct.unpack(">I4s", file.read(8))
        data_start = at + 8
        if size == 1:
            size, data_start = int.from_bytes(file.read(8)), at + 16
        elif size == 0 and not parent.name:
            size = parent.end - at
        if not data_start <= at + size <= parent.end:
            file.seek(at)
            # A download cut short, or junk at the end of the file, is no reason not to tag it.
            if strict and parent.name and file.read(parent.end - at).strip(b"\0"):
                raise TagError(f"the MP4 atom {parent.name.decode('latin-1')!a} is damaged")
            break
        atoms.append(Atom(name, at, data_start, at + size))
        at += size
    return atoms


def itunes_path(file: BinaryIO, *, strict: bool = True) -> tuple[Atom, ...]:
    """The whole file, then the atoms of ITUNES_PATH as far as they exist."""
    path = [whole_file(file)]
    for name in ITUNES_PATH:
        if not (atom := next((atom for atom in children(file, path[-1], strict=strict) if atom.name == name), None)):
            break
        path.append(atom)
    return tuple(path)


def tag_lists(file: BinaryIO, path: tuple[Atom, ...]) -> Iterator[TagList]:
    """Those within the last atom of `path`."""
    parent, inside = path[-1], children(file, path[-1], strict=False)
    if parent.name == b"udta":
        yield TagList(path, inside, [])
    for atom in inside:
        if atom.name in _INSIDE.get(parent.name, ()):
            yield from tag_lists(file, (*path, atom))
        elif (parent.name, atom.name) == (b"meta", b"ilst"):
            keys = [key for each in inside if each.name == b"keys" for key in children(file, each, strict=False)]
            names = [key.read(file).decode(errors="replace").lower() for key in keys]
            names = [name.removeprefix("com.apple.quicktime.") for name in names]
            yield TagList((*path, atom), children(file, atom, strict=False), names)


def text_field(tags: TagList, item: Atom) -> str | None:
    """What an item is called in `read.KEYS`, if it is a plain text."""
    if 0 < (number := int.from_bytes(item.name)) <= len(tags.keys):
        return tags.keys[number - 1] if "artwork" not in tags.keys[number - 1] else None
    return _TEXTS.get(item.name) or (_TEXTS_3GP.get(item.name) if tags.path[-1].name == b"udta" else None)


def holds_data_atoms(file: BinaryIO, item: Atom) -> bool:
    file.seek(item.data_start + 4)
    return item.end - item.data_start >= 16 and file.read(4) == b"data"


def item_text(file: BinaryIO, tags: TagList, item: Atom) -> str | None:
    """None if it cannot be decoded. Several values are separated by NUL."""
    if tags.path[-1].name == b"ilst" or holds_data_atoms(file, item):
        parts = children(file, item, strict=False)
        return decoded(b"\0".join(part.read(file)[8:] for part in parts if part.name == b"data"))
    data = item.read(file)
    if item.name in _TEXTS_3GP:
        # A version, flags and a language come first.
        text = decoded(data[6:], "utf-16" if data[6:8] == b"\xfe\xff" else "utf-8")
        return text and text.partition("\0")[0]
    # QuickTime has a length and a language. Some muxers leave both out.
    size = int.from_bytes(data[:2])
    data = data[4 : 4 + size] if size <= len(data) - 4 else data
    return decoded(data, "utf-16" if data[:2] == b"\xfe\xff" else "utf-8") or data.decode("mac-roman")
