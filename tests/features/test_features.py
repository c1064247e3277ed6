import numpy as np
import pytest
import soxr
from scipy import fft, ndimage, signal

from organizer.audio.synth import STYLES, synthesise
from organizer.features import sound
from organizer.features.harmony import harmony
from organizer.features.layout import BLOCKS
from organizer.features.rhythm import rhythm
from organizer.features.signature import mfcc, signature
from organizer.features.sonogram import BIN_HZ, FRAME_RATE, fluctuation_pattern, sonogram, spectrum_histogram
from organizer.features.spectra import RATE, cosine_basis
from organizer.features.statistics import modulation
from organizer.features.views import look_at

TIME = np.arange(7 * RATE) / RATE


def view(samples):
    return look_at(samples.astype(np.float32), bandwidth=RATE / 2)


def test_the_shared_spectrum_matches_the_papers_front_end():
    samples = synthesise("Rock", seed=0, seconds=4)
    window = signal.get_window("hann", 256, fftbins=False)
    frames = np.lib.stride_tricks.sliding_window_view(soxr.resample(samples, RATE, 11025), 256)[::128]
    expected = np.abs(2 * np.fft.rfft(frames * 10 ** (96 / 20) * window) / window.sum()) ** 2
    ours = sound.paper_power(view(samples))
    assert ours.shape == expected.shape
    assert np.median(np.abs(10 * np.log10(ours / expected))[:, :115]) < 0.1


def test_the_sonogram_follows_its_definition():
    power = np.random.default_rng(0).random((3, 129)) * [[1e2], [1e5], [1e8]]
    khz = np.arange(1, 129) * BIN_HZ / 1000
    ear = np.r_[0, 10 ** ((-3.64 * khz**-0.8 + 6.5 * np.exp(-0.6 * (khz - 3.3) ** 2) - 0.001 * khz**4) / 10)]
    widths = [3, 2, 2, 3, 2, 3, 3, 4, 4, 4, 5, 5, 7, 7, 9, 11, 12, 17, 21, 5]
    bands = np.add.reduceat(power * ear, np.cumsum([0, *widths[:-1]]), axis=1)
    expected = np.zeros((3, 20))
    for i, j in np.ndindex(20, 20):
        d = i - j + 0.474
        expected[:, i] += 10 ** ((15.81 + 7.5 * d - 17.5 * np.sqrt(1 + d * d)) / 10) * bands[:, j]
    level = 10 * np.log10(np.maximum(expected, 1))
    expected = np.where(level >= 40, 2 ** ((level - 40) / 10), (level / 40) ** 2.642)
    np.testing.assert_allclose(sonogram(power), expected, rtol=1e-4)


@pytest.mark.parametrize("frames", [300, 1500])
def test_the_fluctuation_pattern_peaks_at_the_rate_and_band_of_a_tremolo(frames):
    sone = np.zeros((frames, 20))
    sone[:, 7] = np.sin(2 * np.pi * 4.04 * np.arange(frames) / FRAME_RATE)
    pattern = fluctuation_pattern([sone])
    band, rate = np.unravel_index(pattern.argmax(), (20, 60))
    assert band == 7
    assert (rate + 1.5) * FRAME_RATE / 512 == pytest.approx(4.04, abs=0.3)


def test_the_spectrum_histogram_follows_its_definition():
    sone = np.random.default_rng(0).random((200, 20)) ** 3
    counts = (sone[:, :, None] / sone.max() >= np.arange(1, 51) / 50).sum(axis=0).astype(float)
    expected = ndimage.gaussian_filter(counts, 0.5, mode="nearest", radius=1)
    np.testing.assert_allclose(spectrum_histogram(sone), expected / expected.sum(), atol=1e-8)


def test_the_cosine_basis_is_scipys():
    np.testing.assert_allclose(cosine_basis(28), fft.dct(np.eye(28), norm="ortho"), atol=1e-6)


def test_a_signature_keeps_the_moments_of_the_audible_frames():
    power = sound.paper_power(view(np.r_[synthesise("Folk", seed=1, seconds=6), np.zeros(RATE)]))
    frames = mfcc(power)
    assert len(frames) == pytest.approx(6 * FRAME_RATE, abs=3)
    shares, means, variances = np.split(signature(frames), [1, 20], axis=1)
    mean = (shares * means).sum(axis=0)
    np.testing.assert_allclose(mean, frames.mean(axis=0), atol=1e-2)
    np.testing.assert_allclose((shares * (variances + means**2)).sum(axis=0) - mean**2, frames.var(axis=0), rtol=0.1)


def test_modulation_finds_the_rate_of_a_swing():
    swings = np.sin(2 * np.pi * np.outer(np.arange(1280) / 128, [1, 4, 16])).astype(np.float32)
    assert modulation(swings, frame_rate=128, bands=7).argmax(axis=0).tolist() == [1, 3, 5]


def chord(root, steps):
    return sum(0.05 * np.sin(2 * np.pi * root * 2 ** (step / 12) * TIME) for step in steps)


def test_chord_types_tell_major_from_minor_in_any_key():
    major, higher, minor = (
        harmony(view(chord(root, steps)))["chord types"]
        for root, steps in ((440, (0, 4, 7)), (587.33, (0, 4, 7)), (440, (0, 3, 7)))
    )
    assert np.linalg.norm(major - higher) < np.linalg.norm(major - minor) / 2


def test_metre_tells_straight_from_swung_at_any_tempo():
    def metre(bpm, offbeat):
        beats = TIME * bpm / 60
        hits = np.exp(-40 * (beats % 1)) + 0.5 * np.exp(-40 * ((beats - offbeat) % 1)) + 0.01
        return rhythm(view(0.3 * hits * np.random.default_rng(0).standard_normal(len(TIME))))["metre"]

    assert np.linalg.norm(metre(100, 0.5) - metre(120, 0.5)) < np.linalg.norm(metre(100, 0.5) - metre(100, 2 / 3)) / 2


def test_the_layout_lists_every_block():
    found = sound.blocks(view(synthesise("Techno", seed=0, seconds=3)))
    assert {name: values.size for name, values in found.items()} == BLOCKS


def test_level_changes_nothing():
    samples = synthesise("Rock", seed=0, seconds=6)
    loud, quiet = sound.describe([samples]), sound.describe([samples / 32])
    for field in loud.dtype.names:
        np.testing.assert_allclose(quiet[field], loud[field], atol=0.02, rtol=0.01)


AWKWARD = {
    "one second": synthesise(STYLES[0], seed=0, seconds=1),
    "a sine": np.sin(2 * np.pi * 1000 * TIME),
    "one click": np.r_[np.zeros(RATE), 1, np.zeros(3 * RATE)],
    "a square wave": np.sign(np.sin(2 * np.pi * 30 * TIME)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", AWKWARD)
@pytest.mark.parametrize("bandwidth", [500, 4000, 11025])
def test_awkward_sounds_give_finite_features(name, bandwidth):
    record = sound.describe([AWKWARD[name].astype(np.float32)], bandwidth=bandwidth)
    if bandwidth < 9000:  # gaps are marked as NaN, but only among the descriptor's means
        record["descriptor"][0, np.isnan(record["descriptor"][0])] = 0
    assert all(np.isfinite(record[field]).all() for field in record.dtype.names)
