"""Build one file from another, and keep the way back in a few dozen bytes.

Undo restores a file byte for byte, yet stores neither audio nor cover art: what the tagged file still holds is
referred to by position.
"""

import hashlib
import os
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_128

from organizer.audio.tags.edit import Splice
from organizer.audio.tags.errors import TagError

_BLOCK = 1 << 17  # Stays in the processor's cache between reading and hashing.
_ALIGNMENT = 1 << 17  # File systems share whole blocks only, and ZFS's are the largest.
_WORTH_KEEPING = 1 << 10  # Longer than the scraps that match by chance inside a tag, shorter than an Ogg page.
_PROBE = 6  # A shorter match saves less than the step that refers to it costs.
_STEP = struct.Struct("<qQII")


class Step(NamedTuple):
    """Copy a span of the source, less `difference` with both read as one big number; then add `literal`."""

    start: int
    length: int
    literal: bytes = b""
    difference: bytes = b""


def build(source: BinaryIO, steps: list[Step]) -> Iterator[bytes]:
    for start, length, literal, difference in steps:
        source.seek(start)
        if difference:
            yield _subtract(source.read(length), difference)
        else:
            while length:
                if not (block := source.read(min(length, _BLOCK))):
                    raise TagError("the file got shorter while it was being read")
                length -= len(block)
                yield block
        yield literal


def write(source: BinaryIO, steps: list[Step], target: BinaryIO) -> None:
    """As `build`, but the kernel copies the long spans. Btrfs, XFS and ZFS share them, and a NAS copies them itself."""
    for step in steps:
        if hasattr(os, "copy_file_range") and step.length > _BLOCK and not step.difference:
            target.flush()
            done = _copy_in_kernel(source.fileno(), step.start, step.length, target.fileno(), at := target.tell())
            target.seek(at + done)
            step = step._replace(start=step.start + done, length=step.length - done)
        target.writelines(build(source, [step]))


def _copy_in_kernel(source: int, start: int, length: int, target: int, at: int) -> int:
    """Returns how much was copied. Where the call fails, a plain write does the rest, or meets the same trouble."""
    done = 0
    with suppress(OSError):
        while done < length:
            size = min(length - done, -(start + done) % _ALIGNMENT or length)
            if not (copied := os.copy_file_range(source, target, size, start + done, at + done)):
                break
            done += copied
    return done


def checksum(source: BinaryIO, *, like: bytes = b"") -> bytes:
    """XXH3-128 of a file; SHA-256 if it is to be compared with such a digest, as journals of format 0001 hold."""
    digest = hashlib.sha256() if len(like) == 32 else xxh3_128()
    for block in build(source, [Step(0, source.seek(0, os.SEEK_END))]):
        digest.update(block)
    return digest.digest()


def both_checksums(source: BinaryIO, steps: list[Step]) -> tuple[bytes, bytes]:
    """Of a file, and of what the steps make of it. A long span that both have is read once."""
    own, built, done = xxh3_128(), xxh3_128(), 0

    def feed(step: Step, *digests: xxh3_128) -> None:
        for block in build(source, [step]):
            for digest in digests:
                digest.update(block)

    for step in steps:
        if step.length > _BLOCK and step.start >= done and not step.difference:
            feed(Step(done, step.start - done), own)
            feed(Step(step.start, step.length), own, built)
            done, step = step.start + step.length, Step(0, 0, step.literal)
        feed(step, built)
    feed(Step(done, source.seek(0, os.SEEK_END) - done), own)
    return own.digest(), built.digest()


def file_checksum(path: str, *, like: bytes = b"") -> bytes:
    with open(path, "rb") as file:
        return checksum(file, like=like)


def plan_steps(source: BinaryIO, length: int, splices: list[Splice]) -> tuple[list[Step], list[Step]]:
    """The steps from the source to the spliced file, and those back."""
    forward, back = [], []
    old_at = new_at = 0
    for start, end, data, is_table in sorted(splices, key=lambda splice: splice[:2]):
        if start < old_at:
            raise TagError("two tags overlap")
        forward.append(Step(old_at, start - old_at, data))
        back.append(Step(new_at, start - old_at))
        new_at += start - old_at
        source.seek(start)
        old = source.read(end - start)
        back += [Step(new_at, len(data), b"", _subtract(data, old))] if is_table else _matches(old, data, new_at)
        old_at, new_at = end, new_at + len(data)
    return [*forward, Step(old_at, length - old_at)], [*back, Step(new_at, length - old_at)]


def as_splices(source: BinaryIO, patches: Iterable[list[Step]]) -> list[Splice]:
    """What these patches do to the source when one is applied after the other."""
    length = source.seek(0, os.SEEK_END)
    steps = [Step(0, length)]
    for later in patches:
        steps = [part for step in later for part in _through(source, steps, step)]
    splices: list[Splice] = []
    between: list[Step] = []
    at = 0
    for step in steps:
        if step.length >= _WORTH_KEEPING and step.start >= at:
            splices.append(Splice(at, step.start, b"".join(build(source, between))))
            at, between = step.start + step.length, []
        else:
            between.append(step)
    return [*splices, Splice(at, length, b"".join(build(source, between)))]


def _through(source: BinaryIO, earlier: list[Step], step: Step) -> list[Step]:
    """A step on the result of the earlier ones, as steps on the source. Each of those has a span or a literal only."""
    parts, at = [], 0
    for start, length, literal, _ in earlier:
        first, last = max(step.start - at, 0), min(step.start + step.length - at, length + len(literal))
        if first < last:
            parts.append(Step(0, 0, literal[first:last]) if literal else Step(start + first, last - first))
        at += length + len(literal)
    if step.difference:
        parts = [Step(0, 0, _subtract(b"".join(build(source, parts)), step.difference))]
    return [*parts, Step(0, 0, step.literal)]


def pack(steps: list[Step]) -> bytes:
    parts, position = [], 0
    for start, length, literal, difference in steps:
        parts += [_STEP.pack(start - position, length, len(literal), len(difference)), literal, difference]
        position = start + length
    return zlib.compress(b"".join(parts))


def unpack(packed: bytes) -> list[Step]:
    data, steps = zlib.decompress(packed), []
    at = position = 0
    while at < len(data):
        skip, length, literal_size, difference_size = _STEP.unpack_from(data, at)
        middle = at + _STEP.size + literal_size
        end = middle + difference_size
        steps.append(Step(position + skip, length, data[at + _STEP.size : middle], data[middle:end]))
        at, position = end, position + skip + length
    return steps


def _subtract(left: bytes, right: bytes) -> bytes:
    return ((int.from_bytes(left) - int.from_bytes(right)) & ((1 << 8 * len(left)) - 1)).to_bytes(len(left))


def _matches(old: bytes, new: bytes, offset: int) -> list[Step]:
    """Steps that make `old` out of `new`, which lies at `offset`. An edit moves bytes only a short way."""
    reach = 1024 + abs(len(new) - len(old))
    steps = []
    match, matched_to, at = Step(offset, 0), 0, 0
    while at + _PROBE <= len(old):
        found = new.find(old[at : at + _PROBE], max(0, at - reach), at + reach)
        if found < 0:
            at += 1
            continue
        steps.append(match._replace(literal=old[matched_to:at]))
        match = Step(offset + found, _common_length(old, at, new, found))
        at = matched_to = at + match.length
    return [*steps, match._replace(literal=old[matched_to:])]


def _common_length(old: bytes, old_at: int, new: bytes, new_at: int) -> int:
    length, stride = 0, 1 << 14
    while stride:
        piece = old[old_at + length : old_at + length + stride]
        if len(piece) == stride and new.startswith(piece, new_at + length):
            length += stride
        else:
            stride //= 2
    return length
