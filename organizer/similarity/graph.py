"""The neighbour graph: a shortlist by vectors, put in order with the exact EMD where that counts.

A shortlist is two (tracks, candidates) arrays, rows and squared distances. An infinite distance is no candidate.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from organizer.similarity.emd import Solver, by_pyemd, earth_movers

NEIGHBOURS = 12  # chosen with benchmarks/accuracy.py, as were the constants of `neighbour_graph`
SHORTLIST = 16  # a few more, so that a hub can be passed over
EMD_SHORTLIST = 40  # when the EMD is the only measure; it holds 98% of the true ten (benchmarks/learning.py emd)
# The share of the fusion from which a graph needs the exact EMD. At its usual 2%, the sketch of the EMD gives 99% of
# the same edges, and the same accuracy on four collections.
EXACT_EMD_FROM = 0.1

_CHUNK = 2000


def exact_emds(
    rows: NDArray, candidates: NDArray, signatures: Callable[[NDArray], NDArray], solver: Solver = by_pyemd
) -> NDArray[np.float32]:
    """The EMD from each of `rows` to its candidates. `signatures` gives those of the rows that it is asked for."""
    ends = np.sort([np.repeat(rows, candidates.shape[1]), candidates.ravel()], axis=0).astype(np.int64)
    pairs, back = np.unique(ends[0] << 32 | ends[1], return_inverse=True)
    needed, places = np.unique([pairs >> 32, pairs & 0xFFFFFFFF], return_inverse=True)
    first, second = places.reshape(2, -1)
    return earth_movers(signatures(needed), first, second, solver)[back].reshape(candidates.shape)


def with_exact_emd(rows: NDArray, candidates: NDArray, squares: NDArray, sketches: NDArray, emds: NDArray) -> NDArray:
    """Replace the share of each squared distance that the sketch of the EMD gave by the real thing, to scale."""
    sketched = np.empty_like(squares)
    for start in range(0, len(rows), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        sketched[chunk] = np.square(sketches[rows[chunk], None].astype(np.float32) - sketches[candidates[chunk]]).sum(2)
    # The EMD is heavy-tailed, so the scale is a ratio of medians.
    return np.maximum(squares - sketched + emds * (np.median(sketched) / (np.median(emds) + 1e-9)), 0)


def neighbour_graph(candidates: NDArray, squares: NDArray) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Each track's neighbours, closest first, and the weights of those edges (0 where there is none)."""
    close = np.sort(squares, axis=1)[:, :10]
    reach = np.where(np.isfinite(close), close, 0).sum(axis=1) / np.maximum(1, np.isfinite(close).sum(axis=1))
    # A track that is near to very many others (a hub) is less likely to be chosen as a neighbour.
    order = np.argsort(squares - reach[candidates] / 2, axis=1, kind="stable")[:, :NEIGHBOURS]
    weights = np.isfinite(np.take_along_axis(squares, order, axis=1)) * np.arange(1, order.shape[1] + 1) ** -0.7
    return np.take_along_axis(candidates, order, axis=1), weights.astype(np.float32)
