"""Which tracks to label next: one after another, the one that most reduces what is unknown about all the rest.

Read as a Gaussian process, LapRLS has a posterior variance that depends on which tracks are labelled and not on
their genres. So a batch is diverse by construction, and a group that no label reaches is the first to be asked about.
"""

import numpy as np
from numpy.typing import NDArray

from organizer.learn.manifold import PRIVATE, Manifold
from organizer.similarity.geometry import sample_rows

POOL = 2000

_LABELS_HEEDED = 1000
_NOISE = 0.3
_COMMON = 0.1  # without a part that all tracks share, labels on all genres but one would seem to settle the last


def choose(
    manifold: Manifold, labelled: NDArray, allowed: NDArray, count: int, doubt: NDArray | None = None
) -> list[int]:
    """Up to `count` of the `allowed` rows. `doubt` weighs how much there is to gain on each track."""
    pool = allowed[sample_rows(len(allowed), max(POOL, count))]
    labelled = labelled[sample_rows(len(labelled), _LABELS_HEEDED)]
    tracks, size = manifold[np.r_[pool, labelled]], len(pool)
    hubs = tracks.groups.hubs()
    kernel = tracks.features @ tracks.features.T + PRIVATE * (hubs @ hubs.T).toarray() + _COMMON
    across, known = kernel[:size, size:], kernel[size:, size:] + _NOISE * np.eye(len(labelled), dtype=np.float32)
    covariance = kernel[:size, :size] - across @ np.linalg.inv(known) @ across.T
    weights = np.ones(size, np.float32) if doubt is None else doubt[pool].astype(np.float32) ** 0.7

    chosen: list[int] = []
    for _ in range(min(count, size)):
        variance = covariance.diagonal() + _NOISE
        gain = (np.square(covariance) @ weights) / variance
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return pool[chosen].tolist()
