"""The unlabelled tracks most worth labelling next."""

from collections.abc import Collection

import numpy as np

from organizer.learn.active import choose
from organizer.library.kernel import kernel_of
from organizer.library.predict import current_verdict
from organizer.library.space import build_lock
from organizer.library.store import Library


def suggest_tracks(library: Library, count: int, skip: Collection[int] = ()) -> list[int]:
    """Track ids, best first. None of them is missing, in `skip`, or a copy of another or of a labelled track."""
    with build_lock(library):
        roll, lessons, verdict = current_verdict(library, "laprls")
        allowed = np.flatnonzero(
            roll.present & ~np.isin(roll.ids, list(skip)) & ~np.isin(roll.sounds, roll.sounds[lessons.rows])
        )
        allowed = np.sort(allowed[np.unique(roll.sounds[allowed], return_index=True)[1]])
        if len(allowed) < 2:
            return roll.ids[allowed[:count]].tolist()
        if verdict:
            manifold = verdict.spread.manifold
        else:
            with library.read() as db:
                manifold = kernel_of(library, db, roll, lessons.rows, lessons.codes).manifold
    return roll.ids[choose(manifold, lessons.rows, allowed, count, verdict and 1 - verdict.confidence)].tolist()
