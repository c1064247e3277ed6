"""Summaries of a matrix whose columns are series in time. None depends much on the length of the series."""

from functools import lru_cache, reduce

import numpy as np

from organizer.features.spectra import Array, averages, rfft


def pool(series: Array, size: int) -> Array:
    """Means of `size` successive rows."""
    whole = len(series) // size * size
    return reduce(np.add, (series[start:whole:size] for start in range(size))) / size


def mean(series: Array) -> Array:
    """Of each column. As a product this is several times as fast as NumPy's, which adds short rows one by one."""
    return _shares(len(series)) @ series


@lru_cache
def _shares(rows: int) -> Array:
    return np.full(rows, 1 / rows, np.float32)


def merge(series: Array, size: int) -> Array:
    """Means of `size` adjacent columns."""
    return series @ _merger(series.shape[1], size)


@lru_cache
def _merger(columns: int, size: int) -> Array:
    return np.repeat(np.eye(columns // size) / size, size, axis=0).astype(np.float32)


def quantiles(series: Array, shares: tuple[float, ...] = (0.05, 0.25, 0.5, 0.75, 0.95)) -> Array:
    return np.sort(series, axis=0)[[round(share * (len(series) - 1)) for share in shares]]


def change(series: Array, lag: int) -> Array:
    return series[lag:] - series[:-lag]


def shape(series: Array) -> Array:
    """Skewness and kurtosis of each column, compressed so that one click cannot dominate."""
    centred = series - mean(series)
    squares = centred * centred
    variance = mean(squares) + 1e-5
    skewness, kurtosis = mean(squares * centred) / variance**1.5, mean(squares * squares) / variance**2
    return np.array([np.arcsinh(skewness), np.log(kurtosis + 0.1)])


def _covariance(series: Array) -> Array:
    centred = series - mean(series)
    return centred.T @ centred / len(series)


def correlations(series: Array) -> Array:
    """Fisher's z of the correlation of every pair of columns."""
    covariance = _covariance(series)
    deviation = np.sqrt(covariance.diagonal() + 1e-8)
    return np.arctanh(0.98 * covariance / np.outer(deviation, deviation))[~np.tri(len(covariance), dtype=bool)]


def log_covariance(series: Array) -> Array:
    """The matrix logarithm of the covariance, in which Euclidean distance makes sense."""
    values, vectors = np.linalg.eigh(_covariance(series))
    return ((vectors * np.log(np.maximum(values, 0) + 0.01)) @ vectors.T)[np.tri(len(values), dtype=bool)]


def _fft_size(frames: int) -> int:
    # Few distinct sizes, all with small factors, keep the transforms fast and the filter caches small.
    return min(factor << max(0, (frames - 1) // factor).bit_length() for factor in (8, 21, 3))


@lru_cache
def _rate_bands(size: int, frame_rate: float, low: float, bands: int) -> Array:
    return averages(np.fft.rfftfreq(size, 1 / frame_rate), np.geomspace(low, frame_rate / 2, bands + 2)).T.copy()


@lru_cache
def _taper(frames: int) -> Array:
    ramp = np.arange(1, frames + 1, dtype=np.float32)
    return np.minimum(1, np.minimum(ramp, ramp[::-1]) * (10 / frames))[:, None]


def modulation(series: Array, *, frame_rate: float, bands: int) -> Array:
    """Log power of each column's swings in log-spaced bands from 0.25 Hz up, (bands, columns)."""
    size = _fft_size(len(series))
    power = np.abs(rfft((series - mean(series)) * _taper(len(series)), size, axis=0)) ** 2
    return np.log(_rate_bands(size, frame_rate, 0.25, bands) @ power * (size**2 / (len(series) * frame_rate)) + 1e-7)


@lru_cache
def _scale_bands(bins: int) -> Array:
    return averages(np.arange(1, bins + 1), np.geomspace(0.7, bins + 1, 8))


@lru_cache
def _ripple_basis(columns: int) -> Array:
    """A Hann window and the transform across a frame as one matrix, with real and imaginary parts side by side."""
    return np.fft.rfft(np.diag(np.hanning(columns + 2)[1:-1])).astype(np.complex64).view(np.float32)


def joint_modulation(levels: Array, *, frame_rate: float, bands: int) -> tuple[Array, Array]:
    """Log power of ripples that move across a spectrogram, by speed and by width, each (bands, 6).

    The first array is the mean of both directions, the second how much one direction outweighs the other.
    """
    size = _fft_size(len(levels))
    ripples = ((levels - mean(levels)).astype(np.float32, copy=False) @ _ripple_basis(levels.shape[1])).view(
        np.complex64
    )
    power = np.abs(np.fft.fft(ripples, size, 0, norm="forward")) ** 2 @ _scale_bands(ripples.shape[1])
    power *= size**2 / len(levels)
    rates, half = _rate_bands(size, frame_rate, 0.4, bands), np.arange(size // 2 + 1)
    down, up = np.log(rates @ power[half] + 1e-4), np.log(rates @ power[-half] + 1e-4)
    return (down + up) / 2, down - up
