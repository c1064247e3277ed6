"""Replace the comment packet of an Ogg stream, in as many pages as before, so that the audio pages stay the same."""

from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from mutagen.ogg import OggPage, error

from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import OGG_CODECS, Format
from organizer.audio.tags.vorbis import edit_comments, flac_block

# A packet is cut into segments of this size and ends with a shorter one. A page holds as many segments at most.
_FULL = 255
_PREFIXES = {Format.OGG_VORBIS: b"\x03vorbis", Format.OGG_OPUS: b"OpusTags", Format.OGG_SPEEX: b""}


class _Page(OggPage):
    """A page that was read from a file, and so has an offset."""

    offset: int  # type: ignore[assignment]


def edit_ogg(format: Format, edit: Edit, start: int, carried: Carried) -> None:
    stream = _stream_pages(edit.file, start, format)
    opening = next(stream, None)
    if opening is None or len(opening.packets) != 1 or not opening.complete:
        raise TagError("the Ogg stream has no page of its own for its first header")

    # The second packet holds the comments, and may share its last page with others.
    pages: list[_Page] = []
    for page in stream:
        pages.append(page)
        if page.complete or len(page.packets) > 1:
            break
    else:
        raise TagError("the Ogg stream ends within its comments")
    for page in pages:
        if page.write() != edit.read(page.offset, page.offset + page.size):
            raise TagError("an Ogg page fails its checksum")

    packet = _edit_packet(edit, format, b"".join(page.packets[0] for page in pages))
    segments = _segments([packet, *pages[-1].packets[1:]], pages[-1].complete)
    counts = _spread(len(segments), [len(_segments(page.packets, page.complete)) for page in pages])
    written = list(_paginate(segments, counts, pages))

    # One splice for pages that lie side by side lets undo find the bytes that moved from one to the next.
    if sum(page.size for page in pages) == pages[-1].offset + pages[-1].size - pages[0].offset:
        edit.replace(pages[0].offset, pages[-1].offset + pages[-1].size, b"".join(written))
    else:
        for number, page in enumerate(pages):
            share = written[number : None if page is pages[-1] else number + 1]
            edit.replace(page.offset, page.offset + page.size, b"".join(share))

    if extra := len(written) - len(pages):
        for page in stream:
            page.sequence += extra
            # The page's number and checksum.
            edit.overwrite(page.offset + 18, page.write()[18:26])


def _stream_pages(file: BinaryIO, at: int, format: Format) -> Iterator[_Page]:
    """The pages of the first stream in this format, among those of any others."""
    magic = next(magic for magic, codec in OGG_CODECS.items() if codec is format)
    serial = None
    while True:
        file.seek(at)
        try:
            page = _Page(file)
        except (EOFError, error):
            return
        at = file.tell()
        if serial is None and page.packets and page.packets[0].startswith(magic):
            serial = page.serial
        if page.serial == serial:
            yield page
            if page.last:
                return


def _edit_packet(edit: Edit, format: Format, packet: bytes) -> bytes:
    if format is Format.OGG_FLAC and packet[0] & 0x7F == 4:
        return flac_block(packet[0], edit_comments(edit, packet[4:]))
    prefix = _PREFIXES.get(format)
    if prefix is None or not packet.startswith(prefix):
        raise TagError("the Ogg stream has no comments where they belong")
    return prefix + edit_comments(edit, packet[len(prefix) :])


def _segments(packets: list[bytes], complete: bool) -> list[bytes]:
    segments = [packet[at : at + _FULL] for packet in packets for at in range(0, len(packet) + 1, _FULL)]
    return segments if complete else segments[:-1]


def _spread(total: int, counts: list[int]) -> list[int]:
    """How many segments each page gets: as before, but for the last pages."""
    counts = counts[:total]
    spare = total - sum(counts)
    for number in reversed(range(len(counts))):
        change = max(1, min(_FULL, counts[number] + spare)) - counts[number]
        counts[number] += change
        spare -= change
    return counts + [min(_FULL, spare - done) for done in range(0, spare, _FULL)]


def _paginate(segments: list[bytes], counts: list[int], old: list[_Page]) -> Iterator[bytes]:
    remaining, continued = iter(segments), False
    for number, count in enumerate(counts):
        page = OggPage()
        page.serial, page.sequence, page.continued = old[0].serial, old[0].sequence + number, continued
        page.last = old[-1].last and number == len(counts) - 1
        page.position = -1
        starts_packet = True
        for segment in islice(remaining, count):
            page.packets += [b""] * starts_packet
            page.packets[-1] += segment
            if starts_packet := len(segment) < _FULL:
                page.position = old[-1].position
        page.complete, continued = starts_packet, not starts_packet
        yield page.write()
