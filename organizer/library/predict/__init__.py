"""The genres that the current labels and tracks give."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.learn.learner import Learner
from organizer.learn.training import TrainingLabels
from organizer.learn.verdict import Verdict
from organizer.library.predict.analysed import AnalysedTracks, load_analysed
from organizer.library.predict.kernel import StoredLearner, feature_rows, sounds_of
from organizer.library.predict.space import build_lock
from organizer.library.store import Library, derived, revisions
from organizer.library.store.genre_table import MAX_GENRES
from organizer.library.store.schema import genres, labels


class Doubt(NamedTuple):
    """A label that the other labels contradict."""

    track_id: int
    label: str
    guess: str
    confidence: float


class FurtherGenres(NamedTuple):
    """Guessed genres besides each track's main one, the likelier first. All arrays are (n,).

    `rows`: indices into `Guesses.track_ids`. `codes`: indices into `Guesses.genres`.
    """

    rows: NDArray[np.intp] = np.zeros(0, np.intp)
    codes: NDArray[np.intp] = np.zeros(0, np.intp)
    confidence: NDArray[np.float64] = np.zeros(0)
    confident: NDArray[np.bool_] = np.zeros(0, bool)


@dataclass(frozen=True)
class Guesses:
    """One entry for each analysed track that is not missing, labelled ones too, by rising id."""

    genres: list[str]
    track_ids: NDArray[np.int64]
    best: NDArray[np.intp]  # places in `genres`; -1 when nothing can be guessed
    confidence: NDArray[np.float64]
    confident: NDArray[np.bool_]
    probabilities: NDArray[np.float32]  # (tracks, genres); what a row lacks of 1 is for genres with no label yet
    needs: str | None = None
    accuracy: tuple[float, float, float] | None = None  # of the guesses for unlabelled tracks: low, estimate, high
    doubts: list[Doubt] = field(default_factory=list)
    further: FurtherGenres = FurtherGenres()
    covered: bool = True  # False while much of the library seems to be of genres that have no label
    # From 0 to 1, how far each track belongs to that music. Empty without guesses.
    unexplained: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))


class Learned(NamedTuple):
    """What the learner made of a library. Rows index `analysed`, and codes `genres`."""

    analysed: AnalysedTracks
    genres: list[str]
    labels: TrainingLabels
    verdict: Verdict | None  # None without labels of two genres


def read_training_labels(db: Connection, analysed: AnalysedTracks) -> tuple[list[str], TrainingLabels]:
    """The names of the genres, and the labels of the analysed tracks."""
    pairs = db.execute(
        select(labels.c.track_id, labels.c.genre_id).where(labels.c.position == 0, labels.c.genre_id.is_not(None))
    ).all()
    ids, genre_ids = (np.array([pair[side] for pair in pairs], np.int64) for side in (0, 1))
    _, rows, usable = np.intersect1d(analysed.ids, ids, assume_unique=True, return_indices=True)
    used, codes = np.unique(genre_ids[usable], return_inverse=True)
    names = {row.id: row.name for row in db.execute(select(genres))}
    return [names[id_] for id_ in used.tolist()], TrainingLabels(rows, codes)


def default_learner(library: Library) -> tuple[NDArray[np.int64], Learner]:
    """The ids of the analysed tracks, rising, and a learner for them that takes any labels and stores nothing."""
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        return analysed.ids, Learner(sounds_of(library, db, analysed))


def warm_up(library: Library) -> None:
    """Do the work that the first guess after a scan would otherwise wait for."""
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        if len(analysed.ids) > 1 and library.settings.learn.features == "scan":
            StoredLearner(library, db, analysed).kernel(read_training_labels(db, analysed)[1])


def _by_other_method(library: Library, analysed: AnalysedTracks, training: TrainingLabels, method: str) -> NDArray:
    from organizer.learn.methods import make_classifier

    options = library.settings.learn
    rows, matrix = feature_rows(library, analysed)
    targets = np.full(len(analysed.ids), -1)
    targets[training.rows] = training.codes
    model = make_classifier(method, options, standardise=options.features != "scan")
    try:
        model.fit(matrix, targets[rows])
    except ValueError as error:
        raise OrganizerError(f"The method '{method}' cannot be used here. {error}") from error
    probabilities = np.zeros((len(analysed.ids), targets.max() + 1), np.float32)
    probabilities[np.ix_(rows, model.classes_)] = model.predict_proba(matrix)
    return probabilities


def current_verdict(library: Library, method: str | None = None) -> Learned:
    method = method or library.settings.learn.method
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        key = (str(analysed.stamp), revisions(db)["labels"], method, repr(library.settings.learn))
        return derived.in_memory(library, "verdict", key, lambda: _learn(library, db, analysed, method))


def _learn(library: Library, db: Connection, analysed: AnalysedTracks, method: str) -> Learned:
    names, training = read_training_labels(db, analysed)
    if len(names) > MAX_GENRES:
        raise OrganizerError(f"At most {MAX_GENRES:,} genres can be told apart. Merge some: 'organizer genres'.")
    if len(names) < 2:
        return Learned(analysed, names, training, None)
    others = None if method in ("laprls", "rls") else _by_other_method(library, analysed, training, method)
    verdict = StoredLearner(library, db, analysed, plain=method == "rls").guess(training, others)
    return Learned(analysed, names, training, verdict)


def guess_genres(library: Library, method: str | None = None) -> Guesses:
    analysed, names, training, verdict = current_verdict(library, method)
    here = analysed.present
    if verdict is None:
        size = int(here.sum())
        needs = "Nothing can be guessed until tracks of at least two genres are labelled and analysed."
        nothing = np.zeros((size, len(names)), np.float32)
        return Guesses(
            names, analysed.ids[here], np.full(size, -1), np.zeros(size), np.zeros(size, bool), nothing, needs
        )
    code_of = dict(zip(training.rows.tolist(), training.codes.tolist(), strict=True))
    doubts = [Doubt(int(analysed.ids[row]), names[code_of[row]], names[guess], p) for row, guess, p in verdict.doubts]
    arrays = (verdict.best, verdict.confidence, verdict.confident, verdict.probabilities)
    best, confidence, confident, probabilities = (array[here] for array in arrays)
    return Guesses(
        names,
        analysed.ids[here],
        best,
        confidence,
        confident,
        probabilities,
        None,
        verdict.accuracy,
        doubts,
        unexplained=np.zeros(len(best), np.float32),
    )


def explain(library: Library, track_id: int, count: int = 5) -> list[tuple[int, float]]:
    """The labelled tracks that speak most for a track's guess, as (track id, share of all that speaks for it)."""
    analysed, _, training, verdict = current_verdict(library)
    if verdict is None or track_id not in analysed.ids:
        return []
    row = int(np.searchsorted(analysed.ids, track_id))
    influences = verdict.spread.influences(row, int(verdict.best[row])) * (training.rows != row)
    strongest = [i for i in np.argsort(-influences)[:count] if influences[i] > 0]
    return [(int(analysed.ids[training.rows[i]]), float(influences[i] / influences.sum())) for i in strongest]
