"""`evaluate` on the library, on a folder per genre and on audio with a sheet."""

import shutil

import pytest

from organizer.library.labels import label_paths, unlabel_paths
from organizer.library.tracks import list_tracks
from organizer.sheets import read_sheet

STYLES = ("ambient", "folk", "techno")


def test_the_librarys_labels_with_copies_left_out(cli, music):
    shutil.copy(music / "folk-0.mp3", music / "folk-copy.mp3")
    cli("scan", music)
    assert "has no labels" in cli("evaluate", code=1).err
    for style in STYLES:
        cli("label", style, *music.glob(f"{style}-*"))
    outcome = cli("evaluate", "--method", "gp", "--json")
    assert (outcome.json["examples"], outcome.json["folds"], outcome.json["accuracy"]) == (18, 6, 1)
    assert "1 track: copies" in outcome.err
    results = cli("evaluate", "--curves", "--draws", 2, "--per-genre", "1,3", "--json").json["results"]
    assert {each["features"] for each in results} == {"mfcc-emd", "fluctuation", "histogram", "scan"}
    assert len(results) == 17 and min(each["accuracy"][1] for each in results) > 0.5
    assert "scan --marsyas" in cli("evaluate", "--features", "52", code=1).err


def test_default_is_the_learner_that_gives_the_library_its_genres(cli, scanned, music, tmp_path):
    # Genres that the sound does not explain, so that another learner would guess otherwise.
    genres = {str(path): "ABC"[n % 3] for n, path in enumerate(sorted(music.glob("*-[0-4].mp3")))}
    for path, genre in genres.items():
        label_paths(scanned, genre, [path])
    cli("evaluate", "--method", "default", "--folds", 2, "--out", tmp_path / "out")
    rows = read_sheet(tmp_path / "out/predictions.csv").rows
    assert {row["path"]: row["genre"] for row in rows} == genres
    held_out = {row["path"]: row["prediction"] for row in rows if row["fold"] == "0"}
    unlabel_paths(scanned, list(held_out))
    assert {track.path: track.genre for track in list_tracks(scanned) if track.path in held_out} == held_out


def test_the_librarys_lists_of_genres_sub_genres_and_none(cli, scanned, music):
    for style, label in zip(STYLES, ["-", "Folk; Vocal", "Dance > Techno"], strict=True):
        label_paths(scanned, label, list(music.glob(f"{style}-*")))
    result = cli("evaluate", "--method", "nn", "--folds", 2, "--json").json
    recall = {each["genre"]: each["recall"] for each in result["by_genre"]}
    assert recall == {"-": 1, "Dance": 1, "Folk": 1, "Techno": 1, "Vocal": 0}
    assert (result["accuracy"], result["f1"]) == (1, pytest.approx(2 * 24 / (24 + 30)))


def test_a_folder_per_genre_with_the_388_values(cli, music, library):
    for path in list(music.iterdir()):
        style, number = path.stem.split("-")
        folder = music / style / f"{style} artist {int(number) % 2}"
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)
    options = "--features", "52,marsyas", "--method", "svm", "--by-artist", "--folds", 2, "--json"
    result = cli("evaluate", music, *options).json
    assert result["classes"] == list(STYLES)
    assert [each["features"] for each in result["results"]] == ["52", "388"]
    assert min(each["accuracy"] for each in result["results"]) > 0.8
    assert list_tracks(library) == []


def test_audio_with_a_sheet_of_genres_or_of_moods(cli, music, tmp_path):
    rows = [(f"{style}-{n}.mp3", style, level - 1) for level, style in enumerate(STYLES) for n in range(6)]
    sheet, cache = tmp_path / "answers.csv", tmp_path / "cache.db"
    sheet.write_text("path,genre,valence,arousal\n" + "".join(f"{a},{b},{c},{-c}\n" for a, b, c in rows))
    assert "Name their folder" in cli("evaluate", "--csv", sheet, code=1).err
    assert cli("evaluate", music, "--csv", sheet, "--cache", cache, "--method", "nn", "--json").json["accuracy"] == 1
    beside = shutil.copy(sheet, music)
    result = cli("evaluate", "--csv", beside, "--cache", cache, "--mood", "--folds", 2, "--method", "gp", "--json").json
    assert min(result["valence_r2"], result["arousal_r2"]) > 0.5
