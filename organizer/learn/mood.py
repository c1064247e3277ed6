"""The plane of valence (unpleasant to pleasant) and arousal (quiet to lively), both from -1 to 1."""

import numpy as np

# Regions 0 to 3 are the quadrants, anticlockwise from pleasant and lively. This one is a small square between them.
CENTRE = 4
CENTRE_REACH = 0.05
# How far ratings typically lie from the centre. It counts as two more ratings in the prior's deviation.
RATING_SCALE = 0.6


def quadrants(points: np.ndarray) -> np.ndarray:
    """The quadrant of each row of (valence, arousal). A point on an axis goes to its positive side."""
    unpleasant, quiet = (points < 0).T
    return np.where(quiet, 3 - unpleasant, unpleasant)


def regions(points: np.ndarray) -> np.ndarray:
    return np.where((np.abs(points) < CENTRE_REACH).all(axis=1), CENTRE, quadrants(points))


def region_chances(points: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """The probability that each true mood lies in the region of its estimate."""
    from scipy.special import ndtr

    def above(edge: float) -> np.ndarray:
        return ndtr((np.abs(points) - edge) / deviations)

    in_quadrant = above(0).prod(axis=1) - (above(0) - above(CENTRE_REACH)).prod(axis=1)
    in_centre = (above(-CENTRE_REACH) - above(CENTRE_REACH)).prod(axis=1)
    return np.where(regions(points) == CENTRE, in_centre, in_quadrant)


def blend_with_neighbours(vectors: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Mix each row with its neighbours (rows, k) and theirs, so that a rating reaches further among similar tracks."""
    from scipy.sparse import csr_array

    # In a small library, all but the first few neighbours are of another kind.
    nearest = neighbours[:, : len(vectors) // 10]
    size, count = nearest.shape
    if not count:
        return vectors
    shares = np.full(nearest.size, 1 / count, vectors.dtype)
    average = csr_array((shares, nearest.ravel(), np.arange(size + 1) * count), shape=(size, size))
    return (vectors + average @ (vectors + average @ vectors)) / 3


def spread_ratings(
    vectors: np.ndarray, rated: np.ndarray, ratings: np.ndarray, kernel: str = "se"
) -> tuple[np.ndarray, np.ndarray]:
    """Estimates and deviations, both (rows, 2), from the `ratings` (m, 2) of the rows numbered in `rated`."""
    from organizer.learn.gp import GPRegressor

    scales = np.sqrt((np.square(ratings).sum(axis=0) + 2 * RATING_SCALE**2) / (len(ratings) + 2))
    models = (GPRegressor(kernel, scale=scales[axis]).fit(vectors[rated], ratings[:, axis]) for axis in (0, 1))
    means, deviations = np.stack([model.predict(vectors, return_std=True) for model in models], axis=-1)
    return np.clip(means, -1, 1), deviations
