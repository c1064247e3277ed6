"""The logistic and erf (probit) likelihoods, as functions of the margin z = y f with y in {-1, +1}."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import expit, log_expit, log_ndtr, logsumexp, ndtr
from scipy.stats import kstwobign

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


class Likelihood(ABC):
    """A sigmoid that is a mixture of probits, sum_i weights[i] Phi(z / scales[i]).

    In that form its average over a Gaussian is closed, however wide the Gaussian.
    """

    scales: np.ndarray
    weights: np.ndarray

    @abstractmethod
    def derivatives(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The log likelihood and its first three derivatives."""

    def average(self, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        """The expected likelihood for z ~ N(mean, variance) (R&W 3.82)."""
        return ndtr(mean[:, None] / np.sqrt(variance[:, None] + self.scales**2)) @ self.weights

    def log_average(self, mean: np.ndarray, variance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The logarithm of `average`, and its first two derivatives with respect to the mean."""
        width = np.sqrt(variance[:, None] + self.scales**2)
        z = mean[:, None] / width
        value = logsumexp(log_ndtr(z) + np.log(self.weights), axis=1)
        density = self.weights * np.exp(-0.5 * z**2 - _LOG_ROOT_TWO_PI - value[:, None]) / width
        first = density.sum(axis=1)
        return value, first, -(density * z / width).sum(axis=1) - first**2


class Erf(Likelihood):
    scales = np.ones(1)
    weights = np.ones(1)

    def derivatives(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        value = log_ndtr(z)
        first = np.exp(-0.5 * z**2 - _LOG_ROOT_TWO_PI - value)
        second = -first * (z + first)
        return value, first, second, -second * (z + 2 * first) - first


class Logistic(Likelihood):
    # A logistic variable is a normal one times twice a Kolmogorov variable. That integral is taken
    # by the trapezoid rule in the logarithm of the scale, which is right to about eight digits.
    scales = np.geomspace(0.45, 8.0, 22)
    weights = scales * kstwobign.pdf(scales / 2)
    weights /= weights.sum()

    def derivatives(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        right, wrong = expit(z), expit(-z)
        return log_expit(z), wrong, -right * wrong, right * wrong * (right - wrong)


LIKELIHOODS: dict[str, Likelihood] = {"logistic": Logistic(), "erf": Erf()}
