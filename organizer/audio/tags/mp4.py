"""Replace the genre and mood in the item list of an MP4 file, moov/udta/meta/ilst."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.genre_codes import NAMES

_PATH = (b"moov", b"udta", b"meta", b"ilst")
_ITUNES = b"com.apple.iTunes"
# The atoms that lead to tables of positions in the file.
_CONTAINERS = {b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf", b"mfra"}


class Atom(NamedTuple):
    name: bytes
    start: int
    data_start: int
    end: int


def edit_mp4(edit: Edit, start: int, carried: Carried) -> None:
    if start:
        raise TagError("an MP4 file with an ID3 tag in front cannot be preserved")
    root = Atom(b"", 0, 0, edit.length)
    path, siblings = [root], _children(edit, root)
    for name in _PATH:
        if not (atom := next((atom for atom in siblings if atom.name == name), None)):
            break
        path.append(atom)
        siblings = _children(edit, atom)
        if name == b"meta" and any(child.name == b"keys" for child in siblings):
            raise TagError("QuickTime metadata with keys cannot be preserved")
    parent = path[-1]
    if parent is root:
        raise TagError("the MP4 file has no index (moov)")

    new = b"".join(_item(field, text) for field, text in edit.values.items())
    if parent.name == b"ilst":
        kept, _ = edit.sift(siblings, partial(_classify, edit))
        for item in set(siblings) - set(kept):
            edit.replace(item.start, item.end, b"")
    for name in reversed(_PATH[len(path) - 1 :]):
        handler = bytes(4) + _atom(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) if name == b"meta" else b""
        new = _atom(name, handler + new)
    at = siblings[-1].end if siblings else parent.data_start + 4 * (parent.name == b"meta")
    edit.replace(at, at, new)

    # Sizes change from the inside out, until free space takes up the difference. Failing that, the audio moves.
    growth = edit.growth
    for outer, atom in reversed(list(zip(path, path[1:], strict=False))):
        _resize(edit, atom, growth)
        if _absorb(edit, outer, atom, growth):
            return
    if growth:
        _shift_positions(edit, root, path[1].start, growth)


def _children(edit: Edit, parent: Atom) -> list[Atom]:
    at, atoms = parent.data_start, []
    # ISO's meta starts with a version and flags, and QuickTime's does not.
    if parent.name == b"meta" and edit.read(at, at + 4) == bytes(4):
        at += 4
    while at + 8 <= parent.end:
        size, name = struct.unpack(">I4s", edit.read(at, at + 8))
        data_start = at + 8
        if size == 1:
            size, data_start = int.from_bytes(edit.read(at + 8, at + 16)), at + 16
        elif size == 0 and not parent.name:
            size = parent.end - at
        if not data_start <= at + size <= parent.end:
            # A download cut short, or junk at the end of the file, is no reason not to tag it.
            if not parent.name or not edit.read(at, parent.end).strip(b"\0"):
                break
            raise TagError(f"the MP4 atom {parent.name.decode('latin-1')!a} is damaged")
        atoms.append(Atom(name, at, data_start, at + size))
        at += size
    return atoms


def _atom(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(data), name) + data


def _item(field: str, text: str) -> bytes:
    data = _atom(b"data", struct.pack(">II", 1, 0) + text.encode())
    if field == "genre":
        return _atom(b"\xa9gen", data)
    return _atom(b"----", _atom(b"mean", bytes(4) + _ITUNES) + _atom(b"name", bytes(4) + b"MOOD") + data)


def _classify(edit: Edit, item: Atom) -> tuple[str | None, str | None]:
    if item.name not in (b"\xa9gen", b"gnre", b"----"):
        return None, None
    parts = [(part.name, edit.read(part.data_start, part.end)[4:]) for part in _children(edit, item)]
    value = b"\0".join(data[4:] for name, data in parts if name == b"data")
    if item.name == b"gnre":
        code = int.from_bytes(value)
        return "genre", ["", *NAMES][code] if code <= len(NAMES) else None
    if item.name == b"\xa9gen":
        return "genre", decoded(value)
    named = dict(parts)
    if named.get(b"mean", b"").lower() != _ITUNES.lower():
        return None, None
    return named.get(b"name", b"").decode("latin-1").lower(), decoded(value)


def _resize(edit: Edit, atom: Atom, growth: int) -> None:
    size = atom.end - atom.start + growth
    if atom.data_start - atom.start == 16:
        edit.overwrite(atom.start + 8, size.to_bytes(8))
    else:
        edit.overwrite(atom.start, size.to_bytes(4))


def _absorb(edit: Edit, outer: Atom, atom: Atom, growth: int) -> bool:
    """Shrink or grow empty space right beside the atom, if there is enough."""
    for free in _children(edit, outer):
        size = free.end - free.start - growth
        beside = free.name == b"free" and (free.start == atom.end or free.end == atom.start)
        if beside and 8 <= size < 1 << 24 and not edit.read(free.data_start, free.end).strip(b"\0"):
            edit.replace(free.start, free.end, _atom(b"free", bytes(size - 8)))
            return True
    return False


def _shift_positions(edit: Edit, parent: Atom, beyond: int, growth: int) -> None:
    for atom in _children(edit, parent):
        if atom.name in _CONTAINERS:
            _shift_positions(edit, atom, beyond, growth)
        elif atom.name == b"saio" and parent.name == b"stbl":
            raise TagError("an encrypted MP4 file with no room for tags cannot be preserved")
        elif atom.name in (b"stco", b"co64", b"tfhd", b"tfra"):
            data = bytearray(edit.read(atom.data_start, atom.end))
            for at, number in _positions(atom.name, data):
                if (position := number.unpack_from(data, at)[0]) > beyond:
                    number.pack_into(data, at, position + growth)
            edit.replace(atom.data_start, atom.end, bytes(data), is_table=True)


def _positions(name: bytes, data: bytearray) -> Iterator[tuple[int, struct.Struct]]:
    """Where in this atom's data the positions stand, and how wide they are."""
    number = struct.Struct(">I" if name == b"stco" or (name == b"tfra" and data[0] == 0) else ">Q")
    if name == b"tfhd":
        first, count, stride = 8, data[3] & 1, 8
    elif name == b"tfra":
        # Each entry has a time, a position, and three numbers whose widths the header gives.
        widths = sum((data[11] >> shift & 3) + 1 for shift in (0, 2, 4))
        first, count, stride = 16 + number.size, int.from_bytes(data[12:16]), 2 * number.size + widths
    else:
        first, count, stride = 8, int.from_bytes(data[4:8]), number.size
    return ((first + index * stride, number) for index in range(count))
