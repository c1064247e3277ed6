"""Replace the genre and mood frames of an ID3v2.2, v2.3 or v2.4 tag, and copy all other frames as bytes."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from mutagen.id3 import Frames_2_2

from organizer.audio.tags.carry import FIELDS, Carried, Names
from organizer.audio.tags.cover import media_type
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import unpack_syncsafe
from organizer.audio.tags.genre_codes import code_at_start, starts_with_brackets

# A new tag is v2.3, the one version that every player reads.
EMPTY_TAG = b"ID3\x03\0\0\0\0\0\0"
NEW_PADDING = 128

_UNSYNCHRONISED, _EXTENDED, _FOOTER = 0x80, 0x40, 0x10
_ENCODINGS = ["latin-1", "utf-16", "utf-16-be", "utf-8"]
_FIELD_OF = {b"TCON": "genre", b"TCO": "genre", b"TMOO": "mood"}
_SHORT_NAMES = {frame.__bases__[0].__name__: name for name, frame in Frames_2_2.items()}
_VALID_NAME = re.compile(rb"[A-Z0-9]{3}[A-Z0-9 \0]?")


class Frame(NamedTuple):
    name: bytes
    flags: int
    start: int
    data_start: int
    end: int


class Layout(NamedTuple):
    version: int
    # Whether frame sizes use seven bits a byte. v2.4 says so, but iTunes and others wrote it with eight.
    syncsafe: bool
    # Text is then written in its longest form, since TagLib overlooks a short frame before a footer.
    has_footer: bool = False

    def frame(self, name: str, data: bytes) -> bytes:
        if self.version == 2:
            return _SHORT_NAMES[name].encode() + len(data).to_bytes(3) + data
        return name.encode() + (_syncsafe(len(data)) if self.syncsafe else len(data).to_bytes(4)) + b"\0\0" + data

    def text_frame(self, name: str, texts: Sequence[str], prefix: bytes = b"") -> bytes:
        if self.version == 4 and not self.has_footer:
            return self.frame(name, b"\3" + prefix + "\0".join(texts).encode())
        if not self.has_footer and all(ord(letter) < 256 for text in texts for letter in text):
            return self.frame(name, b"\0" + prefix + "\0".join(texts).encode("latin-1"))
        return self.frame(name, b"\1" + prefix + "".join(f"\ufeff{text}\0" for text in texts).encode("utf-16-le"))


class Tag(NamedTuple):
    layout: Layout
    flags: int
    # Between header and footer: as stored, and without the zeros of unsynchronisation.
    raw: bytes
    body: bytes
    # Where in `body` the frames start.
    first: int
    frames: list[Frame]

    @property
    def escaped(self) -> bool:
        """Before v2.4, unsynchronisation puts a zero after 0xFF all through the tag, and sizes do not count these."""
        return self.layout.version < 4 and bool(self.flags & _UNSYNCHRONISED)

    def text(self, frame: Frame) -> str | None:
        return _text(self.body[frame.data_start : frame.end], self.layout.version, self.flags, frame.flags)

    @property
    def has_text(self) -> bool:
        """Readers pass over a tag without text, such as one with just a cover, and stop at a damaged frame."""
        readable = takewhile(lambda frame: _VALID_NAME.fullmatch(frame.name), self.frames)
        texts = (self.text(frame) for frame in readable if frame.name.startswith((b"T", b"COM", b"USLT", b"ULT")))
        return any((text or "").strip("\0") for text in texts)

    def entry(self, frame: Frame) -> Entry:
        name = frame.name.rstrip(b"\0 ")
        if name not in _FIELD_OF and name not in (b"TXXX", b"TXX"):
            return Entry(b"")
        raw, text = self.body[frame.start : frame.end], self.text(frame)
        if name in _FIELD_OF:
            return Entry(raw, _FIELD_OF[name], text)
        description, _, text = (text or "").partition("\0")
        return Entry(raw, description.lower(), text)


def parse_tag(tag: bytes) -> Tag:
    version, flags = tag[3], tag[5]
    if not tag.startswith(b"ID3") or version not in (2, 3, 4):
        raise TagError(f"ID3v2.{version} is not a version that we know")
    if version == 2 and flags & _EXTENDED:
        raise TagError("a compressed ID3v2.2 tag cannot be preserved")
    has_footer = version == 4 and bool(flags & _FOOTER)
    raw = tag[10 : -10 if has_footer else None]
    body = raw.replace(b"\xff\0", b"\xff") if version < 4 and flags & _UNSYNCHRONISED else raw
    first = _extended_size(body, version) if flags & _EXTENDED else 0
    layout, frames = _parse(body, first, version)
    return Tag(layout._replace(has_footer=has_footer), flags, raw, body, first, frames)


def edit_tag(edit: Edit, tag: bytes, carried: Carried | None) -> bytes:
    """The tag with the new values. With no `carried` it is a lesser tag, and gets only the fields that it had."""
    layout, _, raw, body, first, frames = parsed = parse_tag(tag)
    version, has_footer, escaped = layout.version, layout.has_footer, parsed.escaped
    dropped = [match.end() - 1 - n for n, match in enumerate(re.finditer(b"\xff\0", raw))] if escaped else []

    def as_stored(start: int, end: int) -> bytes:
        return raw[start + bisect_right(dropped, start) : end + bisect_right(dropped, end)]

    def escape(data: bytes) -> bytes:
        return re.sub(rb"\xff(?=[\0\xe0-\xff]|\Z)", b"\xff\0", data) if escaped else data

    last = frames[-1].end if frames else first
    if re.search(b"TCON" if version > 2 else b"TCO\0", body[last:]) and body[last]:
        raise TagError("the ID3 tag has a damaged frame that may hide its genre")

    entries, is_new = list(map(parsed.entry, frames)), not parsed.has_text
    kept = [frame for frame, entry in zip(frames, entries, strict=True) if edit.keeps(entry)]
    # A frame fits only into a tag of the same layout.
    kind = f"id3v2.{version}{'' if layout.syncsafe or version < 4 else ' with plain sizes'}"
    make = partial(_value_frames, edit, layout)
    added = b"".join(edit.renew(kind, entries, make, main=carried is not None, takes_lists=version == 4, is_new=is_new))
    if not added and kept == frames:
        return tag
    if carried and added and is_new:
        carried.check_complete()
        has_picture = any(frame.name == b"APIC" for frame in frames)
        added += b"".join(_carried_frames(edit, layout, carried._replace(pictures=[]) if has_picture else carried))
    pieces = [(body[frame.start : frame.end], as_stored(frame.start, frame.end)) for frame in kept]
    # Ours go first, since readers stop at a frame that they cannot parse. They go last where they could hide others:
    # FFmpeg loses its place behind an escaped byte, and TagLib overlooks a short frame before a footer.
    pieces.insert(len(pieces) if has_footer or escape(added) != added else 0, (added, escape(added)))
    plain, stored = (b"".join(column) for column in zip(*pieces, strict=True))

    # Padding gives or takes the difference, so that the audio stays where it is. Anything else there is kept.
    rest = as_stored(last, len(body))
    if not has_footer and not rest.strip(b"\0"):
        spare = len(as_stored(first, len(body))) - len(stored)
        # Some is always left, since TagLib overlooks a short frame at the very end of a v2.2 tag.
        rest = bytes(spare if spare >= 10 else NEW_PADDING)
    extended = body[:first]
    if extended:
        extended = _refresh(extended, version, plain, rest)

    new = escape(extended) + stored + rest
    header = tag[3:6] + _syncsafe(len(new))
    return b"ID3" + header + new + (b"3DI" + header if has_footer else b"")


def _syncsafe(number: int, width: int = 4) -> bytes:
    if number >> 7 * width:
        raise TagError("the ID3 tag is full")
    return bytes(number >> 7 * place & 0x7F for place in reversed(range(width)))


def _extended_size(body: bytes, version: int) -> int:
    # Some programs set the flag and write no extended header.
    if _VALID_NAME.fullmatch(body[:4]):
        return 0
    size = unpack_syncsafe(body[:4]) if version == 4 else 4 + int.from_bytes(body[:4])
    if not (6 if version == 4 else 10) <= size <= len(body):
        raise TagError("the ID3 tag has a damaged extended header")
    return size


def _refresh(extended: bytes, version: int, frames: bytes, padding: bytes) -> bytes:
    """The extended header with its checksum, and in v2.3 the size of the padding, brought up to date."""
    header = bytearray(extended)
    if version == 3:
        header[6:10] = len(padding).to_bytes(4)
        if header[4] & 0x80 and len(header) >= 14:
            header[10:14] = zlib.crc32(frames).to_bytes(4)
    elif header[5] & 0x20 and len(header) >= (at := 8 if header[5] & 0x40 else 7) + 5:
        header[at : at + 5] = _syncsafe(zlib.crc32(frames + padding), 5)
    return bytes(header)


def _parse(body: bytes, start: int, version: int) -> tuple[Layout, list[Frame]]:
    def fit(parsed: tuple[Layout, list[Frame]]) -> tuple[bool, int]:
        frames = parsed[1]
        named = sum(bool(_VALID_NAME.fullmatch(frame.name)) for frame in frames)
        return not body[frames[-1].end if frames else start :].strip(b"\0"), named

    layouts = [Layout(4, True), Layout(4, False)] if version == 4 else [Layout(version, False)]
    return max(((layout, list(_frames(body, start, layout))) for layout in layouts), key=fit)


def _frames(body: bytes, at: int, layout: Layout) -> Iterator[Frame]:
    width, header_size = (3, 6) if layout.version == 2 else (4, 10)
    while at + header_size <= len(body) and body[at]:
        size = body[at + width : at + 2 * width]
        end = at + header_size + (unpack_syncsafe(size) if layout.syncsafe else int.from_bytes(size))
        if end > len(body) or (layout.syncsafe and max(size) > 0x7F):
            return
        yield Frame(body[at : at + width], body[at + 9] if width == 4 else 0, at, at + header_size, end)
        at = end


def _text(data: bytes, version: int, tag_flags: int, flags: int) -> str | None:
    if version == 4:
        compressed, encrypted, skipped = flags & 0x08, flags & 0x04, bool(flags & 0x40) + 4 * (flags & 0x01)
        if flags & 0x02 or tag_flags & _UNSYNCHRONISED:
            data = data.replace(b"\xff\0", b"\xff")
    else:
        compressed, encrypted, skipped = flags & 0x80, flags & 0x40, bool(flags & 0x20) + 4 * bool(flags & 0x80)
    try:
        data = zlib.decompressobj().decompress(data[skipped:], 1 << 16) if compressed else data[skipped:]
    except zlib.error:
        return None
    if not data.strip(b"\0"):
        return ""
    if encrypted or data[0] >= len(_ENCODINGS):
        return None
    # UTF-16 is often ended by one zero byte in place of two.
    text = decoded(data[1:] + b"\0" * (data[0] in (1, 2) and len(data) % 2 == 0), _ENCODINGS[data[0]])
    return text and text.replace("\ufeff", "")


def _value_frames(edit: Edit, layout: Layout, field: str, texts: Sequence[str]) -> Iterator[bytes]:
    if field == "genre":
        yield from _genre_frames(edit, layout, texts)
        return
    # TMOO came with v2.4. Some readers accept it in v2.3, and the others look for TXXX.
    if layout.version > 2:
        yield layout.text_frame("TMOO", texts)
    if layout.version < 4:
        yield layout.text_frame("TXXX", ["mood", *texts])


def _genre_frames(edit: Edit, layout: Layout, texts: Sequence[str]) -> Iterator[bytes]:
    """TCON may start with the number of a genre, bare or in brackets, and readers see one where there is none."""
    bracketed = list(filter(starts_with_brackets, texts))
    # Neither TagLib nor FFmpeg knows the doubled bracket that ID3v2.3 prescribes.
    yield layout.text_frame("TCON", [" " * (text in bracketed) + text for text in texts])
    for text in bracketed:
        edit.notes.add(f"In ID3 tags, '{text}' gets a space in front, or some players would drop its brackets.")
    if misread := code_at_start(texts[0]):
        # FFmpeg prefers whichever of the two frames comes last.
        yield layout.text_frame("TXXX", ["GENRE", texts[0]])
        edit.notes.add(
            f"In ID3 tags, '{texts[0]}' goes into a second frame too, or players built on FFmpeg would show {misread}. "
            "Some others list it twice."
        )


def _date_frames(layout: Layout, texts: list[str]) -> Iterator[bytes]:
    """Readers take ID3's own frames apart and put them together again, which only a plain date survives."""
    date = re.fullmatch(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", "\0".join(texts), re.ASCII)
    if date and layout.version == 4:
        yield layout.text_frame("TDRC", texts)
    elif date and bool(date[2]) == bool(date[3]):
        yield layout.text_frame("TYER", [date[1]])
        if date[2]:
            yield layout.text_frame("TDAT", [date[3] + date[2]])
    else:
        yield layout.text_frame("TXXX", ["DATE", *texts])


def _carried_frames(edit: Edit, layout: Layout, carried: Carried) -> Iterator[bytes]:
    for field, texts in carried.fields.items():
        name = FIELDS.get(field, Names()).id3
        if name == "TDRC":
            yield from _date_frames(layout, texts)
        elif name == "TCON":
            yield from _genre_frames(edit, layout, texts)
        elif name is None or (layout.version == 2 and name not in _SHORT_NAMES):
            yield layout.text_frame("TXXX", [field, *texts])
        elif name in ("COMM", "USLT"):
            yield layout.text_frame(name, ["", "\n".join(texts)], prefix=b"XXX")
        else:
            yield layout.text_frame(name, texts)
    for role, data in carried.pictures:
        if (kind := media_type(data)) and layout.version > 2:
            yield layout.frame("APIC", b"\0" + kind.encode() + bytes([0, role, 0]) + data)
