"""Approximate inference for one binary GP: the Laplace approximation and expectation propagation."""

from dataclasses import dataclass

import numpy as np

from organizer.learn.gp.likelihoods import Likelihood
from organizer.learn.gp.priors import ExactPosterior, Posterior, Prior

MAX_STEPS = 200
STEPS_PER_FACTOR = 4


@dataclass
class Sites:
    precision: np.ndarray
    shift: np.ndarray


@dataclass
class Approximation:
    """A Gaussian in place of the true posterior. Its sites start the next fit off near the answer."""

    sites: Sites
    posterior: Posterior
    weights: np.ndarray
    log_evidence: float
    # Third derivatives of the log likelihood at the mode; only Laplace's evidence depends on them.
    skew: np.ndarray | None = None

    def evidence_gradient(self, kernel_gradient: np.ndarray) -> np.ndarray:
        """The gradient of `log_evidence`, given dK/dθ with shape (parameters, n, n) (R&W 5.22-5.24, 5.27)."""
        posterior = self.posterior
        assert isinstance(posterior, ExactPosterior)
        left = self.weights / 2
        if self.skew is not None:
            # The mode moves with the kernel, and the curvature with the mode.
            pull = posterior.variances() * self.skew / 2
            left = left + pull - posterior.reduction @ (posterior.K @ pull)
        traces = kernel_gradient.reshape(len(kernel_gradient), -1) @ posterior.reduction.ravel()
        return kernel_gradient @ self.weights @ left - traces / 2


def laplace(
    prior: Prior, y: np.ndarray, likelihood: Likelihood, start: Sites | None = None, tolerance: float = 1e-6
) -> Approximation:
    """Find the mode by Newton's method (R&W algorithm 3.1), until no latent value would move by `tolerance`."""

    def objective(weights: np.ndarray, f: np.ndarray) -> float:
        return float(likelihood.derivatives(y * f)[0].sum() - weights @ f / 2)

    def climb(posterior: Posterior, weights: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
        """One step with the posterior's curvature, and whether it was within the tolerance."""
        step = posterior.weights(y * likelihood.derivatives(y * f)[1] + posterior.precision * f) - weights
        move, height = prior.times(step), objective(weights, f)
        # A full step can overshoot when the prior is very wide.
        while np.abs(move).max() > tolerance and objective(weights + step, f + move) < height:
            step, move = step / 2, move / 2
        return weights + step, f + move, np.abs(move).max() <= tolerance

    _, first, second, _ = likelihood.derivatives(np.zeros(len(y)))
    sites = start or Sites(-second, y * first)
    posterior = prior.condition(sites.precision)
    weights = posterior.weights(sites.shift)
    f = prior.times(weights)
    for _ in range(MAX_STEPS):
        # A step costs a tenth of a factorisation, so each factorisation serves several before it is renewed.
        for _ in range(STEPS_PER_FACTOR):
            weights, f, settled = climb(posterior, weights, f)
            if settled:
                break
        _, first, second, third = likelihood.derivatives(y * f)
        sites = Sites(-second, y * first - second * f)
        posterior = prior.condition(sites.precision)
        weights, f, settled = climb(posterior, weights, f)
        if settled:
            break
    return Approximation(sites, posterior, weights, objective(weights, f) - posterior.factor.log_det / 2, y * third)


def expectation_propagation(
    prior: Prior, y: np.ndarray, likelihood: Likelihood, start: Sites | None = None, tolerance: float = 1e-6
) -> Approximation:
    """Match moments (R&W 3.6) until no marginal is off by `tolerance` of its deviation.

    All sites are updated at once, with damping, so that a sweep is one factorisation and no loop over rows.
    """
    sites = start or Sites(np.zeros(len(y)), np.zeros(len(y)))
    damping, last_error = 0.8, np.inf
    for _ in range(MAX_STEPS):
        posterior = prior.condition(sites.precision)
        weights = posterior.weights(sites.shift)
        mean, variance = prior.times(weights), np.maximum(posterior.variances(), 1e-12)
        cavity_variance = variance / np.maximum(1 - sites.precision * variance, 1e-12)
        cavity_mean = mean - cavity_variance * weights
        log_mass, first, second = likelihood.log_average(y * cavity_mean, cavity_variance)
        shrink = 1 + second * cavity_variance
        error = max(
            (np.abs(cavity_mean + cavity_variance * y * first - mean) / np.sqrt(variance)).max(),
            np.abs(np.sqrt(cavity_variance * shrink / variance) - 1).max(),
        )
        if error <= tolerance:
            break
        damping, last_error = (max(0.7 * damping, 0.1) if error > last_error else damping), error
        sites = Sites(
            sites.precision + damping * (np.maximum(-second / shrink, 0) - sites.precision),
            sites.shift + damping * ((y * first - second * cavity_mean) / shrink - sites.shift),
        )
    # R&W 3.65, rearranged so that a site of zero precision divides nothing.
    per_site = log_mass + (np.log(cavity_variance / variance) - cavity_mean * weights) / 2
    return Approximation(sites, posterior, weights, float(per_site.sum() - posterior.factor.log_det / 2))


INFERENCES = {"laplace": laplace, "ep": expectation_propagation}
