"""Caricatures of four styles of music, for the demo and the tests."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

RATE = 22050
Signal = NDArray[np.float64]

_CODECS = {
    ".mp3": "libmp3lame",
    ".flac": "flac",
    ".ogg": "libopus",
    ".opus": "libopus",
    ".m4a": "aac",
    ".wav": "pcm_s16le",
    ".aiff": "pcm_s16be",
    ".wma": "wmav2",
    ".wv": "wavpack",
}


def _tone(pitch: float, time: Signal, harmonics: int) -> Signal:
    return np.sum([np.sin(2 * np.pi * pitch * k * time) / k for k in range(1, harmonics + 1)], axis=0)


def _melody(rng: np.random.Generator, root: float, time: Signal, beat: float) -> Signal:
    """A pitch for every sample: one note of a pentatonic scale for each beat."""
    notes = rng.choice([0, 2, 4, 7, 9, 12], int(time[-1] / beat) + 1)
    return root * 2 ** (notes[(time / beat).astype(int)] / 12)


def _ambient(rng: np.random.Generator, time: Signal) -> Signal:
    root = rng.uniform(110, 220)
    swells = (1.2 + np.sin(2 * np.pi * rng.uniform(0.05, 0.3) * time + rng.uniform(0, 6)) for _ in range(4))
    return np.sum([_tone(root * step, time, 2) * next(swells) for step in (1, 1.5, 2, 2.52)], axis=0)


def _folk(rng: np.random.Generator, time: Signal) -> Signal:
    beat = rng.uniform(0.28, 0.36)
    since = time % beat
    return _tone(1, _melody(rng, rng.uniform(200, 300), time, beat) * since, 6) * np.exp(-9 * since)


def _techno(rng: np.random.Generator, time: Signal) -> Signal:
    beat = 60 / rng.uniform(124, 136)
    since = time % beat
    kick = np.sin(2 * np.pi * rng.uniform(45, 60) * since + 12 * (1 - np.exp(-40 * since))) * np.exp(-10 * since)
    hat = np.diff(rng.standard_normal(len(time) + 1)) * np.exp(-60 * ((time + beat / 2) % beat))
    return kick + 0.15 * hat + 0.1 * _tone(rng.uniform(55, 80), time, 4)


def _rock(rng: np.random.Generator, time: Signal) -> Signal:
    beat = 60 / rng.uniform(150, 175)
    phase = np.cumsum(_melody(rng, rng.uniform(80, 110), time, 2 * beat)) / RATE
    guitar = np.tanh(6 * (_tone(1, phase, 3) + _tone(1.5, phase, 3)))
    return 0.5 * guitar + 0.5 * rng.standard_normal(len(time)) * np.exp(-14 * (time % (2 * beat)))


_PLAYERS: dict[str, Callable[[np.random.Generator, Signal], Signal]] = {
    "Ambient": _ambient,
    "Folk": _folk,
    "Techno": _techno,
    "Rock": _rock,
}
STYLES = list(_PLAYERS)


def synthesise(style: str, *, seed: int, seconds: float) -> NDArray[np.float32]:
    """Mono samples at RATE. The seed picks the key, the tempo and the tune."""
    rng = np.random.default_rng([STYLES.index(style), seed])
    signal = _PLAYERS[style](rng, np.arange(round(seconds * RATE)) / RATE)
    return (0.7 * signal / np.abs(signal).max() + 0.001 * rng.standard_normal(len(signal))).astype(np.float32)


def encode(
    path: str | os.PathLike[str],
    samples: NDArray[np.float32],
    *,
    rate: int = RATE,
    tags: Mapping[str, str] | None = None,
) -> None:
    """Write mono samples in the format that the suffix names. `tags` has FFmpeg's keys: title, artist, genre..."""
    codec = _CODECS[Path(path).suffix.lower()]
    with av.open(os.fspath(path), "w") as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=48000 if codec == "libopus" else rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = 64000
        frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
