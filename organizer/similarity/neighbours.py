"""Nearest neighbours among vectors: exact in a small library, through cells of a k-means partition in a large one."""

import numpy as np
from numpy.typing import NDArray

from organizer.similarity.geometry import unit

EXACT_PAIRS = 25_000_000  # about half a second
# Vectors in a cell, and cells searched for each. These hold 97% of its ten nearest (benchmarks/learning.py spreading).
CELL, PROBES = 150, 24

_BLOCK = 4_000_000  # distances held at once
_CHUNK = 4096


def squared_distances(rows: NDArray, others: NDArray) -> NDArray:
    result = rows @ (-2 * others).T if len(others) < len(rows) else (-2 * rows) @ others.T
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


def cluster_centres(vectors: NDArray, count: int, iterations: int = 5, *, by_direction: bool = False) -> NDArray:
    """A quick, seeded k-means on a sample.

    In many dimensions a centre near the origin draws far more than its share. `by_direction` gives all one length.
    """
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: 40 * count]].astype(np.float32, copy=False)
    centres = sample[:count].copy()
    for _ in range(iterations):
        cell = _search(sample, unit(centres) if by_direction else centres, 1, probes=4)[0][:, 0]
        order = np.argsort(cell)
        used, starts, sizes = np.unique(cell[order], return_index=True, return_counts=True)
        centres[used] = np.add.reduceat(sample[order], starts) / sizes[:, None]
    return unit(centres) if by_direction else centres


def _members(cells: NDArray, count: int) -> list[NDArray]:
    return np.split(np.argsort(cells, kind="stable"), np.cumsum(np.bincount(cells, minlength=count))[:-1])


def _among_all(rows: NDArray, others: NDArray, count: int) -> tuple[NDArray, NDArray]:
    """The best of each chunk of `others`, so that vectors in half precision are never all converted at once."""
    starts = range(0, len(others), _CHUNK)
    found = [_smallest(rows, others[start : start + _CHUNK].astype(np.float32), count) for start in starts]
    places = np.hstack([places + start for (places, _), start in zip(found, starts, strict=True)])
    return places, np.hstack([values for _, values in found])


def _search(rows: NDArray, others: NDArray, count: int, probes: int = PROBES) -> tuple[NDArray, NDArray]:
    """As `_smallest`, but among many `others` only in the cells nearest to each row.

    Cells have one size, and many centres are searched in the same way, so a row's cost hardly grows with `others`.
    """
    if len(others) <= 2 * probes * CELL:
        return _smallest(rows, others, count)
    centres = cluster_centres(others, len(others) // CELL, by_direction=True)
    probed, apart = _search(rows, centres, probes)
    probed = np.take_along_axis(probed, apart.argsort(axis=1), axis=1)
    cells = _members(probed[:, 0] if rows is others else _search(others, centres, 1)[0][:, 0], len(centres))
    places, values = np.zeros((len(rows), count), np.int32), np.full((len(rows), count), np.inf, np.float32)
    # Its own cell gives each row a near miss to beat, so that few of the other cells' distances need sorting.
    for chosen in (probed[:, :1], probed[:, 1:]):
        for members, visits in zip(cells, _members(chosen.ravel(), len(centres)), strict=True):
            inside, step = others[members], max(1, _BLOCK // (1 + max(len(members), others.shape[1])))
            for start in range(0, len(visits) if len(members) else 0, step):
                asking = visits[start : start + step] // chosen.shape[1]
                block = squared_distances(rows[asking], inside)
                better = block.min(axis=1) < values[asking].max(axis=1)
                asking = asking[better]
                both = np.hstack([values[asking], block[better]])
                best = np.argpartition(both, count - 1)[:, :count]
                kept = np.take_along_axis(places[asking], np.minimum(best, count - 1), axis=1)
                places[asking] = np.where(best < count, kept, members[np.maximum(best - count, 0)])
                values[asking] = np.take_along_axis(both, best, axis=1)
    return places, values


def nearest(vectors: NDArray, rows: NDArray, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The `count` nearest other vectors to each of `rows`, nearest first, and their squared distances.

    Where there are too few, the row itself fills up at an infinite distance.
    """
    if len(rows) * len(vectors) <= EXACT_PAIRS or len(rows) < 1000:
        places, values = _among_all(vectors[rows].astype(np.float32), vectors, count + 1)
    else:
        vectors = vectors.astype(np.float32, copy=False)
        everyone = np.array_equal(rows, np.arange(len(vectors)))
        places, values = _search(vectors if everyone else vectors[rows], vectors, count + 1)
    spare = ((0, 0), (0, max(0, count + 1 - places.shape[1])))
    places, values = np.pad(places, spare), np.pad(values, spare, constant_values=np.inf)
    values[places == rows[:, None]] = np.inf
    order = np.argsort(values, kind="stable")[:, :count]
    places, values = np.take_along_axis(places, order, axis=1), np.take_along_axis(values, order, axis=1)
    return np.where(np.isfinite(values), places, rows[:, None]).astype(np.int32), values
