"""A track's timbre as 30 clusters of MFCC frames, which the earth mover's distance compares.

A signature is (30, 39): each row holds a cluster's share of the frames, its 19 means and its 19 variances.
"""

import numpy as np

from organizer.features.mel import KEPT, mel_filters
from organizer.features.spectra import Array, cosine_basis

CLUSTERS = 30
COEFFICIENTS = 19

_VARIANCE_FLOOR = 1.0  # dB squared; the divergence divides by the variance
_ITERATIONS = 8


def mfcc(power: Array) -> Array:
    """c1 to c19 of every frame that is not silent, from the paper's power spectrum (frames, 129)."""
    energy = power @ mel_filters(KEPT["signature"])
    level = 10 * np.log10(np.maximum(energy[energy.max(axis=1) > 1], 1))
    return level @ cosine_basis(28)[:, 1 : COEFFICIENTS + 1]


def signature(frames: Array) -> Array:
    """Cluster MFCC frames by k-means. Clusters that end up empty have a share of 0."""
    if not len(frames):
        frames = np.zeros((1, COEFFICIENTS), np.float32)
    # Seeds spread over time are repeatable, and scikit-learn's import alone would cost as much as ten tracks.
    means = frames[np.linspace(0, len(frames) - 1, CLUSTERS).astype(int)]
    with_ones = np.hstack([frames, np.ones_like(frames[:, :1])])
    for _ in range(_ITERATIONS):
        nearest = (with_ones @ np.vstack([means.T, -0.5 * np.vecdot(means, means)])).argmax(axis=1)
        members = np.eye(CLUSTERS, dtype=np.float32).take(nearest, axis=0).T
        counts = np.bincount(nearest, minlength=CLUSTERS).astype(np.float32)[:, None]
        means = np.where(counts > 0, members @ frames / np.maximum(counts, 1), means)
    squares = members @ (frames - means[nearest]) ** 2
    # One frame's worth of the pooled variance keeps a cluster of two or three frames from looking razor thin.
    variances = (squares + squares.sum(axis=0) / len(frames)) / (counts + 1)
    return np.hstack([counts / len(frames), means, np.maximum(variances, _VARIANCE_FLOOR)])
