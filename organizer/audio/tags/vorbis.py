"""Replace the genre and mood among Vorbis comments, and find these in a FLAC file."""

import struct
from collections.abc import Sequence

from organizer.audio.tags.carry import NOTHING, Carried
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.streams import edit_trailers

_PADDING, _COMMENTS, _LAST = 1, 4, 0x80
_NUMBER = struct.Struct("<I")


def edit_comments(edit: Edit, data: bytes, carried: Carried = NOTHING) -> bytes:
    """`data` is a vendor, a count and the comments. What follows them, such as a framing bit or padding, stays."""

    def past_text(at: int) -> int:
        end = at + 4 + _NUMBER.unpack_from(data, at)[0]
        if end > len(data):
            raise TagError("the Vorbis comments are damaged")
        return end

    vendor_end = past_text(0)
    at, comments = vendor_end + 4, []
    for _ in range(_NUMBER.unpack_from(data, vendor_end)[0]):
        comments.append(data[at + 4 : (at := past_text(at))])

    entries = list(map(_entry, comments))
    new = edit.renew("vorbis", entries, _comments, is_new=not comments)
    kept = [entry.raw for entry in entries if edit.keeps(entry)]
    if new and not comments:
        carried.check_complete()
        kept = [comment for key, texts in carried.fields.items() for comment in _comments(key, texts)]
    kept += new
    listed = b"".join(_NUMBER.pack(len(comment)) + comment for comment in kept)
    return data[:vendor_end] + _NUMBER.pack(len(kept)) + listed + data[at:]


def _comments(key: str, texts: Sequence[str]) -> list[bytes]:
    return [f"{key.upper()}={text}".encode() for text in texts]


def _entry(comment: bytes) -> Entry:
    key, equals, value = comment.partition(b"=")
    return Entry(comment, key.decode("latin-1").lower(), decoded(value)) if equals else Entry(comment)


def flac_block(kind: int, data: bytes) -> bytes:
    if len(data) >> 24:
        raise TagError("the FLAC comment block is full")
    return bytes([kind]) + len(data).to_bytes(3) + data


def edit_flac(edit: Edit, start: int, carried: Carried) -> None:
    blocks: list[tuple[int, int, int]] = []
    at = start + 4
    while not blocks or not blocks[-1][0] & _LAST:
        header = edit.read(at, at + 4)
        blocks.append((header[0], at, at := at + 4 + int.from_bytes(header[1:])))

    commented = [block for block in blocks if block[0] & ~_LAST == _COMMENTS]
    for kind, begin, end in commented:
        edit.replace(begin, end, flac_block(kind, edit_comments(edit, edit.read(begin + 4, end), carried)))
    if not commented:
        # Behind the stream information, which must come first.
        kind, begin, end = blocks[0]
        edit.overwrite(begin, bytes([kind & ~_LAST]))
        edit.replace(end, end, flac_block(_COMMENTS | kind & _LAST, edit_comments(edit, bytes(8), carried)))

    # Padding gives or takes the difference, so that the audio stays where it is.
    growth = edit.growth
    for kind, begin, end in blocks:
        size = end - begin - 4 - growth
        if kind & ~_LAST == _PADDING and 0 <= size < 1 << 24 and not edit.read(begin + 4, end).strip(b"\0"):
            edit.replace(begin, end, flac_block(kind, bytes(size)))
            break
    edit_trailers(edit, at)
