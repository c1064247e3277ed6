"""The neighbour graph: a shortlist by vectors, put in order with the exact EMD and with hubs held back.

A shortlist is two (tracks, candidates) arrays, rows and squared distances. An infinite distance is no candidate.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

SHORTLIST = 16
EMD_SHORTLIST = 40  # when the EMD is the only measure
NEIGHBOURS = 12

_CHUNK = 2000


def exact_emds(rows: NDArray, candidates: NDArray, signatures: Callable[[NDArray], NDArray]) -> NDArray[np.float32]:
    """The EMD from each of `rows` to its candidates. `signatures` gives those of the rows that it is asked for."""
    from organizer.similarity.emd import earth_movers  # Numba is slow to import

    ends = np.sort([np.repeat(rows, candidates.shape[1]), candidates.ravel()], axis=0).astype(np.int64)
    pairs, back = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
    needed, places = np.unique([pairs >> 32, pairs & 0xFFFFFFFF], return_inverse=True)
    return earth_movers(signatures(needed), *places.reshape(2, -1))[back].reshape(candidates.shape)


def with_exact_emd(rows: NDArray, candidates: NDArray, squares: NDArray, sketches: NDArray, emds: NDArray) -> NDArray:
    """Replace the share of each squared distance that the sketch of the EMD gave by the real thing, to scale."""
    sketched = np.empty_like(squares)
    for start in range(0, len(rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        sketched[chunk] = np.square(sketches[rows[chunk], None] - sketches[candidates[chunk]]).sum(axis=2)
    # The EMD is heavy-tailed, so the scale is a ratio of medians.
    return np.maximum(squares - sketched + emds * (np.median(sketched) / (np.median(emds) + 1e-9)), 0)


def neighbour_graph(candidates: NDArray, squares: NDArray) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each track's neighbours, closest first, and the weights of those edges (0 where there is none)."""
    close = np.sort(squares, axis=1)[:, :10]
    reach = np.where(np.isfinite(close), close, 0).sum(axis=1) / np.maximum(1, np.isfinite(close).sum(axis=1))
    # A track in a crowded spot is close to many, and that says little about any one of them.
    order = np.argsort(squares - reach[candidates] / 2, axis=1, kind="stable")[:, :NEIGHBOURS]
    weights = np.isfinite(np.take_along_axis(squares, order, axis=1)) * np.arange(1, order.shape[1] + 1) ** -0.7
    return np.take_along_axis(candidates, order, axis=1), weights.astype(np.float32)
