"""Everything the default scan keeps of a track: the descriptor and the paper's three measures, as one record."""

import numpy as np
from numpy.typing import NDArray

from organizer.features.harmony import harmony
from organizer.features.layout import BLOCKS, RECORD
from organizer.features.partials import partials
from organizer.features.rhythm import rhythm
from organizer.features.signature import mfcc, signature
from organizer.features.sonogram import fluctuation_pattern, sonogram, spectrum_histogram
from organizer.features.spectra import RATE, Array
from organizer.features.timbre import colour, movement
from organizer.features.views import Views, look_at

_LEVEL = 0.1  # RMS that every track is brought to, so that level cannot decide a genre
_FULL_SCALE = 10 ** (96 / 10)
_SHORTEST = 3 * RATE  # the longest lags need this much; a shorter excerpt is looped
_EXCERPT = int(7.5 * RATE)


def normalise(parts: list[Array]) -> list[Array]:
    centred = [part - part.mean() for part in parts]
    rms = np.sqrt(sum(float(part @ part) for part in centred) / sum(map(len, centred)))
    return [part * np.float32(_LEVEL / max(rms, 1e-9)) for part in centred]


def paper_power(views: Views) -> Array:
    """The paper's front end. Frames of 256 at 11,025 Hz span the same time and bins as ours of 512 at 22,050."""
    return views.power[::2, :129] * np.float32(_FULL_SCALE)


def blocks(views: Views) -> dict[str, Array]:
    return colour(views) | movement(views) | partials(views) | rhythm(views) | harmony(views)


def halves(values: NDArray, weights: list[int]) -> NDArray:
    """The mean over all excerpts, and half the difference between the earlier and the later ones."""
    middle = len(values) // 2
    earlier = np.average(values[:middle], axis=0, weights=weights[:middle])
    later = np.average(values[middle:], axis=0, weights=weights[middle:])
    return np.array([np.average(values, axis=0, weights=weights), (earlier - later) / 2])


def describe(parts: list[Array], *, bandwidth: float = RATE / 2) -> NDArray:
    """One `RECORD` from mono excerpts at 22,050 Hz. `bandwidth` is half the sample rate of their source."""
    parts = normalise(parts)
    if len(parts) < 3:  # overlap two excerpts of the usual length rather than describe two short ones
        joined = np.concatenate(parts)
        length = min(_EXCERPT, len(joined) * 3 // 4)
        parts = [joined[:length], joined[-length:]]

    values, sonograms, frames = [], [], []
    for part in parts:
        views = look_at(part if len(part) >= _SHORTEST else np.resize(part, _SHORTEST), bandwidth=bandwidth)
        found, power = blocks(views), paper_power(views)
        values.append(np.concatenate([found[name].ravel() for name in BLOCKS]))
        sonograms.append(sonogram(power))
        frames.append(mfcc(power))

    record = np.zeros((), RECORD)
    record["descriptor"] = halves(np.nan_to_num(values, posinf=0, neginf=0), [len(part) for part in parts])
    record["fluctuation"] = fluctuation_pattern(sonograms)
    record["histogram"] = spectrum_histogram(np.concatenate(sonograms))
    record["signature"] = signature(np.concatenate(frames))
    return record
