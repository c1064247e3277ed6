"""Which genres the sound cannot tell apart, from the mean features of their labels."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from organizer.learn.manifold import Manifold
from organizer.similarity.geometry import sample_rows

# Likeness is 1 for two names of one genre, and about 0 for unrelated genres. On real music, the two halves of a
# genre mostly reach ALIKE, and the neighbours that get confused (pop and rock, house and techno) reach CLOSE.
ALIKE, CLOSE = 0.8, 0.4
# A genre inside another is so much more distinct, and both have so many artists. With less, neighbours passed too.
_NARROWER, _FEWEST_TO_NEST = 2.5, 15
_FEWEST = 4  # artists of a genre; with fewer, its mean says too little
_MOST_ENTRIES = 20_000


class Overlap(NamedTuple):
    first: int
    second: int
    kind: Literal["alike", "inside", "close"]  # "inside": the first is a narrow part of the second.
    strength: float  # from 0 to 1


def find_overlaps(manifold: Manifold, rows: NDArray, codes: NDArray) -> list[Overlap]:
    """The strongest first. `rows` and `codes` are the labelled tracks and their main genres, from 0."""
    some = sample_rows(len(rows), _MOST_ENTRIES)
    tracks, (genres, codes) = manifold[rows[some]], np.unique(codes[some], return_inverse=True)
    # An artist counts once for a genre, so that a genre's likeness to itself is that between different artists.
    keys, units, sizes = np.unique(
        tracks.groups.families * len(genres) + codes, return_inverse=True, return_counts=True
    )
    means = csr_array(((1 / sizes[units]).astype(np.float32), (units, np.arange(len(units))))) @ tracks.features
    genre_of = keys % len(genres)
    counts = np.bincount(genre_of)
    sums = csr_array((np.ones(len(keys), np.float32), (genre_of, np.arange(len(keys))))) @ means
    products = sums @ sums.T / np.outer(counts, counts)
    own = (np.vecdot(sums, sums) - np.bincount(genre_of, np.vecdot(means, means))) / np.maximum(
        counts * (counts - 1), 1
    )
    # The noise in these products, added below, keeps two vague genres from seeming alike by chance.
    own = np.maximum(own, 0) + 0.1 / counts
    likeness = 2 * products / (own[:, None] + own)
    inside = (own[:, None] > _NARROWER * own) & (products > own) & (np.minimum.outer(counts, counts) >= _FEWEST_TO_NEST)
    usable = np.outer(counts >= _FEWEST, counts >= _FEWEST)
    found = []
    for first, second in np.argwhere(usable & (likeness >= CLOSE) & (own[:, None] > own)):
        strength = min(float(likeness[first, second]), 1)
        kind: Literal["alike", "inside", "close"] = (
            "inside" if inside[first, second] else "alike" if strength >= ALIKE else "close"
        )
        found.append(Overlap(int(genres[first]), int(genres[second]), kind, strength))
    return sorted(found, key=lambda overlap: -overlap.strength)
