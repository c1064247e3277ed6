"""GP classification: one binary GP per genre, against the rest."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.gaussian_process.kernels import ConstantKernel, Kernel

from organizer.learn.gp.inference import INFERENCES, Sites
from organizer.learn.gp.kernels import make_kernel
from organizer.learn.gp.likelihoods import LIKELIHOODS
from organizer.learn.gp.priors import ExactPrior, make_prior, predict_latent
from organizer.learn.labelled import GenreClassifier, fair_sample

# The latent function's prior variance before fitting: wide, since genres are mostly separable.
START_VARIANCE = 50.0
# Hyperparameters are few, and more rows than this hardly change them.
TUNING_ROWS = 1000
# With fewer labels per genre the evidence favours a flat function, which gives every track the largest genre.
MIN_TUNING_ROWS_PER_CLASS = 10
# An exact fit keeps a square matrix per genre, so many genres turn it sparse sooner. This is 1 GB.
MAX_KEPT_VALUES = 125_000_000


class Evidence:
    """The approximate log marginal likelihood of some binary problems under one kernel, with its gradient.

    `targets` has a row of ±1 per problem. Each evaluation starts from the sites of the one before.
    """

    def __init__(
        self, kernel: Kernel, X: np.ndarray, targets: np.ndarray, likelihood: str, inference: str, tolerance: float
    ) -> None:
        self.kernel, self.X, self.targets, self.tolerance = kernel, X, targets, tolerance
        self.likelihood, self.infer = LIKELIHOODS[likelihood], INFERENCES[inference]
        self.sites: list[Sites | None] = [None] * len(targets)

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        K, slopes = self.kernel.clone_with_theta(theta)(self.X, eval_gradient=True)
        slopes = np.ascontiguousarray(np.moveaxis(slopes, 2, 0))
        value, gradient = 0.0, np.zeros(len(theta))
        for problem, y in enumerate(self.targets):
            fit = self.infer(ExactPrior(K), y, self.likelihood, self.sites[problem], self.tolerance)
            self.sites[problem] = fit.sites
            value += fit.log_evidence
            gradient += fit.evidence_gradient(slopes)
        return value, gradient

    def maximise(self) -> Kernel:
        # L-BFGS-B first steps by the whole gradient. Curvature grows with the data, so this keeps that step modest.
        scale = -15 / self.targets.size

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = self(theta)
            return scale * value, scale * gradient

        # The evidence has a long flat ridge, along which predictions hardly change.
        options = {"gtol": 5e-3, "ftol": 1e-5, "maxfun": 50}
        best = minimize(loss, self.kernel.theta, jac=True, bounds=self.kernel.bounds, options=options)
        return self.kernel.clone_with_theta(best.x)


class GPClassifier(GenreClassifier):
    """Gaussian process classifier. Rows with y = -1 are ignored.

    kernel: "lin", "se", "rq", "mat3", a sum such as "se+rq", or any scikit-learn kernel. A named kernel
        gets a constant term, which gives each genre an offset as an SVM has; a ready one is used as it is.
    likelihood: "logistic" or "erf".
    inference: "laplace" or "ep" (expectation propagation).
    optimise: whether the kernel's hyperparameters are fitted, by marginal likelihood, once there are ten
        labels per genre. All genres share them, so one kernel matrix serves them all.
    sparse_above, inducing: with more labels than the first, a sparse GP on this many inducing rows is used.

    After `fit`: `classes_`, `kernel_` and `log_marginal_likelihood_` (summed over the binary GPs).
    """

    def __init__(
        self,
        kernel: str | Kernel = "mat3",
        *,
        likelihood: str = "logistic",
        inference: str = "laplace",
        optimise: bool = True,
        sparse_above: int = 3000,
        inducing: int = 768,
        tolerance: float = 1e-2,
        random_state: int = 0,
    ) -> None:
        self.kernel = kernel
        self.likelihood = likelihood
        self.inference = inference
        self.optimise = optimise
        self.sparse_above = sparse_above
        self.inducing = inducing
        self.tolerance = tolerance
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        for value, known in (self.likelihood, LIKELIHOODS), (self.inference, INFERENCES):
            if value not in known:
                raise ValueError(f"Unknown choice {value!r}: use {' or '.join(known)}.")
        rows, labelled, codes = self._read_labels(X, y)
        rows = rows[labelled]
        # Two classes are one binary problem.
        positives = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.ones(1)
        targets = np.where(codes == positives[:, None], 1.0, -1.0)

        tuning = fair_sample(codes, TUNING_ROWS, self.random_state)
        sample = rows[tuning].astype(float)
        self.kernel_ = make_kernel(self.kernel, sample, variance=START_VARIANCE)
        if isinstance(self.kernel, str):
            # Against the rest, most targets are -1. With no offset for that, fitting stretches the length to make one.
            self.kernel_ += ConstantKernel(START_VARIANCE, "fixed")
        evidence = Evidence(self.kernel_, sample, targets[:, tuning], self.likelihood, self.inference, self.tolerance)
        if self.optimise and self.kernel_.n_dims and len(sample) >= MIN_TUNING_ROWS_PER_CLASS * len(self.classes_):
            self.kernel_ = evidence.maximise()

        exact = len(rows) <= self.sparse_above and len(targets) * len(rows) ** 2 <= MAX_KEPT_VALUES
        self.basis_ = (rows if exact else rows[fair_sample(codes, self.inducing, self.random_state)]).astype(float)
        prior = make_prior(self.kernel_, rows, self.basis_)
        self.predictors_, self.log_marginal_likelihood_ = [], 0.0
        for target, sites in zip(targets, evidence.sites, strict=True):
            start = sites if len(tuning) == len(rows) else None
            fit = evidence.infer(prior, target, evidence.likelihood, start, self.tolerance)
            self.predictors_.append(fit.posterior.predictor(fit.weights))
            self.log_marginal_likelihood_ += fit.log_evidence
        return self

    def predict_latent(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Mean and variance of each genre's latent function, both of shape (rows, classes).

        The variance tells a track unlike any label from one that lies between two genres.
        """
        rows = self._read_rows(X)
        mean, variance = predict_latent(self.kernel_, self.basis_, self.predictors_, rows)
        if len(self.predictors_) == 1:
            return np.hstack([-mean, mean]), np.hstack([variance, variance])
        return mean, variance

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        mean, variance = self.predict_latent(X)
        average = LIKELIHOODS[self.likelihood].average
        chances = np.column_stack([average(m, v) for m, v in zip(mean.T, variance.T, strict=True)]) + 1e-300
        return chances / chances.sum(axis=1, keepdims=True)
