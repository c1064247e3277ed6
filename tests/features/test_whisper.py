"""Whisper's encoder, on random weights."""

import librosa
import numpy as np
from made_up_models import whisper_weights
from scipy.signal import correlate
from scipy.special import erf, softmax

from organizer.features.encoders import whisper

SAMPLES = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)


def test_the_input_is_librosas_mel_spectrogram():
    power = librosa.feature.melspectrogram(
        y=SAMPLES, sr=16000, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"
    )
    np.testing.assert_allclose(whisper.log_mel(SAMPLES, bands=80), (np.log10(power.T[:-1]) + 4) / 4, atol=1e-4)


def test_the_first_layer_against_a_plain_transformer():
    weights = whisper_weights()

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def convolve(x, name):
        filters = weights[f"{name}.weight"]
        return gelu(
            [correlate(np.pad(x, ((0, 0), (1, 1))), one, "valid")[0] for one in filters]
            + weights[f"{name}.bias"][:, None]
        )

    def dense(x, name):
        return x @ weights[f"layers.0.{name}.weight"].T + weights.get(f"layers.0.{name}.bias", 0)

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"layers.0.{name}_layer_norm.weight"] + weights[f"layers.0.{name}_layer_norm.bias"]

    x = convolve(convolve(whisper.log_mel(SAMPLES, bands=80).T, "conv1"), "conv2")[:, ::2].T
    x += weights["embed_positions.weight"][:25]
    heads = zip(*(np.hsplit(dense(norm(x, "self_attn"), f"self_attn.{part}_proj"), 2) for part in "qkv"), strict=True)
    x += dense(np.hstack([softmax(q @ k.T / 8, axis=1) @ v for q, k, v in heads]), "self_attn.out_proj")
    x += dense(gelu(dense(norm(x, "final"), "fc1")), "fc2")
    np.testing.assert_allclose(whisper.hidden_states(SAMPLES, weights)[0], x, atol=0.01)
