"""What the classifiers share: rows marked -1 carry no label, and large label sets are thinned fairly."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

UNLABELLED = -1
FLOATS = (np.float64, np.float32)


class GenreClassifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose `fit` accepts unlabelled rows. Subclasses give `fit` and `predict_proba`."""

    def _read_labels(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set `classes_`; return X, the numbers of its labelled rows, and their indices into `classes_`."""
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        # In a list of names, NumPy turns -1 into text.
        labelled = np.flatnonzero(labels != (str(UNLABELLED) if labels.dtype.kind == "U" else UNLABELLED))
        check_classification_targets(labels[labelled])
        self.classes_, codes = np.unique(labels[labelled], return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError(f"Labels of at least two classes are needed, but y has {len(self.classes_)} class.")
        return rows, labelled, codes

    def _read_rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


class DistanceClassifier(GenreClassifier):
    """One that takes vectors or, with `metric="precomputed"`, rows of distances to all the rows given to `fit`."""

    metric: str

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Without the first, cross-validation would cut the matrix by rows only.
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    def _read_labels(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self.metric not in ("euclidean", "precomputed"):
            raise ValueError(f"Unknown metric {self.metric!r}: use euclidean or precomputed.")
        rows, labelled, codes = super()._read_labels(X, y)
        self._check_distances(rows)
        if self.metric == "precomputed" and rows.shape[0] != rows.shape[1]:
            raise ValueError(f"Precomputed distances must be a square matrix, not one of shape {rows.shape}.")
        return rows, labelled, codes

    def _read_rows(self, X: ArrayLike) -> np.ndarray:
        self._check_distances(rows := super()._read_rows(X))
        return rows

    def _check_distances(self, rows: np.ndarray) -> None:
        if self.metric == "precomputed":
            check_non_negative(rows, f"{type(self).__name__} as precomputed distances")


def fair_sample(codes: np.ndarray, size: int, seed: int = 0) -> np.ndarray:
    """At most `size` sorted row numbers: classes keep their shares, but each gets a row before any gets two."""
    order = np.random.default_rng(seed).permutation(len(codes))
    turn = np.empty(len(codes))
    for code in np.unique(codes):
        members = order[codes[order] == code]
        turn[members] = np.arange(len(members)) / len(members)
    return np.sort(np.argsort(turn, kind="stable")[:size])
