"""From labels to a guess and a confidence for every track, with a check of the labels themselves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from organizer.learn import confidence
from organizer.learn.confidence import Correction, Evidence, sigmoid, sure_enough
from organizer.learn.manifold import Manifold, sample_rows
from organizer.learn.spread import Crowd, Spread, softmax

FOLDS = 5
MANY_LABELS = 2500  # above this one fold says enough
FEWEST_TO_ESTIMATE = 8

_DOUBT = 0.85  # how sure the other labels must be of another genre


@dataclass(frozen=True)
class HeldOut:
    """Guesses for labels, each made without that label."""

    labels: NDArray  # places in the list of labels
    guesses: NDArray
    odds: NDArray
    familiar: NDArray


@dataclass(frozen=True)
class Verdict:
    spread: Spread
    best: NDArray
    confidence: NDArray
    confident: NDArray
    probabilities: NDArray  # (tracks, genres)
    accuracy: tuple[float, float, float] | None  # over unlabelled tracks: low, estimate, high
    doubts: list[tuple[int, int, float]]  # row, the genre that it sounds like, the chance of that


def _folds(manifold: Manifold, rows: NDArray, codes: NDArray) -> list[NDArray]:
    """Labels to hold out in turn. They should be as hard as the unlabelled tracks, or the estimate flatters."""
    families = manifold.groups.families
    mostly_kin = np.isin(np.delete(families, rows), families[rows]).sum() > (len(manifold) - len(rows)) / 2
    _, first, units = np.unique(rows if mostly_kin else families[rows], return_index=True, return_inverse=True)
    count = FOLDS * max(1, len(rows) // MANY_LABELS)
    order = np.lexsort((np.random.default_rng(0).random(len(first)), codes[first]))
    fold = (np.argsort(order) % count)[units]
    return [np.flatnonzero(fold == number) for number in range(1 if len(rows) > MANY_LABELS else count)]


def hold_out(manifold: Manifold, crowd: Crowd, rows: NDArray, codes: NDArray, rounds: int) -> HeldOut:
    found = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.zeros(0))]
    for held in _folds(manifold, rows, codes):
        # A genre's last labels stay in: nothing could guess them.
        held = held[np.isin(codes[held], np.delete(codes, held))]
        if len(held):
            spread = Spread(manifold, crowd, np.delete(rows, held), np.delete(codes, held), rounds=rounds)
            tracks = manifold[rows[held]]
            scores = spread.scores(tracks, rows[held])
            guesses = scores.final.argmax(axis=1)
            evidence = Evidence.gather(spread, tracks, scores, guesses)
            found.append((held, guesses, evidence.best @ confidence.BEST, evidence.known @ confidence.FAMILIAR))
    return HeldOut(*map(np.concatenate, zip(*found, strict=True)))


def judge(
    manifold: Manifold, crowd: Crowd, rows: NDArray, codes: NDArray, *, others: NDArray | None = None, rounds: int = 2
) -> Verdict:
    """`others` are another method's probabilities, (tracks, genres); its choices are then the ones judged."""
    held = hold_out(manifold, crowd, rows, codes, rounds)
    some = sample_rows(len(held.labels), 1000)
    correction = Correction.fit(held.odds[some], (held.guesses == codes[held.labels])[some])

    spread = Spread(manifold, crowd, rows, codes, rounds=rounds)
    scores = spread.scores(manifold, np.arange(len(manifold)))
    best = (scores.final if others is None else others).argmax(axis=1)
    evidence = Evidence.gather(spread, manifold, scores, best)
    open_ = np.ones(len(manifold), bool)
    open_[rows] = False
    odds, familiar = evidence.best @ confidence.BEST, evidence.known @ confidence.FAMILIAR
    global LAST
    LAST = confidence.compare_familiarity(familiar, best, open_, held.familiar, held.guesses), odds
    known = sigmoid(LAST[0] @ confidence.KNOWN)
    right = correction(odds) * known

    accuracy = None
    if len(held.labels) >= FEWEST_TO_ESTIMATE and open_.any():
        low, high = (correction(odds, -2) * known)[open_].mean(), correction(odds, 2)[open_].mean()
        accuracy = (float(low), float(right[open_].mean()), float(high))

    # Among very many labels one hardly sways its own guess, so those that were not held out can be checked too.
    guesses, chances = best[rows], correction(odds[rows])
    guesses[held.labels], chances[held.labels] = held.guesses, correction(held.odds)
    doubted = np.flatnonzero((guesses != codes) & (chances >= _DOUBT))
    doubts = [(int(rows[i]), int(guesses[i]), float(chances[i])) for i in doubted[np.argsort(-chances[doubted])]]

    probabilities = _share_out(scores.final, best, right) if others is None else others
    return Verdict(spread, best, right, sure_enough(correction, odds, known, open_), probabilities, accuracy, doubts)


def _share_out(scores: NDArray, best: NDArray, right: NDArray) -> NDArray:
    """The best genre gets its confidence, and the others what is left but never more."""
    mine = np.arange(scores.shape[1]) == best[:, None]
    others = np.minimum(softmax(np.where(mine, -np.inf, 1.5 * scores)) * (1 - right[:, None]), 0.99 * right[:, None])
    return np.where(mine, right[:, None], others).astype(np.float32)
