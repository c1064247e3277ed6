"""Album and artist edges, in closed form.

Each track is joined to its album's hub and each album to its artist's, so there are as many edges as tracks. With
the hubs eliminated, smoothing over these edges is the matrix (I + L)⁻¹ = diag(own) + hubs hubsᵀ.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

# These five were chosen with benchmarks/accuracy.py, on collections with albums.
TIE = 0.85  # the share of a track's score that comes from its hub, if the track sounds like its fellows
LOOSEST = 0.15  # that share, if it does not
ALBUM_TO_ARTIST = 3.0  # the weight of that edge
UNLIKE, ALIKE = -0.02, 0.1  # mean cosines with its fellows between which a track's tie grows

_CHUNK = 4096


def _membership(groups: NDArray, values: NDArray) -> csr_array:
    """(tracks, groups), with `values` where a track belongs. A group of -1 is none."""
    rows = np.flatnonzero(groups >= 0)
    return csr_array((values[rows], (rows, groups[rows])), shape=(len(groups), groups.max(initial=0) + 1))


def _totals(groups: NDArray, values: NDArray) -> NDArray:
    """For each track, the sum over its group."""
    return np.bincount(groups + 1, values)[groups + 1]


def _renumbered(groups: NDArray) -> NDArray:
    return np.where(groups >= 0, np.unique(groups, return_inverse=True)[1], -1)


def family_numbers(albums: NDArray, artists: NDArray) -> NDArray:
    """One number for all tracks that edges connect: those of an artist, or of an album without one."""
    return np.where(artists >= 0, 2 * artists, np.where(albums >= 0, 2 * albums + 1, -1 - np.arange(len(albums))))


def likeness(vectors: NDArray, groups: NDArray) -> NDArray:
    """The mean dot product of each track with the others of its group; 0 if there are none."""
    sums = _membership(groups, np.ones(len(groups), np.float32)).T @ vectors
    others = np.empty(len(groups), np.float32)
    for start in range(0, len(groups), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        others[chunk] = np.vecdot(vectors[chunk], sums[groups[chunk]] - vectors[chunk])
    return np.where(groups >= 0, others / np.maximum(_totals(groups, np.ones(len(groups))) - 1, 1), 0)


@dataclass(frozen=True)
class Groups:
    """Numbers of each track's album and artist (-1 for none), and its links to their hubs."""

    albums: NDArray
    artists: NDArray
    own: NDArray
    to_album: NDArray
    to_artist: NDArray

    @classmethod
    def join(cls, vectors: NDArray, albums: NDArray, artists: NDArray) -> Self:
        """Every track with an artist needs an album, if only one of its own, and an album has at most one artist."""
        # Sound can overrule an eclectic artist: a track unlike its fellows is tied loosely.
        alike = np.maximum(likeness(vectors, albums), likeness(vectors, artists))
        tie = np.where(albums >= 0, LOOSEST + (TIE - LOOSEST) * np.clip((alike - UNLIKE) / (ALIKE - UNLIKE), 0, 1), 0)
        upwards = np.where(artists >= 0, ALBUM_TO_ARTIST, 0)
        precision = _totals(albums, tie) + upwards + 1e-12
        passed = tie * upwards / precision
        links = (1 - tie, tie / np.sqrt(precision), passed / np.sqrt(_totals(artists, passed) + 1e-12))
        return cls(albums, artists, *(link.astype(np.float32) for link in links))

    def __getitem__(self, rows: NDArray) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    @property
    def families(self) -> NDArray:
        return family_numbers(self.albums, self.artists)

    def in_batches(self) -> list[NDArray]:
        """All rows, a few thousand at a time, with no family divided."""
        order = np.argsort(families := self.families, kind="stable")
        starts = np.unique(np.searchsorted(families[order], families[order[::_CHUNK]]))
        return np.split(order, starts[1:])

    def hubs(self, like: Self | None = None) -> csr_array:
        """(tracks, hubs). The hubs of a selection of tracks line up with those of the whole given as `like`."""
        parts = [_membership(self.albums, self.to_album), _membership(self.artists, self.to_artist)]
        for part, numbers in zip(parts, (like.albums, like.artists) if like else (), strict=False):
            part.resize(len(self.own), numbers.max(initial=0) + 1)
        return hstack(parts, format="csr")

    def smooth(self, values: NDArray) -> NDArray:
        """(I + L)⁻¹ values, for tracks that make up whole families."""
        hubs = replace(self, albums=_renumbered(self.albums), artists=_renumbered(self.artists)).hubs()
        result = hubs @ (hubs.T @ values)
        result += self.own[:, None] * values
        return result

    def invert(self, scale: float, noise: NDArray) -> tuple[NDArray, csr_array]:
        """The inverse of `scale` times the smoothing matrix plus diag(noise), as diag(d) - V Vᵀ: returns d and V."""
        diagonal = 1 / (scale * self.own + noise)
        # Sherman and Morrison's update, for all albums at once and then for all artists.
        album = diagonal * self.to_album
        album /= np.sqrt(1 / scale + _totals(self.albums, album * self.to_album))
        artist = diagonal * self.to_artist - album * _totals(self.albums, album * self.to_artist)
        artist /= np.sqrt(1 / scale + _totals(self.artists, artist * self.to_artist))
        return diagonal, hstack([_membership(self.albums, album), _membership(self.artists, artist)], format="csr")
