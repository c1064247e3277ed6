"""The nearest-neighbour baseline: a track takes the genre of the closest labelled track."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.metrics import euclidean_distances
from sklearn.utils import gen_batches

from organizer.learn.labelled import DistanceClassifier

# A genre whose nearest label is this much further away than the winner's gets 1/e of the winner's probability.
# It changes no prediction.
SOFTNESS = 0.05


class NearestNeighbour(DistanceClassifier):
    """One nearest neighbour. Rows with y = -1 are ignored. Probabilities rank the genres but are not calibrated.

    metric: "euclidean", or "precomputed" for rows of distances to all the rows given to `fit`.
    """

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labelled, codes = self._read_labels(X, y)
        order = np.argsort(codes, kind="stable")
        self.labelled_ = labelled[order]
        self.starts_ = np.searchsorted(codes[order], np.arange(len(self.classes_)))
        self.rows_ = None if self.metric == "precomputed" else rows[self.labelled_].astype(float)
        return self

    def _nearest_per_class(self, block: np.ndarray) -> np.ndarray:
        distances = block[:, self.labelled_] if self.rows_ is None else euclidean_distances(block, self.rows_)
        return np.minimum.reduceat(distances, self.starts_, axis=1).astype(float)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        rows = self._read_rows(X)
        batches = gen_batches(len(rows), max(1, 2**24 // len(self.labelled_)))
        nearest = np.vstack([self._nearest_per_class(rows[batch]) for batch in batches])
        return softmax(-nearest / (SOFTNESS * nearest.min(axis=1, keepdims=True) + 1e-12), axis=1)
