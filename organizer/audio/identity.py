"""Name a file by its audio: a digest of the length and a few small samples of the part that is not tags.

Moving or retagging a file keeps its identity, and copies share one. Encoding it again gives another.

An id starts with 16 bytes from a few wide samples. In most formats an edit, such as a muted word, can leave the length
and those samples as they were, so 8 bytes from many narrow samples follow. Libraries, journals and sheets also hold
ids without them: compare ids with `ids.same_audio`.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import BufferedReader, RawIOBase
from typing import BinaryIO

from organizer.audio.ids import SHORT_ID
from organizer.audio.tags.chunks import top_chunks
from organizer.audio.tags.ebml import first_cluster
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import Format, identify
from organizer.audio.tags.trailers import find_trailers

_WINDOW = 4096
# If too few windows have anything in them, as in a track that is mostly silence, the next denser set is read.
_WINDOW_COUNTS = (8, 64, 512, 4096)
_TELLING_WINDOWS = 4
# Bounds the walk over the blocks or boxes of a damaged file.
_MOST_BLOCKS = 10_000
# Narrow samples: one every 1.5 s in four minutes of any format, and every 0.75 s in up to three hours of a CD's sound.
_PROBE = 64
_FEWEST_PROBES, _MOST_PROBES, _PROBE_SPACING = 160, 16384, 128 * 1024

Span = tuple[int, int]


def audio_id(path: str) -> bytes | None:
    """None for a file with nothing in it but tags. Raises OSError."""
    with open(path, "rb", buffering=0) as raw, BufferedReader(raw, _WINDOW) as file:
        format, start = identify(file)
        end = _before_trailing_tags(file, start)
        if format is not None and format.name.startswith("OGG"):
            return _ogg_id(file, start, end)
        if format in (None, Format.MATROSKA) and (digest := _packets_id(path)):
            return digest
        first, last = _SPANS.get(format, _bare_stream)(file, start, end)
        # A file that is cut short claims more than it has.
        length = (last if last <= file.seek(0, os.SEEK_END) else end) - first
        if length <= 0:
            return None
        digest = _digest(length, _sample(length, lambda at: _read(file, first + at, min(_WINDOW, length - at))))
        if format is Format.FLAC:  # As in Ogg, an edit changes the length.
            return digest
        return digest + _digest(length, _probes(raw, first, length))[:8]


def _probes(file: RawIOBase, first: int, length: int) -> list[bytes]:
    """`file` has no buffer, which would fetch a whole window for each."""
    count = min(max(length // _PROBE_SPACING, _FEWEST_PROBES), _MOST_PROBES, length // _WINDOW + 1)
    places = _spread(length, count)
    with suppress(AttributeError, OSError):  # Where the system can, a disk or share fetches them all at once.
        for at in places:
            os.posix_fadvise(file.fileno(), first + at, _PROBE, os.POSIX_FADV_WILLNEED)
    return [_read(file, first + at, min(_PROBE, length - at)) for at in places]


def _read(file: BinaryIO | RawIOBase, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size) or b""


def _digest(length: int, windows: Iterable[bytes]) -> bytes:
    return hashlib.blake2b(b"%d:" % length + b"".join(windows), digest_size=SHORT_ID).digest()


def _spread(length: int, count: int) -> list[int]:
    """The middles of `count` equal parts."""
    return [(2 * n + 1) * length // (2 * count) for n in range(count)]


def _sample(length: int, window_at: Callable[[int], bytes]) -> list[bytes]:
    """Windows spread over `length` bytes. The ends are left out: encoders and taggers disagree about them."""
    for count in _WINDOW_COUNTS:
        if length <= count * _WINDOW:
            return [window_at(at) for at in range(0, length, _WINDOW)]
        windows = [window_at(at) for at in _spread(length, count)]
        # Silence, in any codec, is a pattern that repeats.
        if sum(len(zlib.compress(window, 1)) > len(window) / 4 > 0 for window in windows) >= _TELLING_WINDOWS:
            break
    return windows


def _before_trailing_tags(file: BinaryIO, start: int) -> int:
    try:
        trailers = find_trailers(file, start)
    except TagError:
        trailers = []
    return trailers[0].start if trailers else file.seek(0, os.SEEK_END)


def _bare_stream(file: BinaryIO, start: int, end: int) -> Span:
    # Some taggers leave padding outside the size that their tag declares.
    while start < end and (block := _read(file, start, _WINDOW)).startswith(b"\0") and start < 2**24:
        start += len(block) - len(block.lstrip(b"\0"))
    return start, end


def _flac(file: BinaryIO, start: int, end: int) -> Span:
    at = start + 4
    for _ in range(_MOST_BLOCKS):
        header = _read(file, at, 4)
        at += 4 + int.from_bytes(header[1:])
        if len(header) < 4 or header[0] & 0x80:
            break
    return at, end


def _mp4(file: BinaryIO, start: int, end: int) -> Span:
    spans = []
    for _ in range(_MOST_BLOCKS):
        header = _read(file, start, 16)
        size, data = int.from_bytes(header[:4]) or end - start, start + 8
        if size == 1:
            size, data = int.from_bytes(header[8:]), start + 16
        if header[4:8] == b"mdat":
            spans.append((data, start + size))
        start += size
        if size < 8 or start >= end:
            break
    # A fragmented file has many, with no tags between them.
    return (spans[0][0], spans[-1][1]) if len(spans) > 2 else max(spans, key=_length, default=(0, end))


def _length(span: Span) -> int:
    return span[1] - span[0]


def _asf(file: BinaryIO, start: int, end: int) -> Span:
    data = min(start + int.from_bytes(_read(file, start + 16, 8), "little"), end)
    size = int.from_bytes(_read(file, data + 16, 8), "little")
    # A recorded broadcast leaves the size at 0.
    return data + 50, data + size if size > 50 else end


def _dsf(file: BinaryIO, start: int, end: int) -> Span:
    data = min(start + 28 + int.from_bytes(_read(file, start + 32, 8), "little"), end)
    return data, data + int.from_bytes(_read(file, data + 4, 8), "little")


def _chunk(format: Format, *names: bytes) -> Callable[[BinaryIO, int, int], Span]:
    def span(file: BinaryIO, start: int, end: int) -> Span:
        chunks = top_chunks(file, format, start)
        sound = next((chunk for chunk in chunks if chunk.name in names), None)
        if sound is None:
            return start, end
        # A recorder that was interrupted leaves a size far short of the sound that follows.
        understated = sound is chunks[-1] and end - sound.end > _WINDOW
        return sound.data_start, end if understated else sound.data_start + sound.size

    return span


_SPANS: dict[Format | None, Callable[[BinaryIO, int, int], Span]] = {
    Format.FLAC: _flac,
    Format.MP4: _mp4,
    Format.ASF: _asf,
    Format.DSF: _dsf,
    Format.MATROSKA: lambda file, start, end: (first_cluster(file, start) or start, end),  # A stream of no duration.
    Format.WAVE: _chunk(Format.WAVE, b"data"),
    Format.AIFF: _chunk(Format.AIFF, b"SSND"),
    Format.DSDIFF: _chunk(Format.DSDIFF, b"DSD ", b"DST "),
}


def _ogg_id(file: BinaryIO, start: int, end: int) -> bytes | None:
    """Tags that grow by a page renumber all later pages, so each page's serial, number and checksum are left out."""
    for _ in range(_MOST_BLOCKS * 10):
        header = _read(file, start, 27 + 255)
        if not header.startswith(b"OggS") or len(header) < 27:
            break
        lacing = header[27 : 27 + header[26]]
        # Header pages have the granule position 0, or -1 while a packet goes on.
        if int.from_bytes(header[6:14], "little", signed=True) > 0:
            break
        start += 27 + len(lacing) + sum(lacing)
    length = end - start

    def window_at(at: int) -> bytes:
        # Begin early enough to see the whole of a header that reaches into the window.
        lead = min(at, 26)
        window = _read(file, start + at - lead, lead + min(_WINDOW, length - at))
        return re.sub(rb"(OggS\0.{9}).{1,12}", lambda page: page[1].ljust(len(page[0])), window, flags=re.S)[lead:]

    return _digest(length, _sample(length, window_at)) if length > 0 else None


def _packets_id(path: str) -> bytes | None:
    """For Matroska, CAF and other containers that only FFmpeg knows: the packets at evenly spread times."""
    import av

    from organizer.audio.container import open_container

    try:
        with open_container(f"file:{path}") as container:
            if not container.streams.audio or not (duration := container.duration):
                return None

            def window_at(microseconds: int, size: int = _WINDOW) -> bytes:
                container.seek(microseconds)
                window = b""
                for packet in container.demux(audio=0):
                    window += bytes(packet)
                    if len(window) >= size:
                        break
                return window

            digest = _digest(duration, _sample(duration, window_at))
            codec = container.streams.audio[0].codec_context
            if codec and codec.name.startswith("pcm_"):
                places = _spread(duration, min(duration // av.time_base + 1, _MOST_PROBES))
                return digest + _digest(duration, [window_at(at, _PROBE) for at in places])[:8]
            # FFmpeg fetches 32 kB for each seek, so probes would read all of a compressed file. Its length must do.
            container.seek(duration * 63 // 64)
            end = max((packet.pos or 0 for packet in container.demux(audio=0)), default=0)
            container.seek(0)
            return digest + _digest(end - (next(container.demux(audio=0)).pos or 0), [])[:8]
    except av.FFmpegError:
        return None
