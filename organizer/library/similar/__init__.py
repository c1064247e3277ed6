"""Distances between tracks, by one measure or by all."""

from collections.abc import Iterable
from typing import cast, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.arguments import one_of, public, track_id_list, whole_number
from organizer.errors import OrganizerError
from organizer.features.packing import Field
from organizer.library.predict.analysed import AnalysedTracks, load_analysed, read_field
from organizer.library.predict.space import build_lock, embed, fit_fusion, shortlist, space_of
from organizer.library.store import Library, Progress, derived
from organizer.settings import Measure
from organizer.similarity.emd import Solver, by_pyemd, earth_movers
from organizer.similarity.neighbours import nearest, squared_distances

MEASURES = (*get_args(Measure), "fused")

_SPARE = 200  # candidates beyond those asked for, from which the exact measure chooses


def _vectors(library: Library, db: Connection, analysed: AnalysedTracks, measure: str) -> NDArray:
    space = space_of(library, db, analysed)
    if measure == "fused":
        return space.half_precision
    if measure == "deep" and not analysed.deep.all() and measure not in space.fusion.projections:
        raise OrganizerError("Not every track has the deep measure yet. Run 'organizer scan --deep'.")
    if measure in space.fusion.projections:
        return space.fusion.part(space.vectors, measure)

    def unfused() -> NDArray:
        return embed(library, db, analysed.ids, fit_fusion(library, db, analysed.ids, [measure]))

    return derived.in_memory(library, "unfused vectors", (space.stamp, measure), unfused)


def _values(library: Library, db: Connection, analysed: AnalysedTracks, measure: str, rows: NDArray) -> NDArray:
    """What the exact form of a measure compares, for some rows of `analysed`."""
    if measure == "mfcc-emd":
        return read_field(library, db, analysed.ids[rows], "signature")
    if measure in ("fluctuation", "histogram"):
        return read_field(library, db, analysed.ids[rows], cast(Field, measure)).reshape(len(rows), -1).astype(float)
    return _vectors(library, db, analysed, measure)[rows].astype(float)


def _between(values: NDArray, rows: slice, measure: str, solver: Solver) -> NDArray:
    """From some `rows` of `_values` to all rows from the first of them on, in the measure's own units."""
    if measure != "mfcc-emd":
        return np.sqrt(squared_distances(values[rows], values[rows.start :]))
    result = np.zeros((len(values[rows]), len(values) - rows.start), np.float32)
    first, second = np.triu_indices(len(result), 1, result.shape[1])
    result[first, second] = earth_movers(values[rows.start :], first, second, solver)
    return result


def _rows_of(analysed: AnalysedTracks, track_ids: Iterable[int]) -> NDArray[np.intp]:
    ids = np.array(track_id_list(track_ids), np.int64)
    if len(unknown := np.setdiff1d(ids, analysed.ids)):
        raise OrganizerError(
            f"There is no analysed track with the id {unknown[0]}. If it is new, run 'organizer scan'."
        )
    return np.searchsorted(analysed.ids, ids)


@public
def distances(
    library: Library,
    measure: str,
    track_ids: Iterable[int],
    *,
    solver: Solver = by_pyemd,
    progress: Progress = lambda done, total: None,
) -> NDArray[np.float32]:
    """The symmetric matrix between some analysed tracks. The measure "fused" is that between the scan's vectors."""
    one_of("measure", measure, MEASURES)
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        if not len(rows := _rows_of(analysed, track_ids)):
            return np.zeros((0, 0), np.float32)
        values = _values(library, db, analysed, measure, rows)
    size, step = len(rows), 8 if measure == "mfcc-emd" else 512
    matrix = np.zeros((size, size), np.float32)
    for start in range(0, size, step):
        progress(size**2 - (size - start) ** 2, size**2)
        block = np.triu(_between(values, chunk := slice(start, start + step), measure, solver), 1)
        matrix[chunk, start:] = block
        matrix[start:, chunk] += block.T
    return matrix


@public
def similar_tracks(library: Library, track_id: int, count: int, measure: str | None = None) -> list[tuple[int, float]]:
    """The nearest tracks that are not missing, as (track id, distance). Without a `measure`, by all of them."""
    count = whole_number("count", count)
    if measure is not None:
        one_of("measure", measure, MEASURES)
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        _rows_of(analysed, [track_id])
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
            vectors = _vectors(library, db, analysed, measure)[usable]
            found = nearest(vectors, seed, wanted)[0]
            values = _values(library, db, analysed, measure, usable[np.r_[seed, found[0]]])
            apart = _between(values, slice(0, 1), measure, by_pyemd)[0, 1:]
    return [(int(ids[found[0, place]]), float(apart[place])) for place in np.argsort(apart, kind="stable")[:count]]
