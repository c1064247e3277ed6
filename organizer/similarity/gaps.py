"""Estimate the values of a descriptor that a low-rate file cannot give from those that it can."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.similarity.geometry import principal_axes

_TRACKS, _FACTORS = 500, 96
_NOISE = 2.0  # generous, since what the factors leave unexplained is not independent


class GapFiller(NamedTuple):
    """Probabilistic PCA of the library's most complete descriptors. A gap is a NaN."""

    mean: NDArray
    deviation: NDArray
    factors: NDArray

    @classmethod
    def fit(cls, rows: NDArray) -> Self:
        gaps = np.isnan(rows).sum(axis=1)
        rows = rows[gaps <= np.median(gaps)]
        rows = rows[:: 1 + len(rows) // _TRACKS].astype(np.float32)
        counts = np.maximum(np.isfinite(rows).sum(axis=0), 1, dtype=np.float32, casting="unsafe")
        mean = np.nansum(rows, axis=0) / counts
        centred = np.nan_to_num(rows - mean)
        deviation = np.sqrt(np.square(centred).sum(axis=0) / counts) + 1e-3
        standard = np.clip(centred / deviation, -4, 4)
        axes = principal_axes(standard, _FACTORS)
        return cls(mean, deviation, axes * (standard @ axes).std(axis=0))

    def __call__(self, rows: NDArray) -> NDArray[np.float32]:
        rows = rows.astype(np.float32)
        for row in np.flatnonzero(np.isnan(rows).any(axis=1)):
            seen = ~np.isnan(rows[row])
            factors, values = self.factors[seen], np.clip((rows[row] - self.mean) / self.deviation, -4, 4)[seen]
            weights = np.linalg.solve(factors.T @ factors + _NOISE * np.eye(factors.shape[1]), values @ factors)
            rows[row, ~seen] = (self.mean + self.deviation * (self.factors @ weights))[~seen]
        return rows
