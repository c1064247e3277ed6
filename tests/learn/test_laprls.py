"""The paper's closed form, and the low-rank form against it."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.kernel_ridge import KernelRidge

from organizer.learn import groups as group_edges
from organizer.learn.balance import balance, unfairness
from organizer.learn.groups import Groups
from organizer.learn.laprls import RLS, LapRLS
from organizer.learn.manifold import PRIVATE, Manifold, Nystroem, adjacency, deform, fit_manifold
from organizer.learn.spread import OFFSET, SelfTrainingSample, Spread, solve
from organizer.learn.training import FlatLabels, TrainingLabels
from organizer.similarity.graph import neighbour_graph
from organizer.similarity.neighbours import nearest

X = np.random.default_rng(0).normal(size=(40, 6)).astype(np.float32)
Y = np.r_[0, 1, 2, 0, 1, 2, 0, np.full(33, -1)]
LABELLED = np.arange(7)
TARGETS = np.where(Y[:, None] < 0, 0, np.where(Y[:, None] == np.arange(3), 1.0, -1.0))
NOBODY = np.full(40, -1)
ALBUMS = np.r_[np.arange(30) // 3, NOBODY[:10]]
ARTISTS = np.r_[np.arange(24) // 6, NOBODY[:16]]


def gaussian(a, b, sigma):
    return np.exp(-cdist(a, b, "sqeuclidean") / (2 * sigma**2))


def graph():
    return adjacency(*neighbour_graph(*nearest(X, np.arange(40), 16)))


def test_laprls_minimises_the_papers_objective():
    kernel = gaussian(X, X, 2)
    near = cdist(X, X).argsort(axis=1).argsort(axis=1)
    weights = kernel * ((near <= 6) | (near.T <= 6)) * (near > 0)
    laplacian = np.eye(40) - weights / np.sqrt(np.outer(weights.sum(axis=1), weights.sum(axis=1)))

    def objective(alpha):
        f = kernel @ alpha
        return np.square(TARGETS[:, 0] - f)[LABELLED].sum() + 0.1 * alpha @ f + 0.3 * f @ laplacian @ f

    alpha = minimize(objective, np.zeros(40), tol=1e-8).x
    outside = X[:5] + 0.3
    ours = LapRLS(sigma=2).fit(X, Y).genre_scores(outside)[:, 0]
    np.testing.assert_allclose(ours, gaussian(outside, X, 2) @ alpha, atol=1e-3)


def test_rls_is_kernel_ridge_regression():
    expected = KernelRidge(alpha=0.1, kernel="rbf", gamma=1 / 8).fit(X[LABELLED], TARGETS[LABELLED]).predict(X)
    np.testing.assert_allclose(RLS(sigma=2).fit(X, Y).genre_scores(X), expected, atol=1e-4)


@pytest.mark.parametrize("model", [RLS, LapRLS])
def test_distances_can_stand_for_vectors(model):
    expected = model().fit(X, Y).genre_scores(X)
    np.testing.assert_allclose(
        model(metric="precomputed").fit(cdist(X, X), Y).genre_scores(cdist(X, X)), expected, atol=1e-4
    )


def test_the_graph_carries_two_labels_along_two_moons():
    from sklearn.datasets import make_moons

    points, truth = make_moons(200, noise=0.05, random_state=0)
    labels = np.full(200, -1)
    labels[[np.argmin(points[:, 0]), np.argmax(points[:, 0])]] = [0, 1]
    assert (LapRLS(ridge=1e-4, smoothing=10, sigma=0.3).fit(points, labels).predict(points) == truth).mean() > 0.97
    assert (RLS(sigma=0.3).fit(points, labels).predict(points) == truth).mean() < 0.85


def test_the_deformed_kernel_gives_the_papers_closed_form():
    kernel, laplacian = gaussian(X, X, np.sqrt(X.var(axis=0).sum())), np.eye(40) - graph().toarray()
    ridge, smoothing = 0.2, 0.7
    system = (Y >= 0)[:, None] * kernel + ridge * np.eye(40) + smoothing * laplacian @ kernel
    expected = kernel @ np.linalg.solve(system, TARGETS)

    loners = Groups.join(X, NOBODY, NOBODY)
    features = np.matmul(*deform(Nystroem.fit(X, None), X, graph(), loners, smoothing / ridge))
    labelled = Manifold(features, loners, np.ones(40))[LABELLED]
    _, weights = solve(labelled, TARGETS[LABELLED], np.full(7, ridge - PRIVATE))
    np.testing.assert_allclose(features @ weights, expected, atol=1e-3)


def test_the_low_rank_kernel_is_close_to_the_exact_one():
    vectors = np.random.default_rng(0).normal(size=(600, 40)).astype(np.float32)
    features, apart = Nystroem.fit(vectors, 128)(vectors), ~np.eye(600, dtype=bool)
    assert features.shape[1] <= 128
    assert np.corrcoef((features @ features.T)[apart], gaussian(vectors, vectors, 40**0.5)[apart])[0, 1] > 0.97


def test_hubs_in_closed_form_are_hubs_in_the_laplacian():
    groups = Groups.join(X, ALBUMS, ARTISTS)
    weights = np.zeros((54, 54))
    weights[np.arange(30), 40 + ALBUMS[:30]] = (1 / groups.own - 1)[:30]
    weights[40 + ALBUMS[:24], 50 + ARTISTS[:24]] = group_edges.ALBUM_TO_ARTIST
    weights += weights.T
    system = np.diag(weights.sum(axis=1) + (np.arange(54) < 40)) - weights
    np.testing.assert_allclose(groups.smooth(np.eye(40)), np.linalg.inv(system)[:40, :40], atol=1e-5)


@pytest.mark.parametrize("rank", [8, None], ids=["more labels than features", "fewer"])
def test_scores_with_albums_are_those_of_the_dense_kernel(rank):
    manifold = fit_manifold(X, graph(), Groups.join(X, ALBUMS, ARTISTS), rank=rank)
    rows = np.array([0, 1, 3, 7, 8, 13, 20, 24, 25, 28, 33, 39])
    codes = np.array([0, 0, 1, 2, 0, 1, 0, 0, 1, 0, 0, 1])
    families = manifold.groups.families[rows]
    noise, height = balance(codes, families, unfairness(manifold.features[rows], codes, families, 40))
    kernel = manifold.features @ manifold.features.T + PRIVATE * manifold.groups.smooth(np.eye(40)) + OFFSET
    targets = np.eye(3)[codes] * height[:, None] - 1 / 3
    expected = kernel[:, rows] @ np.linalg.solve(kernel[np.ix_(rows, rows)] + np.diag(noise), targets)
    spread = Spread(manifold, SelfTrainingSample.of(manifold), FlatLabels.of(TrainingLabels(rows, codes)))
    ours = spread.scores(manifold, np.arange(40)).direct
    others = np.delete(np.arange(40), rows)
    np.testing.assert_allclose(ours[others], (expected - expected.mean(axis=1, keepdims=True))[others], atol=1e-4)


def test_batches_and_the_feature_map_give_the_features_of_one_whole_fit(monkeypatch):
    groups = Groups.join(X, ALBUMS, ARTISTS)
    whole = fit_manifold(X, graph(), groups, rank=8)
    family = np.r_[6:12, 27:30, 35]
    np.testing.assert_allclose(whole.feature_map(X[family], groups[family]).features, whole.features[family], atol=1e-4)
    monkeypatch.setattr(group_edges, "_CHUNK", 4)
    assert len(groups.in_batches()) > 5
    batched = fit_manifold(X, graph(), groups, rank=8).features
    np.testing.assert_allclose(batched @ batched.T, whole.features @ whole.features.T, atol=1e-4)
