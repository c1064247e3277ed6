"""The contestants of an experiment: a method, its options, and the representation it learns from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import numpy as np

from organizer.errors import OrganizerError
from organizer.evaluation.examples import Representation
from organizer.learn.labelled import UNLABELLED
from organizer.learn.methods import make_classifier, make_regressor
from organizer.settings import LearnSettings

# "laprls-all" is LapRLS with the test tracks, unlabelled, in its graph. The other methods never see them.
GENRE_METHODS = ("nn", "rls", "laprls", "laprls-all", "svm", "gp", "self-taught")
DISTANCE_METHODS = GENRE_METHODS[:4]
MOOD_METHODS = ("gp", "svr")
# These solve a system with a row and a column per example.
DENSE_METHODS = ("rls", "laprls", "laprls-all")
MAX_DENSE_EXAMPLES = 6000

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
        self, sound: Representation, labels: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        """Genres for the rows in `test`, from the `labels` (-1 where withheld) of the rows in `train`."""
        shown = np.full(len(labels), UNLABELLED)
        shown[train] = labels[train]
        rows = np.union1d(train, test) if self.method == "laprls-all" else train
        settings = replace(LearnSettings(), **self.options)  # type: ignore[arg-type]
        model = make_classifier(self.method.removesuffix("-all"), settings, precomputed=sound.kind == "distances")
        return model.fit(sound.view(rows, rows), shown[rows]).predict(sound.view(test, rows))

    def guess_moods(
        self, sound: Representation, ratings: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> np.ndarray:
        model = make_regressor(self.method, **self.options)
        return np.column_stack(
            [model.fit(sound.matrix[train], values).predict(sound.matrix[test]) for values in ratings[train].T]
        )


Contest = Sequence[tuple[Representation, Sequence[Variant]]]


def choose_methods(asked: Sequence[str], *, mood: bool, curves: bool) -> list[str]:
    """The methods asked for, or else all: for learning curves, all those of the paper."""
    known = MOOD_METHODS if mood else GENRE_METHODS
    methods = list(dict.fromkeys("svr" if mood and method == "svm" else method for method in asked))
    if unknown := [method for method in methods if method not in known]:
        raise OrganizerError(f"{unknown[0]} does not learn {'mood' if mood else 'genre'}. Use {', '.join(known)}.")
    if methods or mood:
        return methods or list(known)
    return list(DISTANCE_METHODS) if curves else [method for method in known if method != "laprls-all"]


def make_contest(
    sounds: Sequence[Representation], methods: Sequence[str], choices: Mapping[str, Sequence[str]], *, mood: bool
) -> Contest:
    """Each representation with the methods that can use it, in every combination of the choices that concern them."""
    size = len(sounds[0].matrix)
    if size > MAX_DENSE_EXAMPLES and (dense := [method for method in methods if method in DENSE_METHODS]):
        raise OrganizerError(
            f"The exact form of {dense[0]} takes at most {MAX_DENSE_EXAMPLES:,} examples, not {size:,}."
            " Pass --sample N, or choose another --method."
        )
    contest = []
    for sound in sounds:
        usable = [method for method in methods if sound.kind != "distances" or method in DISTANCE_METHODS]
        if not usable:
            raise OrganizerError(f"Only {', '.join(DISTANCE_METHODS)} can use a --measure; the others take --features.")
        variants = []
        for method in usable:
            keys = (_MOOD_OPTIONS if mood else _GENRE_OPTIONS).get(method, ())
            for values in product(*(choices[key] for key in keys)):
                variants.append(Variant(sound.name, method, dict(zip(keys, values, strict=True))))
        contest.append((sound, variants))
    return contest
