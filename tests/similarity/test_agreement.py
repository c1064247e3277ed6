import numpy as np
import pytest

from organizer.features.layout import RECORD
from organizer.similarity.agreement import agreement
from organizer.similarity.geometry import fit_flattened
from organizer.similarity.measures import Encoded, Fusion

RANDOM = np.random.default_rng(0)
MUSIC, UNRELATED = RANDOM.normal(size=(2, 200, 6))


def heard(causes, size):
    """(tracks, 2, size): values that follow `causes`, and differences between halves that are noise."""
    random = np.random.default_rng(size)
    noise = random.normal(0, 0.3, (len(causes), 2, size))
    return noise + np.stack([causes @ random.normal(size=(causes.shape[1], size)), 0 * noise[:, 0]], axis=1)


def test_agreement_is_1_for_a_rotation_and_0_for_unrelated_vectors():
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0]
    assert agreement(MUSIC, MUSIC @ rotation + 5) == pytest.approx(1)
    assert agreement(MUSIC, UNRELATED) == pytest.approx(0, abs=0.05)


def test_an_encoder_that_hears_something_else_hardly_counts():
    records, rows = np.zeros(len(MUSIC), RECORD), np.arange(len(MUSIC))
    records["descriptor"] = heard(MUSIC, RECORD["descriptor"].shape[1])
    deep = [Encoded("musicnn", rows, heard(MUSIC, 20)), Encoded("whisper", rows, heard(UNRELATED, 30))]
    weights = Fusion.fit(["descriptor", "deep"], records, deep).weights
    assert weights["deep"] > 0.25 and weights["deep 2"] < 0.02


def test_flattening_leaves_each_axis_the_root_of_its_deviation():
    rows = heard(MUSIC, 20)[:, 0]
    variances = np.linalg.eigvalsh(np.corrcoef(rows.T))[::-1][:6]
    np.testing.assert_allclose(fit_flattened(rows, 6)(rows).std(axis=0), variances**0.25, rtol=0.02)
