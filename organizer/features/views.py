"""One excerpt at two resolutions: what every block of the descriptor starts from.

Nothing above 9 kHz is used, so an encoder's low-pass filter cannot show.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from organizer.features.mel import KEPT, mel_filters
from organizer.features.spectra import RATE, Array, Banded, magnitudes

TOP_HZ = 9000
FAST_SIZE, FAST_HOP = 512, 256
FINE_SIZE, FINE_HOP = 2048, 512
FAST_RATE, FINE_RATE = RATE / FAST_HOP, RATE / FINE_HOP
FINE_BINS = 848
FINE_HZ = np.arange(FINE_BINS) * RATE / FINE_SIZE

_RIPPLE_BINS = 15


@dataclass(frozen=True)
class Views:
    samples: Array
    power: Array  # (fast frames, 257)
    envelopes: Array  # log power, (fast frames, 32 mel bands)
    fine: Array  # magnitudes, (fine frames, 848)
    log_fine: Array
    levels: Array  # log power, (fine frames, 64 mel bands)
    ripple: Array  # log_fine less its local mean: partials without the spectral envelope


@cache
def _mel(name: str) -> Banded:
    return Banded(mel_filters(KEPT[name]), KEPT[name].n_mels // 16)


def _fill_top(spectrum: Array, size: int, bandwidth: float) -> Array:
    """Continue the spectrum of a low-rate file upwards, or its empty top would decide its genre."""
    edge = int(0.9 * bandwidth * size / RATE)
    if bandwidth < TOP_HZ and edge > 8:
        above = np.arange(edge, spectrum.shape[1])
        below = edge - 1 - (above - edge) % (edge // 3)
        spectrum[:, edge:] = spectrum[:, below] * ((below / above) ** 1.3).astype(np.float32)
    return spectrum


@cache
def _less_local_mean() -> Banded:
    """Takes from each bin the mean of the 15 around it, which are mirrored at the ends."""
    around = sliding_window_view(np.pad(np.arange(FINE_BINS), _RIPPLE_BINS // 2, mode="symmetric"), _RIPPLE_BINS)
    bank = np.eye(FINE_BINS, dtype=np.float32)
    np.subtract.at(bank, (around, np.arange(FINE_BINS)[:, None]), 1 / _RIPPLE_BINS)
    return Banded(bank, FINE_BINS // 16)


def look_at(samples: Array, *, bandwidth: float) -> Views:
    power = _fill_top(magnitudes(samples, size=FAST_SIZE, hop=FAST_HOP), FAST_SIZE, bandwidth)
    np.square(power, out=power)
    fine = _fill_top(magnitudes(samples, size=FINE_SIZE, hop=FINE_HOP, bins=FINE_BINS), FINE_SIZE, bandwidth)
    log_fine = fine + 2e-4
    np.log(log_fine, out=log_fine)
    return Views(
        samples=samples,
        power=power,
        envelopes=np.log(_mel("fast")(power) + 4e-7),
        fine=fine,
        log_fine=log_fine,
        levels=np.log(_mel("fine")(np.square(fine)) + 1.2e-7),
        ripple=_less_local_mean()(log_fine),
    )
