"""Self-taught learning: unlabelled tracks teach a dictionary, and an SVM learns from its activations."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import NMF, PCA, MiniBatchDictionaryLearning
from sklearn.exceptions import ConvergenceWarning

from organizer.learn.labelled import GenreClassifier
from organizer.learn.svm import SVMClassifier

DICTIONARY_ROWS = 5000  # about 80 for each atom; it bounds the time of the factorisation


@contextmanager
def _bounded_effort() -> Iterator[None]:
    """The factorisations stop after a fixed number of steps on purpose: more do not change the genres."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


class SelfTaughtClassifier(GenreClassifier):
    """Learn a dictionary from the rows with y = -1, hold it fixed, and fit an SVM to the labelled rows' activations.

    dictionary: "pca", "nmf" or "sparse" (sparse coding).
    atoms: the dictionary's size. With fewer unlabelled rows than this, the labelled rows teach it too.

    After `fit`: `classes_`, `dictionary_` (the scikit-learn transformer) and `svm_`.
    """

    def __init__(self, dictionary: str = "pca", *, atoms: int = 64, random_state: int = 0) -> None:
        self.dictionary = dictionary
        self.atoms = atoms
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labelled, codes = self._read_labels(X, y)
        teachers = np.setdiff1d(np.arange(len(rows)), labelled)
        if len(teachers) < self.atoms:
            teachers = np.arange(len(rows))
        sample = rows[np.random.default_rng(self.random_state).permutation(teachers)[:DICTIONARY_ROWS]].astype(float)
        self.centre_ = sample.mean(axis=0)
        # Rows of length about 1, so that the sparsity penalty means the same for any features.
        self.scale_ = float(np.sqrt(sample.var(axis=0).sum()))
        if not self.scale_:
            # Copies of one track have nothing to factorise, so the plain axes stand in for them.
            sample, self.scale_ = self.centre_ + np.eye(self.atoms, rows.shape[1]), 1.0
        sample = self._prepare(sample)
        with _bounded_effort():
            self.dictionary_ = self._factorisation(min(self.atoms, *sample.shape)).fit(sample)
        self.svm_ = SVMClassifier(random_state=self.random_state).fit(self._activations(rows[labelled]), codes)
        return self

    def _factorisation(self, atoms: int) -> Any:
        if self.dictionary == "pca":
            return PCA(atoms, random_state=self.random_state)
        if self.dictionary == "nmf":
            return NMF(atoms, init="nndsvda", max_iter=100, random_state=self.random_state)
        if self.dictionary == "sparse":
            return MiniBatchDictionaryLearning(
                atoms,
                alpha=0.05,
                max_iter=10,
                fit_algorithm="cd",
                transform_algorithm="lasso_cd",
                random_state=self.random_state,
            )
        raise ValueError(f"Unknown dictionary {self.dictionary!r}: use pca, nmf or sparse.")

    def _prepare(self, rows: np.ndarray) -> np.ndarray:
        rows = (rows - self.centre_) / self.scale_
        # NMF takes no negative values, so each feature's two signs become two features.
        return np.maximum(np.hstack([rows, -rows]), 0) if self.dictionary == "nmf" else rows

    def _activations(self, rows: np.ndarray) -> np.ndarray:
        with _bounded_effort():
            blocks = np.array_split(rows, len(rows) // DICTIONARY_ROWS + 1)
            activations = np.vstack([self.dictionary_.transform(self._prepare(block)) for block in blocks])
        # NMF leaves each atom's length arbitrary; the SVM should see how much of a row the atom explains.
        return activations * np.linalg.norm(self.dictionary_.components_, axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        activations = self._activations(self._read_rows(X))
        return self.svm_.predict_proba(activations)
