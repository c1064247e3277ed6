"""The elements of a Matroska or WebM file, and the tags among them.

A file is a tree of elements, each an id, a size and data (RFC 8794). The ids are those of RFC 9559.
"""

import io
import zlib
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.code_pages import undeclared_text
from organizer.audio.tags.edit import Entry, decoded
from organizer.audio.tags.errors import TagError

SEGMENT, CLUSTER, _CRC = 0x18538067, 0x1F43B675, 0xBF
TAGS, TAG, TARGETS, SIMPLE_TAG, TAG_NAME, TAG_STRING = 0x1254C367, 0x7373, 0x63C0, 0x67C8, 0x45A3, 0x4487
# Targets that make a tag a chapter's or an attachment's.
_PART_UIDS = (0x63C4, 0x63C6)


class Span(NamedTuple):
    id: int
    start: int
    data_start: int
    # None where a recorder that streams has left the size open.
    end: int | None

    @property
    def width(self) -> int:
        return self.data_start - self.start - bytes_in(self.id)


class Element(NamedTuple):
    id: int
    data: bytes
    # The bytes that its size takes. Keeping them keeps every unchanged element as it was.
    width: int = 1

    def __bytes__(self) -> bytes:
        return header(self.id, len(self.data), self.width) + self.data

    def children(self) -> list["Element"]:
        spans = list(_spans(io.BytesIO(self.data), 0, len(self.data)))
        if (spans[-1].end if spans else 0) != len(self.data):
            raise TagError("a Matroska element is damaged")
        return [Element(span.id, self.data[span.data_start : span.end], span.width) for span in spans]

    def holding(self, children: Sequence["Element"]) -> "Element":
        """With these children. A checksum stands first, and covers the rest."""
        data = b"".join(bytes(child) for child in children if child.id != _CRC)
        if children and children[0].id == _CRC:
            data = bytes(children[0]._replace(data=zlib.crc32(data).to_bytes(4, "little"))) + data
        return self._replace(data=data)


def first_cluster(file: BinaryIO, start: int) -> int | None:
    """Where the audio starts. In a file that was recorded as a stream, no tags follow it."""
    return next((span.start for span in find_segment(file, start)[1] if span.id == CLUSTER), None)


def find_segment(file: BinaryIO, start: int) -> tuple[Span | None, list[Span]]:
    """The element that holds everything but the file's header, and its parts."""
    length = file.seek(0, io.SEEK_END)
    segment = next((span for span in _spans(file, start, length) if span.id == SEGMENT), None)
    return segment, list(_spans(file, segment.data_start, min(segment.end or length, length))) if segment else []


def read_parts(file: BinaryIO, parts: list[Span], *ids: int) -> dict[Span, Element]:
    """Those that have one of these ids, and are whole."""
    length, found = file.seek(0, io.SEEK_END), {}
    for span in parts:
        if span.id in ids and span.end and span.end <= length:
            file.seek(span.data_start)
            found[span] = Element(span.id, file.read(span.end - span.data_start), span.width)
    return found


def about_the_track(tag: Element) -> list[Element]:
    """What is inside a tag, unless it is a chapter's or an attachment's."""
    inside = tag.children() if tag.id == TAG else []
    targets = [target for each in inside if each.id == TARGETS for target in each.children()]
    return [] if any(target.id in _PART_UIDS and any(target.data) for target in targets) else inside


def entry_of(element: Element) -> Entry:
    name, value = _name_and_value(element)
    return Entry(bytes(element), name, decoded(value))


def _name_and_value(element: Element) -> tuple[str, bytes]:
    parts = {child.id: child.data.rstrip(b"\0") for child in element.children()} if element.id == SIMPLE_TAG else {}
    return parts.get(TAG_NAME, b"").decode("latin-1").lower(), parts.get(TAG_STRING, b"")


def stored_texts(file: BinaryIO, start: int, field: str) -> list[str]:
    holders = read_parts(file, find_segment(file, start)[1], TAGS).values()
    inside = (each for holder in holders for tag in holder.children() for each in about_the_track(tag))
    return [undeclared_text(value) for name, value in map(_name_and_value, inside) if name == field]


def _spans(file: BinaryIO, at: int, end: int) -> Iterator[Span]:
    """The elements from `at`, up to the first that is damaged or of open size. The last may reach past `end`."""
    while at < end:
        file.seek(at)
        head = file.read(12)
        # The leading zeros of its first byte tell how long a number is.
        id_width = 9 - head[0].bit_length()
        width = 9 - int.from_bytes(head[id_width : id_width + 1]).bit_length()
        if id_width > 4 or width > 8 or id_width + width > len(head):
            return
        open_size = (1 << 7 * width) - 1
        size, data_start = int.from_bytes(head[id_width : id_width + width]) & open_size, at + id_width + width
        yield Span(int.from_bytes(head[:id_width]), at, data_start, None if size == open_size else data_start + size)
        at = end if size == open_size else data_start + size


def header(id_: int, size: int, width: int) -> bytes:
    while size >= (1 << 7 * width) - 1:
        width += 1
    return id_.to_bytes(bytes_in(id_)) + (size | 1 << 7 * width).to_bytes(width)


def bytes_in(number: int) -> int:
    return (number.bit_length() + 7) // 8
