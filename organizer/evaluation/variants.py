"""The contestants of an experiment: a method, its options, and the representation it learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from organizer.errors import OrganizerError
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.scores import Predictions
from organizer.genre_names import NONE as NO_GENRE
from organizer.learn.labelled import UNLABELLED
from organizer.learn.methods import make_classifier, make_regressor
from organizer.learn.training import NONE, TrainingLabels
from organizer.settings import LearnSettings

# "default" is the learner that gives a library its genres; the others are the papers' forms.
# It and "laprls-all" have the test tracks, unlabelled, in their graph. The others never see them.
GENRE_METHODS = ("nn", "rls", "laprls", "laprls-all", "svm", "gp", "self-taught", "default")
DISTANCE_METHODS = GENRE_METHODS[:4]
MOOD_METHODS = ("gp", "svr")
# These solve a system with a row and a column per example.
DENSE_METHODS = ("rls", "laprls", "laprls-all")
MAX_DENSE_EXAMPLES = 6000  # 288 MB a matrix

_GENRE_OPTIONS = {"gp": ("kernel", "likelihood", "inference"), "self-taught": ("dictionary",)}
_MOOD_OPTIONS = {"gp": ("kernel",)}


@dataclass
class Variant:
    features: str
    method: str
    options: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.method} ({', '.join(self.options.values())})" if self.options else self.method

    def as_json(self) -> dict[str, Any]:
        return {"features": self.features, "method": self.method, **self.options}

    def guess_genres(
        self, sound: Representation, examples: Examples, labelled: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> Predictions:
        """Genres for the rows in `test`, from the labels of the rows in `labelled`, which are among `train`."""
        if self.method == "default":
            return _by_default(sound, examples, labelled, test)
        shown = np.full(len(examples), UNLABELLED)
        shown[labelled] = examples.classes[labelled]
        rows = np.union1d(train, test) if self.method == "laprls-all" else train
        settings = replace(LearnSettings(), **self.options)  # type: ignore[arg-type]
        model = make_classifier(self.method.removesuffix("-all"), settings, precomputed=sound.kind == "distances")
        return Predictions(test, model.fit(sound.view(rows, rows), shown[rows]).predict(sound.view(test, rows)))

    def guess_moods(
        self, sound: Representation, ratings: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        model = make_regressor(self.method, **self.options)
        return np.column_stack(
            [model.fit(sound.matrix[train], values).predict(sound.matrix[test]) for values in ratings[train].T]
        )


def _by_default(sound: Representation, examples: Examples, labelled: np.ndarray, test: np.ndarray) -> Predictions:
    learner, rows = sound.learner(examples)
    none = examples.names.index(NO_GENRE) if NO_GENRE in examples.names else NONE
    pairs = np.array([(rows[row], code) for row in labelled for code in examples.labels[row]])
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    verdict = learner.guess(
        TrainingLabels(pairs[:, 0], np.where(pairs[:, 1] == none, NONE, pairs[:, 1]), examples.parents)
    )
    if verdict is None:
        raise OrganizerError("default needs labels of two genres in every training part. Add examples.")
    main, places = verdict.best[rows[test]], np.full(len(verdict.best), -1)
    places[rows[test]] = np.arange(len(test))
    further = np.column_stack([places[verdict.further.rows], verdict.further.codes])
    return Predictions(test, np.where(main == NONE, none, main), further[further[:, 0] >= 0])


Contest = Sequence[tuple[Representation, Sequence[Variant]]]


def choose_methods(
    asked: Sequence[str], options: Sequence[str], *, mood: bool, curves: bool, features: bool, measures: bool
) -> list[str]:
    """The methods asked for; else those whose `options` were given; else all, or for curves those of the paper.

    `features` and `measures` say which kinds of representation there are. What cannot work is refused by name.
    """
    known, owners = (MOOD_METHODS, _MOOD_OPTIONS) if mood else (GENRE_METHODS, _GENRE_OPTIONS)
    if mood and measures:
        raise OrganizerError("Mood is learned from --features, not from a --measure.")
    methods = list(dict.fromkeys("svr" if mood and method == "svm" else method for method in asked))
    if unknown := [method for method in methods if method not in known]:
        raise OrganizerError(f"{unknown[0]} does not learn {'mood' if mood else 'genre'}. Use {', '.join(known)}.")
    methods = methods or [method for method, keys in owners.items() if set(keys) & set(options)]
    for option in options:
        if not any(option in owners.get(method, ()) for method in methods):
            owner = next(method for method, keys in _GENRE_OPTIONS.items() if option in keys)
            raise OrganizerError(f"--{option} is only for --method {owner}{', and for genre' * mood}.")
    if not methods and not mood:
        usual = [*DISTANCE_METHODS, "default"] if curves else [method for method in known if method != "laprls-all"]
        return [method for method in usual if features or method in DISTANCE_METHODS]
    unable = [method for method in methods if method not in DISTANCE_METHODS]
    if measures and unable and (unable == methods or not features):
        hint = " The setting learn.measures chooses those of default." * (unable[0] == "default")
        raise OrganizerError(
            f"{unable[0]} learns from --features; only {', '.join(DISTANCE_METHODS)} can use a --measure.{hint}"
        )
    return methods or list(known)


def make_contest(
    sounds: Sequence[Representation], methods: Sequence[str], choices: Mapping[str, Sequence[str]], *, mood: bool
) -> Contest:
    """Each representation with the methods that can use it, in every combination of the choices that concern them."""
    size = len(sounds[0].matrix)
    if size > MAX_DENSE_EXAMPLES and (dense := [method for method in methods if method in DENSE_METHODS]):
        raise OrganizerError(
            f"The exact form of {dense[0]} takes at most {MAX_DENSE_EXAMPLES:,} examples, not {size:,}."
            " Pass --sample N, or choose another --method, such as default."
        )
    contest = []
    for sound in sounds:
        usable = [method for method in methods if sound.kind != "distances" or method in DISTANCE_METHODS]
        variants = []
        for method in usable:
            keys = (_MOOD_OPTIONS if mood else _GENRE_OPTIONS).get(method, ())
            for values in product(*(choices[key] for key in keys)):
                variants.append(Variant(sound.name, method, dict(zip(keys, values, strict=True))))
        contest.append((sound, variants))
    return contest
