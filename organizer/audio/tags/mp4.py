"""Replace the genre and mood of an MP4 file: in iTunes' item list, which then is the only place that has them."""

import struct
from collections import Counter
from collections.abc import Iterator, Sequence

from organizer.audio.tags import atoms
from organizer.audio.tags.atoms import ITUNES_PATH, Atom, TagList, children
from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.genre_codes import NAMES

_ITUNES = b"com.apple.iTunes"
# The atoms that lead to tables of positions in the file.
_CONTAINERS = {b"moov", b"trak", b"mdia", b"minf", b"stbl", b"moof", b"traf", b"mfra"}

# By how much the last atom of each path grows.
_Growth = Counter[tuple[Atom, ...]]


def edit_mp4(edit: Edit, start: int, carried: Carried) -> None:
    if start:
        raise TagError("an MP4 file with an ID3 tag in front cannot be preserved")
    path = atoms.itunes_path(edit.file)
    if len(path) == 1:
        raise TagError("the MP4 file has no index (moov)")
    growth: _Growth = Counter()
    siblings = children(edit.file, path[-1])

    listed = [_itunes_entry(edit, item) for item in siblings] if path[-1].name == b"ilst" else []
    new = b"".join(edit.renew("mp4", listed, _itunes_item, is_new=not listed))
    for item, entry in zip(siblings, listed, strict=False):
        if not edit.keeps(entry):
            edit.replace(item.start, item.end, b"")
    for name in reversed(ITUNES_PATH[len(path) - 1 :] if new else ()):
        handler = bytes(4) + atoms.atom(b"hdlr", bytes(8) + b"mdirappl" + bytes(9)) if name == b"meta" else b""
        new = atoms.atom(name, handler + new)
    at = siblings[-1].end if siblings else atoms.first_child_at(edit.file, path[-1])
    edit.replace(at, at, new)
    growth[path] = edit.growth

    for tags in atoms.tag_lists(edit.file, path[:2]):
        before = edit.growth
        if tags.path == path and path[-1].name == b"ilst":  # Only its items with QuickTime's numbered keys are left.
            _clear(edit, "keys", tags._replace(items=[item for item in tags.items if item.name.startswith(b"\0")]))
        else:
            _clear(edit, b"/".join(atom.name for atom in tags.path).decode(), tags)
        growth[tags.path] += edit.growth - before
    _make_room(edit, growth)


def _data_atoms(texts: Sequence[str]) -> bytes:
    return b"".join(atoms.atom(b"data", struct.pack(">II", 1, 0) + text.encode()) for text in texts)


def _itunes_item(field: str, texts: Sequence[str]) -> list[bytes]:
    if field == "genre":
        return [atoms.atom(b"\xa9gen", _data_atoms(texts))]
    name = atoms.atom(b"mean", bytes(4) + _ITUNES) + atoms.atom(b"name", bytes(4) + b"MOOD")
    return [atoms.atom(b"----", name + _data_atoms(texts))]


def _itunes_entry(edit: Edit, item: Atom) -> Entry:
    if item.name not in (b"\xa9gen", b"gnre", b"----"):
        return Entry(b"")
    raw = edit.read(item.start, item.end)
    parts = [(part.name, part.read(edit.file)[4:]) for part in children(edit.file, item)]
    value = b"\0".join(data[4:] for name, data in parts if name == b"data")
    if item.name == b"gnre":
        code = int.from_bytes(value)
        return Entry(raw, "genre", ["", *NAMES][code] if code <= len(NAMES) else None)
    if item.name == b"\xa9gen":
        return Entry(raw, "genre", decoded(value))
    named = dict(parts)
    if named.get(b"mean", b"").lower() != _ITUNES.lower():
        return Entry(raw)
    return Entry(raw, named.get(b"name", b"").decode("latin-1").lower(), decoded(value))


def _clear(edit: Edit, place: str, tags: TagList) -> None:
    """Take the fields out of another list, or put back what it had. FFmpeg 9.1 would show a second copy twice."""
    fields = {item: field for item in tags.items if (field := atoms.text_field(tags, item)) in edit.values}
    entries = [
        Entry(edit.read(item.start, item.end), field, atoms.item_text(edit.file, tags, item))
        for item, field in fields.items()
    ]
    at = atoms.first_child_at(edit.file, tags.path[-1])
    edit.replace(at, at, b"".join(edit.renew(place, entries, lambda *_: [], main=False, is_new=True)))
    for item in fields:
        edit.replace(item.start, item.end, b"")


def _make_room(edit: Edit, growth: _Growth) -> None:
    """Sizes change from the inside out, until free space takes up the difference. Failing that, the audio moves."""
    for depth in range(max(map(len, growth)), 1, -1):
        for path, more in [(path, more) for path, more in growth.items() if len(path) == depth and more]:
            outer, atom = path[-2:]
            if not _absorb(edit, children(edit.file, atom, strict=False), more):
                _resize(edit, atom, more)
                growth[path[:-1]] += more
                if not outer.name:
                    beside = [
                        each for each in children(edit.file, outer) if atom.end == each.start or atom.start == each.end
                    ]
                    if not _absorb(edit, beside, more):
                        _shift_positions(edit, outer, atom.start, more)


def _resize(edit: Edit, atom: Atom, growth: int) -> None:
    size = atom.end - atom.start + growth
    if atom.data_start - atom.start == 16:
        edit.overwrite(atom.start + 8, size.to_bytes(8))
    else:
        edit.overwrite(atom.start, size.to_bytes(4))


def _absorb(edit: Edit, candidates: list[Atom], growth: int) -> bool:
    """Shrink or grow one of these that is empty space, if there is enough."""
    for free in candidates:
        size = free.end - free.start - growth
        if free.name == b"free" and 8 <= size < 1 << 24 and not free.read(edit.file).strip(b"\0"):
            edit.replace(free.start, free.end, atoms.atom(b"free", bytes(size - 8)))
            return True
    return False


def _shift_positions(edit: Edit, parent: Atom, beyond: int, growth: int) -> None:
    for atom in children(edit.file, parent):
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
