"""Let the labels say how much each measure should count."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

FEWEST_LABELS = 30
MOST_LABELS = 400  # more would cost time and change little

_FACTORS = (1 / 4, 3, 10, 30)
_SIGNIFICANT = 2.5  # standard errors


def _errors(kernel: NDArray, targets: NDArray) -> NDArray:
    """Each label's squared error when it is left out of RLS, in closed form."""
    inverse = np.linalg.inv(kernel / (kernel.diagonal().mean() + 1e-9) + 5 + 0.8 * np.eye(len(kernel)))
    return np.square(inverse @ targets / inverse.diagonal()[:, None]).sum(axis=1)


def adapt_weights(vectors: NDArray, columns: Mapping[str, slice], codes: NDArray) -> dict[str, float]:
    """A factor for the weight of each measure that should change. `vectors` are the labelled tracks'.

    The defaults suit most genres, so a weight changes only if left-out labels clearly gain.
    """
    if len(codes) < FEWEST_LABELS or len(columns) < 2:
        return {}
    targets = np.eye(codes.max() + 1)[codes]
    kernels = {name: vectors[:, span].astype(float) @ vectors[:, span].T for name, span in columns.items()}
    kernel: NDArray = np.sum(list(kernels.values()), axis=0)
    errors, factors = _errors(kernel, targets), {}
    for name in sorted(kernels, key=lambda name: kernels[name].trace())[:-1]:  # the heaviest is the yardstick
        best = errors
        for factor in _FACTORS:
            tried = _errors(kernel + (factor - 1) * kernels[name], targets)
            gain = best - tried
            if gain.mean() > max(_SIGNIFICANT * gain.std() / len(gain) ** 0.5, 0.01 * best.mean()):
                best, factors[name] = tried, factor
            elif factor > 1 and gain.mean() < 0:
                break
        errors, kernel = best, kernel + (factors.get(name, 1) - 1) * kernels[name]
    return factors
