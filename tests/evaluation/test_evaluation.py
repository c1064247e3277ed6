"""The protocols and the feature-table reader, without audio."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import precision_recall_fscore_support, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

from organizer.errors import OrganizerError
from organizer.evaluation.curves import learning_curves
from organizer.evaluation.examples import Examples, Representation
from organizer.evaluation.folds import cross_validate
from organizer.evaluation.scores import Predictions, Tally
from organizer.evaluation.splits import make_folds
from organizer.evaluation.tables import read_feature_table
from organizer.evaluation.variants import Variant, make_contest
from organizer.learn.methods import make_classifier, make_regressor
from organizer.learn.scaling import Standardiser
from organizer.sheets import read_sheet

X, CODES = make_blobs(60, n_features=3, centers=3, cluster_std=3, random_state=0)
GENRES = np.array(["Rock", "$ka$ \\x", "Folk"])[CODES]
MOODS = np.column_stack([X[:, 0] / 4, np.sin(X[:, 1] / 3)])


def write(path, header, rows):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), encoding="utf-8")
    return path


@pytest.fixture
def genre_table(tmp_path):
    return write(tmp_path / "genres.csv", "genre,a,b,c", ([genre, *row] for genre, row in zip(GENRES, X, strict=True)))


@pytest.fixture
def mood_table(tmp_path):
    return write(tmp_path / "moods.csv", "valence,arousal,a,b,c", np.hstack([MOODS, X]))


def test_accuracy_is_that_of_scikit_learns_stratified_folds(cli, genre_table):
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    expected = cross_val_score(make_classifier("gp", standardise=True), X, GENRES, cv=folds)
    result = cli("evaluate", "--table", genre_table, "--method", "gp", "--json").json
    assert [result["accuracy"], result["accuracy_deviation"]] == pytest.approx([expected.mean(), expected.std()])
    assert np.trace(result["confusion"]) == round(60 * expected.mean())
    assert sorted(result["classes"]) == sorted(set(GENRES))


@pytest.mark.parametrize(("method", "name"), [("gp", "gp"), ("svm", "svr")])
def test_r2_is_that_of_scikit_learns_folds(cli, mood_table, method, name):
    result = cli("evaluate", "--table", mood_table, "--method", method, "--folds", 3, "--seed", 4, "--json").json
    model, folds = make_pipeline(Standardiser(), make_regressor(name)), KFold(3, shuffle=True, random_state=4)
    expected = [cross_val_score(model, X, values, cv=folds).mean() for values in MOODS.T]
    assert [result["valence_r2"], result["arousal_r2"]] == pytest.approx(expected, abs=1e-4)


def test_every_combination_of_options_is_scored_and_written(cli, genre_table, tmp_path):
    options = "--kernel", "lin,SE+RQ", "--likelihood", "erf", "--likelihood", "logistic", "--folds", 2
    printed = cli("evaluate", "--table", genre_table, *options, "--out", tmp_path / "out").out
    results = json.loads((tmp_path / "out/results.json").read_text())["results"]
    assert [(each["kernel"], each["likelihood"]) for each in results] == [
        (kernel, likelihood) for kernel in ("lin", "se+rq") for likelihood in ("erf", "logistic")
    ]
    assert f"gp (lin, erf, laplace)\t{100 * results[0]['accuracy']:.1f} ±" in printed
    for name in "folds.png", "confusion.png":
        assert (tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG")


def test_by_default_all_methods_are_compared(cli, genre_table):
    results = cli("evaluate", "--table", genre_table, "--folds", 2, "--json").json["results"]
    assert [each["method"] for each in results] == ["nn", "rls", "laprls", "svm", "gp", "self-taught", "default"]
    assert min(each["accuracy"] for each in results) > 0.45


def test_curves_on_distances_equal_curves_on_vectors_and_rise():
    sounds = [Representation("vectors", X, "vectors"), Representation("distances", cdist(X, X), "distances")]
    contest = make_contest(sounds, ["nn", "rls", "laprls", "laprls-all"], {}, mood=False)
    curves = learning_curves(Examples.of_genres(GENRES, [None] * 60), contest, per_genre=[1, 50], draws=6)
    for on_vectors, on_distances in zip(curves[:4], curves[4:], strict=True):
        np.testing.assert_allclose(on_vectors.accuracy, on_distances.accuracy, atol=0.04)
        assert on_vectors.accuracy[1].mean() > on_vectors.accuracy[0].mean()
        assert on_vectors.tally.confusion.sum() == 6 * 30


def test_curves_for_mood_score_the_quadrant(cli, mood_table, tmp_path):
    options = "--curves", "--per-genre", "8,2", "--draws", 2, "--method", "gp", "--out", tmp_path, "--json"
    result = cli("evaluate", "--table", mood_table, *options).json
    assert result["per_genre"] == [2, 8] and result["accuracy"][1] > 0.7
    assert (tmp_path / "curves.png").exists()


@pytest.mark.parametrize("method", ["laprls", "laprls-all", "svm", "gp", "self-taught", "default"])
def test_no_method_sees_the_test_labels(method):
    sound, train, test = Representation("x", X, "vectors"), np.arange(40), np.arange(40, 60)
    other = np.concatenate([CODES[:40], (CODES[40:] + 1) % 3])
    both = (Examples.of_genres(list(map(str, labels)), [None] * 60) for labels in (CODES, other))
    guesses = [Variant("x", method).guess_genres(sound, examples, train, train, test).main for examples in both]
    np.testing.assert_array_equal(*guesses)


def test_scaling_sees_only_the_training_rows():
    changed = np.vstack([X[:40], 100 * X[40:]])
    first, second = (Representation("x", rows, "raw").scaled_by(np.arange(40)).matrix for rows in (X, changed))
    np.testing.assert_array_equal(first[:40], second[:40])


def test_keeping_artists_together_removes_the_artist_effect():
    rng = np.random.default_rng(0)
    artist = np.repeat(np.arange(40), 4)
    sound = Representation("x", rng.normal(size=(40, 5))[artist] + rng.normal(0, 0.01, (160, 5)), "vectors")
    names = [f"Artist {number}" if row % 2 else f"ARTIST {number} " for row, number in enumerate(artist)]
    examples = Examples.of_genres([f"genre {number % 4}" for number in artist], names)
    mixed, apart = (
        np.mean(cross_validate(examples, [(sound, [Variant("x", "nn")])], by_artist=each)[0].scores["accuracy"])
        for each in (False, True)
    )
    assert mixed == 1 and apart < 0.5


def test_tracks_without_an_artist_are_not_one_artist():
    assert len(set(Examples.of_genres(["a"] * 4, [None, "", "X", "x"]).artist_groups())) == 3


def test_few_examples_get_fewer_folds_or_a_reason():
    assert len(make_folds(6, np.array([0, 0, 0, 1, 1, 1]), None, 10, 0)) == 3
    for classes in [0, 1, 2], [0, 0, 0, 0]:
        with pytest.raises(OrganizerError, match="too few"):
            make_folds(len(classes), np.array(classes), None, 10, 0)


def test_a_table_as_excel_saves_it_and_with_columns_that_are_no_features(tmp_path):
    text = "My table\n\nID;File;Genre;Note;Tempo;Level\n1;a.mp3;Rock;ok;120,5;-3\n2;b.mp3;rock ;;90;4\n3;c.mp3;;;1;1\n"
    (tmp_path / "table.csv").write_text(text, encoding="utf-16")
    table = read_feature_table(tmp_path / "table.csv")
    assert table.features.matrix.tolist() == [[120.5, -3], [90, 4]]
    assert (table.examples.names, table.ignored_columns, table.blank_rows) == (["Rock"], ["id", "path", "note"], 1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("genre,a\nx,1\ny,nan\n", [], "row 3: a is 'nan'"),
        ("genre,a,b\nx,1,2\ny,3\n", [], "row 3: b is empty"),
        ("label,a\nx,1\n", [], "a column 'genre'"),
        ("genre,a\n", [], "no rows"),
        ("path,genre\na.mp3,x\n", [], "use --csv"),
        ("genre,a\nx,1\nx,2\ny,3\ny,4\n", ["--by-artist"], "needs artists"),
        ("genre,a\nx,1\nx,2\ny,3\ny,4\n", ["--mood"], "'valence' and 'arousal'"),
        ("valence,arousal,a\n1,2,3\n", ["--method", "nn"], "nn does not learn mood"),
        ("valence,arousal,a\n1,2,3\n", ["--curves"], "centred on 0"),
    ],
)
def test_bad_tables_name_the_cause(cli, tmp_path, text, options, message):
    (tmp_path / "table.csv").write_text(text)
    assert message in cli("evaluate", "--table", tmp_path / "table.csv", *options, code=1).err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method default --measure mfcc-emd", "default learns from --features"),
        ("--method nn,svm --measure fused", "svm learns from --features"),
        ("--method default --mood", "default does not learn mood"),
        ("--method default --kernel se", "--kernel is only for --method gp"),
        ("--mood --dictionary nmf", "--dictionary is only for --method self-taught, and for genre"),
        ("--mood --measure fused", "Mood is learned from --features"),
    ],
)
def test_what_cannot_work_is_refused_by_name_before_anything_is_read(cli, options, message):
    assert message in cli("evaluate", *options.split(), code=1).err


def test_predictions_and_scores_by_genre_agree_with_scikit_learn(cli, genre_table, tmp_path):
    cli("evaluate", "--table", genre_table, "--method", "nn", "--folds", 3, "--out", tmp_path)
    rows = sorted(read_sheet(tmp_path / "predictions.csv").rows, key=lambda row: int(row["row"]))
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    expected = cross_val_predict(make_classifier("nn", standardise=True), X, GENRES, cv=folds)
    assert [(row["genre"], row["prediction"]) for row in rows] == list(zip(GENRES, expected, strict=True))
    for number, (_, test) in enumerate(folds.split(X, GENRES)):
        assert {rows[place]["fold"] for place in test} == {str(number)}
    scores = read_sheet(tmp_path / "genres.csv").rows
    np.testing.assert_allclose(
        [[row.number(name) for row in scores] for name in ("precision", "recall", "f1", "support")],
        precision_recall_fscore_support(GENRES, expected, average=None, labels=[row["genre"] for row in scores]),
    )


def test_predicted_moods_give_the_reported_r2(cli, mood_table, tmp_path):
    result = cli("evaluate", "--table", mood_table, "--method", "gp", "--folds", 2, "--out", tmp_path, "--json").json
    rows = [row for row in read_sheet(tmp_path / "predictions.csv").rows if row["fold"] == "1"]
    true, predicted = ([row.number(name) for row in rows] for name in ("arousal", "predicted_arousal"))
    assert r2_score(true, predicted) == pytest.approx(result["arousal_r2_folds"][1])


@pytest.mark.parametrize(
    ("label", "guess", "accuracy", "family", "f1"),
    [
        ("Jazz; Vocal", ["Vocal"], 1, 1, 2 / 3),
        ("Jazz", ["Jazz", "Vocal"], 1, 1, 2 / 3),
        ("Deep", ["House"], 0, 1, 2 / 3),
        ("Deep", ["Acid"], 0, 1, 1 / 2),
        ("House", ["Deep"], 1, 1, 1),
        ("-", ["-"], 1, 1, 1),
        ("-", ["Jazz"], 0, 0, 0),
    ],
)
def test_scores_of_lists_sub_genres_and_none(label, guess, accuracy, family, f1):
    examples = Examples.of_genres([label, "House > Deep", "house>Acid", "Jazz; Vocal", "-"], [None] * 5)
    main, *further = map(examples.names.index, guess)
    guessed = Predictions(np.array([0]), np.array([main]), np.array([(0, code) for code in further]).reshape(-1, 2))
    tally = Tally(examples)
    assert tally.add(guessed) == pytest.approx({"accuracy": accuracy, "family_accuracy": family, "f1": f1})
    assert (tally.confusion.trace(), tally.confusion.sum()) == (accuracy, 1)


@pytest.mark.parametrize("labels", [["Rock > Prog", "House > Prog"], ["A > B", "B > A"]])
def test_labels_that_nest_a_genre_in_two_ways_are_refused(labels):
    with pytest.raises(OrganizerError, match="contradicts"):
        Examples.of_genres(labels, [None] * 2)


def test_curves_report_f1_for_lists_of_genres(cli, tmp_path):
    labels = np.array(["Rock; Loud", "Ska; Loud", "Folk"])[CODES]
    table = write(tmp_path / "t.csv", "genre,a,b,c", ([label, *row] for label, row in zip(labels, X, strict=True)))
    options = "--curves", "--per-genre", "2,5", "--draws", 2, "--method", "nn,default", "--out", tmp_path
    assert "default: F1" in cli("evaluate", "--table", table, *options).out
    assert len(read_sheet(tmp_path / "predictions.csv").rows) == 2 * 2 * 30


def test_default_learns_further_genres_sub_genres_and_none(cli, tmp_path):
    points, codes = make_blobs(120, n_features=8, centers=4, random_state=0)
    labels = np.array(["Jazz; Vocal", "House > Deep", "House > Acid", "-"])[codes]
    rows = ([label, *row] for label, row in zip(labels, points, strict=True))
    table = write(tmp_path / "t.csv", "genre,a,b,c,d,e,f,g,h", rows)
    nearest, default = cli("evaluate", "--table", table, "--method", "nn,default", "--folds", 2, "--json").json[
        "results"
    ]
    assert min(each["f1"] for each in default["by_genre"]) > 0.9
    assert default["f1"] > nearest["f1"]


def test_a_table_in_a_named_encoding(cli, tmp_path):
    (tmp_path / "t.csv").write_text("genre,a\nРок,1\nРок,2\nДжаз,8\nДжаз,9\n", encoding="cp1251")
    result = cli("evaluate", "--table", tmp_path / "t.csv", "--encoding", "cp1251", "--method", "nn", "--json").json
    assert result["classes"] == ["Джаз", "Рок"]


def test_a_mistyped_choice_is_named(cli, genre_table):
    assert "'cubic' is not among" in cli("evaluate", "--table", genre_table, "--kernel", "se,cubic", code=2).err


def test_a_genre_with_one_track_is_pointed_out(cli, genre_table):
    genre_table.write_text(genre_table.read_text() + "\nTotal,1,2,3")
    assert "wrong: Total." in cli("evaluate", "--table", genre_table, "--method", "nn").err
