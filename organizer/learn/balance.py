"""Keep the number of labels that a genre happens to have from deciding how many tracks it gets.

Least squares favours the genre whose mean it knows best. That is right if the labels are a fair sample of the library,
as genres adopted from tags often are, and wrong if somebody labelled forty jazz tracks and two of everything else.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

NOISE = 0.2  # λ₁ l

_WITHIN, _BETWEEN = 0.9, 0.12  # the variance of tracks about their genre's mean, and of those means
_KIN = 0.3  # the correlation of two tracks of one artist
_GREATEST_BOOST = 20  # one label among thousands marks a rare genre or a typo, whatever else is true
_CHANCE_SPREAD = 0.3  # of the squared mean of a fair sample, relative to its expectation


def unfairness(features: NDArray, codes: NDArray, families: NDArray, library_size: int) -> float:
    """Near 0 if the labelled tracks are evidently a fair sample, and 1 if they are not or are too few to tell.

    The library's features have a mean of 0, so a fair sample has a mean that is no longer than chance makes it.
    """
    count, family = len(codes), np.unique(families, return_inverse=True)[1]
    means = csr_array((np.full(count, 1 / count, np.float32), (family, np.arange(count)))) @ features
    by_chance = float(np.square(means).sum()) * max(1 - count / library_size, 1e-3) + 1e-12
    excess = max(float(np.square(means.sum(axis=0)).sum()) - by_chance, 0) / (_CHANCE_SPREAD * by_chance)
    # The likelihood ratio of an exponential excess, as large as equally common genres would give, to none.
    expected = _BETWEEN * float(np.var(np.bincount(codes) / count)) * (codes.max() + 1) / (_CHANCE_SPREAD * by_chance)
    ratio = 1.25 * np.exp(min(excess**2 / 2, 50)) / (1.25 + expected)
    return min(1.0, 2 * float(ratio))  # a fair sample has to be twice as likely before it counts at all


def balance(codes: NDArray, families: NDArray, strength: float) -> tuple[NDArray, NDArray]:
    """Per label: its noise, and the height of its target.

    At full `strength`, the labels of a well-labelled genre get extra noise, and those of a genre with few a higher
    target, until every genre's mean is known equally well. Labels on one artist count as fewer.
    """
    counts = np.bincount(codes)
    _, family, sizes = np.unique(families * len(counts) + codes, return_inverse=True, return_counts=True)
    repeats = 1 + _KIN * (np.bincount(codes, sizes[family]) / counts - 1)
    effective = counts / repeats
    boost = np.minimum(effective.max() / effective, _GREATEST_BOOST) ** strength
    # Half of the difference is made up by noise and half by height.
    variance = (_WITHIN + NOISE) / (effective * boost * np.sqrt((1 / boost).min() * (1 / boost).mean()))
    noise = np.maximum(counts * variance - _WITHIN * repeats, NOISE / 2)
    height = np.maximum(1, (noise + _WITHIN * repeats) / counts / variance)
    return noise[codes], height[codes]
