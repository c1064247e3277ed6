"""The chunks of WAV, AIFF and DSDIFF files, and the text fields of a WAV file's INFO list."""

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.formats import Format

# A chunk's header: its name, then the size of its data.
HEADERS = {
    Format.WAVE: struct.Struct("<4sI"),
    Format.AIFF: struct.Struct(">4sI"),
    Format.DSDIFF: struct.Struct(">4sQ"),
}
_NAME = re.compile(rb"[!-~][ -~]{3}")


class Chunk(NamedTuple):
    name: bytes
    start: int
    data_start: int
    size: int
    # Where the next chunk starts: past the byte that pads an odd size, unless the writer left that out.
    end: int

    def read(self, file: BinaryIO) -> bytes:
        file.seek(self.data_start)
        return file.read(self.size)

    @property
    def is_id3(self) -> bool:
        return self.name.lower() == b"id3 "


def walk(file: BinaryIO, header: struct.Struct, start: int, end: int, data_size: int | None = None) -> Iterator[Chunk]:
    """The chunks from `start` up to the first thing that is none. The last may claim to reach past `end`."""
    while start + header.size <= end:
        file.seek(start)
        name, size = header.unpack(file.read(header.size))
        if not _NAME.fullmatch(name):
            return
        if name == b"data" and data_size is not None:
            size = data_size
        stop = start + header.size + size
        if size % 2 and stop < end:
            file.seek(stop)
            stop += not _NAME.fullmatch(file.read(4))
        yield Chunk(name, start, start + header.size, size, stop)
        start = stop


def top_chunks(file: BinaryIO, format: Format, start: int) -> list[Chunk]:
    """The chunks of a file. Writers often leave the outer size stale, so this goes by the file's own."""
    header = HEADERS[format]
    file.seek(start)
    head = file.read(36)
    # RF64 keeps sizes that outgrow 32 bits in a chunk of their own.
    data_size = int.from_bytes(head[28:36], "little") if head[12:16] == b"ds64" else None
    return list(walk(file, header, start + header.size + 4, file.seek(0, os.SEEK_END), data_size))


def info_lists(file: BinaryIO, chunks: list[Chunk]) -> list[tuple[Chunk, list[Chunk]]]:
    """Every INFO list among these chunks, with its fields."""
    lists = []
    length = file.seek(0, os.SEEK_END)
    for chunk in chunks:
        file.seek(chunk.data_start)
        if chunk.name == b"LIST" and file.read(4) == b"INFO":
            end = min(chunk.data_start + chunk.size, length)
            fields = walk(file, HEADERS[Format.WAVE], chunk.data_start + 4, end)
            lists.append((chunk, [field for field in fields if field.data_start + field.size <= end]))
    return lists
