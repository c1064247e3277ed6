"""Where each track lies on a flat map on which near means alike.

t-SNE places a sample of landmarks, and every other track goes among its nearest landmarks. The landmarks stay put
while the library grows a little, so the map remains familiar.
"""

from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.library.predict.space import Space, load_space
from organizer.library.store import Library, derived
from organizer.similarity.geometry import sample_rows
from organizer.similarity.neighbours import squared_distances

LANDMARKS = 1500
DRIFT = 0.25  # the share of tracks that may come or go before the landmarks are placed afresh

_ANCHORS = 8
_CHUNK = 5000


class Layout(NamedTuple):
    track_ids: NDArray[np.int64]  # rising; includes missing tracks
    points: NDArray[np.float32]  # (tracks, 2), from -1 to 1


def load_layout(library: Library) -> Layout:
    space = load_space(library)
    with library.read() as db:
        points = derived.current(library, db, "layout", space.stamp, partial(_update, space), itemgetter("points"))
    return Layout(space.track_ids, points)


def _update(space: Space, old: derived.Arrays) -> derived.Arrays:
    ids = space.track_ids
    if old and len(np.setxor1d(ids, old["ids"])) < DRIFT * len(old["ids"]) and np.isin(old["landmarks"], ids).all():
        kept, rows = old, np.searchsorted(ids, old["landmarks"])
    else:
        rows = sample_rows(len(ids), LANDMARKS)
        kept = {"ids": ids, "landmarks": ids[rows], "places": _place_landmarks(space.vectors[rows])}
    points = _place_among(space.vectors, rows, kept["places"])
    return kept | {"points": points}


def _place_landmarks(vectors: NDArray) -> NDArray[np.float32]:
    if len(np.unique(vectors, axis=0)) < 4:
        angles = np.linspace(0, 2 * np.pi, len(vectors), endpoint=False)
        return (np.c_[np.cos(angles), np.sin(angles)] / 2).astype(np.float32)
    from sklearn.manifold import TSNE

    places = TSNE(perplexity=min(25, (len(vectors) - 1) / 3), max_iter=400, random_state=0).fit_transform(vectors)
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return (places / np.abs(places).max()).astype(np.float32)


def _place_among(vectors: NDArray, rows: NDArray, places: NDArray) -> NDArray[np.float32]:
    if len(rows) == len(vectors):
        return places
    spacing = len(rows) ** -0.5
    # Tracks with the same landmarks would hide one another.
    points = np.random.default_rng(0).normal(0, spacing / 3, (len(vectors), 2)).astype(np.float32)
    count = min(_ANCHORS, len(rows))
    for start in range(0, len(vectors), _CHUNK):
        squares = squared_distances(vectors[start : start + _CHUNK], vectors[rows])
        anchors = np.argpartition(squares, count - 1)[:, :count]
        # Anchors far from the nearest one count little, or a track would land in the void between two islands.
        detours = np.square(places[anchors] - places[squares.argmin(axis=1), None]).sum(axis=2)
        weights = np.exp(-detours / (5 * spacing) ** 2) / (np.take_along_axis(squares, anchors, axis=1) + 1e-6)
        totals = weights.sum(axis=1, keepdims=True) + 1e-20
        points[start : start + _CHUNK] += np.einsum("ta,tad->td", weights / totals, places[anchors])
    points[rows] = places
    return points.clip(-1, 1)
