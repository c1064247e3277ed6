"""Every analysed track as a vector, and the neighbour graph between them, kept up to date in the library."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.features.layout import RECORD
from organizer.library.predict.analysed import (
    AnalysedTracks,
    in_chunks,
    load_analysed,
    read_analyses,
    read_deep,
    read_field,
    read_measured,
    read_records,
)
from organizer.library.predict.changes import find_changes
from organizer.library.store import Library, derived
from organizer.similarity.emd import Solver, by_simplex
from organizer.similarity.geometry import sample_rows
from organizer.similarity.graph import (
    EMD_SHORTLIST,
    EXACT_EMD_FROM,
    SHORTLIST,
    exact_emds,
    neighbour_graph,
    with_exact_emd,
)
from organizer.similarity.measures import WEIGHTS, Fusion
from organizer.similarity.neighbours import nearest

_GEOMETRY_TRACKS = 3000  # about ten for each dimension of a vector


@dataclass(frozen=True)
class Space:
    """A row is a track. What takes long to unpack in a large library is unpacked when it is first used."""

    stamp: str
    track_ids: NDArray[np.int64]  # rising; includes missing tracks
    fusion: Fusion
    fusion_stamp: str  # stays the same while tracks are only placed among the others
    half_precision: NDArray[np.float16]  # the vectors as they are stored
    candidates: NDArray[np.int32]  # each track's shortlist
    squares: NDArray[np.float32]

    @cached_property
    def vectors(self) -> NDArray[np.float32]:
        return self.half_precision.astype(np.float32)

    @cached_property
    def _graph(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        return neighbour_graph(self.candidates, self.squares)

    @property
    def neighbours(self) -> NDArray[np.int32]:
        """(tracks, neighbours): rows, closest first."""
        return self._graph[0]

    @property
    def weights(self) -> NDArray[np.float32]:
        """Of the edges to `neighbours`; 0 where there is none."""
        return self._graph[1]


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
    return derived.digest(analysed.ids, analysed.sounds, measures_in_use(library, analysed))


def load_space(library: Library) -> Space:
    with build_lock(library), library.read() as db:
        return space_of(library, db, load_analysed(library, db))


def space_of(library: Library, db: Connection, analysed: AnalysedTracks) -> Space:
    stamp = space_stamp(library, analysed)

    def unpack(stored: derived.Arrays) -> Space:
        arrays = (stored[name] for name in ("vectors", "candidates", "squares"))
        return Space(stamp, analysed.ids, Fusion.from_arrays(stored), str(stored["fusion stamp"]), *arrays)

    return derived.current(library, db, "space", stamp, lambda old: _update(library, db, analysed, old), unpack)


def fit_fusion(library: Library, db: Connection, ids: NDArray, measures: list[str]) -> Fusion:
    sample = ids[sample_rows(len(ids), _GEOMETRY_TRACKS)]
    deep = read_deep(library, db, sample) if "deep" in measures else []
    records = read_records(library, db, sample) if len(ids) else np.ones(1, RECORD)  # any geometry suits no tracks
    return Fusion.fit(measures, records, deep)


def embed(library: Library, db: Connection, ids: NDArray, fusion: Fusion) -> NDArray[np.float32]:
    deep = "deep" in fusion.projections
    parts = [
        fusion.embed(read_measured(library, db, chunk), read_deep(library, db, chunk) if deep else [])
        for chunk in in_chunks(ids)
    ]
    return np.vstack(parts)


def _update(library: Library, db: Connection, analysed: AnalysedTracks, old: derived.Arrays) -> derived.Arrays:
    """Place new and changed tracks among the others, or start again when much has changed."""
    measures, ids = measures_in_use(library, analysed), analysed.ids
    changes = find_changes(old, derived.digest(measures, analysed.encoders), ids, analysed.sounds)
    width, new = EMD_SHORTLIST if measures == ["mfcc-emd"] else SHORTLIST, changes.rows
    if changes.afresh:
        fusion, fusion_stamp = fit_fusion(library, db, ids, measures), np.array(space_stamp(library, analysed))
        vectors = np.zeros((len(ids), max(span.stop for span in fusion.columns.values())), np.float16)
        candidates, squares = np.zeros((len(ids), width), np.int32), np.zeros((len(ids), width), np.float32)
    else:
        fusion, fusion_stamp, vectors = Fusion.from_arrays(old), old["fusion stamp"], changes.carry(old.pop("vectors"))
        moved = np.full(len(old["ids"]) + 1, -1, np.int32)
        moved[changes.before] = np.arange(len(ids))
        kept = moved[changes.carry(old["candidates"])]
        candidates = np.where(kept < 0, np.arange(len(ids), dtype=np.int32)[:, None], kept)
        squares = np.where(kept < 0, np.inf, changes.carry(old["squares"]))

    # Old tracks keep their shortlists. Edges count both ways, so the new tracks' own are enough to join them.
    for chunk in in_chunks(new):
        vectors[chunk] = embed(library, db, ids[chunk], fusion)
    if len(new):
        solver = by_simplex if fusion.weights.get("mfcc-emd", 0) >= EXACT_EMD_FROM else None
        candidates[new], squares[new] = shortlist(library, db, ids, vectors, fusion, new, width, solver)
    graph = {"vectors": vectors, "candidates": candidates, "squares": squares, "fusion stamp": fusion_stamp}
    return graph | changes.state | fusion.to_arrays()


def shortlist(
    library: Library,
    db: Connection,
    ids: NDArray,
    vectors: NDArray,
    fusion: Fusion,
    rows: NDArray,
    count: int,
    solver: Solver | None,
) -> tuple[NDArray, NDArray]:
    """The nearest tracks to each of `rows`, and their fused squared distances. With a `solver`, the EMD is exact."""
    candidates, squares = nearest(vectors, rows, count)
    if solver and "mfcc-emd" in fusion.projections:
        emds = exact_emds(rows, candidates, lambda needed: read_field(library, db, ids[needed], "signature"), solver)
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
