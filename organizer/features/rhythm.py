"""Blocks on rhythm and repetition, none of which depends on the exact tempo."""

from functools import lru_cache

import numpy as np

from organizer.features.spectra import Array, rfft
from organizer.features.statistics import change, mean, merge, quantiles
from organizer.features.views import Views

_LAGS = np.arange(345)  # four seconds
_LOG_LAGS = np.geomspace(6, 340, 256)
_BEATS = np.arange(30, 80, 0.25)  # 65 to 172 beats a minute
_PLACES = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4])
_NEAR_FRAMES = 15  # closer than this, frames are alike because a note lasts, not because it returns


def _onset_autocorrelation(envelopes: Array) -> Array:
    """(lags, 8 bands), 1 at lag 0."""
    sums = np.concatenate([envelopes[10::-1], envelopes, envelopes[:-11:-1]]).cumsum(axis=0)
    onsets = merge(np.maximum(envelopes - change(sums, 21) / 21, 0), 4)
    size = 1 << (len(onsets) + len(_LAGS)).bit_length()
    products = np.fft.irfft(np.abs(rfft(onsets - mean(onsets), size, axis=0)) ** 2, axis=0)[: len(_LAGS)] * size**2
    products /= np.maximum(len(onsets) - _LAGS, 40)[:, None]
    return products / (products[0] + 1e-6)


@lru_cache(maxsize=8)
def _far(frames: int) -> Array:
    return (np.abs(np.arange(frames) - np.arange(frames)[:, None]) > _NEAR_FRAMES).astype(np.float32)


def _repetition(series: Array) -> Array:
    """How exactly frames come back: a sequenced loop does, a band does not."""
    centred = series - mean(series)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-6
    frames = len(centred)
    # A contiguous copy makes this the general product, which at this size is faster than the symmetric one.
    alike = centred @ centred.T.copy()
    # In rows one longer, column k holds the diagonal of lag k until it wraps around.
    by_lag = alike.ravel()[:-1].reshape(frames - 1, frames + 1)
    lags = np.arange(_NEAR_FRAMES, int(0.7 * frames))
    returns = np.einsum("ij,ij->j", by_lag[:, lags[0] : lags[-1] + 1], _unwrapped(frames)[:, : len(lags)]) / (
        frames - lags
    )
    spreads = [returns.std(), np.diff(returns).std(), np.sqrt(np.vdot(alike, alike)) / frames]
    alike *= _far(frames)
    return np.concatenate(
        [quantiles(alike.max(axis=0), (0.1, 0.5, 0.9)), [returns.max()], np.log(np.add(spreads, 1e-3))]
    )


@lru_cache(maxsize=8)
def _unwrapped(frames: int) -> Array:
    return (np.arange(frames - 1)[:, None] + np.arange(_NEAR_FRAMES, frames) < frames).astype(np.float32)


def rhythm(views: Views) -> dict[str, Array]:
    bands = _onset_autocorrelation(views.envelopes)
    registers = [bands[:, 0], bands[:, 1:5].mean(axis=1), bands[:, 5:].mean(axis=1)]
    # On a log-lag axis a change of tempo is a shift, which the magnitude spectrum ignores (the scale transform).
    warped = np.array([np.interp(_LOG_LAGS, _LAGS, r) for r in registers]) * np.sqrt(_LOG_LAGS) * np.hanning(256)
    support = np.interp(np.outer(_BEATS, [0.5, 1, 2, 4]), _LAGS, bands.mean(axis=1)) @ [0.5, 1, 1, 1]
    beat = _BEATS[np.argmax(support * np.exp(-0.5 * (np.log2(_BEATS / 48) / 1.2) ** 2))]
    ripple, levels = views.ripple, views.levels
    series = (ripple[:, 4:40], ripple[:, 40:160:2], ripple[:, 160:400:2], levels, change(levels, 1))
    return {
        "rhythm pattern": np.log(merge(np.abs(np.fft.rfft(warped)[:, :96]), 2) + 1),
        "metre": np.array([np.interp(beat * _PLACES, _LAGS, r) for r in registers]),
        "repetition": np.array([_repetition(one) for one in series]),
    }
