"""Do the labelled genres cover the library?

If they do, some mixture of the genres' mean features equals the mean of the unlabelled tracks, up to the noise of
having only a few labels. If a large genre has no label, no mixture comes close, and what is left over points to it.
The means are compared along the few directions in which the library varies most, since that is where genres differ.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.learn.balance import NOISE
from organizer.learn.manifold import Manifold, closeness
from organizer.learn.spread import AXES, Relatives, SelfTrainingSample, solve
from organizer.learn.training import FlatLabels
from organizer.similarity.geometry import sample_rows

_TRACKS_PER_AXIS = 6  # In a tiny library, the further directions each belong to a track or two.
_KIN = 0.5  # the correlation of two tracks of one artist along these directions
# Labels count as of one artist if one is among this share of the library that is nearest to the other. That finds
# only some such pairs, so each stands for three; set with the habit "artists" of benchmarks/habits.py.
_NEAR, _NEAR_KIN = 0.01, 3 * _KIN
_PAIRED, _PROBES = 200, 600  # labels, and tracks that show what is near; more would give no steadier figure
_MOST_TRACKS = 4000  # labelled, and unlabelled; with more the noise is far below any misfit that matters
_LABELS_COMPARED, _SUPPORTING = 48, 1000  # labels of a genre, and in all; more would give no steadier figures
_CHUNK = 2048  # tracks whose features stay in the processor's cache


class Misfit(NamedTuple):
    """Squared distances, in units of the library's own variance."""

    distance: float  # from the best mixture to the unlabelled tracks' mean
    noise: float  # what chance alone would leave, before any mixture is fitted
    direction: NDArray  # (features,): tracks with a large product with this are the ones left over


def nearest_mixture(points: NDArray) -> NDArray:
    """Weights that sum to 1 and bring the rows of `points` closest to 0, by Frank and Wolfe's method in pairs."""
    weights = np.full(len(points), 1 / len(points))
    mixture = weights @ points
    for _ in range(200 + len(points)):
        slopes = points @ mixture
        gains, loses = slopes.argmin(), np.where(weights > 0, slopes, -np.inf).argmax()
        if slopes[loses] - slopes[gains] < 1e-4:
            break
        way = points[gains] - points[loses]
        step = min(weights[loses], (slopes[loses] - slopes[gains]) / (way @ way))
        weights[gains], weights[loses], mixture = weights[gains] + step, weights[loses] - step, mixture + step * way
    return weights


def _telling_axes(sample: SelfTrainingSample, tracks: int) -> NDArray:
    """A direction counts by how far its variance stands out from the next ones'.

    It counts a little less than in proportion, so that the one largest genre does not drown all others.
    """
    count = min(AXES, max(1, tracks // _TRACKS_PER_AXIS))
    variances = sample.variances[:count]
    weights = (variances - sample.variances[count:].max(initial=0) + 1e-9) ** 0.75
    return sample.axes[:, :count] * np.sqrt(weights / weights.sum() / variances)


def _variance_of_mean(features: NDArray, families: NDArray, weights: NDArray, sample: SelfTrainingSample) -> float:
    """Of labels with these `features`, if one track's is 1. Their `families` are numbered from 0.

    People label whole albums. Where the files do not name them, it shows in labels that are each other's neighbours.
    """
    named = _KIN * (np.square(np.bincount(families, weights)).sum() - weights @ weights)
    some = sample_rows(len(features), _PAIRED)
    features, shares = features[some], weights[some] / (weights[some].sum() + 1e-12)
    others = sample.tracks.features[sample_rows(len(sample.rows), _PROBES)]
    nearest = max(2, round(_NEAR * len(others))) + 1  # One of them may be the label itself.
    reach = np.sort(features @ others.T)[:, -min(nearest, len(others)), None]
    near = (features @ features.T >= reach - 1e-6) & (families[some, None] != families[some])
    unnamed = _NEAR_KIN * (shares @ near @ shares - nearest / len(others))
    return float(weights @ weights + named + max(unnamed, 0))


def measure_misfit(manifold: Manifold, sample: SelfTrainingSample, labels: FlatLabels, unlabelled: NDArray) -> Misfit:
    axes = _telling_axes(sample, len(manifold))
    unlabelled = unlabelled[sample_rows(len(unlabelled), _MOST_TRACKS)]
    if not len(unlabelled):
        return Misfit(0, 1, np.zeros(len(axes), np.float32))
    labels = labels[sample_rows(len(labels), _MOST_TRACKS)]
    labelled = manifold[labels.rows]
    # A single label is too noisy to stand for a genre: it would fit any gap. It counts only if nothing else does.
    members = labels.members
    if labels.several:  # The tracks that have a genre as their main one are another sample than all that have it.
        members = np.c_[members, labels.codes[:, None] == np.arange(members.shape[1])]
    members = members[:, members.sum(axis=0) >= min(2, labels.counts.max())]
    # An artist with many labels tells little more than one with a few.
    _, families, sizes = np.unique(labelled.groups.families, return_inverse=True, return_counts=True)
    averages = members / (1 + _KIN * (sizes[families, None] - 1)).astype(np.float32)
    averages /= averages.sum(axis=0)
    points = averages.T @ (labelled.features @ axes) - manifold.features[unlabelled].mean(axis=0) @ axes
    shares = nearest_mixture(points)
    left_over, weights = -shares @ points, averages @ shares
    noise = _variance_of_mean(labelled.features, families, weights, sample) + 1 / len(unlabelled)
    return Misfit(float(left_over @ left_over), noise, (axes @ left_over).astype(np.float32))


def familiarity(manifold: Manifold, labels: FlatLabels, chosen: NDArray, direction: NDArray) -> NDArray:
    """(tracks, 3): what tells a track of its `chosen` genre from one whose genre has no label.

    The columns are the log density of that genre's labels around the track, against that of all tracks; its support,
    which is the fit to a target of 1 for every label; and how many deviations it lies along the misfit's `direction`.
    """
    # Support is not balanced: two labels must not make all of their genre look familiar.
    few = manifold[labels.rows[sample_rows(len(labels), _SUPPORTING)]]
    alpha, support = solve(few, np.ones((len(few), 1)), np.full(len(few), NOISE))
    linear, columns = np.c_[support, direction].astype(np.float32), np.empty((len(manifold), 3), np.float32)
    order = np.argsort(chosen, kind="stable")
    genres, starts = np.unique(chosen[order], return_index=True)
    for genre, guessed in zip(genres, np.split(order, starts[1:]), strict=True):
        labelled = labels.rows[labels.members[:, genre]]
        examples = manifold.features[labelled[sample_rows(len(labelled), _LABELS_COMPARED)]]
        for start in range(0, len(guessed), _CHUNK):
            features = manifold.features[rows := guessed[start : start + _CHUNK]]
            columns[rows, 0], columns[rows, 1:] = closeness(features, examples).mean(axis=1), features @ linear
    columns[:, 0] = np.log(columns[:, 0] / manifold.crowding + 0.05)
    Relatives(few.groups, alpha).add_to(columns[:, 1:2], manifold.groups)
    columns[:, 2] = (columns[:, 2] - columns[:, 2].mean()) / (columns[:, 2].std() + 1e-9)
    return columns
