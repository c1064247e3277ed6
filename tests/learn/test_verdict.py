"""How the learner behaves on made-up clusters. These are checks of its logic, not figures of accuracy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.linear_model import LogisticRegression

from organizer.learn.active import choose, plan_questions, worth_knowing
from organizer.learn.confidence import IF_COVERED, Correction, sigmoid, writing_bar
from organizer.learn.coverage import measure_misfit, nearest_mixture
from organizer.learn.learner import Learner, Sounds
from organizer.learn.overlaps import find_overlaps
from organizer.learn.training import NONE, FlatLabels, TrainingLabels
from organizer.learn.weights import adapt_weights


def library(sizes, apart=0.6, artists=None):
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    vectors = apart * random.normal(size=(len(sizes), 48))[truth] + random.normal(size=(len(truth), 48))
    return Learner(replace(Sounds.of_vectors(vectors, artists=artists), columns={"descriptor": slice(None)})), truth


def manifold_of(learner):
    return learner.kernel(TrainingLabels(np.zeros(0, int), np.zeros(0, int))).manifold


def first(truth, counts):
    return np.concatenate([np.flatnonzero(truth == genre)[:count] for genre, count in enumerate(counts)])


def verdict_of(learner, truth, counts):
    rows = first(truth, counts)
    return learner.guess(TrainingLabels(rows, truth[rows]))


def test_many_labels_of_one_genre_do_not_swallow_the_others():
    learner, truth = library([80, 80, 80])
    best = verdict_of(learner, truth, [40, 2, 2]).best
    assert all((best[truth == genre] == genre).mean() > 0.85 for genre in range(3))


def test_one_off_genres_among_many_labels_take_no_tracks():
    learner, truth = library([100, 100, 100], apart=0.5)
    rows = np.arange(0, 300, 2)
    codes = truth[rows]
    codes[np.arange(8) * 18] = 3 + np.arange(8)
    verdict = learner.guess(TrainingLabels(rows, codes))
    assert (verdict.best[1::2] < 3).mean() > 0.98
    assert verdict.confident[1::2].mean() > 0.6


def test_a_lopsided_library_stays_lopsided():
    learner, truth = library([260, 20, 20])
    assert (verdict_of(learner, truth, [5, 5, 5]).best == truth).mean() > 0.9


def test_a_genre_without_labels_is_left_unsure_and_asked_about():
    learner, truth = library([60, 60, 60, 60], apart=0.8)
    verdict = verdict_of(learner, truth, [6, 6, 6])
    assert verdict.confident[truth == 3].mean() < 0.1
    assert not verdict.covered and verdict.accuracy is None
    assert (verdict.known[truth == 3] < 0.5).mean() > 0.9 and (verdict.known[truth < 3] > 0.5).mean() > 0.9
    rows = first(truth, [6, 6, 6])
    assert truth[choose(manifold_of(learner), rows, np.delete(np.arange(240), rows), 1, worth_knowing(verdict))] == [3]


def test_a_first_batch_covers_every_cluster():
    learner, truth = library([60, 60, 60, 60, 60], apart=0.8)
    assert set(truth[choose(manifold_of(learner), np.zeros(0, int), np.arange(300), 6)]) == set(range(5))


def test_labels_that_mean_nothing_give_no_confidence():
    learner, _ = library([80, 80, 80])
    random = np.random.default_rng(1)
    rows = random.permutation(240)[:60]
    codes = random.integers(3, size=60)
    picked, asked = (learner.guess(TrainingLabels(rows, codes, asked=some)) for some in (rows[:0], rows))
    assert np.delete(picked.confident | asked.confident, rows).mean() < 0.02
    assert picked.accuracy is None and asked.accuracy[0] < 1 / 3 < asked.accuracy[2]


def test_a_wrong_label_is_pointed_out_and_does_little_harm():
    learner, truth = library([80, 80, 80], apart=0.8)
    rows = first(truth, [8, 8, 8])
    verdict = learner.guess(TrainingLabels(rows, np.r_[1, truth[rows[1:]]]))
    assert [doubt[:2] for doubt in verdict.doubts] == [(0, 0)]
    assert (verdict.best == truth).mean() > 0.97


def test_artists_help():
    alone, truth = library([80, 80, 80], apart=0.25)
    related, _ = library([80, 80, 80], apart=0.25, artists=np.arange(240) % 8 + 8 * truth)
    accuracy = [(verdict_of(learner, truth, [5, 5, 5]).best == truth).mean() for learner in (alone, related)]
    assert accuracy[1] > accuracy[0] + 0.1


def test_sound_overrules_an_eclectic_artist():
    artists = np.full(240, -1)
    artists[[0, 1, 50, 51, 52, 53, 120, 121]] = 0
    learner, truth = library([80, 80, 80], apart=1.0, artists=artists)
    assert verdict_of(learner, truth, [5, 5, 5]).best[[50, 120, 121]].tolist() == [0, 1, 1]


def test_the_correction_approaches_logistic_regression():
    random = np.random.default_rng(0)
    odds = random.normal(1, 2, 1000)
    right = random.random(1000) < sigmoid(0.6 * odds - 0.8)
    correction, plain = Correction.fit(odds, right, np.ones(1000)), LogisticRegression(C=1e6).fit(odds[:, None], right)
    assert correction.mean == pytest.approx([plain.intercept_[0], plain.coef_[0, 0]], abs=0.06)
    assert correction.deviation(2.0) < Correction.fit(odds[:0], odds[:0] > 0, odds[:0]).deviation(2.0) / 3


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


def test_the_nearest_mixture_is_that_of_non_negative_least_squares():
    points = np.random.default_rng(0).normal(0.3, 1, size=(7, 12))
    expected = nnls(np.r_[points.T, np.full((1, 7), 1e4)], np.r_[np.zeros(12), 1e4])[0]
    assert nearest_mixture(points) == pytest.approx(expected, abs=1e-3)


def test_the_surest_guesses_are_written_while_their_mean_is_high_enough():
    def written(chances, coverage=20, answers=0):
        rows = np.arange(50)
        labels = FlatLabels.of(TrainingLabels(rows, rows % 2, asked=rows[:answers]))
        return chances[chances >= writing_bar(chances, coverage, labels)]

    chances, (mean, least) = np.linspace(1, 0.5, 1001), IF_COVERED
    among_many = written(np.r_[chances, np.zeros(1_000_000)])
    assert among_many.mean() >= mean > chances[: len(among_many) + 2].mean()
    assert len(written(chances, coverage=-20)) < len(written(chances)) < len(written(chances, answers=50))
    # A larger share of the library needs a higher mean.
    assert len(written(chances, answers=50)) < len(among_many)
    assert len(written(np.r_[np.ones(100), least - 0.01])) == 100


@pytest.mark.parametrize("named", [True, False])
def test_whole_artists_are_taken_for_the_poor_sample_that_they_are(named):
    random, artists = np.random.default_rng(0), np.arange(480) // 6
    truth = artists // 20
    vectors = sum(size * random.normal(size=(480, 48))[by] for size, by in [(0.6, truth), (0.7, artists), (0.7, ...)])
    learner = Learner(Sounds.of_vectors(vectors, artists=artists if named else None))

    def noise(rows):
        labels = TrainingLabels(rows, truth[rows])
        return measure_misfit(*learner.kernel(labels), FlatLabels.of(labels), np.delete(np.arange(480), rows)).noise

    scattered = noise(np.flatnonzero((np.arange(480) % 6 == 0) & (artists % 20 < 18)))
    assert scattered == pytest.approx(1 / 72 + 1 / 408, rel=0.2)
    assert noise(np.flatnonzero(artists % 20 < 3)) > 2.5 * scattered


@pytest.mark.parametrize("counts", [[10, 10], [10, 10, 10], [50, 1, 1, 1, 1, 1]], ids=["two", "half", "lopsided"])
def test_labels_that_do_not_cover_the_library_write_next_to_nothing_wrong(counts):
    learner, truth = library([70] * 6, apart=0.45)
    verdict = verdict_of(learner, truth, counts)
    assert not verdict.covered and (verdict.confident & (verdict.best != truth)).mean() < 0.02


@pytest.mark.parametrize("count", [5, 50])
def test_labels_that_cover_the_library_get_tags_unasked(count):
    learner, truth = library([70] * 6, apart=0.55)
    verdict = verdict_of(learner, truth, [count] * 6)
    assert verdict.covered and verdict.confident.mean() > 0.5
    assert (verdict.best == truth)[verdict.confident].mean() > 0.9


def test_features_without_the_descriptor_get_less_confidence():
    learner, truth = library([60] * 3, apart=0.6)
    usual = verdict_of(learner, truth, [5] * 3)
    crude = verdict_of(Learner(replace(learner.sounds, columns={})), truth, [5] * 3)
    assert np.array_equal(crude.best, usual.best) and crude.confident.sum() < 0.8 * usual.confident.sum()


def test_beside_much_unwanted_music_the_spot_checks_are_of_what_might_be_written():
    learner, truth = library([50] * 8, apart=0.7)
    rows, wanted = first(truth, [10, 10, 4, 4, 4, 4, 4, 4]), np.where(truth < 2, truth, NONE)
    verdict = learner.guess(TrainingLabels(rows, wanted[rows]))
    allowed = np.random.default_rng(0).permutation(np.delete(np.arange(400), rows))
    asked, checking = plan_questions(manifold_of(learner), verdict, rows, allowed, 40)
    assert checking.sum() == 8 and (verdict.best[asked[checking]] != NONE).all()
    assert (verdict.best[allowed] == NONE).mean() > 0.6


def test_a_few_labels_of_none_do_not_vouch_for_a_neighbour_of_a_wanted_genre():
    learner, truth = library([50] * 8, apart=0.5)
    vectors = learner.sounds.vectors.copy()
    vectors[truth == 2] += 0.7 * vectors[truth == 0].mean(axis=0)
    learner = Learner(replace(Sounds.of_vectors(vectors), columns=learner.sounds.columns))
    rows, wanted = first(truth, [10, 10, 0, 2, 2, 2, 2, 2]), np.where(truth < 2, truth, NONE)
    verdict = learner.guess(TrainingLabels(rows, wanted[rows], asked=rows[20:]))
    assert (verdict.best[truth == 2] == 0).mean() > 0.5
    as_a_genre = learner.guess(TrainingLabels(rows, np.minimum(truth, 2)[rows], asked=rows[20:]))
    taken = [(each.confident & (each.best == 0))[truth == 2].sum() for each in (verdict, as_a_genre)]
    assert taken[0] < taken[1] / 2 and verdict.confident[truth < 2].mean() > 0.3


def test_one_genre_and_none_are_enough():
    learner, truth = library([60] * 4, apart=0.8)
    rows = first(truth, [5] * 4)
    verdict = learner.guess(TrainingLabels(rows, np.where(truth[rows] == 0, 0, NONE)))
    assert (verdict.best == np.where(truth == 0, 0, NONE)).mean() > 0.95 and verdict.probabilities.shape == (240, 1)
    assert verdict.confident[truth == 0].mean() > 0.7
    assert learner.guess(TrainingLabels(rows, np.full(20, NONE))) is None


@pytest.mark.parametrize("listed", [16, 6], ids=["always", "mostly just the main genre"])
def test_a_further_genre_goes_to_the_tracks_that_sound_like_it(listed):
    # The third cluster is genre 0 and genre 3 at once.
    learner, truth = library([70] * 4, apart=0.8)
    rows, both = first(truth, [16] * 4), np.flatnonzero(truth == 2)[:listed]
    verdict = learner.guess(TrainingLabels(np.r_[rows, both], np.r_[np.array([0, 1, 0, 2])[truth[rows]], [3] * listed]))
    genres = [{code} for code in verdict.best]
    for row, code in zip(verdict.further.rows, verdict.further.codes, strict=True):
        genres[row].add(code)
    for cluster, expected in enumerate([{0}, {1}, {0, 3}, {2}]):
        assert np.mean([genres[row] == expected for row in np.flatnonzero(truth == cluster)]) > 2 / 3
    assert verdict.doubts == []


def test_labels_of_one_genre_give_guesses_of_one():
    assert len(verdict_of(*library([60] * 3, apart=0.2), [8] * 3).further.rows) == 0


def styles():
    """Genre 0 has the sub-genres 2 and 3, which differ in sound. Genre 1 has 4 and 5, which do not."""
    learner, truth = library([60, 60, 120], apart=0.8)
    style = 2 + np.arange(240) // 60
    return learner, style, first(style - 2, [30] * 4), np.array([-1, -1, 0, 0, 1, 1])


def test_a_guess_is_the_most_specific_genre_that_is_sure():
    learner, style, rows, parents = styles()
    nested = learner.guess(TrainingLabels(rows, style[rows], parents))
    assert (nested.best == style)[:120].mean() > 0.8 and (nested.best[120:] == 1).mean() > 0.9
    flat = learner.guess(TrainingLabels(rows, parents[style[rows]]))
    assert np.array_equal(nested.confident, flat.confident) and flat.confident.mean() > 0.8
    assert (nested.probabilities[:, 2:4].sum(axis=1) <= nested.probabilities[:, 0] + 1e-6).all()


def test_an_ancestor_of_all_labels_is_written_where_its_sub_genres_are_unsure():
    learner, style, rows, _ = styles()
    verdict = learner.guess(TrainingLabels(rows, style[rows], np.array([-1, 0, 1, 1, 1, 1])))
    assert (verdict.best == style)[:120].mean() > 0.8
    unlabelled = np.setdiff1d(np.arange(120, 240), rows)
    assert (verdict.best[unlabelled] == 1).mean() > 2 / 3 and verdict.confident[unlabelled].mean() > 0.8


def test_adopted_mistakes_are_listed_first_and_count_less():
    learner, truth = library([100] * 4, apart=0.5)
    rows = np.flatnonzero(np.arange(400) % 10 < 7)
    codes, wrong = truth[rows], np.arange(0, len(rows), 8)
    codes[wrong] = (codes[wrong] + 1) % 4
    verdict = learner.guess(TrainingLabels(rows, codes, adopted=rows))
    assert np.isin([doubt.row for doubt in verdict.doubts[: len(wrong)]], rows[wrong]).sum() > 0.75 * len(wrong)
    trust = verdict.spread.labels.trust
    assert np.median(trust[wrong]) < 0.4 and 0.8 < np.median(np.delete(trust, wrong)) < 1
    assert np.delete(verdict.confident, rows).mean() > 0.7
    assert (learner.guess(TrainingLabels(rows, codes)).spread.labels.trust == 1).all()


def test_two_names_for_one_sound_and_a_narrow_part_of_a_broad_genre_are_found():
    learner, truth = library([60] * 8, apart=0.8)
    # 0 and 1 share a cluster. 2 spans three clusters, and 3 has half of one of them.
    codes = np.array([0, 2, 2, 2, 4, 5, 6, 7])[truth]
    codes[0:60:2], codes[60:120:2] = 1, 3
    codes[120:240:2] = -1
    rows = np.flatnonzero(codes >= 0)
    found = {(*sorted(each[:2]), each.kind) for each in find_overlaps(manifold_of(learner), rows, codes[rows])}
    assert found == {(0, 1, "alike"), (2, 3, "inside")}


def test_naming_the_parent_as_well_changes_nothing():
    learner, style, rows, parents = styles()
    both = TrainingLabels(np.r_[rows, rows], np.r_[parents[style[rows]], style[rows]], parents)
    assert np.array_equal(learner.guess(both).best, learner.guess(TrainingLabels(rows, style[rows], parents)).best)


@pytest.mark.filterwarnings("error")
def test_any_mixture_of_lists_parents_and_none_gives_sound_guesses():
    learner, _ = library([8] * 3, artists=np.arange(24) // 3)
    random, parents, judged = np.random.default_rng(0), np.array([-1, -1, 0, 0, 2, 2, 1]), 0
    for _ in range(60):
        choices = random.choice(7, random.integers(2, 6), replace=False)
        pairs = [
            (row, code)
            for row in random.permutation(24)[: random.choice([1, 2, 3, 8, 24])]
            for code in ([NONE] if random.random() < 0.1 else random.permutation(choices)[: random.integers(1, 3)])
        ]
        rows, codes = np.array(pairs).T
        if verdict := learner.guess(TrainingLabels(rows, codes, parents, adopted=rows[::2], asked=rows[1::3])):
            judged += 1
            assert ((verdict.confidence >= 0) & (verdict.confidence <= 1)).all()
            assert np.isfinite(verdict.probabilities).all()
            guessed = [*enumerate(verdict.best), *zip(verdict.further.rows, verdict.further.codes, strict=True)]
            assert len(set(guessed)) == len(guessed) and NONE not in verdict.further.codes
    assert judged > 30
