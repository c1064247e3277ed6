"""Which tracks to label next: one after another, the one that most reduces what is unknown about all the rest.

Read as a Gaussian process, LapRLS has a posterior variance that depends on which tracks are labelled and not on
their genres. So a batch is diverse by construction, and a group that no label reaches is the first to be asked about.
"""

import numpy as np
from numpy.typing import NDArray

from organizer.learn.manifold import PRIVATE, Manifold
from organizer.learn.training import NONE
from organizer.learn.verdict import Verdict
from organizer.similarity.geometry import sample_rows

POOL = 2000  # tracks; the work grows with the square of this
# Guesses are worth measuring from about here. One check in five costs about a point of accuracy at 50 labels.
FIRST_CHECK, CHECK_EVERY = 20, 5

_TEMPTING = 0.6  # a confidence from which a few more answers can make a guess sure
_LABELS_HEEDED = 1000  # the work grows with the cube of this
_NOISE = 0.3  # of a label; a little above LapRLS's own, chosen with benchmarks/accuracy.py --guided
_COMMON = 0.1  # without a part that all tracks share, labels on all genres but one would seem to settle the last


def worth_knowing(verdict: Verdict) -> NDArray:
    """For each track, how much there is to gain on it. The weights were chosen with benchmarks/habits.py.

    A guess that is half sure can be made sure, which a hopeless one cannot. Music of no labelled genre comes first.
    """
    best = verdict.confidence / (verdict.known + 1e-9)
    return (1 - best) * best + 0.05 + 0.5 * (1 - verdict.known)


def plan_questions(
    manifold: Manifold, verdict: Verdict | None, labelled: NDArray, allowed: NDArray, count: int
) -> tuple[NDArray, NDArray[np.bool_]]:
    """Up to `count` of the `allowed` rows, and which of them are spot checks.

    `allowed` must be in a random order: the first ones serve as the checks.
    """
    # Counted by labels, so that asking again without answering gives the same questions.
    numbers = len(labelled) + np.arange(min(count, len(allowed)))
    checking = (numbers >= FIRST_CHECK) & ((numbers + 1) % CHECK_EVERY == 0) & (verdict is not None)
    if verdict is not None and (verdict.best == NONE).any():
        # The few tracks that might be written are the ones to check, and a plain lot would seldom meet them.
        tempting = (verdict.best != NONE) & (verdict.confidence >= _TEMPTING)
        allowed = allowed[np.argsort(~tempting[allowed], kind="stable")]
    checks, others = np.split(allowed, [checking.sum()])
    rows = np.empty(len(numbers), np.intp)
    rows[checking] = checks
    if teaching := len(rows) - len(checks):
        worth = worth_knowing(verdict) if verdict else None
        rows[~checking] = choose(manifold, np.r_[labelled, checks], np.sort(others), teaching, worth)
    return rows, checking


def choose(
    manifold: Manifold, labelled: NDArray, allowed: NDArray, count: int, worth: NDArray | None = None
) -> list[int]:
    """Up to `count` of the `allowed` rows. `worth` weighs how much there is to gain on each track."""
    pool = allowed[sample_rows(len(allowed), max(POOL, count))]
    labelled = labelled[sample_rows(len(labelled), _LABELS_HEEDED)]
    tracks, size = manifold[np.r_[pool, labelled]], len(pool)
    hubs = tracks.groups.hubs()
    kernel = tracks.features @ tracks.features.T + PRIVATE * (hubs @ hubs.T).toarray() + _COMMON
    across, known = kernel[:size, size:], kernel[size:, size:] + _NOISE * np.eye(len(labelled), dtype=np.float32)
    covariance = kernel[:size, :size] - across @ np.linalg.inv(known) @ across.T
    weights = np.ones(size, np.float32) if worth is None else worth[pool].astype(np.float32)

    chosen: list[int] = []
    for _ in range(min(count, size)):
        variance = covariance.diagonal() + _NOISE
        gain = (np.square(covariance) @ weights) / variance
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        covariance -= np.outer(covariance[best], covariance[best] / variance[best])
    return pool[chosen].tolist()
