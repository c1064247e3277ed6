"""The learner for a library. What needs no labels is kept in the file, so that one more label costs little."""

from dataclasses import fields

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.learn.groups import Groups, likeness
from organizer.learn.learner import Kernel, Learner, Sounds
from organizer.learn.manifold import Manifold
from organizer.learn.spread import SelfTrainingSample
from organizer.library.predict.analysed import AnalysedTracks, digest
from organizer.library.predict.space import SMALL, features_for, space_of, space_stamp
from organizer.library.store import Library, derived, revisions

# The mean cosine that a folder's tracks need if nothing else says that they are an album.
_ALBUM_LIKENESS = 0.15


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


def sounds_of(library: Library, db: Connection, analysed: AnalysedTracks) -> Sounds:
    space, albums = space_of(library, db, analysed), analysed.albums
    if analysed.presumed.any():
        alike = np.bincount(albums + 1, likeness(space.vectors, albums)) / np.maximum(np.bincount(albums + 1), 1)
        albums = np.where(analysed.presumed & (alike[albums + 1] < _ALBUM_LIKENESS), -1, albums)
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
        weighting = [(measure, float(factor)) for measure, factor in factors.items()]
        stamp = digest(sounds, analysed.albums, analysed.artists, analysed.presumed, weighting)

        def build(_old: derived.Arrays) -> derived.Arrays:
            manifold = self._fit(factors)
            return {
                "features": manifold.features.astype(np.float16),
                "crowding": manifold.crowding,
                **vars(manifold.groups),
            }

        def unpack(stored: derived.Arrays) -> Kernel:
            groups = Groups(*(stored[each.name] for each in fields(Groups)))
            manifold = Manifold(stored["features"].astype(np.float32), groups, stored["crowding"])
            return Kernel(manifold, SelfTrainingSample.of(manifold))

        return derived.current(library, self._db, "plain kernel" if self.plain else "kernel", stamp, build, unpack)
