"""RLS and LapRLS exactly as Song, Zhang and Xiang give them, for experiments on up to a few thousand tracks.

A library's own guesses come from the low-rank form in `manifold` and `spread`, which is tested against this one.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve
from scipy.special import softmax
from sklearn.metrics import euclidean_distances

from organizer.learn.labelled import DistanceClassifier

MAX_ROWS = 10_000  # 800 MB a matrix


class LapRLS(DistanceClassifier):
    """Laplacian regularised least squares, one against the rest. Rows with y = -1 shape the graph.

    α = (JK + λ₁ l I + λ₂ l LK)⁻¹ Y. The probabilities rank the genres but are not calibrated.

    The paper gives no parameters; the defaults were chosen on the learning curves in docs/experiments.md.

    ridge: λ₁ l.
    smoothing: λ₂ l.
    neighbours, radius: a track is joined to that many nearest tracks or, given a radius, to all within it.
    sigma: the kernel's width; by default the median distance divided by √2.
    metric: "euclidean", or "precomputed" for rows of distances to all the rows given to `fit`.
    """

    def __init__(
        self,
        ridge: float = 0.1,
        smoothing: float = 0.3,
        neighbours: int = 6,
        radius: float | None = None,
        sigma: float | None = None,
        metric: str = "euclidean",
    ) -> None:
        self.ridge = ridge
        self.smoothing = smoothing
        self.neighbours = neighbours
        self.radius = radius
        self.sigma = sigma
        self.metric = metric

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labelled, codes = self._read_labels(X, y)
        self.used_ = np.arange(len(rows)) if self.smoothing else labelled
        if len(self.used_) > MAX_ROWS:
            raise ValueError(f"The exact form takes at most {MAX_ROWS:,} rows, not {len(self.used_):,}.")
        self.rows_ = None if self.metric == "precomputed" else rows[self.used_].astype(float)
        distances = self._distances(rows[self.used_])
        self.sigma_ = self.sigma or float(np.median(distances[np.triu_indices(len(distances), 1)])) / 2**0.5 or 1.0
        kernel = self._kernel(distances)
        known = np.searchsorted(self.used_, labelled)
        targets = np.zeros((len(kernel), len(self.classes_)))
        targets[known] = 2 * np.eye(len(self.classes_))[codes] - 1

        # A distance that is not Euclidean, such as the EMD, can give negative eigenvalues; they are clipped.
        basis = None
        usable = kernel
        if self.rows_ is None:
            values, vectors = np.linalg.eigh(kernel)
            if values[0] < -1e-9:
                basis = vectors[:, values > 0]
                usable = (basis * values[values > 0]) @ basis.T
        system = self.ridge * np.eye(len(kernel))
        system[known] += usable[known]
        if self.smoothing:
            system += self.smoothing * self._laplacian(distances, kernel) @ usable
        alpha = solve(system, targets)
        self.alpha_ = alpha if basis is None else basis @ (basis.T @ alpha)
        return self

    def _distances(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(float)
        return rows[:, self.used_] if self.rows_ is None else euclidean_distances(rows, self.rows_)

    def _kernel(self, distances: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * (distances / self.sigma_) ** 2)

    def _laplacian(self, distances: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        apart = distances + np.diag(np.full(len(distances), np.inf))
        if self.radius is None:
            joined = apart <= np.sort(apart, axis=1)[:, [min(self.neighbours, len(apart) - 1) - 1]]
        else:
            joined = apart < self.radius
        weights = kernel * (joined | joined.T)
        scale = 1 / np.sqrt(weights.sum(axis=1) + 1e-300)
        return np.eye(len(weights)) - scale[:, None] * weights * scale

    def genre_scores(self, X: ArrayLike) -> np.ndarray:
        """f(x) = Σ α_i K(x_i, x), (rows, genres). The rows need not have been in the graph."""
        rows = self._read_rows(X)
        batches = range(0, len(rows), 2000)
        return np.vstack([self._kernel(self._distances(rows[i : i + 2000])) @ self.alpha_ for i in batches])

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(3 * self.genre_scores(X), axis=1)


class RLS(LapRLS):
    """Regularised least squares on the labelled rows alone: LapRLS with λ₂ = 0."""

    def __init__(self, ridge: float = 0.1, sigma: float | None = None, metric: str = "euclidean") -> None:
        super().__init__(ridge=ridge, smoothing=0.0, sigma=sigma, metric=metric)
