"""The exact earth mover's distance (EMD) between MFCC signatures.

A signature is (clusters, 39): each cluster's share of the frames, 19 means and 19 variances. The EMD is the cheapest
way to move one signature's shares onto the other's, where a move costs the two clusters' symmetric KL divergence.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

# Takes costs (pairs, n, n), supplies (pairs, n) and demands (pairs, n), and gives each pair's least total cost.
Solver = Callable[[NDArray, NDArray, NDArray], list[float]]

_BATCH = 512


def by_pyemd(costs: NDArray, supplies: NDArray, demands: NDArray) -> list[float]:
    import pyemd  # slow to import

    # pyemd compares two histograms over the same bins, so the bins are the clusters of both signatures.
    size, nothing = supplies.shape[1], np.zeros_like(supplies)
    square = np.zeros((len(costs), 2 * size, 2 * size))
    square[:, :size, size:] = np.maximum(costs, 0)
    square[:, size:, :size] = square[:, :size, size:].transpose(0, 2, 1)
    return list(map(pyemd.emd, np.hstack([supplies, nothing]), np.hstack([nothing, demands]), square))


def by_simplex(costs: NDArray, supplies: NDArray, demands: NDArray) -> list[float]:
    # Only for graphs: one by the EMD alone takes 30 pairs a track, and pyemd makes its first build four times as long.
    from organizer.similarity.transport import cheapest_transport  # Numba is slow to import

    return cheapest_transport(costs, supplies, demands)


def earth_movers(signatures: NDArray, first: NDArray, second: NDArray, solver: Solver = by_pyemd) -> NDArray:
    """The distance from `signatures[first[i]]` to `signatures[second[i]]`, for every i."""
    result = np.empty(len(first), np.float32)
    for start in range(0, len(first), _BATCH):
        batch = slice(start, start + _BATCH)
        sources, source = np.unique(first[batch], return_inverse=True)
        ours, theirs = signatures[sources].astype(np.float32), signatures[second[batch]].astype(np.float32)
        costs = _terms(ours, source=True)[source] @ _terms(theirs, source=False).transpose(0, 2, 1)
        result[batch] = solver(costs, _shares(ours)[source], _shares(theirs))
    return np.maximum(result, 0)


def _shares(signatures: NDArray) -> NDArray[np.float64]:
    shares = signatures[..., 0].astype(np.float64)
    return shares / shares.sum(axis=1, keepdims=True)


def _terms(signatures: NDArray, *, source: bool) -> NDArray:
    """Vectors whose dot product, source with target, is the symmetric KL divergence of two clusters."""
    means, variances = np.split(signatures[..., 1:], 2, axis=-1)
    precisions = 1 / variances
    own = (means * means * precisions - 1).sum(axis=-1, keepdims=True)
    moments = [variances + means * means, means, np.ones_like(own)]
    weights = [precisions, -2 * means * precisions, own]
    return np.concatenate(moments + weights if source else weights + moments, axis=-1)
