"""The unlabelled tracks most worth labelling next."""

from collections.abc import Collection

import numpy as np

from organizer.learn.active import choose
from organizer.library.predict import current_verdict
from organizer.library.predict.kernel import StoredLearner
from organizer.library.predict.space import build_lock
from organizer.library.store import Library


def suggest_tracks(
    library: Library, count: int, skip: Collection[int] = (), pending: Collection[int] = ()
) -> list[int]:
    """Track ids, best first. None of them is missing, in `skip`, or a copy of another or of a labelled track.

    Tracks in `pending` are about to be labelled, and count as if they were.
    """
    with build_lock(library):
        analysed, _, training, verdict = current_verdict(library, "laprls")
        settled = np.union1d(training.rows, np.flatnonzero(np.isin(analysed.ids, list(pending))))
        allowed = np.flatnonzero(
            analysed.present & ~np.isin(analysed.ids, list(skip)) & ~np.isin(analysed.sounds, analysed.sounds[settled])
        )
        allowed = np.sort(allowed[np.unique(analysed.sounds[allowed], return_index=True)[1]])
        if len(allowed) < 2:
            return analysed.ids[allowed[:count]].tolist()
        if verdict:
            manifold = verdict.spread.manifold
        else:
            with library.read() as db:
                manifold = StoredLearner(library, db, analysed).kernel(training).manifold
    doubt = 1 - verdict.confidence if verdict else None
    return analysed.ids[choose(manifold, settled, allowed, count, doubt)].tolist()
