"""How the learner behaves on made-up clusters. These are checks of its logic, not figures of accuracy."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from organizer.learn.active import choose
from organizer.learn.confidence import Correction, sigmoid
from organizer.learn.groups import Groups
from organizer.learn.manifold import adjacency, fit_manifold
from organizer.learn.spread import SelfTrainingSample
from organizer.learn.verdict import judge
from organizer.learn.weights import adapt_weights
from organizer.similarity.geometry import unit
from organizer.similarity.graph import neighbour_graph
from organizer.similarity.neighbours import nearest


def library(sizes, apart=0.6, artists=None):
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    vectors = apart * random.normal(size=(len(sizes), 48))[truth] + random.normal(size=(len(truth), 48))
    vectors = unit(vectors - vectors.mean(axis=0)).astype(np.float32)
    artists = np.full(len(truth), -1) if artists is None else artists
    graph = adjacency(*neighbour_graph(*nearest(vectors, np.arange(len(truth)), 16)))
    return fit_manifold(vectors, graph, Groups.join(vectors, artists, artists)), truth


def first(truth, counts):
    return np.concatenate([np.flatnonzero(truth == genre)[:count] for genre, count in enumerate(counts)])


def verdict_of(manifold, truth, counts):
    rows = first(truth, counts)
    return judge(manifold, SelfTrainingSample.of(manifold), rows, truth[rows])


def test_many_labels_of_one_genre_do_not_swallow_the_others():
    manifold, truth = library([80, 80, 80])
    best = verdict_of(manifold, truth, [40, 2, 2]).best
    assert all((best[truth == genre] == genre).mean() > 0.85 for genre in range(3))


def test_one_off_genres_among_many_labels_take_no_tracks():
    manifold, truth = library([100, 100, 100], apart=0.5)
    rows = np.arange(0, 300, 2)
    codes = truth[rows]
    codes[np.arange(8) * 18] = 3 + np.arange(8)
    verdict = judge(manifold, SelfTrainingSample.of(manifold), rows, codes)
    assert (verdict.best[1::2] < 3).mean() > 0.98
    assert verdict.confident[1::2].mean() > 0.6


def test_a_lopsided_library_stays_lopsided():
    manifold, truth = library([260, 20, 20])
    assert (verdict_of(manifold, truth, [5, 5, 5]).best == truth).mean() > 0.9


def test_a_genre_without_labels_is_left_unsure_and_asked_about():
    manifold, truth = library([60, 60, 60, 60], apart=0.8)
    verdict = verdict_of(manifold, truth, [6, 6, 6])
    assert verdict.confident[truth == 3].mean() < 0.1
    assert verdict.confident[truth < 3].mean() > 0.7
    rows = first(truth, [6, 6, 6])
    assert truth[choose(manifold, rows, np.delete(np.arange(240), rows), 1, 1 - verdict.confidence)] == [3]


def test_a_first_batch_covers_every_cluster():
    manifold, truth = library([60, 60, 60, 60, 60], apart=0.8)
    assert set(truth[choose(manifold, np.zeros(0, int), np.arange(300), 6)]) == set(range(5))


def test_labels_that_mean_nothing_give_no_confidence():
    manifold, _ = library([80, 80, 80])
    random = np.random.default_rng(1)
    rows = random.permutation(240)[:60]
    verdict = judge(manifold, SelfTrainingSample.of(manifold), rows, random.integers(3, size=60))
    assert np.delete(verdict.confident, rows).mean() < 0.02
    assert verdict.accuracy[0] < 1 / 3 < verdict.accuracy[2]


def test_a_wrong_label_is_pointed_out_and_does_little_harm():
    manifold, truth = library([80, 80, 80], apart=0.8)
    rows = first(truth, [8, 8, 8])
    verdict = judge(manifold, SelfTrainingSample.of(manifold), rows, np.r_[1, truth[rows[1:]]])
    assert [doubt[:2] for doubt in verdict.doubts] == [(0, 0)]
    assert (verdict.best == truth).mean() > 0.97


def test_artists_help():
    alone, truth = library([80, 80, 80], apart=0.25)
    related, _ = library([80, 80, 80], apart=0.25, artists=np.arange(240) % 8 + 8 * truth)
    accuracy = [(verdict_of(manifold, truth, [5, 5, 5]).best == truth).mean() for manifold in (alone, related)]
    assert accuracy[1] > accuracy[0] + 0.1


def test_sound_overrules_an_eclectic_artist():
    artists = np.full(240, -1)
    artists[[0, 1, 50, 51, 52, 53, 120, 121]] = 0
    manifold, truth = library([80, 80, 80], apart=1.0, artists=artists)
    assert verdict_of(manifold, truth, [5, 5, 5]).best[[50, 120, 121]].tolist() == [0, 1, 1]


def test_the_correction_approaches_logistic_regression():
    random = np.random.default_rng(0)
    odds = random.normal(1, 2, 1000)
    right = random.random(1000) < sigmoid(0.6 * odds - 0.8)
    correction, plain = Correction.fit(odds, right, np.ones(1000)), LogisticRegression(C=1e6).fit(odds[:, None], right)
    assert correction.mean == pytest.approx([plain.intercept_[0], plain.coef_[0, 0]], abs=0.06)
    assert correction.bar < Correction.fit(odds[:0], odds[:0] > 0, odds[:0]).bar


@pytest.mark.parametrize(("telling", "raised"), [("rhythm", ["rhythm"]), ("timbre", [])])
def test_a_measure_gains_weight_only_if_the_labels_follow_it(telling, raised):
    random = np.random.default_rng(0)
    columns, codes = {"timbre": slice(0, 60), "rhythm": slice(60, 70)}, np.arange(90) % 3
    vectors = random.normal(size=(90, 70))
    vectors[:, columns[telling]][:, :10] += 1.5 * random.normal(size=(3, 10))[codes]
    vectors[:, columns["rhythm"]] *= 0.15
    factors = adapt_weights(vectors, columns, codes)
    assert [name for name, factor in factors.items() if factor > 1] == raised
    assert adapt_weights(vectors[:20], columns, codes[:20]) == {}
