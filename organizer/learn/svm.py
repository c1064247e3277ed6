"""Support vector machines: one per genre against the rest, and regression as the baseline for mood."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, log_expit, softmax
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC, SVR
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from organizer.learn.labelled import GenreClassifier, fair_sample

INNER_FOLDS = 5  # as LIBSVM uses for its probabilities
TUNING_ROWS = 1500  # bounds the time of tuning, which fits twenty machines a genre
PLAIN_SIGMOID = (2.0, 0.0)  # slope and offset, where nothing can be held out
SIGMOID_PULL = 1.0  # a prior of unit variance on how far a genre's sigmoid lies from their mean


def _fit_machines(K: np.ndarray, codes: np.ndarray, count: int, C: float) -> tuple[np.ndarray, np.ndarray]:
    """Weights (rows, classes) and offsets (classes) of one SVM per class against the rest."""
    weights, offsets = np.zeros((len(K), count)), np.zeros(count)
    for code in range(count):
        machine = SVC(C=C, kernel="precomputed").fit(K, codes == code)
        weights[machine.support_, code], offsets[code] = machine.dual_coef_[0], machine.intercept_[0]
    return weights, offsets


def _inner_folds(codes: np.ndarray, seed: int) -> np.ndarray:
    """A fold number per row, stratified. A class's only row gets -1 and is never held out."""
    order = np.random.default_rng(seed).permutation(len(codes))
    folds = np.empty(len(codes), int)
    folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % INNER_FOLDS
    return np.where(np.bincount(codes)[codes] > 1, folds, -1)


def _fit_sigmoids(scores: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Fit Platt's sigmoid to each column of held-out scores; return the log loss, and rows of slopes and offsets.

    The sigmoids are pulled towards their mean, since two or three labels cannot place a genre's own.
    """
    right, wrong = truth.sum(), (~truth).sum()
    targets = np.where(truth, (right + 1) / (right + 2), 1 / (wrong + 2))
    count = scores.shape[1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        lines = flat.reshape(2, count)
        z = lines[0] * scores + lines[1]
        excess, apart = expit(z) - targets, lines - lines.mean(axis=1, keepdims=True)
        gradient = np.array([np.sum(excess * scores, axis=0), excess.sum(axis=0)]) + SIGMOID_PULL * apart
        return SIGMOID_PULL * np.sum(apart**2) / 2 - np.sum(log_expit(-z) + targets * z), gradient.ravel()

    rising = [(0.5, None)] * count + [(None, None)] * count
    best = minimize(loss, np.repeat(PLAIN_SIGMOID, count), jac=True, bounds=rising)
    return best.fun, best.x.reshape(2, count)


class SVMClassifier(GenreClassifier):
    """One RBF support vector machine per genre. Rows with y = -1 are ignored.

    C is chosen from `Cs` by cross-validation within the labelled rows, and the held-out scores fit a sigmoid
    per genre for the probabilities. Beyond `max_rows` labels, a sample of that size is used.

    After `fit`: `classes_`, `C_` and `gamma_` (scikit-learn's "scale").
    """

    def __init__(
        self, Cs: tuple[float, ...] = (1.0, 3.0, 10.0, 100.0), *, max_rows: int = 8000, random_state: int = 0
    ) -> None:
        self.Cs = Cs
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labelled, codes = self._read_labels(X, y)
        kept = fair_sample(codes, self.max_rows, self.random_state)
        self.rows_, codes = rows[labelled[kept]].astype(float), codes[kept]
        self.gamma_ = 1 / (self.rows_.shape[1] * self.rows_.var() or 1.0)
        K = rbf_kernel(self.rows_, gamma=self.gamma_)
        tuning = fair_sample(codes, TUNING_ROWS, self.random_state)
        self.C_, self.sigmoids_ = self._tune(K[np.ix_(tuning, tuning)], codes[tuning])
        self.weights_, self.offsets_ = _fit_machines(K, codes, len(self.classes_), self.C_)
        return self

    def _tune(self, K: np.ndarray, codes: np.ndarray) -> tuple[float, np.ndarray]:
        count, folds = len(self.classes_), _inner_folds(codes, self.random_state)
        held_out = folds >= 0
        if not held_out.any():
            return max(self.Cs), np.array(PLAIN_SIGMOID)
        scores = np.zeros((len(self.Cs), len(codes), count))
        for fold in np.unique(folds[held_out]):
            train, test = folds != fold, folds == fold
            within, across = K[np.ix_(train, train)], K[np.ix_(test, train)]
            for choice, C in enumerate(self.Cs):
                weights, offsets = _fit_machines(within, codes[train], count, C)
                scores[choice, test] = across @ weights + offsets
        # Log loss picks C more steadily than a count of hits, which with few labels is mostly ties.
        fits = [_fit_sigmoids(each[held_out], codes[held_out, None] == np.arange(count)) for each in scores]
        best = int(np.argmin([loss for loss, _ in fits]))
        return self.Cs[best], fits[best][1]

    def margins(self, X: ArrayLike) -> np.ndarray:
        """Each genre's SVM score, shape (rows, classes)."""
        rows = self._read_rows(X)
        blocks = (rows[batch].astype(float) for batch in gen_batches(len(rows), 2048))
        scores = np.vstack([rbf_kernel(block, self.rows_, gamma=self.gamma_) @ self.weights_ for block in blocks])
        return scores + self.offsets_

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(log_expit(self.margins(X) * self.sigmoids_[0] + self.sigmoids_[1]), axis=1)


class SVMRegressor(RegressorMixin, BaseEstimator):
    """RBF support vector regression of standardised values, with C chosen from `Cs` by cross-validation.

    Beyond `max_rows` rows, a sample of that size is used. After `fit`: `C_`.
    """

    def __init__(
        self, Cs: tuple[float, ...] = (0.3, 1.0, 3.0, 10.0), *, max_rows: int = 8000, random_state: int = 0
    ) -> None:
        self.Cs = Cs
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, values = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        kept = np.random.default_rng(self.random_state).permutation(len(rows))[: self.max_rows]
        self.centre_, self.scale_ = values.mean(), values.std() or 1.0
        rows, values = rows[kept], (values[kept] - self.centre_) / self.scale_
        folds = KFold(min(INNER_FOLDS, len(rows)))
        search = GridSearchCV(SVR(), {"C": self.Cs}, scoring="neg_mean_squared_error", cv=folds, refit=False)
        self.C_ = search.fit(rows[:TUNING_ROWS], values[:TUNING_ROWS]).best_params_["C"]
        self.machine_ = SVR(C=self.C_).fit(rows, values)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.centre_ + self.scale_ * self.machine_.predict(validate_data(self, X, reset=False))
