"""Estimators by the names that the settings and the command line use."""

from typing import Any

from sklearn.pipeline import make_pipeline

from organizer.learn.gp import GPClassifier, GPRegressor
from organizer.learn.neighbour import NearestNeighbour
from organizer.learn.scaling import Standardiser
from organizer.learn.self_taught import SelfTaughtClassifier
from organizer.learn.svm import SVMClassifier, SVMRegressor
from organizer.settings import LearnSettings


def make_classifier(
    name: str, options: LearnSettings | None = None, *, standardise: bool = False, precomputed: bool = False
) -> Any:
    """A scikit-learn classifier whose `fit` takes y = -1 for unlabelled rows.

    `standardise` is for raw features, such as the 388 values; the scan's vectors are already weighted.
    `precomputed` makes nn, rls and laprls take distances in place of vectors.
    """
    options = options or LearnSettings()
    if standardise and precomputed:
        raise ValueError("Distances cannot be standardised: pass either standardise or precomputed.")
    metric = "precomputed" if precomputed else "euclidean"
    model: Any
    if name in ("rls", "laprls"):
        from organizer.learn.laprls import RLS, LapRLS

        model = (RLS if name == "rls" else LapRLS)(metric=metric)
    elif name == "nn":
        model = NearestNeighbour(metric)
    elif precomputed:
        raise ValueError(f"Only nn, rls and laprls work on distances, not {name!r}.")
    elif name == "svm":
        model = SVMClassifier()
    elif name == "gp":
        model = GPClassifier(options.kernel, likelihood=options.likelihood, inference=options.inference)
    elif name == "self-taught":
        model = SelfTaughtClassifier(options.dictionary)
    else:
        raise ValueError(f"Unknown method {name!r}: use laprls, rls, nn, svm, gp or self-taught.")
    return make_pipeline(Standardiser(), model) if standardise else model


def make_regressor(name: str, kernel: str = "se") -> Any:
    """A scikit-learn regressor of one value: "gp", or its baseline "svr"."""
    if name not in ("gp", "svr"):
        raise ValueError(f"Unknown method {name!r}: use gp or svr.")
    return GPRegressor(kernel) if name == "gp" else SVMRegressor()
