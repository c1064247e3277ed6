"""Spectra and filter banks that the features share. Time runs along axis 0, and everything is float32."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.floating]

RATE = 22050


def rfft(values: Array, size: int | None = None, *, axis: int = -1) -> NDArray:
    """The transform divided by its size. Only with that scaling does NumPy work in single precision.

    It is then as fast as SciPy's, whose import would cost each scan worker as much as four tracks.
    """
    return np.fft.rfft(values, size, axis, norm="forward")


@cache
def _window(size: int) -> Array:
    return (2 * size * np.hanning(size) / np.hanning(size).sum()).astype(np.float32)


def magnitudes(samples: Array, *, size: int, hop: int, bins: int | None = None) -> Array:
    """Short-time spectrum under a symmetric Hann window, (frames, bins). A sine's peak is its amplitude."""
    frames = sliding_window_view(samples, size)[::hop]
    result = np.empty((len(frames), bins or size // 2 + 1), np.float32)
    step = 32768 // size  # frames that fit the processor's cache
    for start in range(0, len(frames), step):
        np.abs(rfft(frames[start : start + step] * _window(size))[:, :bins], out=result[start : start + step])
    return result


def triangles(axis: NDArray, points: NDArray) -> Array:
    """Triangles of height 1 between successive `points`, sampled at `axis`: (len(axis), len(points) - 2)."""
    rising = (axis[:, None] - points[:-2]) / (points[1:-1] - points[:-2])
    falling = (points[2:] - axis[:, None]) / (points[2:] - points[1:-1])
    return np.maximum(0, np.minimum(rising, falling)).astype(np.float32)


@cache
def cosine_basis(size: int) -> Array:
    """The orthonormal DCT-II as a matrix that multiplies from the right."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size) + 0.5, np.arange(size)))
    return (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)


def averages(axis: NDArray, points: NDArray) -> Array:
    """Triangles that each sum to 1. One too narrow to hold a sample takes the nearest."""
    bank = triangles(axis, points)
    bank[np.abs(axis[:, None] - points[1:-1]).argmin(axis=0), np.arange(bank.shape[1])] += 1e-6
    return bank / bank.sum(axis=0)


class Banded:
    """A filter bank that is applied in pieces, each only to the bins that it touches. Most of a bank is zeros."""

    def __init__(self, bank: Array, pieces: int) -> None:
        self.bands, self.pieces = bank.shape[1], []
        for columns in np.array_split(np.arange(self.bands), pieces):
            touched = np.flatnonzero(bank[:, columns].any(axis=1))
            bins, bands = slice(touched[0], touched[-1] + 1), slice(columns[0], columns[-1] + 1)
            self.pieces.append((bins, bands, bank[bins, bands].copy()))

    def __call__(self, spectra: Array) -> Array:
        result = np.empty((len(spectra), self.bands), spectra.dtype)
        for bins, bands, piece in self.pieces:
            np.matmul(spectra[:, bins], piece, out=result[:, bands])
        return result
