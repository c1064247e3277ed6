"""Read a library's labels in the form that the learner takes."""

import numpy as np
from sqlalchemy import Connection, case, func, select

from organizer.learn.training import NONE, TrainingLabels
from organizer.library.predict.analysed import AnalysedTracks
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.schema import labels, questions

_OWN, _GROUP, _ADOPTED = range(3)  # the origins of labels, the most deliberate first
_PASSED_OVER = 0.25  # for each answer; passing over every other question at random makes it 0.5


def read_training_labels(db: Connection, analysed: AnalysedTracks) -> tuple[list[str], TrainingLabels]:
    """The genres that analysed tracks are labelled with and their ancestors, by name, and those labels.

    Copies of one recording teach only once, or each would vouch for the other when it is held out.
    """
    origin = case({"track": _OWN, "tags": _ADOPTED}, value=labels.c.origin, else_=_GROUP)
    query = select(labels.c.track_id, func.coalesce(labels.c.genre_id, 0), origin)
    found = db.execute(query.order_by(labels.c.track_id, labels.c.position)).all()
    ids, genre_ids, origins = (np.array([row[column] for row in found], np.int64) for column in range(3))
    here = np.isin(ids, analysed.ids)
    rows, genre_ids, origins = np.searchsorted(analysed.ids, ids[here]), genre_ids[here], origins[here]
    ranked = rows[np.argsort(origins, kind="stable")]
    kept = np.isin(rows, ranked[np.unique(analysed.sounds[ranked], return_index=True)[1]])
    rows, genre_ids, origins = rows[kept], genre_ids[kept], origins[kept]

    tree, given = GenreTree(db), np.unique(genre_ids[genre_ids > 0]).tolist()
    used = sorted({*given, *(above.id for id_ in given for above in tree.ancestors(id_))})
    code_of = {id_: code for code, id_ in enumerate(used)}
    kinds = dict(db.execute(select(questions.c.track_id, questions.c.kind).order_by(questions.c.id)).all())
    # A label that came with the track's folder or tags answers no question.
    own = rows[origins == _OWN]
    asked = own[np.isin(analysed.ids[own], list(kinds))]
    # Someone who passes over many questions has picked the rest. A list that was simply left off counts once.
    answered = np.isin(list(kinds), ids)
    if (answered[1:] & ~answered[:-1]).sum() > 1 + _PASSED_OVER * answered.sum():
        asked = asked[:0]
    return [tree.by_id[id_].name for id_ in used], TrainingLabels(
        rows,
        np.where(genre_ids > 0, np.searchsorted(used, genre_ids), NONE),
        parents=np.array([code_of.get(tree.by_id[id_].parent_id or 0, -1) for id_ in used], np.intp),
        adopted=rows[origins == _ADOPTED],
        asked=asked,
        checked=asked[[kinds[id_] == "check" for id_ in analysed.ids[asked].tolist()]],
    )
