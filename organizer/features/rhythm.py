"""Blocks on rhythm and repetition, none of which depends on the exact tempo."""

import numpy as np
from numpy.lib.stride_tricks import as_strided
from scipy.fft import irfft, rfft

from organizer.features.spectra import Array
from organizer.features.statistics import change, merge, pool, quantiles
from organizer.features.views import Views

_LAGS = np.arange(345)  # four seconds, at half the fast frame rate
_LOG_LAGS = np.geomspace(6, 340, 256)
_BEATS = np.arange(30, 80, 0.25)  # 65 to 172 beats a minute
_PLACES = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 3 / 4, 1, 1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4])
_NEAR_FRAMES = 15  # closer than this, frames are alike because a note lasts, not because it returns


def _onset_autocorrelation(envelopes: Array) -> Array:
    """(lags, 8 bands), 1 at lag 0."""
    levels = pool(envelopes, 2)
    sums = np.pad(levels, ((11, 10), (0, 0)), mode="symmetric").cumsum(axis=0)
    onsets = merge(np.maximum(levels - change(sums, 21) / 21, 0), 4)
    size = 1 << (len(onsets) + len(_LAGS)).bit_length()
    products = irfft(np.abs(rfft(onsets - onsets.mean(axis=0), size, axis=0)) ** 2, axis=0)[: len(_LAGS)]
    products /= np.maximum(len(onsets) - _LAGS, 40)[:, None]
    return products / (products[0] + 1e-6)


def _repetition(series: Array) -> Array:
    """How exactly frames come back: a sequenced loop does, a band does not."""
    centred = series - series.mean(axis=0)
    centred /= np.sqrt(np.vecdot(centred, centred))[:, None] + 1e-6
    frames = len(centred)
    padded = np.zeros((frames, 2 * frames), np.float32)
    alike = padded[:, :frames] = centred @ centred.T
    by_lag = as_strided(padded, (frames, frames), (padded.strides[0] + 4, 4))
    lags = np.arange(_NEAR_FRAMES, int(0.7 * frames))
    returns = by_lag.sum(axis=0)[lags] / (frames - lags)
    spreads = [returns.std(), np.diff(returns).std(), np.sqrt(np.vdot(alike, alike)) / frames]
    by_lag[:, : _NEAR_FRAMES + 1] = 0
    later = np.triu(padded[:, :frames])
    best = np.maximum(later.max(axis=0), later.max(axis=1))
    return np.r_[quantiles(best, (0.1, 0.5, 0.9)), returns.max(), np.log(np.add(spreads, 1e-3))]


def rhythm(views: Views) -> dict[str, Array]:
    bands = _onset_autocorrelation(views.envelopes)
    registers = [bands[:, 0], bands[:, 1:5].mean(axis=1), bands[:, 5:].mean(axis=1)]
    # On a log-lag axis a change of tempo is a shift, which the magnitude spectrum ignores (the scale transform).
    warped = np.array([np.interp(_LOG_LAGS, _LAGS, r) for r in registers]) * np.sqrt(_LOG_LAGS) * np.hanning(256)
    support = np.interp(np.outer(_BEATS, [0.5, 1, 2, 4]), _LAGS, bands.mean(axis=1)) @ [0.5, 1, 1, 1]
    beat = _BEATS[np.argmax(support * np.exp(-0.5 * (np.log2(_BEATS / 48) / 1.2) ** 2))]
    ripple, levels = views.ripple, views.levels
    series = (ripple[:, 4:40], ripple[:, 40:160], ripple[:, 160:400], levels, change(levels, 1))
    return {
        "rhythm pattern": np.log(merge(np.abs(rfft(warped)[:, :96]), 2) + 1),
        "metre": np.array([np.interp(beat * _PLACES, _LAGS, r) for r in registers]),
        "repetition": np.array([_repetition(one) for one in series]),
    }
