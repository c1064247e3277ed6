"""The default learner: the one way from sound and labels to guesses, for the library, `evaluate` and the benchmarks.

    learner = Learner(Sounds.of_vectors(vectors))
    verdict = learner.guess(TrainingLabels(rows, codes))

What needs no labels is computed once, so a learner is cheap to ask again with other labels.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from organizer.learn import weights
from organizer.learn.groups import Groups
from organizer.learn.manifold import SMOOTHING, DenseManifold, Manifold, adjacency, fit_manifold
from organizer.learn.spread import ROUNDS, SelfTrainingSample
from organizer.learn.subgenres import guess_by_levels
from organizer.learn.training import TrainingLabels
from organizer.learn.verdict import Verdict, judge
from organizer.similarity.geometry import sample_rows, unit
from organizer.similarity.graph import SHORTLIST, neighbour_graph
from organizer.similarity.neighbours import nearest


@dataclass(frozen=True)
class Sounds:
    """All that is known of the tracks apart from their labels, a row for each."""

    vectors: NDArray[np.float32]
    neighbours: NDArray[np.int32]  # (tracks, neighbours): rows, closest first
    weights: NDArray[np.float32]  # of those edges
    columns: Mapping[str, slice]  # the part of a vector that each measure of similarity takes
    groups: Groups

    @classmethod
    def of_vectors(cls, vectors: NDArray, albums: NDArray | None = None, artists: NDArray | None = None) -> Self:
        """From any features on one scale. Albums and artists are numbered from 0, with -1 for none."""
        vectors = unit((vectors - vectors.mean(axis=0)).astype(np.float32))
        artists = np.full(len(vectors), -1) if artists is None else artists
        graph = neighbour_graph(*nearest(vectors, np.arange(len(vectors)), SHORTLIST))
        return cls(vectors, *graph, {}, Groups.join(vectors, artists if albums is None else albums, artists))

    def unrelated(self) -> Self:
        """As if no track had an album or an artist."""
        nobody = np.full(len(self.vectors), -1)
        return replace(self, groups=Groups.join(self.vectors, nobody, nobody))


def reweighted(vectors: NDArray, columns: Mapping[str, slice], factors: Mapping[str, float]) -> NDArray:
    """With the weight of each measure multiplied by its factor, if it has one."""
    scale = np.ones(vectors.shape[1], np.float32)
    for measure, span in columns.items():
        scale[span] = factors.get(measure, 1) ** 0.5
    return vectors * scale if factors else vectors


class Kernel(NamedTuple):
    manifold: Manifold
    sample: SelfTrainingSample


class Learner:
    """`sounds` may be a function that gives them, to be called only if they are needed.

    `plain` leaves out the neighbour graph, albums, artists and self-training, which gives RLS.
    """

    def __init__(self, sounds: Sounds | Callable[[], Sounds], *, plain: bool = False) -> None:
        self._sounds, self.plain = sounds, plain
        self._kernels: dict[str, Kernel] = {}

    @cached_property
    def sounds(self) -> Sounds:
        return self._sounds() if callable(self._sounds) else self._sounds

    @cached_property
    def crude(self) -> bool:
        """Whether the vectors lack the descriptor. Whoever knows can set this, and spare the loading of the sounds."""
        return "descriptor" not in self.sounds.columns

    def guess(self, labels: TrainingLabels, others: NDArray | None = None) -> Verdict | None:
        """A guess for every track, in the codes of `labels`. None unless they name two genres, NONE being one.

        `others` are another method's probabilities, a column for each distinct main genre by rising code.
        Its choices are then the ones that get a confidence.
        """
        if len(np.unique(labels.codes)) < 2:
            return None
        level = partial(judge, rounds=0 if self.plain else ROUNDS, crude=self.crude)
        return guess_by_levels(*self.kernel(labels), labels, others, level)

    def kernel(self, labels: TrainingLabels) -> Kernel:
        """The half of LapRLS that needs the labels only to weigh the measures."""
        rows, codes = labels.main()
        parents = np.r_[labels.parents, np.full(codes.max(initial=0) + 2, -1)].astype(np.intp)
        while (parents[codes] >= 0).any():  # The broadest genres decide, as they would without sub-genres.
            codes = np.where(parents[codes] >= 0, parents[codes], codes)
        few = len(rows) < weights.FEWEST_LABELS
        return self._kernel({} if few else self._factors(rows, np.unique(codes, return_inverse=True)[1]))

    def _factors(self, rows: NDArray, codes: NDArray) -> dict[str, float]:
        some = sample_rows(len(rows), weights.MOST_LABELS)
        return weights.adapt_weights(self.sounds.vectors[rows[some]], self.sounds.columns, codes[some])

    def _kernel(self, factors: dict[str, float]) -> Kernel:
        if repr(factors) not in self._kernels:
            manifold = self._fit(factors)
            self._kernels[repr(factors)] = Kernel(manifold, SelfTrainingSample.of(manifold))
        return self._kernels[repr(factors)]

    def _fit(self, factors: dict[str, float]) -> DenseManifold:
        sounds = self.sounds.unrelated() if self.plain else self.sounds
        vectors = reweighted(sounds.vectors, sounds.columns, factors)
        graph = adjacency(sounds.neighbours, sounds.weights)
        return fit_manifold(vectors, graph, sounds.groups, smoothing=0 if self.plain else SMOOTHING)
