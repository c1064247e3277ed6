"""The half of LapRLS that needs no labels, in a form that reaches 100,000 tracks.

LapRLS with kernel K and Laplacian L is plain RLS with the kernel (K⁻¹ + γL)⁻¹ (Sindhwani, Niyogi and Belkin, 2005).
K is a Gaussian kernel in Nyström's low rank plus a small diagonal, through which album and artist edges act. The
result is again low rank plus sparse: features featuresᵀ + PRIVATE × the groups' smoothing matrix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from organizer.learn.groups import Groups
from organizer.similarity.geometry import principal_axes, sample_rows
from organizer.similarity.neighbours import cluster_centres, squared_distances

# The constants down to _GROUP_PENALTY were chosen with benchmarks/accuracy.py.
RANK = 512
SMOOTHING = 3500.0  # γ times the number of tracks, since the penalty is a sum over them
PRIVATE = 0.15  # the variance of what is particular to a track, against 1 for what its sound explains
SHARPNESS = 5.0  # of exp(SHARPNESS × kernel), which measures density
_GROUP_PENALTY = 3.0  # on directions in which tracks of one artist differ, against the neighbour graph's 1

_SAMPLE = 4000  # tracks that place the landmarks: several for each dimension of a vector
_PROBES = 512  # tracks against which density is measured
_CHUNK = 4096


@dataclass(frozen=True)
class RoundedRows:
    """A byte for each value, in 255 `steps` a column, which costs no accuracy. Rows are unpacked as they are needed."""

    codes: NDArray[np.int8]
    steps: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: NDArray | slice) -> NDArray[np.float32]:
        values = self.codes[rows].astype(np.float32)
        values *= self.steps
        return values


@dataclass(frozen=True)
class Manifold:
    features: NDArray[np.float32] | RoundedRows  # (tracks, rank), centred, then of unit length
    groups: Groups
    crowding: NDArray[np.float32]  # the density of the library around each track
    feature_map: "FeatureMap | None" = None  # gives the same for tracks that come later

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: NDArray) -> "DenseManifold":
        return DenseManifold(self.features[rows], self.groups[rows], self.crowding[rows])


@dataclass(frozen=True)
class DenseManifold(Manifold):
    """One whose features are a plain matrix, as those of any chosen rows are."""

    features: NDArray[np.float32]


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


class Nystroem(NamedTuple):
    """Turns vectors into rows whose dot products are their Gaussian kernel. 2σ² is the mean of D²."""

    landmarks: NDArray
    exponent: NDArray  # -1 / 2σ²
    whiten: NDArray

    @classmethod
    def fit(cls, vectors: NDArray, rank: int | None) -> Self:
        """Exact on `vectors` if `rank` is None."""
        sample = vectors[sample_rows(len(vectors), _SAMPLE)]
        landmarks = vectors if rank is None else _landmarks(vectors, sample, rank)
        exponent = np.array(-0.5 / (sample.var(axis=0).sum() + 1e-6), np.float32)
        values, axes = np.linalg.eigh(np.exp(exponent * squared_distances(*[landmarks.astype(float)] * 2)))
        keep = values > 1e-7 * values[-1]
        return cls(landmarks, exponent, (axes[:, keep] / np.sqrt(values[keep])).astype(np.float32))

    def __call__(self, vectors: NDArray) -> NDArray[np.float32]:
        return np.exp(self.exponent * squared_distances(vectors, self.landmarks)) @ self.whiten


def deform(
    nystroem: Nystroem, vectors: NDArray, graph: csr_array, groups: Groups, strength: float
) -> tuple[NDArray, NDArray]:
    """The features of K smoothed over albums and artists, and the matrix that makes them those of (K⁻¹ + strength L)⁻¹.

    It works in batches, so that the features are the only array that grows with the library.
    """
    rank = nystroem.whiten.shape[1]
    features, penalty = np.empty((len(vectors), rank), np.float32), np.zeros((rank, rank))
    for rows in groups.in_batches():
        plain = nystroem(vectors[rows])
        features[rows] = smoothed = groups[rows].smooth(plain)
        if groups.albums[rows].max() >= 0:
            penalty += _GROUP_PENALTY * (plain.T @ (plain - smoothed))
    for chunk in _chunks(len(features)):
        penalty += features[chunk].T @ (features[chunk] - graph[chunk] @ features)
    values, axes = np.linalg.eigh(np.eye(rank) + strength * penalty)
    return features, (axes / np.sqrt(np.maximum(values, 1))).astype(np.float32)


def _chunks(size: int) -> list[slice]:
    return [slice(start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK)]


def _finish(smoothed: NDArray, centre: NDArray, deformation: NDArray) -> NDArray[np.float32]:
    features = (smoothed - centre) @ deformation
    # Smoothing shortens tracks with many relatives. Left so, their labels would count for less than a loner's.
    return features / np.sqrt(np.vecdot(features, features)[:, None] + 1e-12)


def closeness(features: NDArray, others: NDArray) -> NDArray:
    """A sharpened kernel. The cap keeps a copy of a track from counting as a crowd."""
    return np.exp(SHARPNESS * np.minimum(features @ others.T, 0.8))


def _crowding(features: NDArray, probes: NDArray) -> NDArray[np.float32]:
    return np.concatenate([closeness(features[chunk], probes).mean(axis=1) for chunk in _chunks(len(features))])


class FeatureMap(NamedTuple):
    """What `fit_manifold` learned from the whole library."""

    nystroem: Nystroem
    centre: NDArray
    deformation: NDArray
    probes: NDArray

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray]) -> Self:
        return cls(Nystroem(*(arrays[name] for name in Nystroem._fields)), *(arrays[name] for name in cls._fields[1:]))

    def to_arrays(self) -> dict[str, NDArray]:
        return self.nystroem._asdict() | dict(zip(self._fields[1:], self[1:], strict=True))

    def __call__(self, vectors: NDArray, groups: Groups) -> DenseManifold:
        """For tracks that make up whole families, since a track's features depend on its album and artist."""
        features = _finish(groups.smooth(self.nystroem(vectors)), self.centre, self.deformation)
        return DenseManifold(features, groups, _crowding(features, self.probes), self)


def fit_manifold(
    vectors: NDArray, graph: csr_array, groups: Groups, *, smoothing: float = SMOOTHING, rank: int | None = RANK
) -> DenseManifold:
    nystroem = Nystroem.fit(vectors, rank)
    features, deformation = deform(nystroem, vectors, graph, groups, smoothing / max(len(vectors), 200))
    centre = features.mean(axis=0, dtype=float).astype(np.float32)
    for chunk in _chunks(len(features)):
        features[chunk] = _finish(features[chunk], centre, deformation)
    probes = features[rows := sample_rows(len(features), _PROBES)]
    crowding = _crowding(features, probes)
    crowding[rows] -= (closeness(probes, probes).diagonal() - 1) / len(rows)  # A track does not crowd itself.
    return DenseManifold(features, groups, crowding, FeatureMap(nystroem, centre, deformation, probes))
