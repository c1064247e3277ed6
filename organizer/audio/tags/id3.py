"""Replace the genre and mood frames of an ID3v2.2, v2.3 or v2.4 tag, and copy all other frames as bytes."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from mutagen.id3 import Frames_2_2

from organizer.audio.tags.carry import FIELDS, Carried, Names
from organizer.audio.tags.cover import media_type
from organizer.audio.tags.edit import Edit, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import unpack_syncsafe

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
    # Whether to write text in its longest form.
    wide: bool = False

    def frame(self, name: str, data: bytes) -> bytes:
        if self.version == 2:
            return _SHORT_NAMES[name].encode() + len(data).to_bytes(3) + data
        return name.encode() + (_syncsafe(len(data)) if self.syncsafe else len(data).to_bytes(4)) + b"\0\0" + data

    def text_frame(self, name: str, texts: list[str], prefix: bytes = b"") -> bytes:
        if self.version == 4 and not self.wide:
            return self.frame(name, b"\3" + prefix + "\0".join(texts).encode())
        if not self.wide and all(ord(letter) < 256 for text in texts for letter in text):
            return self.frame(name, b"\0" + prefix + "\0".join(texts).encode("latin-1"))
        return self.frame(name, b"\1" + prefix + "".join(f"\ufeff{text}\0" for text in texts).encode("utf-16-le"))


def edit_tag(edit: Edit, tag: bytes, carried: Carried | None) -> bytes:
    """The tag with the new values. With no `carried` it is a lesser tag, and gets only the fields that it had."""
    version, flags = tag[3], tag[5]
    if not tag.startswith(b"ID3") or version not in (2, 3, 4):
        raise TagError(f"ID3v2.{version} is not a version that we know")
    if version == 2 and flags & _EXTENDED:
        raise TagError("a compressed ID3v2.2 tag cannot be preserved")
    has_footer = version == 4 and flags & _FOOTER
    raw = tag[10 : -10 if has_footer else None]

    # Before v2.4, unsynchronisation puts a zero after 0xFF all through the tag, and frame sizes do not count these.
    escaped = version < 4 and flags & _UNSYNCHRONISED
    body = raw.replace(b"\xff\0", b"\xff") if escaped else raw
    dropped = [match.end() - 1 - n for n, match in enumerate(re.finditer(b"\xff\0", raw))] if escaped else []

    def as_stored(start: int, end: int) -> bytes:
        return raw[start + bisect_right(dropped, start) : end + bisect_right(dropped, end)]

    def escape(data: bytes) -> bytes:
        return re.sub(rb"\xff(?=[\0\xe0-\xff]|\Z)", b"\xff\0", data) if escaped else data

    first = _extended_size(body, version) if flags & _EXTENDED else 0
    layout, frames = _parse(body, first, version)
    last = frames[-1].end if frames else first
    if re.search(b"TCON" if version > 2 else b"TCO\0", body[last:]) and body[last]:
        raise TagError("the ID3 tag has a damaged frame that may hide its genre")

    kept, found = edit.sift(frames, partial(_classify, body, version, flags))
    if carried is None and not found:
        return tag
    layout = layout._replace(wide=bool(has_footer))
    added = b"".join(_value_frames(layout, found if carried is None else edit.values))
    if carried and not _has_text(body, version, flags, frames):
        has_picture = any(frame.name == b"APIC" for frame in frames)
        added += b"".join(_carried_frames(layout, carried._replace(pictures=[]) if has_picture else carried))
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


def _has_text(body: bytes, version: int, tag_flags: int, frames: list[Frame]) -> bool:
    """Readers pass over a tag without text, such as one with just a cover, and stop at a damaged frame."""
    readable = takewhile(lambda frame: _VALID_NAME.fullmatch(frame.name), frames)
    return any(
        (_text(body[frame.data_start : frame.end], version, tag_flags, frame.flags) or "").strip("\0")
        for frame in readable
        if frame.name.startswith((b"T", b"COM", b"USLT", b"ULT"))
    )


def _classify(body: bytes, version: int, tag_flags: int, frame: Frame) -> tuple[str | None, str | None]:
    name = frame.name.rstrip(b"\0 ")
    if name not in _FIELD_OF and name not in (b"TXXX", b"TXX"):
        return None, None
    text = _text(body[frame.data_start : frame.end], version, tag_flags, frame.flags)
    if name in _FIELD_OF:
        return _FIELD_OF[name], text
    description, _, text = (text or "").partition("\0")
    return description.lower(), text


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


def _value_frames(layout: Layout, values: dict[str, str]) -> Iterator[bytes]:
    if "genre" in values:
        yield layout.text_frame("TCON", [values["genre"]])
    if "mood" in values:
        # TMOO came with v2.4. Some readers accept it in v2.3, and the others look for TXXX.
        if layout.version > 2:
            yield layout.text_frame("TMOO", [values["mood"]])
        if layout.version < 4:
            yield layout.text_frame("TXXX", ["mood", values["mood"]])


def _carried_frames(layout: Layout, carried: Carried) -> Iterator[bytes]:
    for field, texts in carried.fields.items():
        name = FIELDS.get(field, Names()).id3
        if name == "TDRC" and layout.version < 4:
            name = "TYER"
            if date := re.fullmatch(r"(\d{4})-(\d\d)-(\d\d)", texts[0]):
                texts = [date[1]]
                yield layout.text_frame("TDAT", [date[3] + date[2]])
        if name is None or (layout.version == 2 and name not in _SHORT_NAMES):
            yield layout.text_frame("TXXX", [field, *texts])
        elif name in ("COMM", "USLT"):
            yield layout.text_frame(name, ["", "\n".join(texts)], prefix=b"XXX")
        else:
            yield layout.text_frame(name, texts)
    for role, data in carried.pictures:
        if (kind := media_type(data)) and layout.version > 2:
            yield layout.frame("APIC", b"\0" + kind.encode() + bytes([0, role, 0]) + data)
