"""The plane of valence (unpleasant to pleasant) and arousal (quiet to lively), both from -1 to 1."""

import numpy as np

# Regions 0 to 3 are the quadrants, anticlockwise from pleasant and lively. This one is a small square between them.
CENTRE = 4
CENTRE_REACH = 0.05  # So small that only a rating which was left in the middle falls into it.
# How far ratings typically lie from the centre. It counts as two more ratings in the prior's deviation.
RATING_SCALE = 0.6

# The constants of `word_confidence`. benchmarks/mood.py shows what they give.
# A rating's noise as a share of the prior's variance: the value that the regression starts from.
_NOISE = 0.3
# Two rated tracks are alike if one is within this nearest share of the library to the other. It was not varied.
_ALIKE = 0.02
# What a quadrant without any rating counts as. Far too little to make a word sure, but it keeps the words in order.
_NO_RATING = 0.1
# These two bound the time in a large library.
_MOST_RATINGS_A_REGION = 100
_LIBRARY_SAMPLE = 2000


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

    scales = _scales(ratings)
    models = (GPRegressor(kernel, scale=scales[axis]).fit(vectors[rated], ratings[:, axis]) for axis in (0, 1))
    means, deviations = np.stack([model.predict(vectors, return_std=True) for model in models], axis=-1)
    return np.clip(means, -1, 1), deviations


def _scales(ratings: np.ndarray) -> np.ndarray:
    """The prior's deviation on each axis."""
    return np.sqrt((np.square(ratings).sum(axis=0) + 2 * RATING_SCALE**2) / (len(ratings) + 2))


def word_confidence(
    vectors: np.ndarray,
    rated: np.ndarray,
    ratings: np.ndarray,
    means: np.ndarray,
    deviations: np.ndarray,
    kernel: str = "se",
) -> np.ndarray:
    """The probability (rows,) that the word of each estimate of `spread_ratings` is right.

    That regression takes the ratings for a fair sample. They seldom are: people rate the moods that they care about,
    and whole albums at once. So a second one, with `rating_weights` and a fixed noise, must agree, and the lower of
    the two probabilities counts.
    """
    from scipy.special import ndtr

    from organizer.learn.gp.kernels import make_kernel
    from organizer.learn.gp.priors import make_prior, predict_latent

    random = np.random.default_rng(0)
    sample = vectors[random.permutation(len(vectors))[:_LIBRARY_SAMPLE]].astype(float)
    where = regions(ratings)
    by_region = (random.permutation(np.flatnonzero(where == region)) for region in range(CENTRE + 1))
    kept = np.concatenate([rows[:_MOST_RATINGS_A_REGION] for rows in by_region])
    basis, covariance = vectors[rated[kept]].astype(float), make_kernel(kernel, sample)
    precision = rating_weights(basis, where[kept], sample) / _NOISE
    posterior = make_prior(covariance, basis, basis).condition(precision)
    predictors = [posterior.predictor(posterior.weights(precision * axis)) for axis in ratings[kept].T]
    second, variances = predict_latent(covariance, basis, predictors, vectors)
    towards_word = np.where(means < 0, -second, second) / (_scales(ratings) * np.sqrt(variances + _NOISE))
    return np.minimum(region_chances(means, deviations), ndtr(towards_word).prod(axis=1))


def rating_weights(rated: np.ndarray, where: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """How much each rating counts, at most 1. Alike tracks share one vote, and no quadrant outweighs the thinnest.

    `rated` (m, d) are the vectors of the rated tracks, `where` (m,) their regions, and `sample` those of the library.
    """
    from sklearn.metrics import euclidean_distances

    reach = np.quantile(euclidean_distances(rated, sample), _ALIKE, axis=1, keepdims=True)
    alike = ((euclidean_distances(rated) <= reach) & (where[:, None] == where)).sum(axis=1)
    # Ratings of tracks drawn by lot have some alike ones too. Only those beyond twice that number count.
    weights = 1 / np.maximum(1, alike - 2 * _ALIKE * len(rated))
    totals = np.bincount(where, weights, CENTRE + 1)
    return weights * np.minimum(1, max(totals[:CENTRE].min(), _NO_RATING) / totals[where])
