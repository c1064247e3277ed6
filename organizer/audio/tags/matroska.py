"""Replace the genre and mood among the tags of a Matroska or WebM file, and correct the indexes that this shifts."""

from collections.abc import Callable, Sequence

from organizer.audio.tags import ebml
from organizer.audio.tags.carry import Carried
from organizer.audio.tags.ebml import Element, Span
from organizer.audio.tags.edit import Edit, Entry
from organizer.audio.tags.errors import TagError

_SEEK_HEAD, _SEEK, _SEEK_ID, _SEEK_POSITION = 0x114D9B74, 0x4DBB, 0x53AB, 0x53AC
_CUES, _CUE_POINT, _CUE_TRACK, _CUE_POSITION = 0x1C53BB6B, 0xBB, 0xB7, 0xF1


def edit_matroska(edit: Edit, start: int, carried: Carried) -> None:
    segment, parts = ebml.find_segment(edit.file, start)
    audio = next((span for span in parts if span.id == ebml.CLUSTER), None)
    if segment is None or audio is None:
        raise TagError("the Matroska elements are damaged, and do not lead to any audio")
    old = ebml.read_parts(edit.file, parts, ebml.TAGS, _SEEK_HEAD, _CUES)
    # New tags go before the audio, where a reader finds them without an index.
    holders = {span: element for span, element in old.items() if span.id == ebml.TAGS}
    inserted = None if holders else Span(ebml.TAGS, audio.start, audio.start, audio.start)
    new = _edit_tags(edit, {inserted: Element(ebml.TAGS, b"")} if inserted else holders)
    indexes = {span: element for span, element in old.items() if span.id != ebml.TAGS}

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
            seek = Element(_SEEK_ID, ebml.TAGS.to_bytes(4)), Element(_SEEK_POSITION, position.to_bytes(8))
            listed = _shifted(indexes[head], moved)
            new[head] = bytes(listed.holding([*listed.children(), Element(_SEEK, b"").holding(seek)]))

    for span, data in new.items():
        end = span.end or 0
        edit.replace(span.start, end, data, is_table=span.id == _CUES and len(data) == end - span.start)
    if segment.end is not None:
        size = segment.end - segment.data_start + edit.growth
        edit.replace(segment.start, segment.data_start, ebml.header(ebml.SEGMENT, size, segment.width))


def _edit_tags(edit: Edit, holders: dict[Span, Element]) -> dict[Span, bytes]:
    """Ours go into a tag of their own, which has no target and so describes the whole file."""
    entries: list[Entry] = []
    kept: dict[Span, list[Element]] = {span: [] for span in holders}
    for span, holder in holders.items():
        for tag in holder.children():
            inside = ebml.about_the_track(tag)
            entries += (found := list(map(ebml.entry_of, inside)))
            rest = [each for each, entry in zip(inside, found, strict=True) if edit.keeps(entry)]
            if rest == inside:
                kept[span].append(tag)
            elif any(each.id == ebml.SIMPLE_TAG for each in rest):
                kept[span].append(tag.holding(rest))
    # The format allows a name twice, but FFmpeg, which most players of it use, then shows only the last value.
    if added := edit.renew("matroska", entries, _simple_tag, takes_lists=False):
        kept[next(iter(holders))].append(Element(ebml.TAG, bytes(Element(ebml.TARGETS, b"")) + b"".join(added)))
    return {
        span: bytes(holder.holding(kept[span])) if kept[span] or holder.data else b""
        for span, holder in holders.items()
    }


def _simple_tag(field: str, texts: Sequence[str]) -> list[bytes]:
    parts = Element(ebml.TAG_NAME, field.upper().encode()), Element(ebml.TAG_STRING, texts[0].encode())
    return [bytes(Element(ebml.SIMPLE_TAG, b"".join(map(bytes, parts))))]


def _shifted(element: Element, moved: Callable[[int], int]) -> Element:
    """An index with its positions moved. They count from the start of the segment's data."""
    if element.id in (_SEEK_POSITION, _CUE_POSITION):
        position = moved(int.from_bytes(element.data))
        return element._replace(data=position.to_bytes(max(len(element.data), ebml.bytes_in(position))))
    if element.id in (_SEEK_HEAD, _SEEK, _CUES, _CUE_POINT, _CUE_TRACK):
        return element.holding([_shifted(child, moved) for child in element.children()])
    return element
