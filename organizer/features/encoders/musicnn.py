"""musicnn (Pons and Serra, 2019), a small convolutional network that was trained to tag music.

Weights are named as in the makers' TensorFlow checkpoints. Arrays are (patches, frames, channels) unless noted.
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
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


def _numbered(name: str, number: int) -> str:
    return f"{name}_{number}" if number else name


def _normalisation(weights: Weights, number: int) -> tuple[Array, Array]:
    """Batch normalisation as a scale and a shift."""
    name = _numbered("batch_normalization", number)
    scale = weights[f"{name}/gamma"] / np.sqrt(weights[f"{name}/moving_variance"] + _EPSILON)
    return scale, weights[f"{name}/beta"] - scale * weights[f"{name}/moving_mean"]


def _padded(x: Array, width: int) -> Array:
    return np.pad(x, ((0, 0), ((width - 1) // 2, width // 2), (0, 0)))


class _Layer:
    """A convolution along time, a rectifier and batch normalisation. Filters that are all zeros are not computed."""

    def __init__(self, weights: Weights, number: int) -> None:
        name = _numbered("conv2d", number)
        kernel = weights[f"{name}/kernel"][:, :, 0]
        self.used = np.flatnonzero(kernel.any(axis=(0, 1)))
        self.kernel = kernel[..., self.used].copy()  # (frames, inputs, used filters)
        self.bias, (self.scale, self.shift) = weights[f"{name}/bias"], _normalisation(weights, number + 1)
        # The largest output over the bands comes from the largest response, or the least if the scale is negative.
        self.signs = np.where(self.scale[self.used] < 0, np.float32(-1), np.float32(1))

    def __call__(self, x: Array) -> Array:
        used, responses = self.used, self.respond(_padded(x, len(self.kernel)))
        outputs = np.tile(np.maximum(self.bias, 0) * self.scale + self.shift, (len(x), PATCH, 1))
        outputs[..., used] = np.maximum(responses + self.bias[used], 0) * self.scale[used] + self.shift[used]
        return outputs

    def respond(self, padded: Array) -> Array:
        return np.sum([padded[:, step : step + PATCH] @ taps for step, taps in enumerate(self.kernel)], axis=0)


class _Timbral(_Layer):
    """Filters that span many bands. Sliding them along the bands is a product of Fourier transforms."""

    @cached_property
    def _matrices(self) -> tuple[Array, Array]:
        """The filters' spectra, and the inverse transform. Real and imaginary parts lie apart, which is faster."""
        spectra = rfft(self.kernel * self.signs, _BANDS, axis=1).transpose(1, 2, 0)
        inverse = irfft(np.kron(np.eye(len(spectra)), [1, 1j]), axis=0)[: _BANDS - self.kernel.shape[1] + 1]
        return np.block([[spectra.real, spectra.imag], [-spectra.imag, spectra.real]]).copy(), inverse.astype(
            np.float32
        )

    def respond(self, padded: Array) -> Array:
        (filters, inverse), peaks = self._matrices, []
        for spectra in rfft(padded):
            windows = sliding_window_view(np.stack([spectra.real.T, spectra.imag.T], axis=1).copy(), PATCH, axis=2)
            products = filters @ windows.reshape(len(windows), -1, PATCH)
            responses = inverse @ products.reshape(inverse.shape[1], -1)
            peaks.append(responses.max(axis=0).reshape(len(self.used), PATCH).T)
        return np.array(peaks) * self.signs


class _Temporal(_Layer):
    """Long filters that run along each band. Shifted copies of them give `_STEP` frames in one matrix product."""

    @cached_property
    def _shifted(self) -> Array:
        return np.hstack([np.pad(self.kernel[:, 0] * self.signs, ((n, _STEP - 1 - n), (0, 0))) for n in range(_STEP)])

    def respond(self, padded: Array) -> Array:
        windows = sliding_window_view(padded, len(self._shifted), axis=1)[:, ::_STEP]
        peaks = np.array([(patch @ self._shifted).max(axis=1) for patch in windows])
        return peaks.reshape(len(padded), PATCH, len(self.used)) * self.signs


def log_mel(samples: Array) -> Array:
    """The model's input, (62.5 frames a second, 96 bands)."""
    frames = sliding_window_view(np.pad(samples, _FRAME // 2, mode="reflect"), _FRAME)[::_HOP]
    power = np.abs(rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))) ** 2
    return np.log10(1 + 10000 * power @ mel_filters(MelBank(RATE, _FRAME, _BANDS)))


class Musicnn(Encoder):
    PREFIX, MARK = "", "conv2d_7/kernel"
    LAYERS, TRAINED_ON_MUSIC = 1, True

    def __init__(self, weights: Weights) -> None:
        # Arithmetic on numbers that are all but zero (denormals) is also many times slower.
        weights = {name: np.where(np.abs(values) < _NEGLIGIBLE, 0, values) for name, values in weights.items()}
        self._input, self._pooled = _normalisation(weights, 0), _normalisation(weights, 9)
        self._front = [(_Timbral if number < 2 else _Temporal)(weights, number) for number in range(5)]
        self._middle = [_Layer(weights, number) for number in range(5, 8)]
        self._dense = weights["dense/kernel"]

    def units(self, patches: Array) -> Array:
        """The last hidden layer before its bias and rectifier: (patches, units) for (patches, 187, 96)."""
        x = patches * self._input[0] + self._input[1]
        maps = [np.dstack([layer(x) for layer in self._front])]
        maps.append(self._middle[0](maps[0]))
        for layer in self._middle[1:]:
            maps.append(maps[-1] + layer(maps[-1]))
        peaks, means = (np.hstack([pool(each, axis=1) for each in maps]) for pool in (np.max, np.mean))
        return (np.dstack([peaks, means]).reshape(len(x), -1) * self._pooled[0] + self._pooled[1]) @ self._dense

    def embed(self, samples: Array) -> Array:
        """The mean over the patches that fit. Overlapping ones, and the earlier layers, added no accuracy."""
        frames = log_mel(samples)
        starts = np.linspace(0, len(frames) - PATCH, max(2, len(frames) // PATCH)).astype(int)
        return self.units(frames[starts[:, None] + np.arange(PATCH)]).mean(axis=0)
