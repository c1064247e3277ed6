"""The learner for a library. What needs no labels is kept in the file, so that one more label costs little."""

from dataclasses import fields
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.learn.groups import Groups, family_numbers, likeness
from organizer.learn.learner import Kernel, Learner, Sounds, reweighted
from organizer.learn.manifold import DenseManifold, FeatureMap, Manifold, RoundedRows
from organizer.learn.spread import SelfTrainingSample
from organizer.library.predict.analysed import AnalysedTracks, in_chunks
from organizer.library.predict.changes import SMALL, find_changes
from organizer.library.predict.space import features_for, space_of, space_stamp
from organizer.library.store import Library, derived, revisions

# The mean cosine that a folder's tracks need if nothing else says that they are an album: a little more than
# the likeness from which `groups` ties a track fully.
_ALBUM_LIKENESS = 0.15
_PER_TRACK = ("codes", "crowding", *(each.name for each in fields(Groups)))


def feature_rows(library: Library, analysed: AnalysedTracks) -> tuple[NDArray, NDArray]:
    """The rows of `analysed` that have the features of the setting `learn.features`, and those features."""
    ids, matrix = features_for(library, library.settings.learn.features)
    if not np.isin(analysed.ids[analysed.present], ids).all():
        raise OrganizerError(
            "The setting learn.features is 'marsyas', but not every track has those 388 values yet. "
            "Run 'organizer scan --marsyas', or set it back to 'scan'."
        )
    _, rows, found = np.intersect1d(analysed.ids, ids, assume_unique=True, return_indices=True)
    return rows, matrix[found]


def _real_albums(vectors: NDArray, albums: NDArray, presumed: NDArray) -> NDArray:
    """Without the folders that were presumed to be albums but do not sound like one."""
    if not presumed.any():
        return albums
    alike = np.bincount(albums + 1, likeness(vectors, albums)) / np.maximum(np.bincount(albums + 1), 1)
    return np.where(presumed & (alike[albums + 1] < _ALBUM_LIKENESS), -1, albums)


def _family_keys(analysed: AnalysedTracks) -> NDArray[np.uint64]:
    """For each track, a checksum of the sounds and the albums of all tracks of its artist, or else of its album."""

    def totals(groups: NDArray, values: NDArray) -> NDArray:
        numbers = np.unique(groups, return_inverse=True)[1]
        sums = np.zeros(len(numbers), np.uint64)
        np.add.at(sums, numbers, values)
        return sums[numbers]

    own = analysed.sounds + analysed.ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)  # copies differ too
    album = totals(family_numbers(analysed.albums, np.full(len(own), -1)), own)
    kind = (analysed.presumed + 2 * (analysed.albums >= 0) + 4 * (analysed.artists >= 0)).astype(np.uint64)
    return totals(family_numbers(analysed.albums, analysed.artists), (own | np.uint64(1)) * (album + kind))


def _pack(manifold: DenseManifold, steps: NDArray) -> derived.Arrays:
    """The features become the codes of `RoundedRows`."""
    codes = np.empty(manifold.features.shape, np.int8)
    for rows in in_chunks(np.arange(len(codes))):
        codes[rows] = np.rint(manifold.features[rows] / steps).clip(-127, 127)
    return {"codes": codes, "crowding": manifold.crowding, **vars(manifold.groups)}


def sounds_of(library: Library, db: Connection, analysed: AnalysedTracks) -> Sounds:
    space = space_of(library, db, analysed)
    albums = _real_albums(space.vectors, analysed.albums, analysed.presumed)
    if library.settings.learn.features == "scan":
        groups = Groups.join(space.vectors, albums, analysed.artists)
        return Sounds(space.vectors, space.neighbours, space.weights, space.fusion.columns, groups)

    from organizer.learn.scaling import Standardiser

    rows, matrix = feature_rows(library, analysed)
    vectors = np.zeros((len(analysed.ids), matrix.shape[1]), np.float32)  # A missing track may lack the values.
    vectors[rows] = Standardiser().fit_transform(matrix)
    return Sounds.of_vectors(vectors, albums, analysed.artists)


class StoredLearner(Learner):
    """Its rows are those of `analysed`. It is of use while the transaction `db` lasts."""

    def __init__(self, library: Library, db: Connection, analysed: AnalysedTracks, *, plain: bool = False) -> None:
        super().__init__(lambda: sounds_of(library, db, analysed), plain=plain)
        self._library, self._db, self._analysed = library, db, analysed

    def _factors(self, rows: NDArray, codes: NDArray) -> dict[str, float]:
        """A large library weighs the measures again only when the number of labels has changed by a half."""
        if len(self._analysed.ids) <= SMALL:
            return super()._factors(rows, codes)
        stored = derived.load(self._db, "weights")
        if stored and 1 / 1.5 < len(rows) / stored["labels"] < 1.5:
            return dict(zip(stored["measures"].tolist(), stored["factors"].tolist(), strict=True))
        factors = super()._factors(rows, codes)
        arrays = {"labels": len(rows), "measures": list(factors), "factors": np.array(list(factors.values()), float)}
        derived.save(self._library, "weights", arrays)
        return factors

    def _kernel(self, factors: dict[str, float]) -> Kernel:
        library, analysed = self._library, self._analysed
        # Only the counter of all changes to tracks and analyses follows the 388 values.
        sounds = (
            space_stamp(library, analysed)
            if library.settings.learn.features == "scan"
            else revisions(self._db)["tracks"]
        )
        factors = {measure: float(factor) for measure, factor in factors.items()}  # as they come back from the file
        stamp = derived.digest(sounds, analysed.albums, analysed.artists, analysed.presumed, factors)

        def unpack(stored: derived.Arrays) -> Kernel:
            groups = Groups(*(stored[each.name] for each in fields(Groups)))
            manifold = Manifold(RoundedRows(stored["codes"], stored["steps"]), groups, stored["crowding"])
            return Kernel(manifold, SelfTrainingSample.of(manifold))

        name = "plain kernel" if self.plain else "kernel"
        return derived.current(library, self._db, name, stamp, partial(self._update, factors), unpack)

    def _update(self, factors: dict[str, float], old: derived.Arrays) -> derived.Arrays:
        """Compute the features of the artists that have changed, or all of them when much has changed."""
        space, analysed = space_of(self._library, self._db, self._analysed), self._analysed
        # The 388 values are scaled anew whenever a track changes.
        on_scan = self._library.settings.learn.features == "scan"
        recipe = derived.digest(space.fusion_stamp if on_scan else revisions(self._db)["tracks"], factors)
        changes = find_changes(old, recipe, analysed.ids, _family_keys(analysed))
        if changes.afresh:
            manifold = self._fit(factors)
            assert manifold.feature_map
            steps = (np.maximum(manifold.features.max(axis=0), -manifold.features.min(axis=0)) + 1e-9) / 127
            return _pack(manifold, steps) | {"steps": steps} | manifold.feature_map.to_arrays() | changes.state

        arrays = old | {name: changes.carry(old.pop(name)) for name in _PER_TRACK} | changes.state
        # Albums and artists are numbered anew with every change.
        for name, numbers in ("albums", analysed.albums), ("artists", analysed.artists):
            arrays[name] = np.where(arrays[name] < 0, -1, numbers)
        if len(rows := changes.rows):
            vectors, nobody = space.half_precision[rows].astype(np.float32), np.full(len(rows), -1)
            albums = _real_albums(vectors, analysed.albums[rows], analysed.presumed[rows])
            groups = Groups.join(vectors, *((nobody, nobody) if self.plain else (albums, analysed.artists[rows])))
            manifold = FeatureMap.from_arrays(old)(reweighted(vectors, space.fusion.columns, factors), groups)
            for name, values in _pack(manifold, old["steps"]).items():
                arrays[name][rows] = values
        return arrays
