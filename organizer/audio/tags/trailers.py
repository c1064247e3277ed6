"""The tags stacked behind a bare audio stream: ID3v1 last, and before it APEv2, Lyrics3 and ID3v2 in any order."""

import os
import re
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import unpack_syncsafe

# An APE item: the size of its value, flags, a key.
_APE_ITEM = re.compile(rb"(.{4})(.).{3}([ -~]{2,255})\0", re.DOTALL)


class ApeItem(NamedTuple):
    key: str
    value: bytes
    is_binary: bool
    raw: bytes


class Trailer(NamedTuple):
    kind: str
    start: int
    end: int


def find_trailers(file: BinaryIO, floor: int) -> list[Trailer]:
    """The tags between `floor` and the end of the file, first to last."""
    found: list[Trailer] = []
    end = file.seek(0, os.SEEK_END)
    while True:
        file.seek(start := max(floor, end - 128))
        tail = file.read(max(0, end - start))
        if tail[-32:].startswith(b"APETAGEX") and len(tail) >= 32:
            kind, size = "ape", int.from_bytes(tail[-20:-16], "little")
            # The flag that announces a header is not to be trusted.
            file.seek(max(floor, end - size - 32))
            size += 32 if end - size - 32 >= floor and file.read(8) == b"APETAGEX" else 0
        elif tail.startswith(b"TAG") and len(tail) == 128 and not found:
            kind, size = "id3v1", 128
        elif tail.endswith(b"LYRICS200") and tail[-15:-9].isdigit():
            kind, size = "lyrics", int(tail[-15:-9]) + 15
        elif tail[-10:].startswith(b"3DI\x04"):
            kind, size = "id3", unpack_syncsafe(tail[-4:]) + 20
        else:
            return found
        if not (32 if kind == "ape" else 15) <= size <= end - floor:
            raise TagError("a tag at the end of the file states an impossible size")
        found.insert(0, Trailer(kind, end - size, end))
        end -= size


def ape_items(tag: bytes) -> Iterator[ApeItem]:
    """The items of a whole APE tag, up to the first that is damaged."""
    size, count = struct.unpack("<II", tag[-20:-12])
    body, at = tag[-size:-32], 0
    for _ in range(count):
        match = _APE_ITEM.match(body, at)
        if not match or (end := match.end() + int.from_bytes(match[1], "little")) > len(body):
            return
        yield ApeItem(match[3].decode().lower(), body[match.end() : end], bool(match[2][0] & 6), body[at:end])
        at = end
