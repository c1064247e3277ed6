"""Blocks on pitch and harmony, none of which depends on the key."""

from functools import cache

import numpy as np

from organizer.features.spectra import Array, Banded, rfft, triangles
from organizer.features.statistics import change, mean, merge, modulation, pool
from organizer.features.views import FINE_HZ, FINE_RATE, Views

_OCTAVES = 6  # from 110 Hz, three steps to a semitone
_BINS = 668
_INTERVALS = np.array([0, 1, 2, 3, 4, *range(6, 37, 3)])
# For the steps of an octave: where each lies within its semitone, as a point on a circle, and a column that sums them.
_GRID = np.array([[1, 0, 1], [-0.5, 0.75**0.5, 1], [-0.5, -(0.75**0.5), 1]] * 12, np.float32)


@cache
def _pitch_bank() -> Banded:
    hertz, points = FINE_HZ[:_BINS], 110 * 2 ** (np.arange(-1, 36 * _OCTAVES + 1) / 36)
    # Where the steps are closer together than the bins, interpolate.
    between = np.maximum(0, 1 - np.abs(hertz[:, None] - points[1:-1]) / hertz[1])
    bank = np.where(points[2:] - points[:-2] < 2 * hertz[1], between, triangles(hertz, points))
    return Banded((bank / bank.sum(axis=0)).astype(np.float32), 9)


@cache
def _sharpen() -> Banded:
    near = np.abs(np.arange(36 * _OCTAVES) - np.arange(36 * _OCTAVES)[:, None]) <= 6
    return Banded((np.eye(len(near)) - near / near.sum(axis=0)).astype(np.float32), 6)


def _tuning(pitches: Array) -> Array:
    """How much of each octave sits on one equal-tempered grid, at a moment and throughout."""
    sums = (pitches.reshape(-1, 36) @ _GRID).reshape(len(pitches), _OCTAVES, 3)
    phase, total = sums[..., 0] + 1j * sums[..., 1], sums[..., 2] + 1e-6
    momentary = np.abs(phase) / total
    lasting = [np.abs(mean(phase)), np.abs(pool(phase, 16)).mean(axis=0)] / total.mean(axis=0)
    return np.array([*lasting, momentary.mean(axis=0), momentary.std(axis=0)])


def _intervals(pitches: Array) -> Array:
    """How often partials lie each interval apart, at once and a moment later, in a low and a high register."""
    peaks, rows = _sharpen()(pitches), []
    for register in (peaks[:, :108], peaks[:, 72:]):
        spectrum = rfft(register, 192)
        products = [np.vecdot(spectrum[: len(spectrum) - lag].T, spectrum[lag:].T) for lag in (0, 2, 6)]
        lagged = np.fft.irfft(products) * 192**2
        rows.append((lagged[:, _INTERVALS] + lagged[:, -_INTERVALS]) / (lagged[0, 0] + 1e-9))
    return np.array(rows)


def harmony(views: Views) -> dict[str, Array]:
    peaks = np.maximum(views.ripple[:, :_BINS], 0)
    peaks *= np.sqrt(views.fine[:, :_BINS])
    pitches = _pitch_bank()(peaks)
    notes = pool(merge(pitches, 3), 2)
    chroma = pool(notes[:, :60].reshape(-1, 5, 12).sum(axis=1), 2)
    # Transposing only turns the phases of these six coefficients.
    circle = 12 * rfft(chroma / (chroma.mean(axis=1, keepdims=True) + 1e-6))[:, 1:]
    # In these products the turns cancel, and what is left tells major from minor.
    chords = np.array(
        [(circle[:, i] * circle[:, j] * circle[:, i + j + 1].conj()).mean() for i in range(3) for j in range(i, 5 - i)]
    )
    spread = [np.abs(circle).mean(axis=0), np.abs(circle.mean(axis=0)) + 0.15, circle.std(axis=0)]
    changes = [mean(np.abs(change(circle, 2**i))) for i in range(5)]
    return {
        "tuning": _tuning(pitches),
        "chroma change": np.log(np.array(spread + changes) + 0.05),
        "chord types": np.arcsinh([chords.real, chords.imag]),
        "note modulation": merge(modulation(notes / (notes.mean() + 1e-6), frame_rate=FINE_RATE / 2, bands=6), 6),
        "intervals": _intervals(pitches),
    }
