"""The unlabelled tracks most worth labelling next, and the record of which were asked about."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
from sqlalchemy import exists, insert, literal, select

from organizer.arguments import public, track_id_list, whole_number
from organizer.learn.active import plan_questions
from organizer.library.predict import current_verdict
from organizer.library.predict.kernel import StoredLearner
from organizer.library.predict.space import build_lock
from organizer.library.store import Library
from organizer.library.store.errors import LibraryError
from organizer.library.store.schema import labels, questions, tracks


class Question(NamedTuple):
    track_id: int
    kind: Literal["teach", "check"]  # Chosen for what its label would teach, or drawn by lot to measure the guesses.


@public
def suggest_tracks(
    library: Library, count: int, skip: Collection[int] = (), pending: Collection[int] = ()
) -> list[int]:
    """The ids of the tracks that `next_questions` gives. The library remembers that they were asked about."""
    asked = next_questions(library, count, skip, pending)
    record_questions(library, asked)
    return [question.track_id for question in asked]


def next_questions(
    library: Library, count: int, skip: Collection[int] = (), pending: Collection[int] = ()
) -> list[Question]:
    """In the order in which to ask them. No track is missing, in `skip`, or a copy of another or of a labelled track.

    Tracks in `pending` are about to be labelled, and count as if they were.
    """
    count, skip, pending = whole_number("The count", count), track_id_list(skip), track_id_list(pending)
    with build_lock(library):
        analysed, _, training, verdict = current_verdict(library, "laprls")
        settled = np.union1d(training.rows, np.flatnonzero(np.isin(analysed.ids, pending)))
        allowed = np.flatnonzero(
            analysed.present & ~np.isin(analysed.ids, skip) & ~np.isin(analysed.sounds, analysed.sounds[settled])
        )
        allowed = allowed[np.unique(analysed.sounds[allowed], return_index=True)[1]]
        if len(allowed) < 2:
            return [Question(id_, "teach") for id_ in analysed.ids[allowed[:count]].tolist()]
        if verdict:
            manifold = verdict.spread.manifold
        else:
            with library.read() as db:
                manifold = StoredLearner(library, db, analysed).kernel(training).manifold
    # Seeded by the labels, so that asking again without answering draws the same lots.
    allowed = np.random.default_rng(analysed.sounds[settled].sum()).permutation(allowed)
    rows, checking = plan_questions(manifold, verdict, settled, allowed, count)
    pairs = zip(analysed.ids[rows].tolist(), checking, strict=True)
    return [Question(id_, "check" if check else "teach") for id_, check in pairs]


def record_questions(library: Library, asked: Iterable[Question]) -> None:
    """Call this before their answers are stored. A library that cannot be written to remembers nothing."""
    with suppress(LibraryError), library.write() as db:
        for track_id, kind in asked:
            unlabelled = select(tracks.c.id, literal(kind)).filter_by(id=track_id)
            unlabelled = unlabelled.where(~exists().where(labels.c.track_id == track_id))
            db.execute(insert(questions).prefix_with("OR REPLACE").from_select(["track_id", "kind"], unlabelled))
