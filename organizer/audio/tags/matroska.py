"""Replace the genre and mood among the tags of a Matroska or WebM file, and correct the indexes that this shifts.

A file is a tree of elements, each an id, a size and data (RFC 8794). The ids are those of RFC 9559.
"""

import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError

_SEGMENT, _CLUSTER, _CRC = 0x18538067, 0x1F43B675, 0xBF
_SEEK_HEAD, _SEEK, _SEEK_ID, _SEEK_POSITION = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
_CUES, _CUE_POINT, _CUE_TRACK, _CUE_POSITION = 0x1C53BB6B, 0xBB, 0xB7, 0xF1
_TAGS, _TAG, _TARGETS, _SIMPLE_TAG, _TAG_NAME, _TAG_STRING = 0x1254C367, 0x7373, 0x63C0, 0x67C8, 0x45A3, 0x4487
# Targets that make a tag a chapter's or an attachment's.
_PART_UIDS = (0x63C4, 0x63C6)


class _Span(NamedTuple):
    id: int
    start: int
    data_start: int
    # None where a recorder that streams has left the size open.
    end: int | None


class _Element(NamedTuple):
    id: int
    data: bytes
    # The bytes that its size takes. Keeping them keeps every unchanged element as it was.
    width: int = 1

    def __bytes__(self) -> bytes:
        return _header(self.id, len(self.data), self.width) + self.data

    def children(self) -> list["_Element"]:
        spans = list(_spans(io.BytesIO(self.data), 0, len(self.data)))
        if (spans[-1].end if spans else 0) != len(self.data):
            raise TagError("a Matroska element is damaged")
        return [_Element(span.id, self.data[span.data_start : span.end], _width(span)) for span in spans]

    def holding(self, children: Sequence["_Element"]) -> "_Element":
        """With these children. A checksum stands first, and covers the rest."""
        data = b"".join(bytes(child) for child in children if child.id != _CRC)
        if children and children[0].id == _CRC:
            data = bytes(children[0]._replace(data=zlib.crc32(data).to_bytes(4, "little"))) + data
        return self._replace(data=data)


def first_cluster(file: BinaryIO, start: int) -> int | None:
    """Where the audio starts. In a file that was recorded as a stream, no tags follow it."""
    return next((span.start for span in _segment(file, start)[1] if span.id == _CLUSTER), None)


def _segment(file: BinaryIO, start: int) -> tuple[_Span | None, list[_Span]]:
    """The element that holds everything but the file's header, and its parts."""
    length = file.seek(0, io.SEEK_END)
    segment = next((span for span in _spans(file, start, length) if span.id == _SEGMENT), None)
    return segment, list(_spans(file, segment.data_start, min(segment.end or length, length))) if segment else []


def edit_matroska(edit: Edit, start: int, carried: Carried) -> None:
    segment, parts = _segment(edit.file, start)
    audio = next((span for span in parts if span.id == _CLUSTER), None)
    if segment is None or audio is None:
        raise TagError("the Matroska elements are damaged, and do not lead to any audio")
    old = {
        span: _Element(span.id, edit.read(span.data_start, span.end), _width(span))
        for span in parts
        if span.id in (_TAGS, _SEEK_HEAD, _CUES) and span.end and span.end <= edit.length
    }
    # New tags go before the audio, where a reader finds them without an index.
    holders = {span: element for span, element in old.items() if span.id == _TAGS}
    inserted = None if holders else _Span(_TAGS, audio.start, audio.start, audio.start)
    new = _edit_tags(edit, {inserted: _Element(_TAGS, b"")} if inserted else holders)
    indexes = {span: element for span, element in old.items() if span.id != _TAGS}

    def moved(position: int) -> int:
        return position + sum(more for end, more in growths if end <= segment.data_start + position)

    # A position that grows may need a wider number, which moves the others again.
    growths: list[tuple[int, int]] = []
    while growths != (
        growths := [(span.end or 0, len(data) - (span.end or 0) + span.start) for span, data in new.items()]
    ):
        new |= {span: bytes(_shifted(element, moved)) for span, element in indexes.items()}
        head = next((span for span in indexes if span.id == _SEEK_HEAD), None)
        if inserted and new[inserted] and head:
            position = moved(audio.start - segment.data_start) - len(new[inserted])
            seek = bytes(_Element(_SEEK_ID, _TAGS.to_bytes(4))) + bytes(_Element(_SEEK_POSITION, position.to_bytes(8)))
            listed = _shifted(indexes[head], moved)
            new[head] = bytes(listed.holding([*listed.children(), _Element(_SEEK, seek)]))

    for span, data in new.items():
        end = span.end or 0
        edit.replace(span.start, end, data, is_table=span.id == _CUES and len(data) == end - span.start)
    if segment.end is not None:
        size = segment.end - segment.data_start + edit.growth
        edit.replace(segment.start, segment.data_start, _header(_SEGMENT, size, _width(segment)))


def _edit_tags(edit: Edit, holders: dict[_Span, _Element]) -> dict[_Span, bytes]:
    """Ours go into a tag of their own, which has no target and so describes the whole file."""
    entries: list[Entry] = []
    kept: dict[_Span, list[_Element]] = {span: [] for span in holders}
    for span, holder in holders.items():
        for tag in holder.children():
            inside = tag.children() if tag.id == _TAG else []
            targets = [target for each in inside if each.id == _TARGETS for target in each.children()]
            if any(target.id in _PART_UIDS and any(target.data) for target in targets):
                inside = []
            entries += (found := list(map(_entry, inside)))
            rest = [each for each, entry in zip(inside, found, strict=True) if edit.keeps(entry)]
            if rest == inside:
                kept[span].append(tag)
            elif any(each.id == _SIMPLE_TAG for each in rest):
                kept[span].append(tag.holding(rest))
    # The format allows a name twice, but FFmpeg, which most players of it use, then shows only the last value.
    if added := edit.renew("matroska", entries, _simple_tag, takes_lists=False):
        kept[next(iter(holders))].append(_Element(_TAG, bytes(_Element(_TARGETS, b"")) + b"".join(added)))
    return {
        span: bytes(holder.holding(kept[span])) if kept[span] or holder.data else b""
        for span, holder in holders.items()
    }


def _entry(element: _Element) -> Entry:
    parts = {child.id: child.data.rstrip(b"\0") for child in element.children()} if element.id == _SIMPLE_TAG else {}
    return Entry(
        bytes(element), parts.get(_TAG_NAME, b"").decode("latin-1").lower(), decoded(parts.get(_TAG_STRING, b""))
    )


def _simple_tag(field: str, texts: Sequence[str]) -> list[bytes]:
    parts = _Element(_TAG_NAME, field.upper().encode()), _Element(_TAG_STRING, texts[0].encode())
    return [bytes(_Element(_SIMPLE_TAG, b"".join(map(bytes, parts))))]


def _shifted(element: _Element, moved: Callable[[int], int]) -> _Element:
    """An index with its positions moved. They count from the start of the segment's data."""
    if element.id in (_SEEK_POSITION, _CUE_POSITION):
        position = moved(int.from_bytes(element.data))
        return element._replace(data=position.to_bytes(max(len(element.data), _bytes_in(position))))
    if element.id in (_SEEK_HEAD, _SEEK, _CUES, _CUE_POINT, _CUE_TRACK):
        return element.holding([_shifted(child, moved) for child in element.children()])
    return element


def _spans(file: BinaryIO, at: int, end: int) -> Iterator[_Span]:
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
        yield _Span(int.from_bytes(head[:id_width]), at, data_start, None if size == open_size else data_start + size)
        at = end if size == open_size else data_start + size


def _header(id_: int, size: int, width: int) -> bytes:
    while size >= (1 << 7 * width) - 1:
        width += 1
    return id_.to_bytes(_bytes_in(id_)) + (size | 1 << 7 * width).to_bytes(width)


def _width(span: _Span) -> int:
    return span.data_start - span.start - _bytes_in(span.id)


def _bytes_in(number: int) -> int:
    return (number.bit_length() + 7) // 8
