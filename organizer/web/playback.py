"""Make any track playable in a browser, and find the place to start listening."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av
import av.container
import av.error
import numpy as np

from organizer.audio.container import open_container
from organizer.errors import OrganizerError

RATE = 44100

_FRAME_BYTES = 4  # 16-bit stereo
_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_LONGEST_SECONDS = 6.5 * 3600  # WAV counts its bytes in 32 bits
_CHUNK_BYTES = 1 << 16
_RUN_UP_SECONDS = 0.3  # after a seek, lossy decoders need a few frames to settle


class VirtualWav:
    """A track as a WAV file that exists nowhere: any range of its bytes is decoded when asked for."""

    def __init__(self, path: str) -> None:
        self.path = path
        with _open(path) as container:
            if container.duration:
                seconds = container.duration / av.time_base
            else:
                seconds = sum(frame.samples / frame.sample_rate for frame in _frames(container))
        length = round(min(seconds, _LONGEST_SECONDS) * RATE) * _FRAME_BYTES
        self.size = _HEADER.size + length
        pcm = (16, 1, 2, RATE, RATE * _FRAME_BYTES, _FRAME_BYTES, 16)
        self._header = _HEADER.pack(b"RIFF", self.size - 8, b"WAVEfmt ", *pcm, b"data", length)

    def read(self, start: int, stop: int) -> Iterator[bytes]:
        left, chunk = stop - start, self._header[start:]
        for piece in self._sound(max(0, start - _HEADER.size)):
            chunk += piece
            if len(chunk) >= min(left, _CHUNK_BYTES):
                yield chunk[:left]
                left, chunk = left - len(chunk), b""
                if left <= 0:
                    return

    def _sound(self, offset: int) -> Iterator[bytes]:
        """From that byte on, then silence for ever: the length was promised, and a duration is only a hint."""
        with suppress(OrganizerError), _open(self.path) as container:
            yield from _pcm(container, offset)
        while True:
            yield bytes(_CHUNK_BYTES)


def telling_point(path: str, duration: float) -> float:
    """The loudest of a few places in the first two thirds: past the intro, and more often a chorus than a pause."""
    if duration < 20:
        return 0
    levels = dict.fromkeys((round(duration * share) for share in (0.35, 0.2, 0.5, 0.65)), 0.0)
    with suppress(OrganizerError), _open(path) as container:
        for second in levels:
            sample = b""
            for piece in _pcm(container, second * RATE * _FRAME_BYTES):
                if len(sample := sample + piece) > RATE * _FRAME_BYTES // 2:
                    levels[second] = float(np.frombuffer(sample, "<i2").std())
                    break
    return max(levels, key=levels.__getitem__)


@contextmanager
def _open(path: str) -> Iterator[av.container.InputContainer]:
    try:
        with open_container(f"file:{path}") as file:
            if not file.streams.audio or file.streams.audio[0].codec_context is None:
                raise OrganizerError("This file holds no audio that can be played.")
            yield file
    except av.error.FFmpegError as error:
        raise OrganizerError(f"This file cannot be played: {error.strerror}.") from error


def _frames(container: av.container.InputContainer) -> Iterator[av.AudioFrame]:
    stream = container.streams.audio[0]
    for packet in container.demux(stream):
        with suppress(av.error.InvalidDataError):
            yield from stream.decode(packet)


def _pcm(container: av.container.InputContainer, offset: int) -> Iterator[bytes]:
    """16-bit stereo at RATE, from a byte offset on."""
    origin = (container.start_time or 0) / av.time_base
    if (target := offset / _FRAME_BYTES / RATE - _RUN_UP_SECONDS) > 0:
        container.seek(int((origin + target) * av.time_base))
    resampler, layout, surplus = None, None, None
    for frame in _frames(container):
        if surplus is None:
            landed = 0 if target <= 0 else target if frame.time is None else frame.time - origin
            surplus = offset - round(landed * RATE) * _FRAME_BYTES
            yield bytes(min(max(0, -surplus), 10 * RATE * _FRAME_BYTES))
        # Joined files can change their rate or channels midway.
        if resampler is None or layout != (frame.format.name, frame.layout.name, frame.sample_rate):
            resampler = av.AudioResampler("s16", "stereo", RATE)
            layout = frame.format.name, frame.layout.name, frame.sample_rate
        frame.pts = None
        for converted in resampler.resample(frame):
            data = converted.to_ndarray().tobytes()
            yield data[max(0, surplus) :]
            surplus -= len(data)
