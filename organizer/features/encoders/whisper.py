"""The encoder of a Whisper model (Radford et al., 2022), a transformer that was trained to transcribe speech.

Weights are named as in the Hugging Face checkpoints.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from organizer.features.encoders.base import RATE, Encoder, Weights
from organizer.features.mel import MelBank, mel_filters
from organizer.features.spectra import Array

_FRAME, _HOP = 400, 160
_HEAD_SIZE = 64  # in every published size


def log_mel(samples: Array, *, bands: int) -> Array:
    """The model's input, (100 frames a second, bands)."""
    frames = sliding_window_view(np.pad(samples, _FRAME // 2, mode="reflect"), _FRAME)[::_HOP][:-1]
    power = np.abs(rfft(frames * np.hanning(_FRAME + 1)[:-1].astype(np.float32))) ** 2
    level = np.log10(np.maximum(power @ mel_filters(MelBank(RATE, _FRAME, bands)), 1e-10))
    return (np.maximum(level, level.max() - 8) + 4) / 4


def _gelu(x: Array) -> Array:
    """The tanh form, within 0.001 of the exact one and ten times as fast."""
    inner = x * x
    inner *= 0.0356774
    inner += 0.7978846
    inner *= x
    np.tanh(inner, out=inner)
    inner += 1
    inner *= x
    inner *= 0.5
    return inner


def _linear(x: Array, weights: Weights, name: str) -> Array:
    matrix = weights[f"{name}.weight"]
    result = x @ matrix.reshape(len(matrix), -1).T
    result += weights.get(f"{name}.bias", 0)
    return result


def _convolve(x: Array, weights: Weights, name: str, stride: int) -> Array:
    patches = sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)[::stride]
    return _gelu(_linear(patches.reshape(len(patches), -1), weights, name))


def _normalise(x: Array, weights: Weights, name: str) -> Array:
    x = x - x.mean(axis=1, keepdims=True)
    x /= np.sqrt(np.vecdot(x, x) / x.shape[1] + 1e-5)[:, None]
    return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def _attend(x: Array, weights: Weights, name: str) -> Array:
    query, key, value = (
        _linear(x, weights, f"{name}.{part}_proj").reshape(len(x), -1, _HEAD_SIZE).transpose(1, 0, 2) for part in "qkv"
    )
    scores = (query * _HEAD_SIZE**-0.5) @ key.transpose(0, 2, 1)
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(scores, out=scores)
    mixed = scores @ value / scores.sum(axis=2, keepdims=True)
    return _linear(mixed.transpose(1, 0, 2).reshape(x.shape), weights, f"{name}.out_proj")


def hidden_states(samples: Array, weights: Weights) -> list[Array]:
    """Each layer's output, (50 frames a second, width), for up to 30 seconds of mono audio at 16 kHz."""
    x = log_mel(samples, bands=weights["conv1.weight"].shape[1])
    x = _convolve(_convolve(x, weights, "conv1", 1), weights, "conv2", 2)
    x += weights["embed_positions.weight"][: len(x)]
    states: list[Array] = []
    while f"{(layer := f'layers.{len(states)}')}.fc1.weight" in weights:
        x = x + _attend(_normalise(x, weights, f"{layer}.self_attn_layer_norm"), weights, f"{layer}.self_attn")
        wide = _gelu(_linear(_normalise(x, weights, f"{layer}.final_layer_norm"), weights, f"{layer}.fc1"))
        x = x + _linear(wide, weights, f"{layer}.fc2")
        states.append(x)
    return states


class Whisper(Encoder):
    PREFIX, MARK = "model.encoder.", "conv1.weight"
    LAYERS, TRAINED_ON_MUSIC = 3, False

    def __init__(self, weights: Weights) -> None:
        self._weights = weights

    def embed(self, samples: Array) -> Array:
        """The mean states half, three quarters and all of the way through the encoder."""
        states = hidden_states(samples, self._weights)
        return np.concatenate([states[(len(states) * q - 1) // 4].mean(axis=0) for q in (2, 3, 4)])
