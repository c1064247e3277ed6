"""The genres that the current labels and tracks give."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from organizer.arguments import one_of, public, whole_number
from organizer.errors import OrganizerError
from organizer.learn.learner import Learner
from organizer.learn.overlaps import find_overlaps
from organizer.learn.training import NONE, TrainingLabels
from organizer.learn.verdict import Verdict
from organizer.library.predict.analysed import AnalysedTracks, load_analysed
from organizer.library.predict.kernel import StoredLearner, feature_rows, sounds_of
from organizer.library.predict.space import build_lock
from organizer.library.predict.training import read_training_labels
from organizer.library.store import Library, derived, revisions
from organizer.library.store.genre_table import MAX_GENRES
from organizer.library.store.guessed import Doubt, FurtherGenres, GuessedGenres
from organizer.settings import Method

NEEDS_LABELS = "Nothing can be guessed until tracks of at least two genres are labelled and analysed."


@dataclass(frozen=True)
class Guesses(GuessedGenres):
    # (tracks, genres). A parent's column includes its sub-genres. What a row of the broadest genres lacks of 1 is
    # for "none of my genres" and for genres that have no label yet.
    probabilities: NDArray[np.float32]
    needs: str | None = None  # What it takes before anything can be guessed.
    accuracy: tuple[float, float, float] | None = None  # Of the guesses for unlabelled tracks: low, estimate, high.
    covered: bool = True  # False while much of the library seems to be of genres that have no label.
    # From 0 to 1, how likely each track is to be of such a genre; all 0 if `covered`.
    unexplained: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))


class GenreOverlap(NamedTuple):
    """Two genres that sound the same ("alike") or similar ("close"), or the first a narrow part of the second."""

    first: str
    second: str
    kind: Literal["alike", "inside", "close"]
    strength: float  # From 0 to 1.


class Learned(NamedTuple):
    """What the learner made of a library. Rows index `analysed`, and codes `genres`."""

    analysed: AnalysedTracks
    genres: list[str]
    labels: TrainingLabels
    verdict: Verdict | None  # None without labels of two genres.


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
    """Its probabilities, a column for each distinct main genre. It knows nothing of further genres or parents."""
    from organizer.learn.methods import make_classifier

    options = library.settings.learn
    rows, matrix = feature_rows(library, analysed)
    labelled, codes = training.main()
    targets = np.full(len(analysed.ids), -1)
    targets[labelled] = np.unique(codes, return_inverse=True)[1]
    model = make_classifier(method, options, standardise=options.features != "scan")
    try:
        model.fit(matrix, targets[rows])
    except ValueError as error:
        raise OrganizerError(f"The method '{method}' cannot be used here. {error}") from error
    probabilities = np.zeros((len(analysed.ids), targets.max() + 1), np.float32)
    probabilities[np.ix_(rows, model.classes_)] = model.predict_proba(matrix)
    return probabilities


def current_verdict(library: Library, method: str | None = None) -> Learned:
    method = one_of("method", method or library.settings.learn.method, get_args(Method))
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        key = (str(analysed.stamp), revisions(db)["labels"], method, repr(library.settings.learn))
        return derived.in_memory(library, "verdict", key, lambda: _learn(library, db, analysed, method))


def _learn(library: Library, db: Connection, analysed: AnalysedTracks, method: str) -> Learned:
    library.cache.pop("verdict", None)  # The old probabilities may take 100 MB.
    names, training = read_training_labels(db, analysed)
    if len(names) > MAX_GENRES:
        raise OrganizerError(f"At most {MAX_GENRES:,} genres can be told apart. Merge some: 'organizer genres'.")
    if len(np.unique(training.codes)) < 2:
        return Learned(analysed, names, training, None)
    others = None if method in ("laprls", "rls") else _by_other_method(library, analysed, training, method)
    learner, options = StoredLearner(library, db, analysed, plain=method == "rls"), library.settings.learn
    learner.crude = options.features != "scan" or "descriptor" not in options.measures
    return Learned(analysed, names, training, learner.guess(training, others))


@public
def guess_genres(library: Library, method: str | None = None) -> Guesses:
    analysed, names, training, verdict = current_verdict(library, method)
    here = slice(None) if analysed.present.all() else analysed.present
    ids = analysed.ids[here]
    if verdict is None:
        zeros, nothing = np.zeros(len(ids)), np.zeros((len(ids), len(names)), np.float32)
        return Guesses(
            names,
            ids,
            np.full(len(ids), NONE),
            zeros,
            zeros > 0,
            nothing,
            NEEDS_LABELS,
            unexplained=zeros.astype(np.float32),
        )
    given = dict(zip(*(column.tolist() for column in training.main()), strict=True))
    doubts = [
        Doubt(int(analysed.ids[row]), names[given[row]], names[guess], chance)
        for row, guess, chance, _ in verdict.doubts
        if NONE not in (given[row], guess)
    ]
    rows, *further = (column[analysed.present[verdict.further.rows]] for column in verdict.further)
    return Guesses(
        names,
        ids,
        verdict.best[here],
        verdict.confidence[here],
        verdict.confident[here],
        verdict.probabilities[here],
        accuracy=verdict.accuracy,
        covered=verdict.covered,
        unexplained=((1 - verdict.known[here]) * (not verdict.covered)).astype(np.float32),
        doubts=doubts,
        further=FurtherGenres(np.searchsorted(ids, analysed.ids[rows]), *further),
    )


def genre_overlaps(library: Library, method: str | None = None) -> list[GenreOverlap]:
    """The strongest first. No pair is a genre and one of its ancestors."""
    _, names, training, verdict = current_verdict(library, method)
    if verdict is None:
        return []

    def lineage(code: int) -> list[int]:
        return [] if code < 0 else [code, *lineage(training.parents[code])]

    rows, codes = training.main()
    return [
        GenreOverlap(names[first], names[second], kind, strength)
        for first, second, kind, strength in find_overlaps(
            verdict.spread.manifold, rows[codes != NONE], codes[codes != NONE]
        )
        if first not in lineage(second) and second not in lineage(first)
    ]


@public
def explain(library: Library, track_id: int, count: int = 5) -> list[tuple[int, float]]:
    """The labelled tracks that speak most for a track's guess, as (track id, share of all that speaks for it).

    For a sub-genre they are those that speak for its broadest ancestor.
    """
    track_id, count = whole_number("A track's id", track_id), whole_number("The count", count)
    analysed, _, _, verdict = current_verdict(library)
    if verdict is None or track_id not in analysed.ids:
        return []
    row, labelled = int(np.searchsorted(analysed.ids, track_id)), verdict.spread.labels.rows
    influences = verdict.spread.influences(row, int(verdict.chosen[row])) * (labelled != row)
    strongest = [i for i in np.argsort(-influences)[:count] if influences[i] > 0]
    return [(int(analysed.ids[labelled[i]]), float(influences[i] / influences.sum())) for i in strongest]
