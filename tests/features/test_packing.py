import numpy as np
import pytest

from organizer.audio.synth import STYLES, synthesise
from organizer.features.layout import RECORD
from organizer.features.packing import pack, unpack, unpack_field
from organizer.features.sound import describe


@pytest.fixture(scope="module")
def records():
    """The last is of a low-rate file, and has gaps."""
    tracks = [(style, 11025) for style in STYLES] + [("Rock", 4000)]
    return np.array([describe([synthesise(style, seed=0, seconds=6)], bandwidth=top) for style, top in tracks])


def test_a_stored_record_fits_two_pages_and_loses_little(records):
    stored = pack(records)
    assert {len(each) for each in stored} == {7972}
    restored = unpack(stored)
    means, found = (each["descriptor"][:, 0].astype(float) for each in (records, restored))
    assert np.isnan(means).any() and (np.isnan(found) == np.isnan(means)).all()
    assert np.nanmedian(np.abs(found - means) / (np.nanstd(means, axis=0) + 1e-3)) < 0.02
    assert np.corrcoef(records["descriptor"][:, 1].ravel(), restored["descriptor"][:, 1].ravel())[0, 1] > 0.99
    for field in ("fluctuation", "histogram"):
        np.testing.assert_allclose(restored[field], records[field], atol=float(records[field].max()) / 400)
    np.testing.assert_allclose(restored["signature"], records["signature"], atol=0.3, rtol=0.02)
    np.testing.assert_allclose(restored["signature"][..., 0], records["signature"][..., 0], atol=2e-3)


def test_plain_records_are_read_exactly_among_packed_ones(records):
    stored = pack(records)
    stored[0], stored[3] = records[0].tobytes(), records[3].tobytes()
    restored = unpack(stored)
    for field in RECORD.names:
        np.testing.assert_array_equal(restored[field][[0, 3]], records[field][[0, 3]])
        np.testing.assert_array_equal(restored[field][[1, 2, 4]], unpack(pack(records))[field][[1, 2, 4]])
    assert unpack_field([], "signature").shape == (0, 30, 39)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("value", [0, 1, -300])
def test_constant_values_come_back(value):
    record = np.zeros((), RECORD)
    record["descriptor"] = value
    np.testing.assert_allclose(unpack(pack(record))["descriptor"], value, rtol=1e-3)
