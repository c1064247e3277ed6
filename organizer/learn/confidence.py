"""The probability that a guess is right, and which guesses are sure enough to write.

It is the product of two logistic models: that the guess is the best of the labelled genres, and that the track is of
a labelled genre at all. A handful of labels cannot fit such models, so their coefficients are fixed, and a library's
own held-out labels only shift and tilt the first. benchmarks/confidence.py derives the coefficients.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn.manifold import Manifold, closeness, sample_rows
from organizer.learn.spread import Scores, Spread

# One coefficient per column of `Evidence`, the first for a constant.
BEST = np.array([1.71, 0.24, 0.37, 0.67, 0.54])
FAMILIAR = np.array([0.38, 1.13, 0.24, 1.03, 0.99, 1.73])
KNOWN = np.array([0.49, 0.93, 1.5, -12.9, 1.05])
_SHRINK = 8

SURE = 0.78  # no guess is written below this
SURE_ON_AVERAGE = 0.87

_LABELS_COMPARED = 48  # per genre
_CAUTION = 1.0  # deviations of the correction by which a guess has to clear the bar
_SHIFT, _TILT = np.meshgrid(np.linspace(-2.5, 2.5, 41), np.geomspace(0.3, 2.5, 25))
_SHIFT_DEVIATION, _TILT_DEVIATION = 0.5, 0.25
_MISLABELLED = 0.02


def sigmoid(x: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def _log_odds(scores: NDArray, chosen: NDArray) -> NDArray:
    """Of the chosen column against all others, if `scores` are logits."""
    mine = np.arange(scores.shape[1]) == chosen[:, None]
    others = np.where(mine, -np.inf, scores)
    rival = others.max(axis=1, keepdims=True)
    return scores[mine] - rival[:, 0] - np.log(np.exp(others - rival).sum(axis=1))


@dataclass(frozen=True)
class Evidence:
    """What speaks for each track's chosen genre. All of it is on scales that do not depend on the library's size."""

    best: NDArray
    known: NDArray

    @classmethod
    def gather(cls, spread: Spread, tracks: Manifold, scores: Scores, chosen: NDArray) -> Self:
        density, closest = np.ones(len(tracks)), np.ones(len(tracks))
        for genre in range(spread.genres):
            examples, guessed = spread.rows[spread.codes == genre], np.flatnonzero(chosen == genre)
            examples = examples[sample_rows(len(examples), _LABELS_COMPARED)]
            near = closeness(tracks.features[guessed], spread.manifold.features[examples])
            density[guessed], closest[guessed] = near.mean(axis=1), near.max(axis=1)
        density /= tracks.crowding
        share, count = spread.shares[chosen], np.minimum(np.bincount(spread.codes), _LABELS_COMPARED)[chosen]
        # Near 0 where the genre's labels account for all the tracks around, far below where they account for few.
        covered = np.log(density * share + 0.05)
        ones = np.ones(len(tracks))
        best = [_log_odds(10 * scores.direct, chosen), _log_odds(2 * scores.final, chosen), covered]
        known = [
            np.log(density + 0.05),
            np.minimum(covered, 0) * np.log1p(count),
            np.log(share * spread.genres + 0.05),
            np.log(closest),
            scores.support.sum(axis=1),
        ]
        return cls(np.column_stack([ones, *best, ones * np.log(spread.contrast)]), np.column_stack([ones, *known]))


def compare_familiarity(
    odds: NDArray, chosen: NDArray, open_: NDArray, held_odds: NDArray, held_chosen: NDArray
) -> NDArray:
    """Columns for `KNOWN`: how familiar a track is, and whether the library seems to hold strangers at all.

    Held-out labels are of labelled genres for certain. If the unlabelled tracks look less familiar than they do, in
    the whole library or among the guesses for one genre, there are strangers; if not, an odd track is just odd.
    """
    size = max(chosen.max(), held_chosen.max(initial=0)) + 1
    usual = np.bincount(chosen[open_], sigmoid(odds[open_]), size) / np.maximum(
        np.bincount(chosen[open_], minlength=size), 1
    )
    counts = np.bincount(held_chosen, minlength=size)
    gaps = np.bincount(held_chosen, sigmoid(held_odds) - usual[held_chosen], size)
    shares = np.bincount(chosen, minlength=size) / len(chosen)
    gaps, trust = gaps / (counts + _SHRINK), counts / (counts + _SHRINK)
    ones = np.ones(len(odds))
    return np.column_stack([ones, odds, trust[chosen], gaps[chosen], ones * (shares @ gaps)])


@dataclass(frozen=True)
class Correction:
    """How this library differs from the usual: log odds become shift + tilt × log odds."""

    mean: NDArray
    covariance: NDArray

    @classmethod
    def fit(cls, odds: NDArray, right: NDArray) -> Self:
        """The posterior on a grid, from guesses for held-out labels. With none it is the prior."""
        grid = np.c_[_SHIFT.ravel(), _TILT.ravel()]
        log_density = -0.5 * ((grid[:, 0] / _SHIFT_DEVIATION) ** 2 + (np.log(grid[:, 1]) / _TILT_DEVIATION) ** 2)
        agree = (1 - _MISLABELLED) * sigmoid(grid[:, :1] + grid[:, 1:] * odds) + 1e-9
        log_density += np.log(np.where(right, agree, 1 - agree)).sum(axis=1)
        weights = np.exp(log_density - log_density.max())
        return cls(np.average(grid, axis=0, weights=weights), np.cov(grid.T, aweights=weights, bias=True))

    def __call__(self, odds: NDArray, deviations: float = 0) -> NDArray:
        (a, b), (_, c) = self.covariance
        doubt = np.sqrt(np.maximum(a + 2 * b * odds + c * odds**2, 0))
        return sigmoid(self.mean[0] + self.mean[1] * odds + deviations * doubt)


def sure_enough(correction: Correction, odds: NDArray, known: NDArray, open_: NDArray) -> NDArray:
    """The surest of the `open_` guesses, as many as keep the expected share of right ones up."""
    cautious = correction(odds, -_CAUTION) * known
    ranked = np.sort(cautious[open_ & (cautious >= SURE)])[::-1]
    count = np.count_nonzero(np.cumsum(ranked) >= SURE_ON_AVERAGE * np.arange(1, len(ranked) + 1))
    return cautious >= (ranked[count - 1] if count else SURE_ON_AVERAGE)
