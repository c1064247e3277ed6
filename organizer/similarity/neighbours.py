"""Nearest neighbours among vectors: exact in a small library, through cells of a k-means partition in a large one."""

import numpy as np
from numpy.typing import NDArray

EXACT_PAIRS = 25_000_000
PROBES = 12  # cells searched for each track

_BLOCK = 4_000_000  # distances held at once


def squared_distances(rows: NDArray, others: NDArray) -> NDArray:
    result = (-2 * rows) @ others.T
    result += np.vecdot(others, others)
    result += np.vecdot(rows, rows)[:, None]
    return np.maximum(result, 0, out=result)


def _smallest(rows: NDArray, others: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """For each row, the places of the nearest `others` in no order, and the squared distances."""
    count = min(count, len(others))
    places, values = np.empty((len(rows), count), np.int32), np.empty((len(rows), count), np.float32)
    step = max(1, _BLOCK // len(others))
    for start in range(0, len(rows), step):
        block = squared_distances(rows[start : start + step], others)
        best = block.argmin(axis=1)[:, None] if count == 1 else np.argpartition(block, count - 1)[:, :count]
        places[start : start + step], values[start : start + step] = best, np.take_along_axis(block, best, axis=1)
    return places, values


def cluster_centres(vectors: NDArray, count: int, iterations: int = 5) -> NDArray:
    """A quick, seeded k-means on a sample."""
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: 40 * count]]
    centres = sample[:count].copy()
    for _ in range(iterations):
        cell = _smallest(sample, centres, 1)[0][:, 0]
        order = np.argsort(cell)
        used, starts, sizes = np.unique(cell[order], return_index=True, return_counts=True)
        centres[used] = np.add.reduceat(sample[order], starts) / sizes[:, None]
    return centres


def _members(cells: NDArray, count: int) -> list[NDArray]:
    return np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells, minlength=count))[:-1])


def _through_cells(queries: NDArray, vectors: NDArray, count: int) -> tuple[NDArray, NDArray]:
    centres = cluster_centres(vectors, int(len(vectors) ** 0.5))
    homes = _members(_smallest(vectors, centres, 1)[0][:, 0], len(centres))
    probed = _smallest(queries, centres, PROBES)[0]
    places, values = np.zeros((len(queries), count), np.int32), np.full((len(queries), count), np.inf, np.float32)
    for members, visits in zip(homes, _members(probed.ravel(), len(centres)), strict=True):
        if len(members) and len(visits):
            asking = visits // probed.shape[1]
            found, distances = _smallest(queries[asking], vectors[members], count)
            both = np.hstack([values[asking], distances])
            best = np.argpartition(both, count - 1)[:, :count]
            places[asking] = np.take_along_axis(np.hstack([places[asking], members[found]]), best, axis=1)
            values[asking] = np.take_along_axis(both, best, axis=1)
    return places, values


def nearest(vectors: NDArray, rows: NDArray, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The `count` nearest other vectors to each of `rows`, nearest first, and their squared distances.

    Where there are too few, the row itself fills up at an infinite distance.
    """
    search = _smallest if len(rows) * len(vectors) <= EXACT_PAIRS or len(rows) < 1000 else _through_cells
    places, values = search(vectors[rows], vectors, count + 1)
    spare = ((0, 0), (0, count + 1 - places.shape[1]))
    places, values = np.pad(places, spare), np.pad(values, spare, constant_values=np.inf)
    values[places == rows[:, None]] = np.inf
    order = np.argsort(values, kind="stable")[:, :count]
    places, values = np.take_along_axis(places, order, axis=1), np.take_along_axis(values, order, axis=1)
    return np.where(np.isfinite(values), places, rows[:, None]).astype(np.int32), values
