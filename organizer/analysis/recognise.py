"""Listen for a known recording in a file whose own analysis did not show it. This runs in scan workers.

Excerpts are found by a quick seek, which in a long FLAC or MP3 of varying bit rate may land many seconds off. So two
encodings of one song can be analysed on different passages, and only a search around each excerpt finds the same ones.
"""

import numpy as np
from numpy.typing import NDArray

_PLACES = 13  # For each excerpt; no further apart than 2.5 s, a third of its length.
_MARGIN, _LEAST_MARGIN, _MOST_MARGIN = 0.05, 4.0, 15.0  # A share of the duration, and its bounds in seconds.


def aligned_unlikeness(path: str, duration: float, descriptor: NDArray) -> float:
    """As `sameness.unlikeness`, with the file's excerpts moved to where they match best."""
    from organizer.audio.decode import EXCERPT_SECONDS, EXCERPTS, read_around_excerpts
    from organizer.features.excerpts import normalise
    from organizer.features.sameness import best_aligned, unlikeness
    from organizer.features.sound import descriptor_values
    from organizer.features.spectra import RATE
    from organizer.features.views import look_at

    found = read_around_excerpts(path, rate=RATE, margin=min(max(_MARGIN * duration, _LEAST_MARGIN), _MOST_MARGIN))
    length = int(EXCERPT_SECONDS * RATE)
    if sum(len(part) >= length for part in found.parts) < EXCERPTS:
        return np.inf
    choices = []
    for part in normalise(found.parts):
        excerpts = (part[start : start + length] for start in np.linspace(0, len(part) - length, _PLACES, dtype=int))
        choices.append(np.array([descriptor_values(look_at(one, bandwidth=found.source_rate / 2)) for one in excerpts]))
    return float(unlikeness(descriptor, best_aligned(descriptor, choices)[None])[0])
