"""The probability that a guess is right, and which guesses are sure enough to write.

A guess is right if it is the best of the labelled genres, and the track is of a labelled genre at all. The second
depends on whether the labels cover the library. Each of these has a small logistic model. A handful of labels cannot
fit such models, so they start from the coefficients that benchmarks/confidence.py derives, and the library's own
held-out labels then correct the first.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn.evidence import Evidence, Examination, Traits
from organizer.learn.training import FlatLabels
from organizer.similarity.geometry import sample_rows


class Coefficients(NamedTuple):
    """Of the columns that the functions named below give."""

    best: tuple[float, ...] = (-0.53, 0.3, 0.43, 0.45, -0.79, 0.41, -0.19, 0.13, 0.28)  # lead_columns
    covered: tuple[float, ...] = (-0.19, -3.64, 10.97, 31.58)  # coverage_columns
    known_if_covered: tuple[float, ...] = (3.05, 1.93, -0.31, -0.41, 0.87, 0.54)  # familiar_columns
    known_if_not: tuple[float, ...] = (-0.72, 1.17, 1.13, -0.63, 0.38, 0.24)  # familiar_columns


# These were set with benchmarks/habits.py, so that nine written guesses in ten are right in every habit.
# The surest guesses are written as long as their mean confidence reaches the first number, and none below the second.
IF_COVERED, IF_NOT_COVERED = np.array([0.888, 0.745]), np.array([0.95, 0.83])
CAUTION = 0.35  # deviations of the correction by which confidence is lowered for that
# The more is written, the more harm a genre does that nobody labelled. So that mean rises by this much until this share
# of the library is written. Answers to our questions would have met such a genre, and spare a part of the rise.
_RISE, _RISEN_AT, _RISE_SPARED, _FULL_ANSWERS = 0.055, 0.6, 0.7, 50
# Questions take the typical tracks first. The rest is harder, so the mean rises by this times their share.
_LEFT_OVER = 0.05
_LABELS_AN_ANSWER = 5  # so many labels that we did not ask for count as one answer
_TRUST_FROM, _TRUST_SLOPE = -0.5, 1.15  # from the log odds of coverage to the weight of IF_COVERED
_REACHING_ANSWERS = 15  # Fewer often missed a genre of the collections of docs/accuracy.md.
_TOLERANCE = 0.004  # a misfit that does no harm, however many labels prove it
_MOST_NOISE = 0.08  # that of about 15 labels; fewer, or a few whole artists, would excuse any misfit
_UNCHECKED_VOTE = 0.35  # A label that was not drawn by lot is usually a more typical track, and flatters.
_NONE_ALLOWANCE, _NONE_HALVED = 4.0, 10  # log odds and labels; set with the habit "wanted", from ten answers on

_SHIFT, _TILT = np.meshgrid(np.linspace(-2.5, 2.5, 31), np.geomspace(0.05, 2.5, 31))
_SHIFT_SCALE, _TILT_SCALE = 0.42, 0.21  # how much the collections of docs/accuracy.md differ in them
_GENRE_SCALE = 0.5  # how much genres differ in their shift
_MOST_HELD_OUT = 1000  # more would not move the correction


def sigmoid(x: NDArray | float) -> NDArray:
    return 0.5 + 0.5 * np.tanh(np.divide(x, 2))


def lead_columns(evidence: Evidence, traits: Traits) -> NDArray:
    ones = np.ones(len(evidence.lead))
    library = np.outer(ones, [traits.structure, traits.crude, traits.smallness])
    return np.c_[ones, evidence.lead, library, evidence.lead[:, 0] * traits.crude, traits.genres[evidence.chosen]]


def familiar_columns(found: Examination) -> NDArray:
    return np.c_[np.ones(len(found.familiar)), found.familiar, found.traits.genres[found.tracks.chosen]]


def coverage_columns(found: Examination) -> NDArray:
    """Besides the misfit: answers to our questions reach all the music, and so do labels on most of it."""
    labels, ratio = found.labels, found.misfit.distance / (min(found.misfit.noise, _MOST_NOISE) + _TOLERANCE)
    answers = labels.asked.sum()
    # While answers keep naming new genres, more are to come (Good and Turing's estimate of their share).
    unseen = np.count_nonzero(labels.counts[labels.codes[labels.asked]] == 1) / (answers + 1)
    reached = labels.asked.mean() * min(answers / _REACHING_ANSWERS, 1) - unseen
    return np.array([1, np.log(ratio + 0.15), reached, (len(labels) / len(found.familiar)) ** 4])


@dataclass(frozen=True)
class Correction:
    """How this library differs from the usual: log odds become shift + tilt × log odds."""

    mean: NDArray
    covariance: NDArray

    @classmethod
    def fit(cls, odds: NDArray, right: NDArray, votes: NDArray, mistakes: NDArray | float = 0) -> Self:
        """The posterior on a grid, from guesses for held-out labels. With none it is the prior.

        `mistakes` is the chance that a label is itself wrong.
        """
        grid = np.c_[_SHIFT.ravel(), _TILT.ravel()]
        # Student's t with 5 degrees of freedom: its tails allow for genres that sound cannot tell apart.
        unusual = (grid[:, 0] / _SHIFT_SCALE) ** 2 + (np.log(grid[:, 1]) / _TILT_SCALE) ** 2
        agree = (1 - mistakes) * sigmoid(grid[:, :1] + grid[:, 1:] * odds)
        log_density = -3.5 * np.log1p(unusual / 5) + np.log(np.where(right, agree, 1 - agree) + 1e-9) @ votes
        weights = np.exp(log_density - log_density.max())
        return cls(np.average(grid, axis=0, weights=weights), np.cov(grid.T, aweights=weights, bias=True))

    def deviation(self, odds: NDArray) -> NDArray:
        (a, b), (_, c) = self.covariance
        return np.sqrt(np.maximum(a + 2 * b * odds + c * odds**2, 0))

    def __call__(self, odds: NDArray) -> NDArray:
        return self.mean[0] + self.mean[1] * odds


def _calibrate(found: Examination, odds: NDArray) -> tuple[Correction, NDArray]:
    """From the `odds` of the held-out guesses, the correction for all genres, and a further shift for each."""
    some = sample_rows(len(odds), _MOST_HELD_OUT)
    places, chosen, odds = found.held.places[some], found.held.evidence.chosen[some], odds[some]
    # A label stands for so many tracks. The more those numbers differ, the less all the labels together tell.
    tracks = found.stands_for[places]
    votes = np.where(
        found.labels.checked[places], 1, _UNCHECKED_VOTE * tracks * tracks.sum() / (tracks @ tracks + 1e-12)
    )
    # Only mistakes that the sound exposes can be counted, so half of the estimate is the safe side.
    right, mistakes = found.labels.members[places, chosen], found.mistakes.rate[places] / 2
    correction = Correction.fit(odds, right, votes, mistakes)
    # This lowers the confidence in two genres that are mistaken for each other. The prior is Student's t with 3
    # degrees of freedom, and the steps are Newton's with the greatest curvature, so that they cannot overshoot.
    shifts = np.zeros(genres := found.labels.members.shape[1])
    for _ in range(10):
        expected = (1 - mistakes) * sigmoid(correction(odds) + shifts[chosen])
        precision = 4 / (3 * _GENRE_SCALE**2 + shifts**2)
        slope = np.bincount(chosen, votes * (right - expected), genres) - precision * shifts
        shifts += slope / (np.bincount(chosen, votes / 4, genres) + precision)
    # Labels tend to be typical tracks, so those of one genre may well all be easy: only the lowering counts in full.
    return correction, np.minimum(shifts, shifts / 2)


def _allowance_for_none(labels: FlatLabels) -> float:
    """The log odds by which a guess of a real genre is less sure than it looks, and one of none surer.

    "None of my genres" is many genres under one name. Its first labels miss those that lie next to a real one, and
    so do the held-out guesses. That matters as far as it is a large part of the library.
    """
    share = max(labels.none.mean(), (labels.none & labels.asked).sum() / (labels.asked.sum() + 2))
    return float(_NONE_ALLOWANCE * share / (1 + labels.none.sum() / _NONE_HALVED))


def _blend(coverage: float, if_covered: NDArray, if_not: NDArray) -> NDArray:
    return if_not + sigmoid(_TRUST_SLOPE * (coverage - _TRUST_FROM)) * (if_covered - if_not)


class Assessment(NamedTuple):
    """For each track, but for `coverage` and `held_odds`."""

    odds: NDArray  # the log odds that its guess is the best of the labelled genres
    deviation: NDArray  # of those
    known: NDArray  # the chance that it is of a labelled genre
    coverage: float  # the log odds that the labels cover the library
    held_odds: NDArray

    @classmethod
    def of(cls, found: Examination, fitted: Coefficients) -> Self:
        # The coefficients are for one genre a track. With more, there are as many ways for a guess to be right.
        ways = np.log(found.labels.counts.sum() / len(found.labels))
        odds, held = (lead_columns(of, found.traits) @ fitted.best + ways for of in (found.tracks, found.held.evidence))
        (correction, shifts), familiar = _calibrate(found, held), familiar_columns(found)
        coverage = float(coverage_columns(found) @ fitted.covered)
        known = _blend(coverage, sigmoid(familiar @ fitted.known_if_covered), sigmoid(familiar @ fitted.known_if_not))
        allowance = _allowance_for_none(found.labels)
        shifts[0] += allowance
        shifts[1:] -= allowance
        held = correction(held) + shifts[found.held.evidence.chosen]
        return cls(correction(odds) + shifts[found.tracks.chosen], correction.deviation(odds), known, coverage, held)


def writing_bar(chances: NDArray, coverage: float, labels: FlatLabels) -> float:
    """The least chance at which to write a guess. `chances` has a row for each track that might be written."""
    mean, least = _blend(coverage, IF_COVERED, IF_NOT_COVERED)
    mean += _LEFT_OVER * labels.asked.sum() / (len(labels) + len(chances))
    answers = np.where(labels.asked, 1, 1 / _LABELS_AN_ANSWER).sum()
    rise = _RISE * (1 - _RISE_SPARED * min(answers / _FULL_ANSWERS, 1) ** 2)
    ranked = -np.sort(-chances, axis=None)
    taken = np.arange(1, len(ranked) + 1)
    enough = np.cumsum(ranked) / taken >= mean + rise * np.minimum(taken / (_RISEN_AT * len(chances) + 1), 1)
    return float(max(least, ranked[enough].min(initial=mean + rise)))
