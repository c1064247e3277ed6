"""What speaks for a guess: the columns that the models of `confidence` weigh, for tracks and for held-out labels."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn.coverage import Misfit, familiarity, measure_misfit
from organizer.learn.manifold import Manifold
from organizer.learn.mistakes import Mistakes, find_mistakes
from organizer.learn.spread import SelfTrainingSample, Spread
from organizer.learn.training import FlatLabels

FOLDS = 5
MANY_LABELS = 2500  # Above this, one fold of about 500 labels says enough.

_RIVALRY = 1.25  # makes up for the leads' coefficients, which sum to about 0.8
_LEAST_TRUST = 0.05  # keeps a label's noise finite
# The libraries of benchmarks/confidence.py lie within these, and its models know no others.
_USUAL_PRODUCT, _LARGEST_PRODUCT, _SIZES = 0.15, 0.22, (100, 400)
_CHUNK = 4096  # tracks whose features stay in the processor's cache


def _log_odds(scores: NDArray, chosen: NDArray) -> NDArray:
    """Of the chosen column against all others, if `scores` are logits."""
    places = np.arange(len(scores)), chosen
    others = scores.copy()
    others[places] = -np.inf
    rival = others.max(axis=1, keepdims=True)
    others -= rival
    return scores[places] - rival[:, 0] - np.log(np.exp(others, out=others).sum(axis=1))


class Evidence(NamedTuple):
    """A row for each track, on scales that do not depend on the library's size."""

    chosen: NDArray  # the genre that is being judged
    scores: NDArray  # (tracks, genres): the final ones
    lead: NDArray  # (tracks, 2): how far the chosen genre leads the others, before and after self-training

    @classmethod
    def gather(cls, spread: Spread, rows: NDArray | None = None, chosen: NDArray | None = None) -> Self:
        """For some `rows` or all, and for the genres `chosen` or those with the best scores."""
        numbers = np.arange(len(spread.manifold)) if rows is None else rows
        size = len(numbers)
        found = cls(np.empty(size, np.intp), np.empty((size, spread.genres), np.float32), np.empty((size, 2)))
        # A genre is a rival of the chosen one only as far as its labels lack that one: its score comes from them.
        rivalry = _RIVALRY * np.log1p(-spread.labels.together(doubt=0.02).T) if spread.labels.several else None
        for start in range(0, size, _CHUNK):
            chunk = slice(start, start + _CHUNK)
            scores = spread.scores(spread.manifold[chunk if rows is None else rows[chunk]], numbers[chunk])  # type: ignore[index]
            genres = scores.final.argmax(axis=1) if chosen is None else chosen[chunk]
            found.chosen[chunk], found.scores[chunk] = genres, scores.final
            # The factors bring both kinds of score to about the scale of log odds.
            for column, logits in enumerate([10 * scores.direct, 2 * scores.final]):
                found.lead[chunk, column] = _log_odds(logits if rivalry is None else logits + rivalry[genres], genres)
        return found

    def take(self, rows: NDArray) -> Self:
        return type(self)(*(values[rows] for values in self))


def _folds(manifold: Manifold, labels: FlatLabels) -> list[NDArray]:
    """Labels to hold out in turn. They should be as hard as the unlabelled tracks, or the estimate flatters."""
    families, rows = manifold.groups.families, labels.rows
    mostly_kin = np.isin(np.delete(families, rows), families[rows]).sum() > (len(manifold) - len(rows)) / 2
    _, first, units = np.unique(rows if mostly_kin else families[rows], return_index=True, return_inverse=True)
    count = FOLDS * max(1, len(rows) // MANY_LABELS)
    order = np.lexsort((np.random.default_rng(0).random(len(first)), labels.codes[first]))
    fold = (np.argsort(order) % count)[units]
    return [np.flatnonzero(fold == number) for number in range(1 if len(rows) > MANY_LABELS else count)]


class HeldOut(NamedTuple):
    """Guesses for labelled tracks, each made without its label."""

    places: NDArray  # in the list of labels
    evidence: Evidence
    # (labels, genres): scores that a label has hardly swayed. All 0 for one that could not be held out.
    scores: NDArray


def hold_out(manifold: Manifold, sample: SelfTrainingSample, labels: FlatLabels, rounds: int) -> HeldOut:
    places, scores = [labels.rows[:0]], np.zeros(labels.members.shape, np.float32)
    found = [Evidence(places[0], scores[:0], np.zeros((0, 2)))]
    for held in _folds(manifold, labels):
        # A genre's last labels stay in: nothing could guess them.
        last = labels.counts == labels[held].counts
        held = held[~labels.members[held][:, last].any(axis=1)]
        if len(held):
            rest = Spread(manifold, sample, labels[np.delete(np.arange(len(labels)), held)], rounds)
            if len(labels) > MANY_LABELS:
                scores = Evidence.gather(rest, labels.rows).scores
            places.append(held)
            found.append(Evidence.gather(rest, labels.rows[held]))
            scores[held] = found[-1].scores
    return HeldOut(np.concatenate(places), Evidence(*map(np.concatenate, zip(*found, strict=True))), scores)


class Traits(NamedTuple):
    """What makes one lead worth more than another, in a library and in each of its genres."""

    structure: float  # the log of the typical product of two tracks' features, less its usual value
    crude: bool  # The features lack the descriptor. The others give large leads for little reason.
    smallness: float  # 0, or below 0 if the library is too small to learn its geometry well
    # (genres, 2), of the tracks guessed to have a genre: the log of how alike they are, and their mean lead.
    genres: NDArray

    @classmethod
    def of(cls, sample: SelfTrainingSample, tracks: Evidence, *, crude: bool) -> Self:
        product = float(np.linalg.norm(sample.variances))
        guessed = (tracks.chosen[sample.rows] == np.arange(tracks.scores.shape[1])[:, None]).astype(np.float32)
        guessed /= np.maximum(guessed.sum(axis=1, keepdims=True), 1)
        alike = np.square(guessed @ sample.tracks.features).sum(axis=1) / product
        return cls(
            np.log(min(product, _LARGEST_PRODUCT) / _USUAL_PRODUCT),
            crude,
            np.log(np.clip(len(tracks.chosen), *_SIZES) / _SIZES[1]),
            np.c_[np.log(alike + 0.05), guessed @ tracks.lead[sample.rows].mean(axis=1)],
        )


class Examination(NamedTuple):
    """All that the confidence in a library's guesses rests on."""

    labels: FlatLabels
    unlabelled: NDArray
    tracks: Evidence
    held: HeldOut
    stands_for: NDArray  # for each label, see `Spread.stands_for`
    mistakes: Mistakes
    misfit: Misfit
    familiar: NDArray  # (tracks, 3), see `familiarity`
    traits: Traits


def examine(
    manifold: Manifold,
    sample: SelfTrainingSample,
    labels: FlatLabels,
    rounds: int,
    chosen: NDArray | None = None,
    *,
    crude: bool = False,
) -> tuple[Spread, Examination]:
    """`chosen` are another method's guesses, to be judged in place of LapRLS's."""
    held = hold_out(manifold, sample, labels, rounds)
    mistakes = find_mistakes(labels, held.scores)
    trust = np.where(labels.adopted, np.maximum((1 - mistakes.rate) * (1 - mistakes.chance), _LEAST_TRUST), 1)
    spread = Spread(manifold, sample, replace(labels, trust=trust), rounds)
    unlabelled = np.delete(np.arange(len(manifold)), labels.rows)
    tracks = Evidence.gather(spread, chosen=chosen)
    traits = Traits.of(sample, tracks, crude=crude)
    misfit = measure_misfit(manifold, sample, labels, unlabelled)
    familiar = familiarity(manifold, labels, tracks.chosen, misfit.direction)
    return spread, Examination(labels, unlabelled, tracks, held, spread.stands_for, mistakes, misfit, familiar, traits)
