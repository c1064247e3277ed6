"""The half of LapRLS that needs the labels: scores for every track and genre, one against the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from organizer.learn.balance import balance, unfairness
from organizer.learn.groups import Groups
from organizer.learn.manifold import PRIVATE, DenseManifold, Manifold
from organizer.learn.training import FlatLabels
from organizer.similarity.geometry import sample_rows

# The first four were chosen with benchmarks/accuracy.py.
OFFSET = 5.0  # the prior variance of a score's constant term
ROUNDS = 2  # of self-training
_SECOND_OPINION = 0.55  # its weight in the final scores
_ASKED_UNFAIRNESS = 0.5  # We ask about common genres more often than about rare ones, but not in proportion.

_FURTHER = 0.9  # of a main genre's target, so that of two genres that always go together the main one comes first

_SAMPLE_TRACKS = 4000  # several for each feature
AXES = 16  # for the test of coverage; with 6 or with 32 it missed more unlabelled genres in real music


def softmax(scores: NDArray) -> NDArray:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def solve(labelled: DenseManifold, targets: NDArray, noise: NDArray) -> tuple[NDArray, NDArray]:
    """α = (K + diag(noise))⁻¹ targets, and featuresᵀ α, in time linear in the number of labels."""
    diagonal, shared = labelled.groups.invert(PRIVATE, noise)
    # Most of a large library's albums and artists have no label.
    hubs, columns = np.unique(shared.indices, return_inverse=True)
    shared = csr_array((shared.data, columns, shared.indptr), shape=(len(labelled), len(hubs)))
    # Many labels make this step the slow one, and also make it insensitive to rounding.
    precision = np.float32 if len(labelled) > 500 else np.float64
    diagonal, shared, features = diagonal.astype(precision), shared.astype(precision), labelled.features

    def weigh(values: NDArray) -> NDArray:
        return diagonal[:, None] * values - shared @ (shared.T @ values)

    if len(features) < features.shape[1]:
        identity = np.eye(len(features), dtype=precision)
        products = np.matmul(features, features.T, dtype=precision)
        alpha = np.linalg.solve(identity + weigh(products), weigh(targets))
        return alpha, features.T @ alpha
    pooled = shared.T @ features
    gram = np.eye(features.shape[1], dtype=precision) - pooled.T @ pooled
    for start in range(0, len(features), _SAMPLE_TRACKS):  # in parts, to spare a copy of them all
        scaled = features[start : start + _SAMPLE_TRACKS] * np.sqrt(diagonal[start : start + _SAMPLE_TRACKS, None])
        gram += scaled.T @ scaled
    weights = np.linalg.solve(gram, features.T @ weigh(targets).astype(precision))
    return weigh(targets - features @ weights.astype(precision)), weights


class Relatives:
    """The part of a solution that passes from labels to the other tracks of their albums and artists."""

    def __init__(self, labelled: Groups, alpha: NDArray) -> None:
        self._hubs = []
        for numbers, links in (labelled.albums, labelled.to_album), (labelled.artists, labelled.to_artist):
            order = np.argsort(numbers)
            hubs, starts = np.unique(numbers[order], return_index=True)
            sums = np.add.reduceat((PRIVATE * links[:, None] * alpha)[order], starts)
            self._hubs.append((hubs, sums.astype(np.float32)))

    def add_to(self, scores: NDArray, tracks: Groups) -> None:
        sides = (tracks.albums, tracks.to_album), (tracks.artists, tracks.to_artist)
        for (hubs, sums), (numbers, links) in zip(self._hubs, sides, strict=True):
            places = np.minimum(np.searchsorted(hubs, numbers), len(hubs) - 1)
            related = np.flatnonzero((hubs[places] == numbers) & (numbers >= 0))
            scores[related] += links[related, None] * sums[places[related]]


@dataclass(frozen=True)
class SelfTrainingSample:
    """Up to a few thousand tracks that stand for the library when guesses are fed back as weak labels."""

    rows: NDArray
    tracks: DenseManifold
    solver: NDArray  # ridge regression on the tracks' features: weights = solver @ targets
    leverage: NDArray  # how much of a track's fitted value is its own target
    axes: NDArray  # (features, a few): the directions in which the tracks differ most, of unit length
    variances: NDArray  # along all such directions, the largest first

    @classmethod
    def of(cls, manifold: Manifold, size: int = _SAMPLE_TRACKS) -> Self:
        rows = sample_rows(len(manifold), size)
        tracks = manifold[rows]
        features, wide = tracks.features, len(rows) < tracks.features.shape[1]
        # Either Gram matrix gives all that is needed, and the smaller one is quicker.
        values, vectors = np.linalg.eigh(features @ features.T if wide else features.T @ features)
        values, vectors = np.maximum(values[::-1], 1e-9), vectors[:, ::-1].copy()
        inverse = (vectors / (values + len(rows) / 200)) @ vectors.T
        solver = features.T @ inverse if wide else inverse @ features.T
        axes = features.T @ vectors[:, :AXES] / np.sqrt(values[:AXES]) if wide else vectors[:, :AXES]
        return cls(rows, tracks, solver, np.vecdot(features, solver.T)[:, None], axes, values / len(rows))


@dataclass(frozen=True)
class Scores:
    direct: NDArray  # (tracks, genres): LapRLS itself
    final: NDArray  # (tracks, genres): after self-training, with a deviation of about 1


class Spread:
    """LapRLS, then two rounds in which the guesses for the whole library give a second opinion.

    The second opinion finds where each genre's tracks really lie, and how many there are.
    """

    def __init__(
        self, manifold: Manifold, sample: SelfTrainingSample, labels: FlatLabels, rounds: int = ROUNDS
    ) -> None:
        self.manifold, self.sample, self.labels = manifold, sample, labels
        self.genres, rows = labels.members.shape[1], labels.rows
        labelled = manifold[rows]
        families, mains = labelled.groups.families, np.unique(labels.codes, return_inverse=True)[1]
        asked = labels.asked.mean()
        strength = (
            unfairness(labelled.features, mains, families, len(manifold)) * (1 - asked) + _ASKED_UNFAIRNESS * asked
        )
        # The further genres of labels were not chosen by anyone, so their counts do tell how common a genre is.
        noise, height = balance(mains, families, strength * (1 - labels.several) ** 2)
        noise = (1 + noise) / labels.trust - 1
        chosen = labels.members / np.count_nonzero(labels.members, axis=1, keepdims=True).astype(np.float32)
        targets = np.sqrt(chosen) * height[:, None] * _FURTHER
        targets[np.arange(len(rows)), labels.codes] /= _FURTHER
        alphas, weights = solve(labelled, np.c_[targets, np.ones(len(rows))], noise)
        # The constant term is a rank-one update of the solution without it.
        totals = alphas.sum(axis=0)
        self.constant = OFFSET * (totals[:-1] - totals[-1] / self.genres) / (1 + OFFSET * totals[-1])
        self.alpha, weights = (a[:, :-1] - a[:, -1:] * (1 / self.genres + self.constant) for a in (alphas, weights))
        self._relatives = Relatives(labelled.groups, self.alpha)
        # Columns for the direct scores and, further down, the second opinion.
        self._weights = np.hstack([weights, np.zeros_like(weights)]).astype(np.float32)

        direct = self._direct(sample.tracks, sample.tracks.features @ self._weights[:, : self.genres])
        self.contrast = float(direct.std()) + 1e-9
        self.shares = np.full(self.genres, 1 / self.genres)
        self._scales = (1 / self.contrast, 0.0)
        self._opinions = np.zeros_like(direct)
        final = direct / self.contrast
        _, in_sample, known = np.intersect1d(sample.rows, rows, return_indices=True)
        for _ in range(rounds):
            opinions = softmax(3 * final)
            opinions[in_sample] = chosen[known]
            self.shares = opinions.mean(axis=0)
            self._opinions = (opinions - self.shares).astype(np.float32)
            self._weights[:, self.genres :] = weights = sample.solver @ self._opinions
            second = self._second_opinion(sample.tracks.features @ weights, sample.rows)
            self._scales = ((1 - _SECOND_OPINION) / self.contrast, _SECOND_OPINION / (float(second.std()) + 1e-9))
            final = direct * self._scales[0] + second * self._scales[1]

    @property
    def stands_for(self) -> NDArray:
        """For each label, the tracks of its genre in proportion to the labels of its genre."""
        return (self.shares / self.labels.counts)[self.labels.codes] * len(self.labels)

    def _direct(self, tracks: DenseManifold, by_sound: NDArray) -> NDArray:
        direct = by_sound + self.constant.astype(np.float32)
        self._relatives.add_to(direct, tracks.groups)
        return direct - direct.mean(axis=1, keepdims=True)

    def _second_opinion(self, fitted: NDArray, rows: NDArray) -> NDArray:
        """What the other tracks' guesses say; a track's own guess is taken out."""
        _, here, there = np.intersect1d(rows, self.sample.rows, assume_unique=True, return_indices=True)
        leverage = self.sample.leverage[there]
        fitted[here] = (fitted[here] - leverage * self._opinions[there]) / (1 - leverage)
        return fitted + (self.shares - 1 / self.genres).astype(np.float32)

    def scores(self, tracks: DenseManifold, rows: NDArray) -> Scores:
        """For the `tracks` that stand at `rows` of the manifold."""
        by_sound, fitted = np.hsplit(tracks.features @ self._weights, 2)
        direct = self._direct(tracks, by_sound)
        return Scores(direct, direct * self._scales[0] + self._second_opinion(fitted, rows) * self._scales[1])

    def influences(self, row: int, genre: int) -> NDArray:
        """What each label of `genre` contributes to that genre's score for one track; 0 for other labels."""
        labelled, track = self.manifold[self.labels.rows], self.manifold[np.array([row])]
        whole = self.manifold.groups
        related = (labelled.groups.hubs(whole) @ track.groups.hubs(whole).T).toarray()[:, 0]
        kernel = labelled.features @ track.features[0] + PRIVATE * related
        return np.maximum(kernel, 0) * np.maximum(self.alpha[:, genre], 0) * self.labels.members[:, genre]
