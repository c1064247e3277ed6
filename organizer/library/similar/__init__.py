"""Distances between tracks, by one measure or by all."""

from typing import cast

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.features.packing import Field
from organizer.library.predict.analysed import AnalysedTracks, load_analysed, read_field
from organizer.library.predict.space import Space, build_lock, embed, fit_fusion, shortlist, space_of
from organizer.library.store import Library
from organizer.similarity.emd import by_pyemd
from organizer.similarity.graph import exact_emds
from organizer.similarity.neighbours import nearest, squared_distances

_SPARE = 200  # candidates beyond those asked for, from which the exact measure chooses


def _vectors(library: Library, db: Connection, analysed: AnalysedTracks, space: Space, measure: str) -> NDArray:
    if measure == "deep" and not analysed.deep.all() and measure not in space.fusion.projections:
        raise OrganizerError("Not every track has the deep measure yet. Run 'organizer scan --deep'.")
    if measure in space.fusion.projections:
        return space.fusion.part(space.vectors, measure)
    return embed(library, db, analysed.ids, fit_fusion(library, db, analysed.ids, [measure]))


def _exact(library: Library, db: Connection, ids: NDArray, vectors: NDArray, measure: str, count: int) -> NDArray:
    """From the first `count` of `ids` to all of them, in the measure's own units."""
    if measure == "mfcc-emd":
        everyone = np.broadcast_to(np.arange(len(ids)), (count, len(ids)))
        return exact_emds(np.arange(count), everyone, lambda needed: read_field(library, db, ids[needed], "signature"))
    if measure in ("fluctuation", "histogram"):
        vectors = read_field(library, db, ids, cast(Field, measure)).reshape(len(ids), -1)
    return np.sqrt(squared_distances(vectors[:count].astype(float), vectors.astype(float)))


def distances(library: Library, measure: str, track_ids: NDArray) -> NDArray:
    """The full matrix between some analysed tracks. `measure` may also be "fused"."""
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        space = space_of(library, db, analysed)
        vectors = space.vectors if measure == "fused" else _vectors(library, db, analysed, space, measure)
        ids = np.asarray(track_ids)
        matrix = _exact(library, db, ids, vectors[np.searchsorted(analysed.ids, ids)], measure, len(ids))
    np.fill_diagonal(matrix, 0)
    return matrix


def similar_tracks(library: Library, track_id: int, count: int, measure: str | None = None) -> list[tuple[int, float]]:
    """The nearest tracks that are not missing, as (track id, distance)."""
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        if track_id not in analysed.ids:
            raise OrganizerError("That track has not been analysed yet. Run 'organizer scan'.")
        space = space_of(library, db, analysed)
        usable = np.flatnonzero(analysed.present | (analysed.ids == track_id))
        ids = analysed.ids[usable]
        seed, wanted = np.searchsorted(ids, [track_id]), min(count + _SPARE, len(ids) - 1)
        if not wanted:
            return []
        if measure is None:
            vectors = space.half_precision[usable]
            found, squares = shortlist(library, db, ids, vectors, space.fusion, seed, wanted, by_pyemd)
            apart = np.sqrt(squares[0])
        else:
            vectors = _vectors(library, db, analysed, space, measure)[usable]
            found = nearest(vectors, seed, wanted)[0]
            rows = np.r_[seed, found[0]]
            apart = _exact(library, db, ids[rows], vectors[rows], measure, 1)[0, 1:]
    return [(int(ids[found[0, place]]), float(apart[place])) for place in np.argsort(apart, kind="stable")[:count]]
