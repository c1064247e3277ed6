"""The half of LapRLS that needs no labels, in a form that reaches 100,000 tracks.

LapRLS with kernel K and Laplacian L is plain RLS with the kernel (K⁻¹ + γL)⁻¹ (Sindhwani, Niyogi and Belkin, 2005).
K is a Gaussian kernel in Nyström's low rank plus a small diagonal, through which album and artist edges act. The
result is again low rank plus sparse: features featuresᵀ + PRIVATE × the groups' smoothing matrix.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from organizer.learn.groups import Groups
from organizer.similarity.geometry import principal_axes, sample_rows
from organizer.similarity.neighbours import cluster_centres, squared_distances

RANK = 512
SMOOTHING = 3500.0  # γ times the number of tracks, since the penalty is a sum over them
PRIVATE = 0.15  # the variance of what is particular to a track, against 1 for what its sound explains
SHARPNESS = 5.0  # of exp(SHARPNESS × kernel), which measures density

_GROUP_PENALTY = 3.0  # on directions in which tracks of one artist differ, against the neighbour graph's 1
_SAMPLE = 4000
_CHUNK = 8192


@dataclass(frozen=True)
class Manifold:
    features: NDArray[np.float32]  # (tracks, rank), centred, then of unit length
    groups: Groups
    crowding: NDArray[np.float32]  # the density of the library around each track

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: NDArray) -> "Manifold":
        return Manifold(self.features[rows], self.groups[rows], self.crowding[rows])


def adjacency(neighbours: NDArray, weights: NDArray) -> csr_array:
    """Δ^-½ W Δ^-½ of the symmetric graph, so that the Laplacian is I less this."""
    size, count = neighbours.shape
    edges = csr_array((weights.ravel(), neighbours.ravel(), np.arange(size + 1) * count), shape=(size, size))
    edges = edges + edges.T
    scale = 1 / np.sqrt(edges.sum(axis=1) + np.float32(1e-12))
    return (edges * scale * scale[:, None]).tocsr()


def _landmarks(vectors: NDArray, sample: NDArray, rank: int) -> NDArray:
    """A step along each principal axis spans the kernel's large linear part, and cluster centres the rest.

    Tracks make poor landmarks: in so many dimensions, each would be represented far better than the others.
    """
    centre = sample.mean(axis=0)
    steps = principal_axes(sample - centre, rank * 3 // 4).T * np.sqrt(sample.var(axis=0).sum()) / 2
    centres = cluster_centres(vectors, min(rank - 1 - len(steps), 1 + len(vectors) // 4))
    return np.vstack([centre, centre + steps, centres])


def kernel_features(vectors: NDArray, rank: int | None) -> NDArray[np.float32]:
    """Rows whose dot products are the Gaussian kernel, exactly so if `rank` is None. 2σ² is the mean of D²."""
    sample = vectors[sample_rows(len(vectors), _SAMPLE)]
    landmarks = vectors if rank is None else _landmarks(vectors, sample, rank)
    scale = np.float32(-0.5 / (sample.var(axis=0).sum() + 1e-6))
    values, axes = np.linalg.eigh(np.exp(scale * squared_distances(*[landmarks.astype(float)] * 2)))
    keep = values > 1e-7 * values[-1]
    whiten = (axes[:, keep] / np.sqrt(values[keep])).astype(np.float32)
    features = np.empty((len(vectors), whiten.shape[1]), np.float32)
    for start in range(0, len(vectors), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        features[chunk] = np.exp(scale * squared_distances(vectors[chunk], landmarks)) @ whiten
    return features


def deform(plain: NDArray, graph: csr_array, groups: Groups, strength: float) -> NDArray[np.float32]:
    """Features of (K⁻¹ + strength × L)⁻¹, from those of K."""
    features = groups.smooth(plain)
    rough = graph @ features
    np.subtract(features, rough, out=rough)
    penalty = (features.T @ rough).astype(float)
    if groups.albums.max() >= 0:
        penalty += _GROUP_PENALTY * (plain.T @ np.subtract(plain, features, out=rough))
    values, axes = np.linalg.eigh(np.eye(len(penalty)) + strength * penalty)
    return np.matmul(features, (axes / np.sqrt(np.maximum(values, 1))).astype(np.float32), out=rough)


def closeness(features: NDArray, others: NDArray) -> NDArray:
    """A sharpened kernel. The cap keeps a copy of a track from counting as a crowd."""
    return np.exp(SHARPNESS * np.minimum(features @ others.T, 0.8))


def _crowding(features: NDArray) -> NDArray[np.float32]:
    rows = sample_rows(len(features), 512)
    others = features[rows]
    totals = [closeness(features[i : i + _CHUNK], others).sum(axis=1) for i in range(0, len(features), _CHUNK)]
    crowding = np.concatenate(totals)
    crowding[rows] -= closeness(others, others).diagonal() - 1
    return crowding / len(rows)


def fit_manifold(
    vectors: NDArray, graph: csr_array, groups: Groups, *, smoothing: float = SMOOTHING, rank: int | None = RANK
) -> Manifold:
    features = deform(kernel_features(vectors, rank), graph, groups, smoothing / max(len(vectors), 200))
    features -= features.mean(axis=0, dtype=float).astype(np.float32)
    # Smoothing shortens tracks with many relatives. Left so, their labels would count for less than a loner's.
    features /= np.sqrt(np.vecdot(features, features)[:, None] + 1e-12)
    return Manifold(features, groups, _crowding(features))
