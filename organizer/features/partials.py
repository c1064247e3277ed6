"""Blocks on the fine structure of the spectrum: how far partials stand out, how long they last, how they glide."""

from functools import cache

import numpy as np

from organizer.features.spectra import Array
from organizer.features.statistics import correlations, log_covariance, modulation, quantiles, shape
from organizer.features.views import FINE_HZ, FINE_RATE, TOP_HZ, Views

_EDGES_HZ = (40, 200, 400, 700, 1100, 1700, 2600, 4000, 6000, TOP_HZ)


@cache
def _bands() -> Array:
    inside = np.digitize(FINE_HZ, _EDGES_HZ)[:, None] == np.arange(1, len(_EDGES_HZ))
    return (inside / inside.sum(axis=0)).astype(np.float32)


def partials(views: Views) -> dict[str, Array]:
    ripple, bands = views.ripple, _bands()
    depth = np.sqrt(np.square(ripple) @ bands) + 1e-3

    def likeness(later: Array, lag: int) -> Array:
        return (later[lag:] * ripple[:-lag]) @ bands / (depth[lag:] * depth[:-lag])

    level = np.log(np.square(views.fine) @ bands + 4e-8) / 2
    contrast = level - views.log_fine @ bands
    lasting = {lag: likeness(ripple, lag) for lag in (2, 4, 8)}
    # A partial that has moved correlates with the slope of where it was, and the sign tells which way.
    slope = np.zeros_like(ripple)
    np.subtract(ripple[:, 2:], ripple[:, :-2], out=slope[:, 1:-1])
    glides = [likeness(slope, lag) for lag in (1, 2)]
    return {
        "persistence": np.array([quantiles(series) for series in lasting.values()]),
        "contrast modulation": modulation(3 * contrast, frame_rate=FINE_RATE, bands=8),
        "texture covariance": log_covariance(np.hstack([3 * contrast[4:], 4 * lasting[4], level[4:]])),
        "glides": np.array([[np.log(g.std(axis=0) + 1e-3), g.mean(axis=0), *shape(g)] for g in glides]),
        "glide correlations": correlations(glides[1]),
    }
