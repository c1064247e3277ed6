import numpy as np
import pytest

from organizer.learn.mood import CENTRE, blend_with_neighbours, region_chances, regions, spread_ratings, word_confidence
from organizer.library import mood
from organizer.library.mood import estimate_moods
from organizer.library.rating_sheets import export_ratings, import_ratings
from organizer.library.ratings import rate_tracks
from organizer.library.scan import scan
from organizer.library.store import Library
from organizer.library.tracks import track_id_at

RATINGS = {"ambient": (-0.7, -0.8), "folk": (0.8, -0.6), "techno": (0.6, 0.9)}


@pytest.fixture
def rated(scanned, music):
    wanted = {f"{style}-{n}.mp3": rating for style, rating in RATINGS.items() for n in range(2)}
    rate_tracks(scanned, {track_id_at(scanned, music / name): rating for name, rating in wanted.items()})
    return scanned


def given(cli):
    return {t["path"]: (t["valence"], t["arousal"]) for t in cli("mood", "--json").json if t["rated"]}


def test_regions_of_the_plane():
    points = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1], [0.01, -0.02], [0.01, -0.5]])
    assert regions(points).tolist() == [0, 1, 2, 3, CENTRE, 3]


@pytest.mark.parametrize("point", [(0.2, -0.1), (-0.01, 0.02)])
def test_the_chance_of_a_region_matches_sampling(point):
    points, deviations = np.array([point]), np.array([[0.1, 0.2]])
    draws = np.random.default_rng(0).normal(points, deviations, (100_000, 2))
    assert region_chances(points, deviations) == pytest.approx(np.mean(regions(draws) == regions(points)), abs=0.005)


def test_blending_follows_the_graph_for_two_steps():
    following = np.roll(np.arange(10), -1)[:, None]
    np.testing.assert_allclose(blend_with_neighbours(np.eye(10), following)[0], [1 / 3] * 3 + [0] * 7)


@pytest.mark.parametrize(
    ("counts", "copies", "some_are_sure"),
    [([15] * 4, 1, True), ([30, 30, 0, 0], 1, False), ([60, 1, 1, 1], 1, False), ([1] * 4, 20, False)],
    ids=["even", "two moods", "mostly one mood", "four albums"],
)
def test_sure_words_are_right_however_the_ratings_are_spread(counts, copies, some_are_sure):
    random = np.random.default_rng(0)
    truth = random.choice([-0.7, 0.7], (600, 2))
    vectors = np.column_stack([truth, np.zeros((600, 4))]) + random.normal(0, 0.5, (600, 6))
    rated = np.concatenate([np.flatnonzero(regions(truth) == region)[:n] for region, n in enumerate(counts)])
    albums = np.repeat(rated, copies)
    vectors = np.vstack([vectors, vectors[albums] + random.normal(0, 0.01, (len(albums), 6))])
    rows, ratings = np.arange(600, len(vectors)), truth[albums]
    means, deviations = spread_ratings(vectors, rows, ratings)
    right = regions(means[:600]) == regions(truth)
    sure = word_confidence(vectors, rows, ratings, means, deviations)[:600] >= 0.75
    assert (sure & ~right).sum() <= 0.1 * sure.sum() and (sure.mean() > 0.2) == some_are_sure
    # The regression alone would be sure of many wrong words.
    assert some_are_sure or np.mean(right[region_chances(means, deviations)[:600] >= 0.75]) < 0.9


def test_without_ratings_there_are_no_moods(scanned, cli):
    assert estimate_moods(scanned) is None
    assert "No track is rated" in cli("mood", code=1).err


def test_a_few_ratings_reach_every_track(rated, cli, music):
    tracks = cli("mood", "--json").json
    assert [track["mood"] for track in tracks] == ["Sad"] * 6 + ["Calm"] * 6 + ["Happy"] * 6
    assert all((track["valence_deviation"] > 0) != track["rated"] for track in tracks)
    assert given(cli)[str(music / "folk-0.mp3")] == RATINGS["folk"]
    assert [track["arousal"] for track in cli("list", "--json").json] == [track["arousal"] for track in tracks]
    assert len(cli("mood", "--word", "calm").out.splitlines()) == 6
    assert "tracks that are Tense." in cli("mood").err
    assert "The moods are Happy" in cli("mood", "--word", "cross", code=1).err


def test_estimates_are_kept_until_something_changes(rated, music, make_track, monkeypatch):
    calls, estimate = [], mood._estimate
    monkeypatch.setattr(mood, "_estimate", lambda *arguments: calls.append(1) or estimate(*arguments))
    first = estimate_moods(rated)
    rate_tracks(rated, {track_id_at(rated, music / "folk-0.mp3"): RATINGS["folk"]})
    with Library(rated.path) as again:
        again.settings.mood.words[0] = "Froh"
        second = estimate_moods(again)
    assert len(calls) == 1 and "Froh" in second.words
    np.testing.assert_array_equal(first.valence, second.valence)
    rate_tracks(rated, {track_id_at(rated, music / "folk-0.mp3"): (-1, 1)})
    assert estimate_moods(rated).valence.sum() < first.valence.sum() - 1.8
    make_track(music / "new.mp3", seed=99)
    scan(rated)
    assert len(estimate_moods(rated).track_ids) == 19


def test_a_rating_on_a_file_that_cannot_be_analysed_stands_alone(cli, music):
    (music / "broken.mp3").write_bytes(b"no audio here")
    cli("scan", music)
    cli("rate", music / "broken.mp3", "--valence", -0.5, "--arousal", 0.5)
    assert [(track["mood"], track["confident"]) for track in cli("mood", "--json").json] == [("Tense", True)]


def test_ratings_of_one_mood_make_no_estimate_sure(scanned, music):
    rate_tracks(scanned, {track_id_at(scanned, music / "techno-0.mp3"): (-0.9, 0.9)})
    moods = estimate_moods(scanned)
    assert moods.confident.tolist() == moods.rated.tolist() and moods.rated.sum() == 1


def test_rate_a_folder_and_remove_a_rating(scanned, cli, music):
    assert "18 tracks" in cli("rate", music, "--valence", 0, "--arousal", 0).out
    assert "1 rating" in cli("rate", music / "folk-1.mp3", "--remove").out
    assert len(given(cli)) == 17
    assert {track["mood"] for track in cli("mood", "--json").json} == {"Neutral"}


def test_bad_ratings_are_refused(scanned, cli, music):
    track = music / "folk-1.mp3"
    assert "from -1 to 1" in cli("rate", track, "--valence", 7, "--arousal", 0, code=1).err
    assert "from -1 to 1" in cli("rate", track, "--valence", 0, "--arousal", "nan", code=1).err
    assert "both" in cli("rate", track, "--valence", 0, code=2).err
    assert "one of" in cli("rate", "--valence", 0, "--arousal", 0, code=2).err


def test_a_sheet_as_a_german_excel_saves_it(scanned, cli, music):
    text = "Stimmungen für 2020\r\nPath;Valence;AROUSAL\r\nfolk-0.mp3;0,5;-0,25\r\n;;\r\nfolk-1.mp3;;\r\n"
    (music / "moods.csv").write_bytes(text.encode("cp1252"))
    assert "row 5" in cli("rate", "--csv", music / "moods.csv").err
    assert given(cli) == {str(music / "folk-0.mp3"): (0.5, -0.25)}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("folk-1.mp3,5,0", "valence is 5"),
        ("folk-1.mp3,0,", "arousal is empty"),
        ("folk-1.mp3,0,5,0,2", "more cells"),
        ("folk-0.mp3,0,0", "contradicts row 2"),
        ("other.mp3,0,0", "not in the library"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(scanned, cli, music, row, cause):
    (music / "moods.csv").write_text(f"path,valence,arousal\nfolk-0.mp3,1,1\n{row}\n")
    error = cli("rate", "--csv", music / "moods.csv", code=1).err
    assert "row 3" in error and cause in error
    assert estimate_moods(scanned) is None


def test_unknown_tracks_are_skipped_on_request(scanned, cli, music):
    (music / "moods.csv").write_text("path,valence,arousal\nother.mp3,0,0\nfolk-0.mp3,1,1\n")
    assert "row 2" in cli("rate", "--csv", music / "moods.csv", "--skip-unknown").err
    assert given(cli) == {str(music / "folk-0.mp3"): (1, 1)}


def test_ratings_come_back_whole_after_a_move(rated, music, tmp_path):
    rate_tracks(rated, {track_id_at(rated, music / "folk-0.mp3"): (-1 / 3, 1e-7)})
    assert export_ratings(rated, tmp_path / "ratings.csv") == 6
    moved = music.rename(tmp_path / "elsewhere")
    (moved / "folk-0.mp3").rename(moved / "renamed.mp3")
    with Library(tmp_path / "new.db") as new:
        scan(new, [moved])
        assert import_ratings(new, tmp_path / "ratings.csv") == (6, [])
        moods = estimate_moods(new)
        row = np.searchsorted(moods.track_ids, track_id_at(new, moved / "renamed.mp3"))
        assert (moods.valence[row], moods.arousal[row], moods.rated.sum()) == (-1 / 3, 1e-7, 6)


def test_the_plot(rated, cli, tmp_path):
    cli("mood", "--plot", tmp_path / "plane.svg")
    assert "12 estimated (dots), 6 rated" in (tmp_path / "plane.svg").read_text(encoding="utf-8")
    assert ".png" in cli("mood", "--plot", tmp_path / "song.mp3", code=1).err


def test_moods_and_genres_from_the_388_values(rated, cli, music, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("learn: {features: marsyas, method: gp}")
    assert "scan --marsyas" in cli("--config", config, "mood", code=1).err
    cli("scan", "--marsyas")
    for style in RATINGS:
        cli("label", style, music / f"{style}-0.mp3", music / f"{style}-1.mp3")
    for track in cli("--config", config, "list", "--json").json:
        assert track["genre"] in track["path"].rpartition("music")[2]
        assert np.sign([track["valence"], track["arousal"]]).tolist() == np.sign(RATINGS[track["genre"]]).tolist()
