"""musicnn on random weights, against a plain forward pass that computes every filter at every place."""

import librosa
import numpy as np
import pytest
from made_up_models import musicnn_weights
from scipy.signal import correlate

from organizer.features.encoders.musicnn import Musicnn, log_mel

SAMPLES = np.random.default_rng(0).normal(0, 0.1, 48000).astype(np.float32)


def plain_forward_pass(patch, weights):
    def normalise(x, number):
        name = f"batch_normalization_{number}" if number else "batch_normalization"
        mean, variance, gamma, beta = (
            weights[f"{name}/{part}"] for part in ("moving_mean", "moving_variance", "gamma", "beta")
        )
        return (x - mean) / np.sqrt(variance + 0.001) * gamma + beta

    def convolve(x, number, before, after):
        name = f"conv2d_{number}" if number else "conv2d"
        x = np.pad(x, ((before, after), (0, 0)))
        maps = [correlate(x, kernel, "valid") for kernel in weights[f"{name}/kernel"][:, :, 0].transpose(2, 0, 1)]
        return normalise(np.maximum(np.dstack(maps) + weights[f"{name}/bias"], 0), number + 1).max(axis=1)

    x = normalise(patch.astype(float), 0)
    paddings = [(3, 3), (3, 3), (63, 64), (31, 32), (15, 16)]
    front = np.hstack([convolve(x, number, *padding) for number, padding in enumerate(paddings)])
    first = convolve(front, 5, 3, 3)
    second = first + convolve(first, 6, 3, 3)
    third = second + convolve(second, 7, 3, 3)
    maps = np.hstack([front, first, second, third])
    pooled = np.array([value for channel in maps.T for value in (channel.max(), channel.mean())])
    return normalise(pooled, 9) @ weights["dense/kernel"]


def test_the_input_is_librosas_mel_spectrogram():
    power = librosa.feature.melspectrogram(
        y=SAMPLES, sr=16000, n_fft=512, hop_length=256, n_mels=96, pad_mode="reflect"
    )
    np.testing.assert_allclose(log_mel(SAMPLES), np.log10(1 + 10000 * power.T), atol=1e-4)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_units_against_a_plain_forward_pass(seed):
    weights, patches = musicnn_weights(seed), np.random.default_rng(seed).uniform(0, 4, (2, 187, 96)).astype("f4")
    expected = [plain_forward_pass(patch, weights) for patch in patches]
    np.testing.assert_allclose(Musicnn(weights).units(patches), expected, atol=1e-3)


def test_a_track_of_one_second_and_the_same_at_a_lower_level_get_one_vector():
    encoder = Musicnn(musicnn_weights())
    loud, quiet = (encoder.describe([SAMPLES[:16000] * level]) for level in (1, 0.01))
    assert loud[0].std() > 0.1
    np.testing.assert_allclose(quiet, loud, atol=0.01)
