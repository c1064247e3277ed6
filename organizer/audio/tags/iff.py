"""WAV, AIFF and DSDIFF: an ID3v2 tag in a chunk, and in WAV the genre in the INFO list too."""

import struct

from organizer.audio.tags import id3
from organizer.audio.tags.carry import FIELDS, Carried
from organizer.audio.tags.chunks import HEADERS, Chunk, chunk_text, info_lists, top_chunks
from organizer.audio.tags.edit import Edit
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import Format, id3_size
from organizer.audio.tags.streams import edit_leading_id3

_AUDIO = (b"data", b"SSND", b"DSD ", b"DST ")
_UNKNOWN_SIZE = 0xFFFFFFFF


def edit_iff(format: Format, edit: Edit, start: int, carried: Carried) -> None:
    header = HEADERS[format]
    chunks = top_chunks(edit.file, format, start)
    if not any(chunk.name in _AUDIO for chunk in chunks):
        raise TagError("the chunks are damaged, and do not lead to any audio")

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
    if not tagged:
        new += _chunk(header, b"id3 " if format is Format.WAVE else b"ID3 ", id3.edit_tag(edit, id3.EMPTY_TAG, carried))

    # New chunks go last. If the last chunk is cut short, unpadded or followed by junk, they would be lost there.
    last = chunks[-1]
    at = last.end if last.end == edit.length and (last.end - last.start) % 2 == 0 else last.start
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

    def classify(field: Chunk) -> tuple[str | None, str | None]:
        return ("genre", chunk_text(field.read(edit.file))) if field.name == b"IGNR" else (None, None)

    lists = info_lists(edit.file, chunks)
    added = text_field("IGNR", edit.values["genre"])
    if not any(fields for _, fields in lists):
        for key, texts in carried.fields.items():
            if key in FIELDS and (name := FIELDS[key].info):
                added += text_field(name, "; ".join(texts))
    for chunk, fields in lists:
        kept, found = edit.sift(fields, classify)
        if found or chunk is lists[0][0]:
            rest = edit.read(fields[-1].end if fields else chunk.data_start + 4, chunk.data_start + chunk.size)
            if b"IGNR" in rest:
                raise TagError("the INFO list has a damaged field that may hide its genre")
            data = b"INFO" + added + b"".join(edit.read(field.start, field.end) for field in kept) + rest
            edit.replace(chunk.start, chunk.end, _chunk(header, b"LIST", data))
    return b"" if lists else _chunk(header, b"LIST", b"INFO" + added)


def _edit_outer_size(edit: Edit, header: struct.Struct, start: int, first: Chunk) -> None:
    name, size = header.unpack(edit.read(start, start + header.size))
    # A stale size must at least take in our chunks.
    needed = max(splice.end for splice in edit.splices) - start - header.size
    if first.name == b"ds64":
        (size,) = struct.unpack("<Q", edit.read(first.data_start, first.data_start + 8))
        edit.overwrite(first.data_start, struct.pack("<Q", max(size, needed) + edit.growth))
    elif size != _UNKNOWN_SIZE:
        size = max(size, needed) + edit.growth
        if size > _UNKNOWN_SIZE and header.size == 8:
            raise TagError("the file would outgrow the 4 GB that its format allows")
        edit.overwrite(start, header.pack(name, size))
