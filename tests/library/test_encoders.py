"""Choosing encoders, and what later scans do about the choice."""

import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from made_up_models import musicnn_wheel, whisper_folder

from organizer.errors import OrganizerError
from organizer.library.encoders import choose_encoders, deep_status
from organizer.library.labels import label_paths
from organizer.library.predict.space import load_space
from organizer.library.scan import scan
from organizer.library.similar import distances
from organizer.library.store import Library
from organizer.library.tracks import list_tracks


@pytest.fixture(autouse=True)
def no_hub(monkeypatch):
    monkeypatch.setattr("organizer.analysis.hub.downloaded", lambda model: None)
    monkeypatch.setattr("organizer.analysis.hub.download", lambda model, again: pytest.fail(f"{model} was downloaded"))


@pytest.fixture
def scanned(scanned):
    scanned.settings.scan.workers = 1
    return scanned


@pytest.fixture
def musicnn(tmp_path):
    return musicnn_wheel(tmp_path / "musicnn").parent


@pytest.fixture
def whisper(tmp_path):
    return whisper_folder(tmp_path / "whisper")


def encoders_that_count(library):
    return sum(measure.startswith("deep") for measure in load_space(library).fusion.weights)


def test_each_encoder_is_a_measure_and_a_new_list_costs_only_what_is_missing(scanned, musicnn, whisper):
    scanned.settings.deep.model = str(whisper)
    assert scan(scanned).analysed == {} and encoders_that_count(scanned) == 0
    assert scan(scanned, kinds=["deep"]).analysed == {"deep": 18} and encoders_that_count(scanned) == 1
    alone = load_space(scanned).vectors

    scanned.settings.deep.model = [str(musicnn), str(whisper)]
    assert scan(scanned).analysed == {"deep": 18} and encoders_that_count(scanned) == 2
    apart = distances(scanned, "deep", load_space(scanned).track_ids)
    assert np.square(apart).mean() == pytest.approx(2, abs=0.2)

    assert scan(scanned, models=[whisper, whisper / "model.safetensors"]).analysed == {}
    np.testing.assert_array_equal(load_space(scanned).vectors, alone)
    assert scan(scanned, kinds=["deep"]).analysed == {} and encoders_that_count(scanned) == 1


def test_the_choice_is_remembered_until_it_is_turned_off(scanned, cli, music, make_track, musicnn, monkeypatch):
    monkeypatch.chdir(musicnn.parent)
    assert "18 analysed for --deep" in cli("scan", "--deep", "--model", "musicnn").out
    monkeypatch.chdir(music)
    make_track(music / "folk-new.mp3", "Folk", 9)
    assert "1 analysed for --deep" in cli("scan").out
    assert (deep_status(scanned).on, deep_status(scanned).models) == (True, [str(musicnn)])

    make_track(music / "folk-newer.mp3", "Folk", 10)
    assert "--deep" not in cli("scan", "--no-deep").out + cli("scan").out
    assert (encoders_that_count(scanned), deep_status(scanned).on, deep_status(scanned).tracks) == (0, False, 1)
    assert "1 analysed for --deep" in cli("scan", "--deep").out
    assert encoders_that_count(scanned) == 1


def test_a_model_that_has_gone_stops_no_scan_and_is_known_again_elsewhere(scanned, music, make_track, musicnn):
    scanned.settings.deep.model = str(musicnn)
    scan(scanned, kinds=["deep"])
    moved = shutil.move(musicnn, musicnn.with_name("moved"))
    assert scan(scanned).warnings == []
    make_track(music / "folk-new.mp3", "Folk", 9, seconds=8)
    for kinds in ([], ["deep"]):
        [warning] = scan(scanned, kinds=kinds).warnings
        assert str(musicnn) in warning and "--no-deep" in warning

    assert encoders_that_count(scanned) == 1
    for style in ("ambient", "folk", "techno"):
        label_paths(scanned, style, [music / f"{style}-{n}.mp3" for n in range(3)])
    assert [f"/{track.genre}-" in track.path for track in list_tracks(scanned)] == [True] * 19
    assert scan(scanned, models=moved).analysed == {"deep": 1}


def test_other_weights_in_the_same_folder_are_never_mixed_with_the_old(scanned, music, make_track, musicnn):
    scan(scanned, models=musicnn)
    musicnn_wheel(musicnn, seed=1)
    make_track(music / "folk-new.mp3", "Folk", 9)
    assert scan(scanned).analysed == {"sound": 1, "deep": 19}
    assert encoders_that_count(scanned) == 1


def test_a_mistyped_model_changes_nothing(scanned, musicnn, tmp_path):
    scan(scanned, models=musicnn)
    with pytest.raises(OrganizerError, match="no such file or folder"):
        scan(scanned, models=[musicnn, tmp_path / "typo"])
    scanned.settings.deep.model = str(tmp_path / "typo")
    with pytest.raises(OrganizerError, match="no such file or folder"):
        scan(scanned, kinds=["deep"])
    assert "typo" in scan(scanned).warnings[0]
    assert encoders_that_count(scanned) == 1


def test_slips_in_the_arguments_of_scan(scanned, music):
    assert scan(scanned, str(music)).folders == scan(scanned, music).folders == [str(music)]
    with pytest.raises(OrganizerError, match="Did you mean 'deep'"):
        scan(scanned, kinds=["depe"])
    with pytest.raises(OrganizerError, match="takes a path"):
        scan(scanned, [music], models=[3])


@pytest.mark.parametrize(("reached", "on"), [(11, True), (2, False)])
def test_the_analyses_of_format_0001_go_on_counting(tmp_path, whisper, reached, on):
    with tarfile.open(Path(__file__).parents[1] / "released/0001.tar.xz") as archive:
        archive.extract("library.db", tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "library.db")) as db, db:
        for number, (audio_id,) in enumerate(db.execute("SELECT audio_id FROM tracks").fetchall()[:reached]):
            data = np.random.default_rng(number).normal(size=(2, 384)).astype("f2").tobytes()
            db.execute("INSERT INTO analyses VALUES ('deep', ?, ?, ?)", (audio_id, f"1 {whisper}", data))
    with Library(tmp_path / "library.db") as library:
        library.settings.deep.model = str(whisper)
        assert (deep_status(library).on, encoders_that_count(library)) == (on, on)
        assert deep_status(library).tracks == 12 - reached
        choose_encoders(library, [], asked=True)
        assert (deep_status(library).on, deep_status(library).tracks) == (True, 12 - reached)
