"""Read the float32 tensors of a TensorFlow checkpoint, without TensorFlow.

A checkpoint is an index and a data file. The index is an uncompressed LevelDB table from each tensor's name to a
protocol buffer (`BundleEntryProto`) that gives its type, its shape and its place in the data. Nothing in it is code.
"""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import google_crc32c
import numpy as np
from numpy.typing import NDArray

_FOOTER_BYTES = 48
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
# Field numbers in BundleEntryProto, TensorShapeProto and its Dim.
_TYPE, _SHAPE, _OFFSET, _CHECKSUM, _DIMENSION, _LENGTH = 1, 2, 4, 6, 2, 1
_FLOAT32 = 1


def _varint(stream: BytesIO) -> int:
    value = 0
    for shift in range(0, 64, 7):
        (byte,) = stream.read(1)
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value
    raise ValueError("a number has no end")


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    """The values of a protocol buffer, by field number."""
    stream, fields = BytesIO(message), defaultdict(list)
    while stream.tell() < len(message):
        number, wire_type = divmod(_varint(stream), 8)
        value = _varint(stream) if wire_type == 0 else stream.read(_varint(stream) if wire_type == 2 else 4)
        fields[number].append(value)
    return fields


def _entries(table: bytes, handle: BytesIO) -> Iterator[tuple[bytes, bytes]]:
    """The keys and values of the block that `handle` points to. A key shares its start with the one before."""
    start, size = _varint(handle), _varint(handle)
    block = table[start : start + size]
    end = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)  # a list of restart points follows
    stream, key = BytesIO(block), b""
    while stream.tell() < end:
        shared, own, length = _varint(stream), _varint(stream), _varint(stream)
        key = key[:shared] + stream.read(own)
        yield key, stream.read(length)


def checksum(data: bytes) -> bytes:
    """CRC-32C, rotated and offset as LevelDB stores it."""
    crc = google_crc32c.value(data)
    return (((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF).to_bytes(4, "little")


def read_checkpoint(index: bytes, data: bytes) -> dict[str, NDArray[np.float32]]:
    """Raises ValueError if either file is damaged."""
    if not index.endswith(_MAGIC):
        raise ValueError("the index is not that of a TensorFlow checkpoint")
    footer = BytesIO(index[-_FOOTER_BYTES:])
    _varint(footer), _varint(footer)  # the place of a block that checkpoints leave empty
    tensors = {}
    try:
        for _, handle in _entries(index, footer):
            for name, message in _entries(index, BytesIO(handle)):
                entry = _fields(message)
                if name and entry[_TYPE] == [_FLOAT32]:  # the entry without a name is a header
                    shape = [sum(_fields(each)[_LENGTH]) for each in _fields(entry[_SHAPE][0])[_DIMENSION]]
                    values = np.frombuffer(data, "<f4", int(np.prod(shape)), sum(entry[_OFFSET]))
                    if entry[_CHECKSUM] != [checksum(values.tobytes())]:
                        raise ValueError("a tensor differs from its checksum")
                    tensors[name.decode()] = values.reshape(shape)
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise ValueError("the checkpoint is damaged or incomplete") from error
    return tensors
