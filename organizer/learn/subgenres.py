"""Genres within genres. The broadest genres are told apart first, then the sub-genres within each, and so on down.

So a label teaches all its ancestors, naming sub-genres costs the broad genres nothing, and the work grows with the
number of genres at each level and not with their total.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from organizer.learn.confidence import writing_bar
from organizer.learn.manifold import Manifold, closeness
from organizer.learn.several import Further
from organizer.learn.spread import SelfTrainingSample
from organizer.learn.training import NONE, FlatLabels, TrainingLabels
from organizer.learn.verdict import Doubt, Verdict
from organizer.similarity.geometry import sample_rows

# `verdict.judge` with its options set.
Judge = Callable[[Manifold, SelfTrainingSample, FlatLabels, NDArray | None], Verdict]

# A sub-genre replaces its parent only if both together are this likely, so that precision hardly falls.
_SURE_OF_BOTH = 0.88
# For the tracks of one genre, smaller samples than for the whole library keep twenty genres within a second.
_SAMPLE_TRACKS, _PROBES = 192, 32
_ENTRY = [("row", np.intp), ("code", np.intp), ("confidence", float), ("confident", bool)]


def _within(manifold: Manifold, rows: NDArray) -> Manifold:
    """Some tracks as if they were a library of their own: what they all share is taken out."""
    tracks = manifold[rows]
    features = tracks.features
    features -= features.mean(axis=0)
    features /= np.sqrt(np.vecdot(features, features))[:, None] + 1e-9
    probes = sample_rows(len(rows), _PROBES)
    near = closeness(features, features[probes])
    near[probes, np.arange(len(probes))] = 1  # A track does not crowd itself.
    return Manifold(features, tracks.groups, near.mean(axis=1))


class _Descent:
    """Codes index arrays with one more place at the end, where NONE and "no parent", both -1, fall."""

    def __init__(self, labels: TrainingLabels, others: NDArray | None, judge: Judge) -> None:
        self.labels, self.others, self.judge = labels, others, judge
        self.size = max(len(labels.parents), int(labels.codes.max()) + 1)
        self.parents = np.full(self.size + 1, -1)
        self.parents[: len(labels.parents)] = labels.parents

    def step_below(self, parent: int, codes: NDArray) -> tuple[NDArray, NDArray]:
        """Which `codes` lie in `parent`, and for each the child that it lies in, or `parent` if it is that itself."""
        while (rising := (codes != parent) & (self.parents[codes] != parent) & (self.parents[codes] >= 0)).any():
            codes = np.where(rising, self.parents[codes], codes)
        return (codes == parent) | (self.parents[codes] == parent), codes

    def below(self, parent: int) -> TrainingLabels:
        inside, codes = self.step_below(parent, self.labels.codes)
        # "House; Deep House" says no more than "Deep House".
        inside &= (codes != parent) | ~np.isin(self.labels.rows, self.labels.rows[inside & (codes != parent)])
        return replace(self.labels, rows=self.labels.rows[inside], codes=codes[inside])

    def opinions(self, parent: int, genres: NDArray, rows: NDArray | slice) -> NDArray | None:
        """Another method's probabilities for these children of `parent`."""
        if self.others is None:
            return None
        inside, codes = self.step_below(parent, np.unique(self.labels.main()[1]))
        summed = self.others[rows] @ (inside[:, None] & (codes[:, None] == genres)).astype(np.float32)
        return summed / (summed.sum(axis=1, keepdims=True) + 1e-12)

    def run(self, manifold: Manifold, sample: SelfTrainingSample) -> Verdict | None:
        # Ancestors that all labels share tell nothing apart.
        shared = [-1]
        while len(genres := np.unique(self.below(shared[-1]).codes)) == 1:
            if genres[0] == shared[-1]:
                return None
            shared.append(int(genres[0]))
        flat = FlatLabels.of(self.below(shared[-1]))
        top = self.judge(manifold, sample, flat, self.opinions(shared[-1], genres, slice(None)))
        self.manifold, self.entries = manifold, _entries(top, genres, np.arange(len(manifold)))
        self.doubts = [doubt._replace(guess=int(genres[doubt.guess])) for doubt in top.doubts]
        # By column, since each genre's is filled at another time.
        self.probabilities = np.zeros((len(manifold), self.size + 1), np.float32, order="F")
        self.probabilities[:, genres] = top.probabilities
        self.probabilities[:, shared[1:]] = top.known[:, None]
        for genre in genres[(genres != NONE) & (genres != shared[-1])]:
            self.refine(int(genre))

        main, further = self.entries[: len(manifold)], self.entries[len(manifold) :]
        if len(shared) > 1:
            unsure = ~main["confident"] | (main["confidence"] < _SURE_OF_BOTH)
            rising = unsure & (top.known >= writing_bar(top.known[unsure], top.coverage, flat))
            main["code"][rising], main["confidence"][rising], main["confident"][rising] = (
                shared[-1],
                top.known[rising],
                True,
            )
        worst = {doubt.row: doubt for doubt in sorted(self.doubts, key=lambda doubt: doubt.mistaken)}
        return replace(
            top,
            best=main["code"].copy(),
            confidence=main["confidence"].copy(),
            confident=main["confident"].copy(),
            probabilities=self.probabilities[:, :-1],
            further=Further(*(further[name].copy() for name, _ in _ENTRY)),
            doubts=sorted(worst.values(), key=lambda doubt: -doubt.mistaken),
        )

    def refine(self, parent: int) -> None:
        """Replace `parent` in the guesses by one of its children wherever that is sure."""
        if parent not in self.parents:
            return
        labels = self.below(parent)
        genres, places = np.unique(labels.codes), np.flatnonzero(self.entries["code"] == parent)
        if len(genres) == 1:
            self.entries["code"][places], self.probabilities[:, genres[0]] = genres[0], self.probabilities[:, parent]
        else:
            self.choose_among(parent, labels, genres, places)
        for genre in genres[genres != parent]:
            self.refine(int(genre))

    def choose_among(self, parent: int, labels: TrainingLabels, genres: NDArray, places: NDArray) -> None:
        rows = np.union1d(self.entries["row"][places], labels.rows)
        if len(rows) < 2:
            return
        tracks, flat = _within(self.manifold, rows), FlatLabels.of(labels)
        flat = replace(flat, rows=np.searchsorted(rows, flat.rows))
        sample = SelfTrainingSample.of(tracks, _SAMPLE_TRACKS)
        verdict = self.judge(tracks, sample, flat, self.opinions(parent, genres, rows))
        children = genres != parent
        chances = verdict.probabilities[:, children] * self.probabilities[rows, parent, None]
        self.probabilities[np.ix_(rows, genres[children])] = chances
        # A label that names only the parent has not denied any sub-genre, and the other way round.
        given = dict(zip(flat.rows.tolist(), genres[flat.codes].tolist(), strict=True))
        self.doubts += [
            Doubt(int(rows[row]), int(genres[guess]), chance, mistaken)
            for row, guess, chance, mistaken in verdict.doubts
            if parent not in (given[row], genres[guess])
        ]

        found, above = _entries(verdict, genres, rows), np.zeros(len(self.manifold), _ENTRY)
        above[self.entries["row"][places]] = self.entries[places]
        found["confidence"] *= above["confidence"][found["row"]]
        found["confident"] &= above["confident"][found["row"]] & (found["confidence"] >= _SURE_OF_BOTH)
        found["confident"] &= found["code"] != parent
        main, further = found[np.searchsorted(rows, self.entries["row"][places])], found[len(rows) :]
        self.entries[places[main["confident"]]] = main[main["confident"]]
        further = further[further["confident"] & np.isin(further["row"], main["row"][main["confident"]])]
        self.entries = np.concatenate([self.entries, further])


def _entries(verdict: Verdict, genres: NDArray, rows: NDArray) -> NDArray:
    """The main guess for each of `rows`, then all further ones."""
    entries, further = np.zeros(len(rows) + len(verdict.further.rows), _ENTRY), verdict.further
    entries["row"], entries["code"] = np.r_[rows, rows[further.rows]], genres[np.r_[verdict.best, further.codes]]
    entries["confidence"] = np.r_[verdict.confidence, further.confidence]
    entries["confident"] = np.r_[verdict.confident, further.confident]
    return entries


def guess_by_levels(
    manifold: Manifold, sample: SelfTrainingSample, labels: TrainingLabels, others: NDArray | None, judge: Judge
) -> Verdict | None:
    """Each guess is the most specific genre that is sure, or else the likeliest of the broadest genres."""
    return _Descent(labels, others, judge).run(manifold, sample)
