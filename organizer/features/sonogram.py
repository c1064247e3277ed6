"""The loudness model behind two of the paper's measures: the fluctuation pattern and the spectrum histogram.

Input is the paper's power spectrum, (frames, 129): bins 43.07 Hz apart, 86.13 frames a second, full scale at 96 dB.
"""

from functools import cache

import numpy as np

from organizer.features.spectra import Array, rfft

BIN_HZ = 11025 / 256
FRAME_RATE = 11025 / 128
BANDS = 20

_BARK_EDGES = (
    *(100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270),
    *(1480, 1720, 2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400),
)
_SEGMENT = 512
_LEVELS = 50


@cache
def _ear() -> Array:
    """Outer-ear weighting, Bark bands and spectral masking as one (129, 20) matrix."""
    khz = np.arange(1, 129) * BIN_HZ / 1000
    decibels = -3.64 * khz**-0.8 + 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) - 0.001 * khz**4
    bands = np.zeros((129, BANDS))
    bands[np.arange(1, 129), np.searchsorted(_BARK_EDGES, khz * 1000)] = 10 ** (decibels / 10)
    above = np.arange(BANDS) - np.arange(BANDS)[:, None] + 0.474
    spread = 10 ** ((15.81 + 7.5 * above - 17.5 * np.sqrt(1 + above**2)) / 10)
    return (bands @ spread).astype(np.float32)


def sonogram(power: Array) -> Array:
    """Loudness in sone, (frames, 20)."""
    level = 10 * np.log10(np.maximum(power @ _ear(), 1))
    return np.where(level >= 40, np.exp2((level - 40) / 10), (level / 40) ** 2.642)


@cache
def _blur(size: int) -> Array:
    apart = np.abs(np.arange(size) - np.arange(size)[:, None])
    weights = np.array([1, 0.5, 0.25, 0.1, 0.05, 0])[np.minimum(apart, 5)]
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def fluctuation_pattern(sonograms: list[Array]) -> Array:
    """How strongly each band's loudness swings at 0.17 to 10 Hz, (20, 60). No segment spans two excerpts."""
    segments = np.array(
        [
            np.pad(sone[start : start + _SEGMENT], ((0, max(0, _SEGMENT - len(sone))), (0, 0))).T
            for sone in sonograms
            for start in range(0, max(1, len(sone) - _SEGMENT + 1), _SEGMENT // 2)
        ]
    )
    hertz = np.arange(1, 62, dtype=np.float32) * (FRAME_RATE / _SEGMENT)
    strength = np.abs(rfft(segments)[..., 1:62]) * _SEGMENT / (hertz / 4 + 4 / hertz)
    return np.median(_blur(BANDS) @ np.abs(np.diff(strength)) @ _blur(60).T, axis=0)


def spectrum_histogram(sone: Array) -> Array:
    """How often each band reaches each of 50 levels of loudness, (20, 50), summing to 1."""
    reached = (sone / max(float(sone.max()), 1e-12) * _LEVELS).astype(np.intp) + np.arange(BANDS) * (_LEVELS + 1)
    exactly = np.bincount(reached.ravel(), minlength=BANDS * (_LEVELS + 1)).reshape(BANDS, -1)
    counts = np.pad(exactly[:, :0:-1].cumsum(axis=1)[:, ::-1], 1, mode="edge")
    side = np.exp(-2.0)  # a Gaussian of sigma 0.5, one step from its centre
    counts = counts[1:-1] + side * (counts[:-2] + counts[2:])
    counts = counts[:, 1:-1] + side * (counts[:, :-2] + counts[:, 2:])
    return (counts / max(counts.sum(), 1e-12)).astype(np.float32)
