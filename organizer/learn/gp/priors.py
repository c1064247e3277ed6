"""The linear algebra of a GP, exact or sparse.

Every likelihood here ends up as Gaussian *sites*, one factor exp(shift f - precision f² / 2) per row.
A prior conditioned on the sites' precisions gives a posterior; inference needs nothing else from it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, eigh
from scipy.linalg.lapack import dpotri
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import gen_batches

from organizer.learn.gp.kernels import covariance

BATCH = 2048


@dataclass
class Predictor:
    """With k the covariances to the prior's basis rows: mean k·weights, variance k** - k·reduction·k."""

    weights: np.ndarray
    reduction: np.ndarray


class _Factor:
    """The Cholesky factor of I + M, whose eigenvalues are at least 1 (R&W 3.26). M is overwritten."""

    def __init__(self, M: np.ndarray) -> None:
        M.flat[:: len(M) + 1] += 1
        self.lower = cholesky(M.T, lower=True, overwrite_a=True, check_finite=False)
        self.log_det = 2 * float(np.log(self.lower.diagonal()).sum())

    def solve(self, b: np.ndarray) -> np.ndarray:
        return cho_solve((self.lower, True), b, check_finite=False)

    def inverse(self) -> np.ndarray:
        half = dpotri(self.lower, lower=True)[0]
        half.flat[:: len(half) + 1] /= 2
        return np.add(half, half.T, order="C")


class ExactPosterior:
    def __init__(self, K: np.ndarray, precision: np.ndarray) -> None:
        self.K = K
        self.precision = np.maximum(precision, 1e-30)
        self.root = np.sqrt(self.precision)
        self.factor = _Factor(self._scale(K.copy()))

    def _scale(self, M: np.ndarray) -> np.ndarray:
        M *= self.root
        M *= self.root[:, None]
        return M

    def weights(self, shift: np.ndarray) -> np.ndarray:
        """The vector a for which the posterior mean is K a."""
        return shift - self.root * self.factor.solve(self.root * (self.K @ shift))

    @cached_property
    def reduction(self) -> np.ndarray:
        """(K + diag(1 / precision))⁻¹."""
        return self._scale(self.factor.inverse())

    def variances(self) -> np.ndarray:
        # The covariance K - K R K is also K R diag(1 / precision), whose diagonal needs no matrix product.
        return np.einsum("ij,ij->i", self.K, self.reduction) / self.precision

    def predictor(self, weights: np.ndarray) -> Predictor:
        return Predictor(weights, self.reduction)


class ExactPrior:
    """The prior over the training rows, from their full covariance matrix."""

    def __init__(self, K: np.ndarray) -> None:
        self.K = K

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.K @ weights

    def condition(self, precision: np.ndarray) -> ExactPosterior:
        return ExactPosterior(self.K, precision)


class SparsePosterior:
    def __init__(self, prior: "SparsePrior", precision: np.ndarray) -> None:
        self.features, self.whitening, self.precision = prior.features, prior.whitening, precision
        self.batches = list(gen_batches(len(precision), BATCH))
        scaled = (self.features[rows] * np.sqrt(precision[rows, None]) for rows in self.batches)
        self.factor = _Factor(np.asarray(sum(block.T @ block for block in scaled)))

    def weights(self, shift: np.ndarray) -> np.ndarray:
        return shift - self.precision * (self.features @ self.factor.solve(shift @ self.features))

    def variances(self) -> np.ndarray:
        inverse = self.factor.inverse()
        blocks = (self.features[rows] for rows in self.batches)
        return np.concatenate([np.einsum("ij,ij->i", block @ inverse, block) for block in blocks])

    def predictor(self, weights: np.ndarray) -> Predictor:
        explained = np.eye(self.features.shape[1]) - self.factor.inverse()
        return Predictor(self.whitening @ (weights @ self.features), self.whitening @ explained @ self.whitening.T)


class SparsePrior:
    """The projected-process approximation (R&W 8.3.4): every row counts, through m inducing rows, in O(n m²)."""

    def __init__(self, kernel: Kernel, X: np.ndarray, inducing: np.ndarray) -> None:
        values, vectors = eigh(covariance(kernel, inducing, inducing))
        kept = values > 1e-9 * values[-1]
        self.whitening = vectors[:, kept] / np.sqrt(values[kept])
        self.features = np.empty((len(X), kept.sum()))
        for rows in gen_batches(len(X), BATCH):
            self.features[rows] = covariance(kernel, X[rows].astype(float), inducing) @ self.whitening

    def times(self, weights: np.ndarray) -> np.ndarray:
        return self.features @ (weights @ self.features)

    def condition(self, precision: np.ndarray) -> SparsePosterior:
        return SparsePosterior(self, precision)


Prior = ExactPrior | SparsePrior
Posterior = ExactPosterior | SparsePosterior


def make_prior(kernel: Kernel, X: np.ndarray, basis: np.ndarray) -> Prior:
    """The exact prior if `basis` is all of X, else the sparse one with `basis` as its inducing rows."""
    return ExactPrior(covariance(kernel, basis, basis)) if len(basis) == len(X) else SparsePrior(kernel, X, basis)


def predict_latent(
    kernel: Kernel, basis: np.ndarray, predictors: list[Predictor], X: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances, each of shape (rows, predictors), of latent functions that share a kernel."""
    means, variances = np.empty((2, len(X), len(predictors)))
    for rows in gen_batches(len(X), BATCH):
        block = X[rows].astype(float)
        k, prior = covariance(kernel, block, basis), kernel.diag(block)
        for column, predictor in enumerate(predictors):
            means[rows, column] = k @ predictor.weights
            variances[rows, column] = prior - np.einsum("ij,ij->i", k @ predictor.reduction, k)
    return means, np.maximum(variances, 0)
