"""Decode a few bounded excerpts of a file as mono float32 samples.

The duration in a header is only a hint, and a window that turns out silent is replaced by another.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import av
import av.container
import av.error
import numpy as np
import soxr
from numpy.typing import NDArray

from organizer.audio.container import open_container
from organizer.errors import OrganizerError

Samples = NDArray[np.float32]

EXCERPTS = 4
EXCERPT_SECONDS = 7.5
SHORTEST_SECONDS = 1.0
WHOLE_SECONDS = 1200.0  # "whole tracks" still has to be bounded for a five-hour mix

_SILENCE = 1e-4  # RMS, 80 dB under full scale
_SPARE_WINDOWS = 60
_WARM_UP_SECONDS = 0.1  # after a seek, MP3's bit reservoir and AAC's overlap are still empty
# With this many planes or more, some builds of PyAV, also of 18.1, read past the last one and crash.
_PLANES_IN_A_FRAME = 8
_BAD_PACKETS = 200


class DecodeError(OrganizerError):
    """The file holds no usable audio, and trying again will not change that."""


@dataclass(frozen=True)
class Excerpts:
    parts: list[Samples]
    duration: float | None
    source_rate: int


def read_excerpts(path: str, *, rate: int, whole: bool = False) -> Excerpts:
    """Return evenly spread excerpts with sound in them or, with `whole`, the track cut into excerpts.

    Raises DecodeError for a fault of the file's content and OSError for one of the disk or network.
    """
    with _reading(path, rate) as reader:
        parts = _whole(reader) if whole else _spread(reader)
    if sum(map(len, parts)) < SHORTEST_SECONDS * rate:
        raise DecodeError(reader.why_empty())
    return Excerpts(parts, reader.duration, reader.source_rate)


def read_around_excerpts(path: str, *, rate: int, margin: float) -> Excerpts:
    """The places of the usual excerpts, each with `margin` seconds on either side. Raises as `read_excerpts` does."""
    with _reading(path, rate) as reader:
        middles = [(i + 0.5) / EXCERPTS * (reader.duration or 0) for i in range(EXCERPTS)]
        starts = [max(0.0, middle - EXCERPT_SECONDS / 2 - margin) for middle in middles]
        parts = [reader.read(EXCERPT_SECONDS + 2 * margin) for start in starts if reader.seek(start)]
    return Excerpts(parts, reader.duration, reader.source_rate)


@contextmanager
def _reading(path: str, rate: int) -> Iterator["_Reader"]:
    try:
        # The prefix keeps a colon in a name from being read as a protocol. Without fastseek, an MP3 is read up to
        # every excerpt.
        with open_container(f"file:{path}", fflags="+fastseek") as container:
            yield _Reader(container, rate)
    except av.error.FFmpegError as error:
        if _is_io_error(error):
            raise OSError(error.errno, error.strerror, path) from error
        raise DecodeError(f"not decodable audio ({error.strerror})") from error


def _is_io_error(error: av.error.FFmpegError) -> bool:
    # Demuxers answer a bad header with -1, which reads as EPERM.
    return isinstance(error, OSError) and error.errno not in (errno.EPERM, errno.EINVAL, errno.ENOSYS)


class _Reader:
    """The first audio stream, downmixed and resampled."""

    def __init__(self, container: av.container.InputContainer, rate: int) -> None:
        if not container.streams.audio:
            raise DecodeError("no audio stream")
        self.container, self.stream, self.rate = container, container.streams.audio[0], rate
        if self.stream.codec_context is None:
            raise DecodeError("unknown codec or copy protection (DRM)")
        self.stream.codec_context.thread_count = 1
        self.duration = container.duration / av.time_base if container.duration else None
        self.source_rate = rate
        self.decoded_seconds = 0.0
        self.bad_packets = 0
        self.frames = self._decode()

    def seek(self, seconds: float) -> bool:
        try:
            if self.container.format.name == "flac" and self.duration and seconds:
                # Without a seek table, finding an exact time reads more of the file than the excerpt does.
                length = (self.container.size or 0) - self.first_byte
                place = self.first_byte + int(length * seconds / self.duration)
                self.container.seek(place, unsupported_byte_offset=True)
            else:
                self.container.seek(int(seconds * av.time_base) + (self.container.start_time or 0))
        except av.error.FFmpegError as error:
            if _is_io_error(error):
                raise
            return False
        self.frames = self._decode()
        self._take(_WARM_UP_SECONDS)
        return True

    @cached_property
    def first_byte(self) -> int:
        """Where the audio starts, after tags and pictures. Only right before anything has been read."""
        return next(self.container.demux(self.stream)).pos or 0

    def read(self, seconds: float) -> Samples:
        """The next `seconds` of sound, or what is left of them."""
        runs = [self._mono(frame) for frame in self._take(seconds)]
        samples = runs[0] if len(runs) == 1 else np.concatenate([np.zeros(0, np.float32), *runs])
        self.decoded_seconds += len(samples) / self.rate
        return samples

    def why_empty(self) -> str:
        if self.decoded_seconds >= SHORTEST_SECONDS + _WARM_UP_SECONDS:
            return "silent"
        return "damaged or copy-protected (DRM)" if self.bad_packets else "shorter than a second"

    def _decode(self) -> Iterator[av.AudioFrame]:
        failures, decode = 0, self.stream.codec_context.decode
        try:
            for packet in self.container.demux(self.stream):
                try:
                    yield from decode(packet)
                except av.error.FFmpegError:
                    self.bad_packets += 1
                    failures += 1
                    if failures > _BAD_PACKETS:
                        return
        except av.error.FFmpegError as error:
            if _is_io_error(error):
                raise
            self.bad_packets += 1

    def _take(self, seconds: float) -> list[av.AudioFrame]:
        """Join frames inside FFmpeg, which is far cheaper than an array per frame. One frame per format met."""
        fifos: list[av.AudioFifo] = []
        for frame in self.frames:
            frame.pts = None
            try:
                fifos[-1].write(frame)
            except (IndexError, ValueError):  # the first frame, or joined files that differ in rate or channels
                fifos.append(av.AudioFifo())
                fifos[-1].write(frame)
            seconds -= frame.samples / frame.sample_rate
            if seconds <= 0:
                break
        return [joined for fifo in fifos if (joined := fifo.read()) is not None]

    @np.errstate(all="ignore")
    def _mono(self, frame: av.AudioFrame) -> Samples:
        channels, self.source_rate = frame.layout.nb_channels, frame.sample_rate
        if frame.format.is_planar and channels >= _PLANES_IN_A_FRAME:
            (frame,) = av.AudioResampler(frame.format.packed).resample(frame)
        raw = frame.to_ndarray()
        tracks = raw if frame.format.is_planar else raw.reshape(-1, channels).T
        full_scale = 1 if raw.dtype.kind == "f" else 2 ** (8 * raw.itemsize - 1)
        mono = tracks[0].astype(np.float32)
        first_energy = mono @ mono
        for track in tracks[1:]:
            np.add(mono, track, out=mono, casting="unsafe", dtype=np.float32)
        energy = mono @ mono
        if energy < 1e-3 * first_energy:  # channels in opposite phase cancel
            mono, energy = tracks[0].astype(np.float32) * channels, first_energy
        mono *= 1 / (channels * full_scale)
        if raw.dtype.kind == "u":
            mono -= 1
        if raw.dtype.kind == "f" and not energy < 1e12:  # damaged float PCM
            mono = np.where(np.abs(mono) < 1e6, mono, np.float32(0))
        return mono if frame.sample_rate == self.rate else soxr.resample(mono, frame.sample_rate, self.rate, "MQ")


def _audible(samples: Samples, rate: int) -> Samples:
    """`samples` without the silence at either end."""
    step = rate // 20
    blocks = samples[: len(samples) // step * step].reshape(-1, step)
    if len(blocks) and blocks[[0, -1]].std(axis=1).min() > _SILENCE:
        return blocks.ravel()
    loud = np.flatnonzero(blocks.std(axis=1) > _SILENCE)
    return samples[loud[0] * step : (loud[-1] + 1) * step] if len(loud) else samples[:0]


def _in_order(reader: _Reader, seconds: float, limit: float) -> list[Samples]:
    """Read on until `seconds` of sound are found, the file ends or `limit` seconds have gone by."""
    parts: list[Samples] = []
    for _ in range(int(limit / EXCERPT_SECONDS)):
        window = reader.read(EXCERPT_SECONDS)
        part = _audible(window, reader.rate)
        # A scrap at the end of a track would count as much as a full excerpt.
        if len(part) >= reader.rate * (2.0 if parts else SHORTEST_SECONDS):
            parts.append(part)
            seconds -= len(part) / reader.rate
        if not len(window) or seconds < EXCERPT_SECONDS / 2:
            break
    return parts


def _whole(reader: _Reader) -> list[Samples]:
    if reader.duration and reader.duration > WHOLE_SECONDS:
        return _spread(reader, int(WHOLE_SECONDS / EXCERPT_SECONDS))
    return _in_order(reader, WHOLE_SECONDS, 3 * WHOLE_SECONDS)


def _spread(reader: _Reader, count: int = EXCERPTS) -> list[Samples]:
    wanted = count * EXCERPT_SECONDS
    if not reader.duration or reader.duration < 1.2 * wanted:
        return _in_order(reader, wanted, 3 * WHOLE_SECONDS)

    parts: list[Samples] = []
    starts: list[float] = []
    end = reader.duration
    golden = (5**0.5 - 1) / 2
    for place in [(i + 0.5) / count for i in range(count)] + [i * golden % 1 for i in range(1, _SPARE_WINDOWS)]:
        start = max(0.0, place * end - EXCERPT_SECONDS / 2)
        if any(abs(start - other) < EXCERPT_SECONDS for other in starts):
            continue
        window = reader.read(EXCERPT_SECONDS) if reader.seek(start) else np.zeros(0, np.float32)
        if not len(window):  # the header promised more than there is
            end = start
            continue
        starts.append(start)
        part = _audible(window, reader.rate)
        if len(part) >= reader.rate * EXCERPT_SECONDS * 0.6:
            parts.append(part)
        if len(parts) == count:
            break
    if not parts:  # seeking does not work here, or the sound is too brief to be hit
        reader.seek(0)
        return _in_order(reader, wanted, 3 * WHOLE_SECONDS)
    return parts
