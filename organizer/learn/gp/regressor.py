"""GP regression with Gaussian noise, exact or sparse."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Kernel, WhiteKernel
from sklearn.utils.validation import check_is_fitted, validate_data

from organizer.learn.gp.classifier import TUNING_ROWS
from organizer.learn.gp.kernels import make_kernel
from organizer.learn.gp.priors import make_prior, predict_latent
from organizer.learn.labelled import FLOATS

# Below this many rows the marginal likelihood often takes all of the signal for noise, so the starting values stand.
MIN_TUNING_ROWS = 64


class GPRegressor(RegressorMixin, BaseEstimator):
    """Gaussian process regression of one value, with hyperparameters and noise by marginal likelihood.

    kernel: "lin", "se", "rq", "mat3", a sum such as "se+rq", or a scikit-learn kernel without a noise term.
    scale: how far values typically lie from zero, for values on a known scale such as ratings.
        By default the prior takes its mean and deviation from y.
    sparse_above, inducing: with more rows than the first, a sparse GP on this many inducing rows is used.

    After `fit`: `kernel_` and `noise_` (a variance), both for y as scaled.
    """

    def __init__(
        self,
        kernel: str | Kernel = "se",
        *,
        scale: float | None = None,
        sparse_above: int = 3000,
        inducing: int = 768,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.scale = scale
        self.sparse_above = sparse_above
        self.inducing = inducing
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, values = validate_data(self, X, y, dtype=FLOATS, y_numeric=True)
        self.centre_, self.scale_ = (
            (0.0, self.scale) if self.scale else (float(values.mean()), float(values.std()) or 1.0)
        )
        values = (values - self.centre_) / self.scale_
        order = np.random.default_rng(self.random_state).permutation(len(rows))

        sample = rows[order[:TUNING_ROWS]].astype(float)
        kernel = make_kernel(self.kernel, sample) + WhiteKernel(0.3, (1e-2, 10))
        if len(rows) >= MIN_TUNING_ROWS:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # it warns of every value that ends on a bound
                kernel = GaussianProcessRegressor(kernel).fit(sample, values[order[:TUNING_ROWS]]).kernel_
        self.kernel_, self.noise_ = kernel.k1, float(kernel.k2.noise_level)

        self.basis_ = (rows if len(rows) <= self.sparse_above else rows[np.sort(order[: self.inducing])]).astype(float)
        posterior = make_prior(self.kernel_, rows, self.basis_).condition(np.full(len(rows), 1 / self.noise_))
        self.predictor_ = posterior.predictor(posterior.weights(values / self.noise_))
        return self

    def predict(self, X: ArrayLike, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        """The mean, and on request the deviation of a new observation, noise included."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        latent, variance = predict_latent(self.kernel_, self.basis_, [self.predictor_], rows)
        mean = self.centre_ + self.scale_ * latent[:, 0]
        return (mean, self.scale_ * np.sqrt(variance[:, 0] + self.noise_)) if return_std else mean
