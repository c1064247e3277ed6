"""Tell from their descriptors whether two files hold one recording.

Two things speak for it: the means are close, and the earlier and the later excerpts differ from each other in the same
way in both files. Another song of the album may come near in the first, but only by chance in the second.
"""

import numpy as np
from numpy.typing import NDArray

from organizer.features.layout import BLOCKS

# In benchmarks/sameness.py, new encodings stay under 0.8, and all but 7 of 386,000 other pairs over 1.2.
SAME_RECORDING = 0.9

# For each block, how far the halves of a track are from their mean: the median over 2,700 tracks of many genres.
_USUAL = np.array(
    [
        *(0.2, 0.2, 0.069, 0.073, 0.26, 0.21, 0.24, 0.17, 0.15, 0.16, 0.14, 0.12, 0.2),
        *(0.024, 0.28, 0.056, 0.053, 0.036, 0.15, 0.039, 0.061, 0.0076, 0.085, 0.34, 0.23, 0.029),
    ]
)
_SIZES = np.array(list(BLOCKS.values()))


def unlikeness(descriptor: NDArray, others: NDArray) -> NDArray:
    """From a (2, values) descriptor to each of (n, 2, values): 0 if equal, and about 3 for another song."""
    ours, theirs = descriptor[1].astype(np.float32), others[:, 1].astype(np.float32)
    correlation = _by_block(ours * theirs) / np.sqrt(_by_block(ours**2) * _by_block(theirs**2) + 1e-18)
    return _distance(descriptor[0], others[:, 0]) * np.sqrt(np.maximum(1 - np.median(correlation, axis=-1), 0))


def best_aligned(descriptor: NDArray, choices: list[NDArray]) -> NDArray:
    """The descriptor most like this one that four excerpts give, each chosen from its (places, values) in `choices`."""
    mean, difference = descriptor.astype(np.float32)
    halves = []
    for wanted, (first, second) in [(mean + difference, choices[:2]), (mean - difference, choices[2:])]:
        pairs = ((first[:, None] + second) / 2).reshape(-1, len(mean))
        halves.append(pairs[_distance(wanted, pairs).argmin()])
    return np.array([halves[0] + halves[1], halves[0] - halves[1]]) / 2


def _distance(means: NDArray, others: NDArray) -> NDArray:
    """The median over blocks, since an encoder's noise or a limiter changes a few of them greatly."""
    squares = np.square(others.astype(np.float32) - means)
    known = np.maximum(_by_block(np.isfinite(squares).astype(np.float32)), 1)
    return np.sqrt(np.median(_by_block(np.nan_to_num(squares)) / known / _USUAL**2, axis=-1))


def _by_block(values: NDArray) -> NDArray:
    return np.add.reduceat(values, _SIZES.cumsum() - _SIZES, axis=-1)
