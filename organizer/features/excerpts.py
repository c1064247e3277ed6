"""Bring a track's excerpts to a common level and length, and join what is measured on each."""

import numpy as np
from numpy.typing import NDArray

from organizer.features.spectra import Array

_LEVEL = 0.1  # RMS
_USUAL_SECONDS = 7.5
_SHORTEST_SECONDS = 3  # what the longest lags need


def normalise(parts: list[Array]) -> list[Array]:
    """One gain for the whole track, so that level cannot decide a genre."""
    centred = [part - part.mean() for part in parts]
    rms = np.sqrt(sum(float(part @ part) for part in centred) / sum(map(len, centred)))
    return [part * np.float32(_LEVEL / max(rms, 1e-9)) for part in centred]


def prepare(parts: list[Array], rate: int) -> list[Array]:
    """At least two normalised excerpts, looped if they are very short."""
    parts = normalise(parts)
    if len(parts) < 3:  # two that overlap and have the usual length compare better than two short ones
        joined = np.concatenate(parts)
        length = min(int(_USUAL_SECONDS * rate), len(joined) * 3 // 4)
        parts = [joined[:length], joined[-length:]]
    return [
        part if len(part) >= _SHORTEST_SECONDS * rate else np.resize(part, _SHORTEST_SECONDS * rate) for part in parts
    ]


def halves(values: NDArray, parts: list[Array]) -> NDArray:
    """From one row per excerpt: their mean, and half the difference between the earlier and the later ones."""
    middle, weights = len(values) // 2, [len(part) for part in parts]
    earlier = np.average(values[:middle], axis=0, weights=weights[:middle])
    later = np.average(values[middle:], axis=0, weights=weights[middle:])
    return np.array([np.average(values, axis=0, weights=weights), (earlier - later) / 2])
