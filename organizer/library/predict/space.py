"""Every analysed track as a vector, and the neighbour graph between them, kept up to date in the library."""

import threading
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.features.layout import RECORD
from organizer.library.predict.analysed import (
    AnalysedTracks,
    digest,
    in_chunks,
    load_analysed,
    read_analyses,
    read_deep,
    read_field,
    read_records,
)
from organizer.library.store import Library, derived
from organizer.similarity.geometry import sample_rows
from organizer.similarity.graph import EMD_SHORTLIST, SHORTLIST, exact_emds, neighbour_graph, with_exact_emd
from organizer.similarity.measures import WEIGHTS, Fusion
from organizer.similarity.neighbours import nearest

SMALL = 1000  # a library of up to this many tracks is always worked out afresh
DRIFT = 0.25  # a larger one, once this share of it has changed since its geometry was learned

_GEOMETRY_TRACKS = 3000


@dataclass(frozen=True)
class Space:
    stamp: str
    track_ids: NDArray[np.int64]  # rising; includes missing tracks
    vectors: NDArray[np.float32]
    neighbours: NDArray[np.int32]  # rows, closest first
    weights: NDArray[np.float32]  # of those edges; 0 where there is none
    fusion: Fusion


def build_lock(library: Library) -> threading.RLock:
    """Threads that need the same result wait for one of them to compute it."""
    return library.cache.setdefault("build lock", threading.RLock())


def measures_in_use(library: Library, analysed: AnalysedTracks) -> list[str]:
    wanted = library.settings.learn.measures
    has_deep = len(analysed.encoders) > 0
    measures: list[str] = [measure for measure in WEIGHTS if measure in wanted and (has_deep or measure != "deep")]
    if len(analysed.ids) and measures in ([], ["deep"]) and not analysed.deep.all():
        raise OrganizerError(
            "learn.measures names only 'deep', which not every track has. Run 'organizer scan --deep'."
        )
    return measures


def space_stamp(library: Library, analysed: AnalysedTracks) -> str:
    return digest(analysed.ids, analysed.sounds, measures_in_use(library, analysed))


def load_space(library: Library) -> Space:
    with build_lock(library), library.read() as db:
        return space_of(library, db, load_analysed(library, db))


def space_of(library: Library, db: Connection, analysed: AnalysedTracks) -> Space:
    stamp = space_stamp(library, analysed)

    def unpack(stored: derived.Arrays) -> Space:
        graph = neighbour_graph(stored["candidates"], stored["squares"])
        return Space(stamp, analysed.ids, stored["vectors"].astype(np.float32), *graph, Fusion.from_arrays(stored))

    return derived.current(library, db, "space", stamp, lambda old: _update(library, db, analysed, old), unpack)


def fit_fusion(library: Library, db: Connection, ids: NDArray, measures: list[str]) -> Fusion:
    sample = ids[sample_rows(len(ids), _GEOMETRY_TRACKS)]
    deep = read_deep(library, db, sample) if "deep" in measures else []
    records = read_records(library, db, sample) if len(ids) else np.ones(1, RECORD)  # any geometry suits no tracks
    return Fusion.fit(measures, records, deep)


def embed(library: Library, db: Connection, ids: NDArray, fusion: Fusion) -> NDArray[np.float32]:
    deep = "deep" in fusion.projections
    parts = [
        fusion.embed(read_records(library, db, chunk), read_deep(library, db, chunk) if deep else [])
        for chunk in in_chunks(ids)
    ]
    return np.vstack(parts)


def _update(library: Library, db: Connection, analysed: AnalysedTracks, old: derived.Arrays) -> derived.Arrays:
    """Place new and changed tracks among the others, or start again when the geometry has had its day."""
    measures = measures_in_use(library, analysed)
    size, recipe = len(analysed.ids), digest(measures)
    rows = before = np.zeros(0, int)
    changed = 0
    if size > SMALL and old.get("recipe") == recipe:
        _, rows, before = np.intersect1d(analysed.ids, old["ids"], assume_unique=True, return_indices=True)
        same = analysed.sounds[rows] == old["sounds"][before]
        rows, before = rows[same], before[same]
        changed = int(old["changed"]) + max(size, len(old["ids"])) - len(rows)
        if changed > DRIFT * size:
            rows, before, changed = rows[:0], before[:0], 0

    fusion = Fusion.from_arrays(old) if len(rows) else fit_fusion(library, db, analysed.ids, measures)
    width = EMD_SHORTLIST if measures == ["mfcc-emd"] else SHORTLIST
    vectors = np.zeros((size, sum(projection.axes.shape[1] for projection in fusion.projections.values())), np.float16)
    candidates, squares = np.zeros((size, width), np.int32), np.zeros((size, width), np.float32)
    if len(rows):
        moved = np.full(len(old["ids"]), -1)
        moved[before] = rows
        kept = moved[old["candidates"][before]]
        vectors[rows], candidates[rows] = old["vectors"][before], np.where(kept < 0, rows[:, None], kept)
        squares[rows] = np.where(kept < 0, np.inf, old["squares"][before])

    # Old tracks keep their shortlists. Edges count both ways, so the new tracks' own are enough to join them.
    if len(new := np.setdiff1d(np.arange(size), rows)):
        vectors[new] = embed(library, db, analysed.ids[new], fusion)
        candidates[new], squares[new] = shortlist(
            library, db, analysed.ids, vectors.astype(np.float32), fusion, new, width
        )
    graph = {"vectors": vectors, "candidates": candidates, "squares": squares}
    state = {"ids": analysed.ids, "sounds": analysed.sounds, "recipe": np.array(recipe), "changed": np.array(changed)}
    return graph | state | fusion.to_arrays()


def shortlist(
    library: Library, db: Connection, ids: NDArray, vectors: NDArray, fusion: Fusion, rows: NDArray, count: int
) -> tuple[NDArray, NDArray]:
    """The nearest tracks to each of `rows`, with fused squared distances that hold the exact EMD."""
    candidates, squares = nearest(vectors, rows, count)
    if "mfcc-emd" in fusion.projections:
        emds = exact_emds(rows, candidates, lambda needed: read_field(library, db, ids[needed], "signature"))
        squares = with_exact_emd(rows, candidates, squares, vectors[:, fusion.columns["mfcc-emd"]], emds)
    return candidates, squares


def features_for(library: Library, name: str) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """Track ids and one row for each: the fused vectors for "scan", the 388 raw values for "marsyas"."""
    if name == "scan":
        space = load_space(library)
        return space.track_ids, space.vectors
    with library.read() as db:
        found = read_analyses(library, db, name)
    if not found:
        raise OrganizerError("No track has the 388-value features yet. Run 'organizer scan --marsyas'.")
    return np.array(list(found)), np.frombuffer(b"".join(found.values()), np.float32).reshape(len(found), -1)
