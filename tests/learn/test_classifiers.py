import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import skew
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.model_selection import cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from organizer.learn.gp import GPClassifier, GPRegressor
from organizer.learn.labelled import fair_sample
from organizer.learn.laprls import RLS, LapRLS
from organizer.learn.methods import make_classifier, make_regressor
from organizer.learn.neighbour import NearestNeighbour
from organizer.learn.scaling import Standardiser
from organizer.learn.self_taught import SelfTaughtClassifier
from organizer.learn.svm import SVMClassifier, SVMRegressor
from organizer.settings import LearnSettings

CHOICES = [
    ("nn", {}),
    ("svm", {}),
    ("gp", {}),
    ("gp", {"kernel": "lin+rq", "likelihood": "erf", "inference": "ep"}),
    *[("self-taught", {"dictionary": name}) for name in ("pca", "nmf", "sparse")],
]


@pytest.fixture(scope="module")
def blobs():
    return make_blobs(120, n_features=10, centers=3, cluster_std=1.0, random_state=0)


def keep_labels(y, counts):
    kept = np.concatenate([np.flatnonzero(y == code)[:count] for code, count in enumerate(counts)])
    return np.where(np.isin(np.arange(len(y)), kept), y, -1)


ON_DISTANCES = [LapRLS, RLS, NearestNeighbour]
ESTIMATORS = [
    *(kind(metric=metric) for kind in ON_DISTANCES for metric in ("euclidean", "precomputed")),
    LapRLS(radius=1.0),
    GPClassifier(),
    GPClassifier("lin+rq", likelihood="erf", inference="ep", optimise=False),
    GPClassifier(sparse_above=10, inducing=20, optimise=False),
    GPRegressor(),
    GPRegressor(sparse_above=10, inducing=100),
    SVMClassifier((3.0,)),
    SVMRegressor((3.0,)),
    *(SelfTaughtClassifier(dictionary) for dictionary in ("pca", "nmf", "sparse")),
    Standardiser(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learn_conventions(estimator):
    # That check ends with the classes -1 and 1. scikit-learn excuses its own semi-supervised estimators by name.
    exempt = {"check_classifiers_classes": "-1 marks an unlabelled row"}
    check_estimator(estimator, expected_failed_checks=exempt, on_skip=None)


@pytest.mark.parametrize("kind", ON_DISTANCES)
def test_cross_validation_on_distances_is_that_on_vectors(kind):
    X, y = load_iris(return_X_y=True)
    X += np.random.default_rng(0).normal(0, 1e-3, X.shape)  # Ties between neighbours would fall by rounding.
    scores = cross_val_score(kind(metric="precomputed"), cdist(X, X), y)
    assert scores.tolist() == cross_val_score(kind(), X, y).tolist() and scores.mean() > 0.9


def test_genres_may_be_names():
    model = GPClassifier().fit([[0], [1], [9], [10]], ["Folk", -1, -1, "Techno"])
    assert model.classes_.tolist() == model.predict([[1], [9]]).tolist() == ["Folk", "Techno"]


@pytest.mark.parametrize("counts", [(1, 1, 1), (1, 2, 30)])
@pytest.mark.parametrize(("name", "options"), CHOICES)
def test_few_or_lopsided_labels_are_enough_for_clear_genres(blobs, name, options, counts):
    X, y = blobs
    model = clone(make_classifier(name, LearnSettings(**options))).fit(X.astype(np.float32), keep_labels(y, counts))
    assert model.classes_.tolist() == [0, 1, 2]
    np.testing.assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(("name", "options"), CHOICES)
def test_identical_tracks_give_finite_probabilities(name, options):
    model = make_classifier(name, LearnSettings(**options), standardise=True).fit(np.ones((5, 3)), [0, 1, 1, -1, -1])
    assert np.isfinite(model.predict_proba(np.ones((2, 3)))).all()


@pytest.mark.parametrize("name", ["nn", "svm", "gp", "self-taught"])
def test_one_genre_is_refused(name):
    with pytest.raises(ValueError, match="at least two classes"):
        make_classifier(name).fit(np.eye(3), [0, 0, -1])


def test_nearest_neighbour_matches_scikit_learn_on_vectors_and_distances():
    X, y = make_blobs(80, centers=4, cluster_std=5, random_state=0)
    labels = keep_labels(y, [5] * 4)
    expected = KNeighborsClassifier(1).fit(X[labels >= 0], y[labels >= 0]).predict(X)
    np.testing.assert_array_equal(NearestNeighbour().fit(X, labels).predict(X), expected)
    distances = cdist(X, X)
    np.testing.assert_array_equal(NearestNeighbour("precomputed").fit(distances, labels).predict(distances), expected)


def test_svm_is_one_against_the_rest():
    X, y = make_blobs(90, centers=3, cluster_std=3, random_state=0)
    ours, theirs = SVMClassifier((10.0,)).fit(X, y), OneVsRestClassifier(SVC(C=10)).fit(X, y)
    np.testing.assert_allclose(ours.margins(X), theirs.decision_function(X), atol=1e-2)


def test_svm_tunes_c_and_its_probabilities_are_honest():
    X, y = make_moons(1000, noise=0.3, random_state=0)
    model = SVMClassifier((1e-3, 10.0)).fit(X[:200], y[:200])
    assert model.C_ == 10
    assert model.predict_proba(X[200:]).max(axis=1).mean() == pytest.approx(model.score(X[200:], y[200:]), abs=0.05)


def test_the_dictionary_comes_from_the_unlabelled_rows():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.normal(size=(40, 2)) * [1, 0.01], [[-1, -50], [1, 50]]])
    model = SelfTaughtClassifier(atoms=1).fit(X, [-1] * 40 + [0, 1])
    np.testing.assert_allclose(np.abs(model.dictionary_.components_), [[1, 0]], atol=0.01)


def test_a_fair_sample_keeps_shares_and_rare_genres():
    codes = np.repeat([0, 1, 2], [900, 99, 1])
    assert np.bincount(codes[fair_sample(codes, 50)]).tolist() == [44, 5, 1]


def test_standardiser_removes_skew_and_bounds_outliers():
    X = np.column_stack([np.random.default_rng(0).gamma(2, 1e4, 500), np.full(500, 7.0)])
    scaler = Standardiser().fit(X)
    scaled = scaler.transform(X)
    assert [scaled[:, 0].mean(), scaled[:, 0].std(), skew(scaled[:, 0])] == pytest.approx([0, 1, 0], abs=0.3)
    assert not scaled[:, 1].any()
    assert np.abs(scaler.transform([[-1e30, 1e30]])).max() == 8


@pytest.mark.parametrize("name", ["gp", "svr"])
def test_regressors_learn_values_on_any_scale(name):
    X = np.random.default_rng(0).uniform(-2, 2, (120, 2))
    y = 500 + 100 * np.sin(X[:, 0])
    assert make_regressor(name).fit(X[:80], y[:80]).score(X[80:], y[80:]) > 0.95
