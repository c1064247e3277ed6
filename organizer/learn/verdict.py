"""From labels to a guess and a confidence for every track, among genres of which none contains another."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.learn.confidence import CAUTION, Assessment, Coefficients, sigmoid, writing_bar
from organizer.learn.evidence import Examination, examine
from organizer.learn.manifold import Manifold
from organizer.learn.several import LIKELY, Further, PairModel
from organizer.learn.spread import ROUNDS, SelfTrainingSample, Spread
from organizer.learn.training import FlatLabels

FITTED = Coefficients()

# A range of accuracy needs so many held-out labels, and either such log odds of coverage or so many answers.
_FEWEST_HELD_OUT, _SURE_COVERAGE, _ENOUGH_ANSWERS = 8, 2.0, 25
# Half its width, at least and at most. With these it holds in nine draws of ten in benchmarks/habits.py.
_LEAST_ERROR, _MOST_ERROR = 0.05, 0.145
# A person's label is doubted if the other labels are this sure of another genre. An adopted one is doubted from a
# small chance of being a mistake, since a review starts with the worst and can stop anywhere (benchmarks/cleanup.py).
_DOUBT_OWN, _DOUBT_ADOPTED = 0.85, 0.15


class Doubt(NamedTuple):
    """A label that the other labels contradict."""

    row: int
    guess: int  # the genre that the track sounds like
    confidence: float  # in that guess
    mistaken: float  # the chance that the label is a mistake


@dataclass(frozen=True)
class Verdict:
    """The arrays have a row for each track."""

    spread: Spread
    chosen: NDArray  # the genre of `spread` that the guess is, or lies in
    best: NDArray
    confidence: NDArray
    confident: NDArray
    probabilities: NDArray  # (tracks, genres)
    further: Further
    known: NDArray  # the chance that the track is of a labelled genre
    coverage: float  # the log odds that the labels cover the library
    accuracy: tuple[float, float, float] | None  # over unlabelled tracks: low, estimate, high
    doubts: list[Doubt]  # the worst first

    @property
    def covered(self) -> bool:
        return self.coverage >= 0


def judge(
    manifold: Manifold,
    sample: SelfTrainingSample,
    labels: FlatLabels,
    others: NDArray | None = None,
    *,
    rounds: int = ROUNDS,
    crude: bool = False,
) -> Verdict:
    """`others` are another method's probabilities, (tracks, genres); its choices are then the ones judged."""
    spread, found = examine(
        manifold, sample, labels, rounds, None if others is None else others.argmax(axis=1), crude=crude
    )
    assessed, best = Assessment.of(found, FITTED), found.tracks.chosen
    doubts = _doubts(found, assessed)
    codes, chances, sure = decide(found, assessed)
    rows, places = np.nonzero(chances[:, 1:] >= LIKELY)
    order = np.lexsort((-chances[rows, places + 1], rows))
    rows, places = rows[order], places[order] + 1
    further = Further(rows, codes[rows, places], chances[rows, places], sure[rows, places])
    right = chances[:, 0]
    probabilities = _share_out(found.tracks.scores, best, right, assessed.known) if others is None else others
    probabilities[further.rows, further.codes] = further.confidence
    known, coverage, accuracy = assessed.known, assessed.coverage, _accuracy(found, assessed, right)
    return Verdict(spread, best, best, right, sure[:, 0], probabilities, further, known, coverage, accuracy, doubts)


def decide(found: Examination, assessed: Assessment) -> tuple[NDArray, NDArray, NDArray]:
    """(tracks, candidates) each, the main guess first: the genres, their chances, and which are to be written."""
    codes, odds, deviation = (column[:, None] for column in (found.tracks.chosen, assessed.odds, assessed.deviation))
    if found.labels.several:
        codes, odds, deviation = PairModel.fit(found).odds(found.tracks)
        odds[:, 0], deviation[:, 0] = assessed.odds, assessed.deviation
        odds = np.minimum(odds, odds[:, :1])
    known = assessed.known[:, None]
    cautious = sigmoid(odds - CAUTION * deviation) * known
    # "None of my genres" is never written, so however sure it is, it makes up for no doubtful guess.
    written = np.where(found.labels.none.any() & (codes == 0), 0, cautious)[found.unlabelled]
    sure = cautious >= writing_bar(written, assessed.coverage, found.labels)
    return codes, sigmoid(odds) * known, sure & sure[:, :1]


def _accuracy(found: Examination, assessed: Assessment, right: NDArray) -> tuple[float, float, float] | None:
    unlabelled = found.unlabelled
    measured = assessed.coverage >= _SURE_COVERAGE or found.labels.asked.sum() >= _ENOUGH_ANSWERS
    if not measured or len(found.held.places) < _FEWEST_HELD_OUT or not len(unlabelled):
        return None
    right = right[unlabelled]
    estimate, slopes = float(right.mean()), right * (1 - right)
    # The doubt about the correction is shared by all tracks, and luck is each one's own.
    deviation = np.hypot(slopes @ assessed.deviation[unlabelled], np.sqrt(slopes.sum())) / len(right)
    error = min(_LEAST_ERROR + 1.3 * float(deviation), _MOST_ERROR)
    return max(estimate - error, 0), estimate, min(estimate + error, 1)


def _doubts(found: Examination, assessed: Assessment) -> list[Doubt]:
    labels, held = found.labels, found.held
    # Among very many labels one hardly sways its own guess, so those that were not held out can be checked too.
    guesses, chances = found.tracks.chosen[labels.rows], sigmoid(assessed.odds[labels.rows])
    guesses[held.places], chances[held.places] = held.evidence.chosen, sigmoid(assessed.held_odds)
    mistaken = found.mistakes.chance
    suspect = np.where(labels.adopted, mistaken >= _DOUBT_ADOPTED, chances >= _DOUBT_OWN)
    # Where labels have several genres, a track may well have the one that it sounds like too.
    suspect &= labels.together()[labels.codes, guesses] == 0
    doubted = np.flatnonzero(suspect & ~labels.members[np.arange(len(labels)), guesses])
    doubts = [Doubt(int(labels.rows[i]), int(guesses[i]), float(chances[i]), float(mistaken[i])) for i in doubted]
    return sorted(doubts, key=lambda doubt: -doubt.mistaken)


def _share_out(scores: NDArray, best: NDArray, right: NDArray, known: NDArray) -> NDArray:
    """The best genre gets its confidence, and the others what is left but never more. It overwrites `scores`."""
    mine = np.arange(len(scores)), best
    scores[mine] = -np.inf
    scores -= scores.max(axis=1, keepdims=True)
    scores *= 1.5  # Softer than for the best genre: the order of the runners-up is less sure.
    np.exp(scores, out=scores)
    scores *= ((known - right) / scores.sum(axis=1)).astype(np.float32)[:, None]
    np.minimum(scores, 0.99 * right.astype(np.float32)[:, None], out=scores)
    scores[mine] = right
    return scores
