"""Replace the genre and mood attributes in the header of an ASF (Windows Media) file."""

import struct
from collections.abc import Iterator, Sequence
from uuid import UUID

from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit, Entry, decoded
from organizer.audio.tags.errors import TagError

_FILE_PROPERTIES = UUID("8CABDCA1-A947-11CF-8EE4-00C00C205365").bytes_le
_DESCRIPTION = UUID("D2D0A440-E307-11D2-97F0-00A0C95EA850").bytes_le
_EXTENSION = UUID("5FBF03B5-A92E-11CF-8EE3-00C00C205365").bytes_le
# The Metadata and Metadata Library objects inside the extension, where a second genre goes.
_METADATA = {
    UUID("C5F8CBEA-5BAF-4877-8467-AA8C44FA4CCA").bytes_le,
    UUID("44231C94-9498-49D1-A141-1D134E457054").bytes_le,
}
_OBJECT = struct.Struct("<16sQ")
_NAMES = {"genre": "WM/Genre", "mood": "WM/Mood"}
# Some taggers leave out the prefix, and FFmpeg shows either.
_FIELD_OF = {key: field for field, name in _NAMES.items() for key in (name.lower(), field)}


def edit_asf(edit: Edit, start: int, carried: Carried) -> None:
    guid, size = _OBJECT.unpack(edit.read(start, start + _OBJECT.size))
    header = edit.read(start + _OBJECT.size, start + size)
    objects = list(_objects(header[6:]))
    if not any(kind == _DESCRIPTION for kind, _ in objects):
        objects.append((_DESCRIPTION, bytes(2)))

    first = next(index for index, (kind, _) in enumerate(objects) if kind == _DESCRIPTION)
    for index, (kind, data) in enumerate(objects):
        if kind == _DESCRIPTION:
            objects[index] = kind, _edit_attributes(edit, kind, data, main=index == first)
        elif kind == _EXTENSION:
            inner = _join(
                [(k, _edit_attributes(edit, k, d, main=False) if k in _METADATA else d) for k, d in _objects(data[22:])]
            )
            objects[index] = kind, data[:18] + struct.pack("<I", len(inner)) + inner

    growth = 6 + len(_join(objects)) - len(header)
    for index, (kind, data) in enumerate(objects):
        # A recorded broadcast states no file size.
        if kind == _FILE_PROPERTIES and (file_size := struct.unpack_from("<Q", data, 16)[0]):
            objects[index] = kind, data[:16] + struct.pack("<Q", file_size + growth) + data[24:]
    edit.replace(start, start + size, _join([(guid, struct.pack("<I", len(objects)) + header[4:6] + _join(objects))]))


def _objects(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    at = 0
    while at < len(data):
        guid, size = _OBJECT.unpack_from(data, at)
        if not _OBJECT.size <= size <= len(data) - at:
            raise TagError("the ASF header is damaged")
        yield guid, data[at + _OBJECT.size : at + size]
        at += size


def _join(objects: list[tuple[bytes, bytes]]) -> bytes:
    return b"".join(_OBJECT.pack(guid, _OBJECT.size + len(data)) + data for guid, data in objects)


def _descriptors(field: str, texts: Sequence[str]) -> Iterator[bytes]:
    key = f"{_NAMES[field]}\0".encode("utf-16-le")
    for value in (f"{text}\0".encode("utf-16-le") for text in texts):
        yield struct.pack("<H", len(key)) + key + struct.pack("<HH", 0, len(value)) + value


def _edit_attributes(edit: Edit, kind: bytes, data: bytes, *, main: bool) -> bytes:
    attributes, at = [], 2
    for _ in range(struct.unpack_from("<H", data)[0]):
        if kind == _DESCRIPTION:
            name_at, (name_size,) = at + 2, struct.unpack_from("<H", data, at)
            value_type, value_size = struct.unpack_from("<HH", data, name_at + name_size)
            end = name_at + name_size + 4 + value_size
        else:
            name_at, (name_size, value_type, value_size) = at + 12, struct.unpack_from("<HHI", data, at + 4)
            end = name_at + name_size + value_size
        if end > len(data):
            raise TagError("an ASF attribute is damaged")
        field = _FIELD_OF.get(data[name_at : name_at + name_size].decode("utf-16-le", "replace").strip("\0").lower())
        text = decoded(data[end - value_size : end], "utf-16-le") if field and value_type == 0 else None
        attributes.append(Entry(data[at:end], field, text))
        at = end
    new = [attribute.raw for attribute in attributes if edit.keeps(attribute)]
    new += edit.renew(f"asf {kind[:4].hex()}", attributes, _descriptors if main else lambda field, texts: (), main=main)
    return struct.pack("<H", len(new)) + b"".join(new) + data[at:]
