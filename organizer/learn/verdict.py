"""From labels to a guess and a confidence for every track, with a check of the labels themselves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from organizer.learn.confidence import Coefficients, Correction, Evidence, among_strangers, both_right, sigmoid
from organizer.learn.manifold import Manifold
from organizer.learn.spread import ROUNDS, SelfTrainingSample, Spread, softmax

FOLDS = 5
MANY_LABELS = 2500  # above this one fold says enough
FEWEST_TO_ESTIMATE = 8

_DOUBT = 0.85  # how sure the other labels must be of another genre
_FITTED = Coefficients()


@dataclass(frozen=True)
class Verdict:
    spread: Spread
    best: NDArray
    confidence: NDArray
    confident: NDArray
    probabilities: NDArray  # (tracks, genres)
    accuracy: tuple[float, float, float] | None  # over unlabelled tracks: low, estimate, high
    doubts: list[tuple[int, int, float]]  # a labelled row, the genre that it sounds like, the chance of that


def _folds(manifold: Manifold, rows: NDArray, codes: NDArray) -> list[NDArray]:
    """Labels to hold out in turn. They should be as hard as the unlabelled tracks, or the estimate flatters."""
    families = manifold.groups.families
    mostly_kin = np.isin(np.delete(families, rows), families[rows]).sum() > (len(manifold) - len(rows)) / 2
    _, first, units = np.unique(rows if mostly_kin else families[rows], return_index=True, return_inverse=True)
    count = FOLDS * max(1, len(rows) // MANY_LABELS)
    order = np.lexsort((np.random.default_rng(0).random(len(first)), codes[first]))
    fold = (np.argsort(order) % count)[units]
    return [np.flatnonzero(fold == number) for number in range(1 if len(rows) > MANY_LABELS else count)]


def _evidence(spread: Spread, rows: NDArray) -> Evidence:
    tracks = spread.manifold[rows]
    scores = spread.scores(tracks, rows)
    return Evidence.gather(spread, tracks, scores, scores.final.argmax(axis=1))


def hold_out(spread: Spread) -> tuple[NDArray, Evidence]:
    """Guesses for labels, each made without that label, and their places in the list of labels."""
    rows, codes = spread.rows, spread.codes
    places, found = [rows[:0]], [_evidence(spread, rows[:0])]
    for held in _folds(spread.manifold, rows, codes):
        # A genre's last labels stay in: nothing could guess them.
        held = held[np.isin(codes[held], np.delete(codes, held))]
        if len(held):
            rest = Spread(spread.manifold, spread.sample, np.delete(rows, held), np.delete(codes, held), spread.rounds)
            places.append(held)
            found.append(_evidence(rest, rows[held]))
    return np.concatenate(places), Evidence(*map(np.concatenate, zip(*found, strict=True)))


def judge(
    manifold: Manifold,
    sample: SelfTrainingSample,
    rows: NDArray,
    codes: NDArray,
    *,
    others: NDArray | None = None,
    rounds: int = ROUNDS,
    coefficients: Coefficients = _FITTED,
) -> Verdict:
    """`others` are another method's probabilities, (tracks, genres); its choices are then the ones judged."""
    spread = Spread(manifold, sample, rows, codes, rounds)
    places, held = hold_out(spread)
    held_odds = held.best @ coefficients.best
    correction = Correction.fit(held_odds, held.chosen == codes[places], spread.stands_for[places])

    scores = spread.scores(manifold, np.arange(len(manifold)))
    best = (scores.final if others is None else others).argmax(axis=1)
    evidence = Evidence.gather(spread, manifold, scores, best)
    unlabelled = np.delete(np.arange(len(manifold)), rows)
    odds = evidence.best @ coefficients.best
    known = sigmoid(among_strangers(evidence, unlabelled, held, coefficients.familiar) @ coefficients.known)
    right = sigmoid(both_right(correction(odds), known) @ coefficients.right)

    accuracy = None
    if len(places) >= FEWEST_TO_ESTIMATE and len(unlabelled):
        estimate = float((correction(odds) + right)[unlabelled].mean() / 2)
        low, high = (correction(odds, -2) * known)[unlabelled].mean(), correction(odds, 2)[unlabelled].mean()
        accuracy = (min(float(low), estimate), estimate, max(float(high), estimate))

    # Among very many labels one hardly sways its own guess, so those that were not held out can be checked too.
    guesses, chances = best[rows], correction(odds[rows])
    guesses[places], chances[places] = held.chosen, correction(held_odds)
    doubted = np.flatnonzero((guesses != codes) & (chances >= _DOUBT))
    doubts = [(int(rows[i]), int(guesses[i]), float(chances[i])) for i in doubted[np.argsort(-chances[doubted])]]

    probabilities = _share_out(scores.final, best, right) if others is None else others
    return Verdict(spread, best, right, right >= correction.bar, probabilities, accuracy, doubts)


def _share_out(scores: NDArray, best: NDArray, right: NDArray) -> NDArray:
    """The best genre gets its confidence, and the others what is left but never more."""
    mine = np.arange(scores.shape[1]) == best[:, None]
    others = np.minimum(softmax(np.where(mine, -np.inf, 1.5 * scores)) * (1 - right[:, None]), 0.99 * right[:, None])
    return np.where(mine, right[:, None], others).astype(np.float32)
