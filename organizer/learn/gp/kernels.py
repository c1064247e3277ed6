"""The covariance functions LIN, SE, RQ and MAT3 and their sums, as scikit-learn kernels."""

from functools import reduce
from operator import add

import numpy as np
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    Kernel,
    Matern,
    Product,
    RationalQuadratic,
    Sum,
)
from sklearn.metrics import euclidean_distances


def make_kernel(name: str | Kernel, X: np.ndarray, *, variance: float = 1.0) -> Kernel:
    """Build a kernel such as "se" or "lin+rq", started at the scale of the rows of X. A ready one is kept.

    `variance` is the prior variance of the latent function; fitting may move it by a factor of 1,000.
    Lengths are bounded as well, since a handful of labels is often best explained by pure noise.
    """
    if not isinstance(name, str):
        return name
    spread = float(np.sqrt(2 * X.var(axis=0).sum())) or 1.0  # root mean square distance between rows
    lengths = (spread / 3, spread * 100)
    names = [part.strip() for part in name.lower().split("+")]

    def amplitude(start: float) -> Kernel:
        return ConstantKernel(start, (start / 1e3, start * 1e3))

    share = variance / len(names)
    terms = {
        "lin": amplitude(share / (spread**2 + 1)) * DotProduct(1.0, "fixed"),
        "se": amplitude(share) * RBF(spread, lengths),
        "rq": amplitude(share) * RationalQuadratic(spread, 1.0, lengths, (1e-2, 1e2)),
        "mat3": amplitude(share) * Matern(spread, lengths, nu=1.5),
    }
    if not set(names) <= set(terms):
        raise ValueError(f"Unknown kernel {name!r}: use one of {', '.join(terms)}, or a sum such as lin+rq.")
    return reduce(add, (terms[part] for part in names))


def covariance(kernel: Kernel, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Equal to `kernel(X, Y)`, but with distances from a matrix product, which is many times as fast."""
    if isinstance(kernel, Sum):
        return covariance(kernel.k1, X, Y) + covariance(kernel.k2, X, Y)
    if isinstance(kernel, Product):
        return covariance(kernel.k1, X, Y) * covariance(kernel.k2, X, Y)
    if isinstance(kernel, RBF | RationalQuadratic) and np.ndim(kernel.length_scale) == 0:  # Matern is an RBF
        # These depend on distance alone, so points on a line at the same distances give the same values.
        return kernel(np.zeros((1, 1)), euclidean_distances(X, Y).reshape(-1, 1)).reshape(len(X), len(Y))
    return kernel(X, Y)
