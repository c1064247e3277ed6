"""Blocks on the spectral envelope: its shape, and how fast and how jointly its parts move."""

import numpy as np

from organizer.features.spectra import Array, cosine_basis
from organizer.features.statistics import (
    change,
    correlations,
    joint_modulation,
    mean,
    merge,
    modulation,
    quantiles,
    shape,
)
from organizer.features.views import FAST_RATE, FINE_RATE, Views


def colour(views: Views) -> dict[str, Array]:
    cepstra = views.levels @ cosine_basis(64)[:, :24]
    bass = 2 * views.log_fine[:, 2:22]
    blocks = views.samples[: len(views.samples) // 512 * 512].reshape(-1, 512)
    peak, rms = np.abs(blocks).max(axis=1) + 1e-3, np.sqrt(np.vecdot(blocks, blocks) / 512) + 1e-4
    return {
        "cepstra": np.r_[cepstra.mean(axis=0), np.log(cepstra.std(axis=0) + 0.01)],
        "bass": np.r_[
            merge(quantiles(bass, (0.1, 0.5, 0.9)), 2).ravel(),
            merge(modulation(bass, frame_rate=FINE_RATE, bands=7), 4).ravel(),
        ],
        "crest": quantiles(np.log(np.c_[peak / rms, peak, rms]), (0.05, 0.25, 0.5, 0.75, 0.95, 1)),
        "band correlations": correlations(merge(views.envelopes, 2)),
    }


def movement(views: Views) -> dict[str, Array]:
    loudness = np.exp(views.envelopes / 4)
    relative = merge(loudness / (mean(loudness) + 1e-3), 4)
    octaves = merge(views.envelopes, 4)
    swings = merge(modulation(loudness, frame_rate=FAST_RATE, bands=14), 2)
    fast, fast_direction = joint_modulation(views.envelopes, frame_rate=FAST_RATE, bands=10)
    thirds = [joint_modulation(views.levels[:, low : low + 32], frame_rate=FINE_RATE, bands=7) for low in (0, 16, 32)]
    activity = [merge(np.abs(change(octaves, lag)), 2)[: len(octaves) - 8] for lag in (1, 3, 8)]
    return {
        "loudness modulation": swings,
        "modulation shape": swings - mean(swings),
        "fast cepstral modulation": modulation(
            views.envelopes @ cosine_basis(32)[:, :12], frame_rate=FAST_RATE, bands=12
        ),
        "fine cepstral modulation": merge(
            modulation(views.levels @ cosine_basis(64)[:, :48], frame_rate=FINE_RATE, bands=8), 3
        ),
        "fast joint modulation": fast,
        "fine joint modulation": np.array([both for both, _ in thirds]),
        "sweep direction": np.vstack([fast_direction, *(direction for _, direction in thirds)]),
        "attack and decay": np.array([shape(relative), *(shape(change(relative, 2**i)) for i in range(6))]),
        "activity modulation": modulation(
            np.hstack([part / (mean(part) + 1e-3) for part in activity]), frame_rate=FAST_RATE, bands=8
        ),
    }
