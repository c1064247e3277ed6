"""Learn, from a library's own tracks and no labels, how to turn raw features into short comparable vectors."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_CLIP = 4.0  # deviations
_LONGEST = 2.0  # an outlier in one minor measure must not be far from everything in the fusion


class Projection(NamedTuple):
    centre: NDArray
    low: NDArray
    high: NDArray
    axes: NDArray

    def __call__(self, rows: NDArray) -> NDArray[np.float32]:
        return (np.clip(rows.astype(np.float32, copy=False), self.low, self.high) - self.centre) @ self.axes


def sample_rows(total: int, size: int) -> NDArray:
    """The same sorted choice every time."""
    return np.sort(np.random.default_rng(0).permutation(total)[:size])


def unit(vectors: NDArray) -> NDArray:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[:, None] + np.float32(1e-9))


def bounded(vectors: NDArray) -> NDArray:
    return vectors / np.maximum(1, np.sqrt(np.vecdot(vectors, vectors))[:, None] / _LONGEST)


def principal_axes(centred: NDArray, count: int) -> NDArray:
    """Up to `count` columns, strongest first, through whichever Gram matrix is smaller."""
    wide = len(centred) < centred.shape[1]
    values, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    keep = max(1, min(count, np.count_nonzero(values > 1e-6 * values[-1])))
    values, vectors = values[::-1][:keep], vectors[:, ::-1][:, :keep].copy()
    return centred.T @ vectors / np.sqrt(np.abs(values) + 1e-12) if wide else vectors


def _discount(differences: NDArray, shrinkage: float) -> NDArray:
    """Whiten against what differs within a track, which cannot be its genre."""
    values, vectors = np.linalg.eigh(differences.T @ differences)
    values = np.maximum(values, 0) + 1e-9
    return vectors / np.sqrt(values / values.mean() + shrinkage)


def _unit_variance(centred: NDArray, axes: NDArray) -> NDArray:
    return axes / np.sqrt(np.square(centred @ axes).sum(axis=1).mean() + 1e-12)


def fit_plain(rows: NDArray, size: int) -> Projection:
    """Keep Euclidean distances as well as `size` dimensions can, on a scale where their mean square is 2."""
    rows = rows.astype(np.float32)
    centre = rows.mean(axis=0)
    axes = _unit_variance(rows - centre, principal_axes(rows - centre, size))
    return Projection(centre, np.array(-np.inf, np.float32), np.array(np.inf, np.float32), axes)


def fit_flattened(rows: NDArray, size: int) -> Projection:
    """The principal axes of the standardised values, each scaled so that its deviation becomes the root of what it was.

    In a pretrained encoder a few axes would otherwise outweigh the finer ones, which tell close genres apart.
    """
    rows = rows.astype(np.float32)
    centre, deviation = rows.mean(axis=0), rows.std(axis=0) + 1e-3
    standard = np.clip((rows - centre) / deviation, -_CLIP, _CLIP)
    axes = principal_axes(standard, size)
    axes /= np.sqrt((standard @ axes).std(axis=0) + 1e-6) * deviation[:, None]
    return Projection(centre, centre - _CLIP * deviation, centre + _CLIP * deviation, axes)


def fit_blocks(means: NDArray, differences: NDArray, blocks: Sequence[int], *, per_block: int, size: int) -> Projection:
    """From each track's mean values and how its halves differ. Blocks, given by their sizes, count alike."""
    means, differences = means.astype(np.float32), differences.astype(np.float32)
    # The floor keeps rounding in a value that hardly varies from being blown up.
    deviation = np.sqrt(means.var(axis=0) + 0.01 * np.square(differences).mean(axis=0)) + 1e-3
    low, high = means.mean(axis=0) - _CLIP * deviation, means.mean(axis=0) + _CLIP * deviation
    earlier, later, means = (np.clip(rows, low, high) for rows in (means + differences, means - differences, means))
    centre = means.mean(axis=0)
    means, differences = (means - centre) / deviation, (earlier - later) / (2 * deviation)

    reducers = []
    for start, end in pairwise(np.cumsum([0, *blocks])):
        whiten = _discount(differences[:, start:end], 1.0)
        reducer = np.zeros((len(centre), min(per_block, end - start)), np.float32)
        axes = _unit_variance(means[:, start:end], whiten @ principal_axes(means[:, start:end] @ whiten, per_block))
        reducer[start:end, : axes.shape[1]] = axes
        reducers.append(reducer)
    axes = np.hstack(reducers)
    axes = axes @ principal_axes(means @ axes, size)
    return Projection(centre, low, high, axes @ _discount(differences @ axes, 3.0) / deviation[:, None])
