"""The label-free half of LapRLS for this library, kept up to date so that one more label costs little."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.learn import weights
from organizer.learn.groups import Groups, likeness
from organizer.learn.manifold import SMOOTHING, Manifold, adjacency, fit_manifold
from organizer.learn.spread import SelfTrainingSample
from organizer.library.predict.analysed import AnalysedTracks, digest
from organizer.library.predict.space import SMALL, Space, space_of, space_stamp
from organizer.library.store import Library, derived
from organizer.similarity.geometry import sample_rows

_ALBUM_LIKENESS = 0.15  # the mean cosine that a folder's tracks need if nothing else says that they are an album


@dataclass(frozen=True)
class Kernel:
    stamp: str
    manifold: Manifold
    sample: SelfTrainingSample


def groups_of(space: Space, analysed: AnalysedTracks) -> Groups:
    albums = analysed.albums
    if analysed.presumed.any():
        alike = np.bincount(albums + 1, likeness(space.vectors, albums)) / np.maximum(np.bincount(albums + 1), 1)
        albums = np.where(analysed.presumed & (alike[albums + 1] < _ALBUM_LIKENESS), -1, albums)
    return Groups.join(space.vectors, albums, analysed.artists)


def _factors(
    library: Library, db: Connection, analysed: AnalysedTracks, rows: NDArray, codes: NDArray
) -> dict[str, float]:
    """The measures' weights. A large library looks at them again only when its labels have changed by a half."""
    if len(rows) < weights.FEWEST_LABELS:
        return {}
    stored = derived.load(db, "weights") if len(analysed.ids) > SMALL else {}
    if stored and 1 / 1.5 < len(rows) / stored["labels"] < 1.5:
        return dict(zip(stored["measures"].tolist(), stored["factors"].tolist(), strict=True))
    space, some = space_of(library, db, analysed), sample_rows(len(rows), weights.MOST_LABELS)
    factors = weights.adapt_weights(space.vectors[rows[some]], space.fusion.columns, codes[some])
    if len(analysed.ids) > SMALL:
        arrays = {"labels": len(rows), "measures": list(factors), "factors": np.array(list(factors.values()), float)}
        derived.save(library, "weights", arrays)
    return factors


def _build(space: Space, analysed: AnalysedTracks, factors: dict[str, float], *, plain: bool) -> derived.Arrays:
    scale = np.ones(space.vectors.shape[1], np.float32)
    for measure, span in space.fusion.columns.items():
        scale[span] = factors.get(measure, 1) ** 0.5
    nobody = np.full(len(analysed.ids), -1)
    groups = Groups.join(space.vectors, nobody, nobody) if plain else groups_of(space, analysed)
    graph = adjacency(space.neighbours, space.weights)
    manifold = fit_manifold(space.vectors * scale, graph, groups, smoothing=0 if plain else SMOOTHING)
    return {"features": manifold.features.astype(np.float16), "crowding": manifold.crowding, **vars(groups)}


def kernel_of(
    library: Library, db: Connection, analysed: AnalysedTracks, rows: NDArray, codes: NDArray, *, plain: bool = False
) -> Kernel:
    """`plain` leaves out the graph and the albums, which gives RLS."""
    name, factors = "plain kernel" if plain else "kernel", _factors(library, db, analysed, rows, codes)
    weighting = [(measure, float(factor)) for measure, factor in factors.items()]
    stamp = digest(space_stamp(library, analysed), analysed.albums, analysed.artists, analysed.presumed, weighting)

    def build(_old: derived.Arrays) -> derived.Arrays:
        return _build(space_of(library, db, analysed), analysed, factors, plain=plain)

    def unpack(stored: derived.Arrays) -> Kernel:
        groups = Groups(*(stored[each.name] for each in fields(Groups)))
        manifold = Manifold(stored["features"].astype(np.float32), groups, stored["crowding"])
        return Kernel(stamp, manifold, SelfTrainingSample.of(manifold))

    return derived.current(library, db, name, stamp, build, unpack)
