"""Blocks on the fine structure of the spectrum: how far partials stand out, how long they last, how they glide."""

from itertools import pairwise

import numpy as np

from organizer.features.spectra import Array
from organizer.features.statistics import correlations, log_covariance, mean, modulation, quantiles, shape
from organizer.features.views import FINE_HZ, FINE_RATE, TOP_HZ, Views

_EDGES_HZ = (40, 200, 400, 700, 1100, 1700, 2600, 4000, 6000, TOP_HZ)
_BANDS = [slice(*ends) for ends in pairwise(np.searchsorted(FINE_HZ, _EDGES_HZ).tolist())]
_WIDTHS = np.array([band.stop - band.start for band in _BANDS], np.float32)


def _mean_products(one: Array, other: Array) -> Array:
    """(frames, bands), without the whole array of products in between."""
    return np.column_stack([np.vecdot(one[:, band], other[:, band]) for band in _BANDS]) / _WIDTHS


def partials(views: Views) -> dict[str, Array]:
    ripple = views.ripple
    depth = np.sqrt(_mean_products(ripple, ripple)) + 1e-3

    def likeness(later: Array, lag: int) -> Array:
        return _mean_products(later[lag:], ripple[:-lag]) / (depth[lag:] * depth[:-lag])

    level = np.log(_mean_products(views.fine, views.fine) + 4e-8) / 2
    contrast = level - _mean_products(views.log_fine, np.ones_like(ripple[:1]))
    lasting = {lag: likeness(ripple, lag) for lag in (2, 4, 8)}
    # A partial that has moved correlates with the slope of where it was, and the sign tells which way.
    # Taken over the rows end to end, which is faster. No band holds the first or the last bin.
    slope = np.empty_like(ripple)
    np.subtract(ripple.ravel()[2:], ripple.ravel()[:-2], out=slope.ravel()[1:-1])
    glides = [likeness(slope, lag) for lag in (1, 2)]
    return {
        "persistence": np.array([quantiles(series) for series in lasting.values()]),
        "contrast modulation": modulation(3 * contrast, frame_rate=FINE_RATE, bands=8),
        "texture covariance": log_covariance(np.hstack([3 * contrast[4:], 4 * lasting[4], level[4:]])),
        "glides": np.array([[np.log(g.std(axis=0) + 1e-3), mean(g), *shape(g)] for g in glides]),
        "glide correlations": correlations(glides[1]),
    }
