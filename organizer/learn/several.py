"""Several genres a track: for each pair of a track and a genre, the chance that the track has that genre.

One logistic model serves all genres. It is fitted to the library's own held-out labels, from a weak starting belief.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn.confidence import sigmoid
from organizer.learn.evidence import Evidence, Examination
from organizer.similarity.geometry import sample_rows

LIKELY = 0.3  # A further genre is named from this chance. F1 is best with a bar of half of itself.

_CANDIDATES = 5  # genres for each track, the best first
# If so many labels have several genres, the others are taken to be complete. In real catalogues about half have.
_COMPLETE = 0.5
_LEAST_DENIAL = 0.2
_MOST_LABELS = 2000
# Round numbers for the columns of `_candidates`.
_BELIEF, _BELIEF_SCALE = np.array([-2.5, 0.5, 0.0, 2.0, 0.5]), np.array([1.0, 0.5, 0.7, 1.5, 0.5])


class Further(NamedTuple):
    """Guessed genres besides each track's main one, the likelier first."""

    rows: NDArray[np.intp] = np.zeros(0, np.intp)
    codes: NDArray[np.intp] = np.zeros(0, np.intp)
    confidence: NDArray[np.float64] = np.zeros(0)
    confident: NDArray[np.bool_] = np.zeros(0, bool)


def _candidates(evidence: Evidence, together: NDArray, usual: NDArray) -> tuple[NDArray, NDArray]:
    """(tracks, candidates) genres, the chosen one first, and the model's columns for each.

    They are a constant, the score, being the chosen genre, how often the genre goes with the chosen one, and how
    far the score stands out among that genre's own. `usual` holds each genre's mean score and their deviation.
    """
    scores, chosen = (evidence.scores - usual[0]) / usual[1], evidence.chosen[:, None]
    everyone, genres = np.arange(len(scores)), [evidence.chosen]
    for _ in range(min(_CANDIDATES, scores.shape[1]) - 1):
        scores[everyone, genres[-1]] = -np.inf
        genres.append(scores.argmax(axis=1))
    codes = np.column_stack(genres)
    score = np.take_along_axis(evidence.scores, codes, axis=1)
    standing = (score - usual[0, codes]) / usual[1, codes]
    return codes, np.stack([np.ones_like(score), score, codes == chosen, together[chosen, codes], standing], axis=2)


@dataclass(frozen=True)
class PairModel:
    together: NDArray  # (genres, genres): see `FlatLabels.together`
    usual: NDArray
    coefficients: NDArray
    covariance: NDArray

    @classmethod
    def fit(cls, found: Examination) -> Self:
        labels, held, scores = found.labels, found.held, found.tracks.scores
        usual = np.array([scores.mean(axis=0), scores.std(axis=0) + 0.05])
        several, together = np.count_nonzero(labels.members, axis=1) > 1, labels.together()

        some = sample_rows(len(held.places), _MOST_LABELS)
        places, (codes, columns) = held.places[some], _candidates(held.evidence.take(some), together, usual)
        has = np.take_along_axis(labels.members[places], codes, axis=1)
        # Someone who mostly gives just the main genre has hardly denied those that go with it.
        complete = min(1, labels.several / _COMPLETE)
        silent = ~several[places, None] & (together[labels.codes[places, None], codes] > 0)
        votes = np.where(silent, max(complete, _LEAST_DENIAL), 1).ravel()

        x, coefficients = columns.reshape(-1, len(_BELIEF)), _BELIEF
        for _ in range(20):  # Newton's method, with steps short enough not to overshoot
            chances = sigmoid(x @ coefficients)
            covariance = np.linalg.inv((x.T * (votes * chances * (1 - chances))) @ x + np.diag(_BELIEF_SCALE**-2))
            slope = x.T @ (votes * (has.ravel() - chances)) - (coefficients - _BELIEF) / _BELIEF_SCALE**2
            coefficients = coefficients + np.clip(covariance @ slope, -0.5, 0.5)
        return cls(together, usual, coefficients, covariance)

    def odds(self, evidence: Evidence) -> tuple[NDArray, NDArray, NDArray]:
        """(tracks, candidates) each: the genres, the chosen one first; their log odds; the deviation of those.

        A genre that no label has together with the chosen one is only its rival, and gets odds of nearly 0.
        """
        codes, columns = _candidates(evidence, self.together, self.usual)
        possible = (columns[..., 2] > 0) | (columns[..., 3] > 0)
        deviation = np.sqrt(np.vecdot(columns @ self.covariance, columns))
        return codes, np.where(possible, columns @ self.coefficients, -20), deviation
