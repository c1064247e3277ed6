import numpy as np
import pytest
from scipy.signal import lfilter

from organizer.features import marsyas
from organizer.features.marsyas import RATE, describe, line_spectral_pairs, linear_prediction, summarise

TIME = np.arange(2 * RATE) / RATE


def noise(seed=0, size=TIME.size):
    return np.random.default_rng(seed).normal(0, 0.1, size).astype(np.float32)


def means(samples):
    return describe(samples)[::4]


def test_388_values_of_which_the_24_past_nyquist_are_constant():
    first, second = describe(noise(0)), describe(noise(1))
    assert first.shape == (388,) and first.dtype == np.float32
    assert np.flatnonzero(first == second).tolist() == [*range(152, 164), *range(248, 260)]


def test_a_tone_shows_its_pitch():
    values = means(0.5 * np.sin(2 * np.pi * 1760 * TIME))
    crossings, centroid, rolloff, _ = values[13:17]
    assert [crossings, centroid, rolloff] == pytest.approx([1760 / 11025] * 3, abs=0.005)
    assert values[65:77].argmax() == 9  # A
    band = int(4 * np.log2(1760 / 250))
    assert values[17 + band] > 2 * means(noise())[17 + band]
    assert values[41 + band] < 0.05 < 0.5 < means(noise())[41 + band]


def test_level_moves_only_the_first_cepstral_coefficient():
    loud, quiet = means(noise()), means(noise() / 10)
    assert loud[0] - quiet[0] == pytest.approx(2 * np.sqrt(40), rel=1e-4)
    np.testing.assert_allclose(loud[1:], quiet[1:], atol=1e-3)


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.ones(RATE), noise(size=512)])
def test_silence_a_constant_and_a_single_frame_are_finite(samples):
    assert np.isfinite(describe(samples)).all()


def test_silent_bands_have_crest_and_flatness_one():
    np.testing.assert_allclose(means(np.zeros(RATE))[17:65], 1)


def test_too_few_samples_are_refused():
    with pytest.raises(ValueError, match="512 samples"):
        describe(np.zeros(100))


def test_blocks_leave_no_seams(monkeypatch):
    whole = describe(noise())
    monkeypatch.setattr(marsyas, "_BLOCK", 10)
    np.testing.assert_allclose(describe(noise()), whole, atol=1e-6)


def test_two_levels_of_statistics_on_a_ramp():
    expected = [24.5, np.arange(31).std(), np.arange(20).std(), 0]
    np.testing.assert_allclose(summarise(np.arange(50.0)[:, None]), expected, atol=1e-12)


def test_linear_prediction_recovers_a_known_filter():
    known = [1, -1.2, 0.8, -0.2]
    signal = lfilter([1], known, noise(size=50_000))
    np.testing.assert_allclose(linear_prediction(signal[None], 3)[0], known, atol=0.02)


def test_line_spectral_pairs_are_the_roots_of_the_two_polynomials():
    filters = linear_prediction(lfilter([1], [1, -1.2, 0.8], noise(size=(3, 512))), 18)
    for row, found in zip(filters, line_spectral_pairs(filters), strict=True):
        a = np.append(row, 0)
        angles = np.angle(np.concatenate([np.roots(a + a[::-1]), np.roots(a - a[::-1])])) / np.pi
        np.testing.assert_allclose(found, np.sort(angles[(angles > 1e-6) & (angles < 1 - 1e-6)]), atol=1e-8)
