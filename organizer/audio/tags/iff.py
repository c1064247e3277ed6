"""WAV, AIFF and DSDIFF: an ID3v2 tag in a chunk, and in WAV the genre in the INFO list too."""

import struct
from collections.abc import Sequence

from organizer.audio.tags import id3
from organizer.audio.tags.carry import FIELDS, Carried, Names
from organizer.audio.tags.chunks import HEADERS, Chunk, info_lists, top_chunks
from organizer.audio.tags.code_pages import undeclared_text
from organizer.audio.tags.edit import Edit, Entry
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import Format, id3_size
from organizer.audio.tags.streams import edit_leading_id3

_AUDIO = (b"data", b"SSND", b"DSD ", b"DST ")
_OPEN_SIZES = 0x7F000000  # From here up, a size beyond the file's own means "unknown".


def edit_iff(format: Format, edit: Edit, start: int, carried: Carried) -> None:
    header = HEADERS[format]
    chunks = top_chunks(edit.file, format, start)
    audio = next((chunk for chunk in chunks if chunk.name in _AUDIO), None)
    if audio is None:
        raise TagError("the chunks are damaged, and do not lead to any audio")
    # A recorder that never filled in the size leaves sound behind this chunk, and sound may look like a chunk's name.
    ends_cleanly = chunks[-1].end == edit.length
    if not ends_cleanly and audio.size <= 8:
        del chunks[chunks.index(audio) + 1 :]

    new = _edit_info(edit, chunks, carried) if format is Format.WAVE and "genre" in edit.values else b""
    tagged = [chunk for chunk in chunks if chunk.is_id3]
    for chunk in tagged:
        data = edit.read(chunk.data_start, chunk.data_start + chunk.size)
        size = id3_size(data[:10])
        if size > len(data) or (not size and data.strip(b"\0")):
            raise TagError("the ID3 chunk is damaged")
        tag = id3.edit_tag(edit, data[:size] or id3.EMPTY_TAG, carried if chunk is tagged[0] else None)
        if tag != data[:size]:
            edit.replace(chunk.start, chunk.end, _chunk(header, chunk.name, tag + data[size:]))
    if not tagged and (tag := id3.edit_tag(edit, id3.EMPTY_TAG, carried)) != id3.EMPTY_TAG:
        new += _chunk(header, b"id3 " if format is Format.WAVE else b"ID3 ", tag)

    # New chunks go last. If the last chunk is cut short, unpadded or followed by junk, they would be lost there.
    last = chunks[-1]
    at = audio.start if not ends_cleanly else last.start if (last.end - last.start) % 2 else last.end
    edit.replace(at, at, new)
    if edit.splices:
        _edit_outer_size(edit, header, start, chunks[0])
    edit_leading_id3(edit)


def _chunk(header: struct.Struct, name: bytes, data: bytes) -> bytes:
    return header.pack(name, len(data)) + data + bytes(len(data) % 2)


def _edit_info(edit: Edit, chunks: list[Chunk], carried: Carried) -> bytes:
    """Put the genre into the INFO lists. Returns a new list if there is none."""
    header = HEADERS[Format.WAVE]

    def text_field(name: str, text: str) -> bytes:
        return _chunk(header, name.encode(), text.encode() + b"\0")

    def genre_field(field: str, texts: Sequence[str]) -> list[bytes]:
        return [text_field("IGNR", texts[0])] if field == "genre" else []

    def entry(field: Chunk) -> Entry:
        raw = edit.read(field.start, field.end)
        return Entry(raw, "genre", undeclared_text(field.read(edit.file))) if field.name == b"IGNR" else Entry(raw)

    def renewed(fields: list[Chunk], *, main: bool) -> bytes:
        entries = list(map(entry, fields))
        added = edit.renew("info", entries, genre_field, main=main, takes_lists=False, is_new=not fields)
        if added and is_first_text:
            named = ((FIELDS.get(key, Names()).info, texts) for key, texts in carried.fields.items())
            added += [text_field(name, "; ".join(texts)) for name, texts in named if name]
        return b"".join(added + [each.raw for each in entries if edit.keeps(each)])

    lists = info_lists(edit.file, chunks)
    is_first_text = not any(fields for _, fields in lists)
    # A list with nothing but a genre would hide the title from readers that prefer INFO.
    if is_first_text and carried.left_behind:
        return b""
    for chunk, fields in lists:
        rest = edit.read(fields[-1].end if fields else chunk.data_start + 4, chunk.data_start + chunk.size)
        if b"IGNR" in rest:
            raise TagError("the INFO list has a damaged field that may hide its genre")
        data = b"INFO" + renewed(fields, main=chunk is lists[0][0]) + rest
        if data != chunk.read(edit.file):
            edit.replace(chunk.start, chunk.end, _chunk(header, b"LIST", data))
    new = b"" if lists else renewed([], main=True)
    return new and _chunk(header, b"LIST", b"INFO" + new)


def _edit_outer_size(edit: Edit, header: struct.Struct, start: int, first: Chunk) -> None:
    name, size = header.unpack(edit.read(start, start + header.size))
    # A stale size must at least take in our chunks.
    needed = max(splice.end for splice in edit.splices) - start - header.size
    if first.name == b"ds64":
        (size,) = struct.unpack("<Q", edit.read(first.data_start, first.data_start + 8))
        edit.overwrite(first.data_start, struct.pack("<Q", max(size, needed) + edit.growth))
        return
    # A recorder that streams states 2 or 4 GB, or a little less, to say that it does not know. That stays.
    if size < _OPEN_SIZES or size <= min(edit.length - start - header.size, 0xFFFFFFFE) or header.size > 8:
        size = max(size, needed) + edit.growth
        if size >> 32 and header.size == 8:
            raise TagError("the file would outgrow the 4 GB that its format allows")
        edit.overwrite(start, header.pack(name, size))
