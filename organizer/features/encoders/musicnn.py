"""musicnn (Pons and Serra, 2019), a small convolutional network that was trained to tag music.

Weights are named as in the makers' TensorFlow checkpoints. Arrays are (patches, frames, channels) unless noted.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from organizer.features.encoders.base import RATE, Encoder, Weights
from organizer.features.mel import MelBank, mel_filters
from organizer.features.spectra import Array

_FRAME, _HOP, _BANDS = 512, 256, 96
PATCH = 187  # frames: the three seconds that the network was trained on
_STEP = 17  # divides PATCH
_EPSILON = 1e-3  # TensorFlow's, in batch normalisation
# Weight decay left six in seven of the first filters of the MSD model below this; the others are above 0.001.
_NEGLIGIBLE = 1e-6


class _Layer(NamedTuple):
    """A linear map, a rectifier and batch normalisation. `kernel` has only the filters in `used`, on its last axis."""

    kernel: Array
    used: NDArray[np.intp]
    bias: Array
    scale: Array
    shift: Array

    def finish(self, responses: Array) -> Array:
        """From the responses of the used filters to the outputs of all."""
        full = np.zeros((*responses.shape[:-1], len(self.bias)), np.float32)
        full[..., self.used] = responses
        return np.maximum(full + self.bias, 0) * self.scale + self.shift


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if number else name


def _normalisation(weights: Weights, number: int) -> tuple[Array, Array]:
    name = _numbered("batch_normalization", number)
    scale = weights[f"{name}/gamma"] / np.sqrt(weights[f"{name}/moving_variance"] + _EPSILON)
    return scale, weights[f"{name}/beta"] - scale * weights[f"{name}/moving_mean"]


def _layer(weights: Weights, name: str, normalisation: int) -> _Layer:
    kernel = weights[f"{name}/kernel"]
    kernel = kernel[:, :, 0] if kernel.ndim == 4 else kernel
    used = np.flatnonzero(kernel.reshape(-1, kernel.shape[-1]).any(axis=0))
    return _Layer(kernel[..., used].copy(), used, weights[f"{name}/bias"], *_normalisation(weights, normalisation))


def _signs(layer: _Layer) -> Array:
    """The largest output over the bands comes from the largest response, or from the least if the scale is negative."""
    return np.where(layer.scale[layer.used] < 0, np.float32(-1), np.float32(1))


def _padded(x: Array, width: int) -> Array:
    return np.pad(x, ((0, 0), ((width - 1) // 2, width // 2), (0, 0)))


def _timbral(x: Array, layer: _Layer) -> Array:
    """Filters that span many bands. Sliding them along the bands is a product of Fourier transforms."""
    frames, bands, count = layer.kernel.shape
    signs = _signs(layer)
    # Real and imaginary parts are kept apart, so that both steps are plain matrix products.
    filters = rfft(layer.kernel * signs, _BANDS, axis=1).transpose(1, 2, 0)
    filters = np.block([[filters.real, filters.imag], [-filters.imag, filters.real]])
    units = np.kron(np.eye(len(filters)), [1, 1j])
    inverse = irfft(units, axis=0)[: _BANDS - bands + 1].astype(np.float32)
    peaks = []
    for spectra in rfft(_padded(x, frames)):
        windows = sliding_window_view(spectra.T, x.shape[1], axis=1)
        products = filters @ np.hstack([windows.real, windows.imag])
        peaks.append((inverse @ products.reshape(inverse.shape[1], -1)).max(axis=0).reshape(count, x.shape[1]).T)
    return layer.finish(np.array(peaks) * signs)


def _temporal(x: Array, layer: _Layer) -> Array:
    """Long filters that run along each band. Shifted copies of them give `_STEP` frames in one matrix product."""
    length, _, count = layer.kernel.shape
    signs = _signs(layer)
    filters = np.hstack([np.pad(layer.kernel[:, 0] * signs, ((n, _STEP - 1 - n), (0, 0))) for n in range(_STEP)])
    windows = sliding_window_view(_padded(x, length), len(filters), axis=1)[:, ::_STEP]
    peaks = np.array([(patch @ filters).max(axis=1) for patch in windows])
    return layer.finish(peaks.reshape(len(x), PATCH, count) * signs)


def _convolve(x: Array, layer: _Layer) -> Array:
    padded = _padded(x, len(layer.kernel))
    terms = [padded[:, step : step + PATCH] @ taps for step, taps in enumerate(layer.kernel)]
    return layer.finish(np.sum(terms, axis=0))


def log_mel(samples: Array) -> Array:
    """The model's input, (62.5 frames a second, 96 bands)."""
    frames = sliding_window_view(np.pad(samples, _FRAME // 2, mode="reflect"), _FRAME)[::_HOP]
    power = np.abs(rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))) ** 2
    return np.log10(1 + 10000 * power @ mel_filters(MelBank(RATE, _FRAME, _BANDS)))


class Musicnn(Encoder):
    PREFIX, MARK = "", "conv2d_7/kernel"

    def __init__(self, weights: Weights) -> None:
        # Besides, arithmetic on numbers that are all but zero (denormals) is many times slower.
        weights = {name: np.where(np.abs(values) < _NEGLIGIBLE, 0, values) for name, values in weights.items()}
        self._input, self._pooled = _normalisation(weights, 0), _normalisation(weights, 9)
        self._filters = [_layer(weights, _numbered("conv2d", number), number + 1) for number in range(8)]
        self._dense = _layer(weights, "dense", 10)

    def layers(self, patches: Array) -> tuple[Array, Array, Array]:
        x = patches * self._input[0] + self._input[1]
        timbral, temporal, middle = self._filters[:2], self._filters[2:5], self._filters[5:]
        front = np.dstack([*(_timbral(x, each) for each in timbral), *(_temporal(x, each) for each in temporal)])
        maps = [front, _convolve(front, middle[0])]
        for layer in middle[1:]:
            maps.append(maps[-1] + _convolve(maps[-1], layer))
        peaks, means = (np.hstack([pool(each, axis=1) for each in maps]) for pool in (np.max, np.mean))
        pooled = np.dstack([peaks, means]).reshape(len(x), -1) * self._pooled[0] + self._pooled[1]
        return peaks, means, pooled @ self._dense.kernel

    def embed(self, samples: Array) -> Array:
        frames = log_mel(samples)
        starts = np.linspace(0, len(frames) - PATCH, len(frames) // PATCH).astype(int)
        return self.layers(frames[starts[:, None] + np.arange(PATCH)])[2].mean(axis=0)

    @staticmethod
    def blocks(size: int) -> list[int]:
        return [size]
