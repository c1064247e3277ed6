"""Everything the default scan keeps of a track: the descriptor and the paper's three measures, as one record."""

import numpy as np
from numpy.typing import NDArray

from organizer.features.excerpts import halves, prepare
from organizer.features.harmony import harmony
from organizer.features.layout import BLOCKS, RECORD
from organizer.features.partials import partials
from organizer.features.rhythm import rhythm
from organizer.features.signature import mfcc, signature
from organizer.features.sonogram import fluctuation_pattern, sonogram, spectrum_histogram
from organizer.features.spectra import RATE, Array
from organizer.features.timbre import colour, movement
from organizer.features.views import TOP_HZ, Views, look_at

_FULL_SCALE = 10 ** (96 / 10)


def paper_power(views: Views) -> Array:
    """The paper's front end. Its frames of 256 at 11,025 Hz have the times and bins of our 512 at 22,050."""
    return views.power[:, :129] * np.float32(_FULL_SCALE)


def blocks(views: Views) -> dict[str, Array]:
    return colour(views) | movement(views) | partials(views) | rhythm(views) | harmony(views)


def descriptor_values(views: Views) -> NDArray:
    """All blocks of one excerpt, in the order of `BLOCKS`."""
    found = blocks(views)
    return np.nan_to_num(np.concatenate([found[name].ravel() for name in BLOCKS]), posinf=0, neginf=0)


def _mark_gaps(descriptor: NDArray, parts: list[Array]) -> None:
    """Put NaN for the means that depend on the made-up top of a low-rate file's spectrum more than on the music."""
    bare = halves(np.array([descriptor_values(look_at(part, bandwidth=TOP_HZ)) for part in parts]), parts)[0]
    sizes = np.array(list(BLOCKS.values()))
    variances = np.add.reduceat(np.square(descriptor[1], dtype=float), sizes.cumsum() - sizes) / sizes
    descriptor[0, np.abs(descriptor[0] - bare) > 1.5 * np.sqrt(variances).repeat(sizes)] = np.nan


def describe(parts: list[Array], *, bandwidth: float = RATE / 2) -> NDArray:
    """One `RECORD` from mono excerpts at 22,050 Hz. `bandwidth` is half the sample rate of their source."""
    parts = prepare(parts, RATE)
    values, sonograms, frames = [], [], []
    for part in parts:
        views = look_at(part, bandwidth=bandwidth)
        power = paper_power(views)
        values.append(descriptor_values(views))
        sonograms.append(sonogram(power))
        frames.append(mfcc(power))

    record = np.zeros((), RECORD)
    record["descriptor"] = halves(np.array(values), parts)
    if bandwidth < TOP_HZ:
        _mark_gaps(record["descriptor"], parts)
    record["fluctuation"] = fluctuation_pattern(sonograms)
    record["histogram"] = spectrum_histogram(np.concatenate(sonograms))
    record["signature"] = signature(np.concatenate(frames))
    return record
