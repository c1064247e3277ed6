"""Tell tempo from a stored fluctuation pattern. Close dance genres differ in it, and the descriptor leaves it out.

A steady beat puts narrow peaks into the pattern, at its rate and at multiples of that.
"""

import numpy as np
from numpy.typing import NDArray

_REGISTERS = 4
_BROAD = 3  # bins of 0.17 Hz; what is this broad is no peak
_SLOWEST = 6  # bins; the peaks below say more about phrases than about the beat
# How high the peaks stand, as an RMS of logarithms. The median is 0.12 in three collections of mixed music, and 0.18 to
# 0.19 in the electronic music of two. Clips under 17 seconds come out higher, since less of their noise averages out.
_LOOSE_BEAT, _STEADY_BEAT = 0.14, 0.19


def beat_peaks(patterns: NDArray) -> NDArray[np.float32]:
    """From (tracks, bands, rates) to a row for each track: near 0 without a beat, and alike for alike tempi."""
    count, _, rates = patterns.shape
    levels = np.log(patterns.astype(np.float32).reshape(count, _REGISTERS, -1, rates).mean(axis=2).clip(0) + 1e-3)
    blur = np.exp(-0.5 * np.square(np.subtract.outer(np.arange(rates), np.arange(rates)) / _BROAD))
    sharpen = (np.eye(rates) - blur / blur.sum(axis=0)).astype(np.float32)
    return (levels.reshape(-1, rates) @ sharpen[:, _SLOWEST:]).reshape(count, -1)


def steadiness(peaks: NDArray) -> float:
    """From 0 to 1: how far a library is one of steady beats. In others, tempo tells tracks of one genre apart."""
    heights = np.sqrt(np.square(peaks).mean(axis=1))
    return float(np.interp(np.median(heights), [_LOOSE_BEAT, _STEADY_BEAT], [0, 1]))
