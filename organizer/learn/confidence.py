"""The probability that a guess is right, and which guesses are sure enough to write.

Two logistic models ask whether the guess is the best of the labelled genres, and whether the track is of a labelled
genre at all. A handful of labels cannot fit such models, so their coefficients are fixed; a library's own held-out
labels then correct both. benchmarks/confidence.py derives the coefficients.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn.manifold import Manifold, closeness
from organizer.learn.spread import Scores, Spread
from organizer.similarity.geometry import sample_rows


class Coefficients(NamedTuple):
    """Of the columns that the functions named below give. Each starts with a constant term."""

    best: tuple[float, ...] = (-0.33, 0.38, 0.36, -0.2, 0.09)  # Evidence.gather
    familiar: tuple[float, ...] = (0.82, 0.97, 0.19, 0.32, 0.66, 1.42)  # Evidence.gather
    known: tuple[float, ...] = (0.74, 0.75, 1.28, -9.4, 0.31)  # among_strangers
    right: tuple[float, ...] = (0.22, 0.94)  # both_right


# A guess is written from these log odds (69%) plus so many deviations of the correction: from about 77% with hundreds
# of labels, 87% with a handful. Most guesses above the bar are far above it.
_BAR, _CAUTION = 0.82, 1.5

_LABELS_COMPARED = 48  # per genre
_HALF_TRUSTED = 8  # held-out labels
_SHIFT, _TILT = np.meshgrid(np.linspace(-2.5, 2.5, 41), np.geomspace(0.05, 2.5, 45))
_SHIFT_SCALE, _TILT_SCALE = 0.42, 0.21
_MISLABELLED = 0.02


def sigmoid(x: NDArray) -> NDArray:
    return 0.5 + 0.5 * np.tanh(x / 2)


def _log_odds(scores: NDArray, chosen: NDArray) -> NDArray:
    """Of the chosen column against all others, if `scores` are logits."""
    mine = np.arange(scores.shape[1]) == chosen[:, None]
    others = np.where(mine, -np.inf, scores)
    rival = others.max(axis=1, keepdims=True)
    return scores[mine] - rival[:, 0] - np.log(np.exp(others - rival).sum(axis=1))


class Evidence(NamedTuple):
    """What speaks for each track's chosen genre, on scales that do not depend on the library's size."""

    chosen: NDArray
    best: NDArray
    familiar: NDArray

    @classmethod
    def gather(cls, spread: Spread, tracks: Manifold, scores: Scores, chosen: NDArray) -> Self:
        density, closest = np.ones(len(tracks)), np.ones(len(tracks))
        for genre in np.unique(chosen):
            examples, guessed = spread.rows[spread.codes == genre], np.flatnonzero(chosen == genre)
            examples = examples[sample_rows(len(examples), _LABELS_COMPARED)]
            near = closeness(tracks.features[guessed], spread.manifold.features[examples])
            density[guessed], closest[guessed] = near.mean(axis=1), near.max(axis=1)
        density /= tracks.crowding
        share, count = spread.shares[chosen], np.minimum(np.bincount(spread.codes), _LABELS_COMPARED)[chosen]
        # Near 0 where the genre's labels account for all the tracks around, far below where they account for few.
        covered = np.log(density * share + 0.05)
        ones = np.ones(len(tracks))
        best = [
            _log_odds(10 * scores.direct, chosen),
            _log_odds(2 * scores.final, chosen),
            covered,
            ones * np.log(spread.contrast),
        ]
        familiar = [
            np.log(density + 0.05),
            np.minimum(covered, 0) * np.log1p(count),
            np.log(share / np.square(spread.shares).sum() + 0.05),
            np.log(closest),
            scores.support,
        ]
        return cls(chosen, np.column_stack([ones, *best]), np.column_stack([ones, *familiar]))


def among_strangers(tracks: Evidence, unlabelled: NDArray, held: Evidence, familiar: tuple[float, ...]) -> NDArray:
    """How familiar each track is, and whether the library seems to hold strangers at all.

    Held-out labels are of labelled genres for certain. If the unlabelled tracks look less familiar than they do, among
    the guesses for one genre or in the whole library, there are strangers; if not, an odd track is merely odd.
    """
    odds, chosen = tracks.familiar @ familiar, tracks.chosen
    size = max(chosen.max(), held.chosen.max(initial=0)) + 1
    guessed = np.bincount(chosen[unlabelled], minlength=size)
    usual = np.bincount(chosen[unlabelled], sigmoid(odds[unlabelled]), size) / np.maximum(guessed, 1)
    counts = np.bincount(held.chosen, minlength=size)
    gaps = np.bincount(held.chosen, sigmoid(held.familiar @ familiar) - usual[held.chosen], size) * (guessed > 0)
    gap, trust = (gaps / (counts + _HALF_TRUSTED))[chosen], (counts / (counts + _HALF_TRUSTED))[chosen]
    ones = np.ones(len(odds))
    return np.column_stack([ones, odds, trust, gap, ones * gap.mean()])


def both_right(best: NDArray, known: NDArray) -> NDArray:
    """From the two probabilities. They are not independent, so their product needs one more calibration."""
    product = np.clip(best * known, 1e-6, 1 - 1e-4)
    return np.column_stack([np.ones(len(product)), np.log(product / (1 - product))])


@dataclass(frozen=True)
class Correction:
    """How this library differs from the usual: log odds become shift + tilt × log odds."""

    mean: NDArray
    covariance: NDArray

    @classmethod
    def fit(cls, odds: NDArray, right: NDArray, stands_for: NDArray) -> Self:
        """The posterior on a grid, from guesses for held-out labels. With none it is the prior.

        A label `stands_for` so many tracks. The more those numbers differ, the less all the labels together tell.
        """
        some = sample_rows(len(odds), 1000)
        votes = stands_for[some] * stands_for[some].sum() / (np.square(stands_for[some]).sum() + 1e-12)
        grid = np.c_[_SHIFT.ravel(), _TILT.ravel()]
        # Student's t with 5 degrees of freedom: its tails allow for genres that sound cannot tell apart.
        unusual = (grid[:, 0] / _SHIFT_SCALE) ** 2 + (np.log(grid[:, 1]) / _TILT_SCALE) ** 2
        log_density = -3.5 * np.log1p(unusual / 5)
        agree = (1 - _MISLABELLED) * sigmoid(grid[:, :1] + grid[:, 1:] * odds[some]) + 1e-9
        log_density += np.log(np.where(right[some], agree, 1 - agree)) @ votes
        weights = np.exp(log_density - log_density.max())
        return cls(np.average(grid, axis=0, weights=weights), np.cov(grid.T, aweights=weights, bias=True))

    def deviation(self, odds: NDArray | float) -> NDArray:
        (a, b), (_, c) = self.covariance
        return np.sqrt(np.maximum(a + 2 * b * odds + c * odds**2, 0))

    def __call__(self, odds: NDArray, deviations: float = 0) -> NDArray:
        return sigmoid(self.mean[0] + self.mean[1] * odds + deviations * self.deviation(odds))

    @property
    def bar(self) -> float:
        """The confidence from which a guess is written. It is higher while few labels vouch for the correction."""
        shift, tilt = self.mean
        return float(sigmoid(_BAR + _CAUTION * self.deviation((2 - shift) / tilt)))  # where guesses become sure
