"""Which tracks go into which playlist."""

from dataclasses import replace

import numpy as np
import pytest
from playlist_files import names

from organizer.errors import OrganizerError
from organizer.library.genres import rename_genre
from organizer.library.mood import Moods
from organizer.library.playlists import export_playlists, refresh_exports
from organizer.library.playlists.selection import Selection
from organizer.library.tracks import TrackFilter
from organizer.settings import PlaylistSettings


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def jazz(shelf, monkeypatch):
    """Tracks of two genres, with moods that are sure from a confidence of 0.9."""
    tracks = [
        ("calm", {"label": "Jazz"}, 0.5, -0.5, 0.92),
        ("calmer", {"guess": "Jazz"}, 0.7, -0.9, 0.99),
        ("maybe-calm", {"label": "Jazz"}, 0.1, -0.1, 0.4),
        ("maybe-jazz", {"guess": "Jazz", "confidence": 0.5}, 0.6, -0.6, 0.95),
        ("happy", {"label": "Jazz"}, 0.8, 0.8, 0.95),
        ("dub", {"label": "Dub"}, 0.8, -0.8, 0.95),
    ]
    ids = np.array([shelf.ids[shelf.add(f"{name}.mp3", **how)] for name, how, *_ in tracks])
    shelf.add("no-mood.mp3", label="Jazz")
    valence, arousal, confidence = np.array([row[2:] for row in tracks]).T
    words, spread = np.where(arousal < 0, "Calm", "Happy").tolist(), np.full(len(ids), 0.1)
    regions, rated = np.where(arousal < 0, 3, 0), np.zeros(len(ids), bool)
    moods = Moods(ids, valence, arousal, spread, spread, regions, words, confidence, confidence >= 0.9, rated)
    monkeypatch.setattr("organizer.library.mood.estimate_moods", lambda library: moods)


def test_a_track_is_in_each_of_its_genres_and_their_parents_once(shelf, out):
    shelf.add("a.mp3", label="Dance > House > Deep House; Acid")
    shelf.add("b.mp3", label="House > Acid; Vocal")
    shelf.add("c.mp3", guess="House")
    export_playlists(shelf.library, out)
    family = ["a", "b", "c"]
    assert names(out) == {"Dance": family, "House": family, "Deep House": ["a"], "Acid": ["a", "b"], "Vocal": ["b"]}
    export_playlists(shelf.library, out / "house", selection=Selection(TrackFilter(genre="house")))
    assert names(out / "house") == {"House": family, "Deep House": ["a"], "Acid": ["a", "b"]}


def test_none_of_my_genres_is_in_no_playlist(shelf, cli, out, monkeypatch):
    shelf.add("dub.mp3", label="Dub")
    shelf.add("none.mp3", label="-")
    shelf.add("surely-none.mp3", guess="Dub")
    shelf.add("maybe-none.mp3", guess="Dub", confidence=0.5)
    guesses = replace(shelf._guesses(), best=np.array([-1, -1]))
    monkeypatch.setattr("organizer.library.tracks.current_guesses", lambda *arguments: guesses)
    cli("playlists", out)
    cli("playlists", out, "--name", "All")
    assert names(out) == {"Dub": ["dub"], "Unsorted": ["maybe-none"], "All": ["dub", "maybe-none"]}


def test_a_genre_called_unsorted_keeps_its_own_playlist(shelf, out):
    shelf.add("a.mp3", label="Unsorted")
    shelf.add("b.mp3")
    export_playlists(shelf.library, out)
    assert names(out) == {"Unsorted": ["a"], "Unsorted (2)": ["b"]}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--genre jazz --word calm", ["calmer", "calm"]),
        ("--genre jazz --word calm -n 1", ["calmer"]),
        ("--genre jazz --word calm --all", ["calmer", "maybe-jazz", "calm", "maybe-calm"]),
        ("--genre jazz --unsure", ["maybe-jazz"]),
        ("--valence 0.55: --arousal -1:-0.7 --order path", ["calmer", "dub"]),
        ("--search maybe", ["maybe-calm", "maybe-jazz"]),
    ],
)
def test_one_named_playlist_by_filters_and_moods(jazz, cli, out, options, expected):
    cli("playlists", out, "--name", "Mine", *options.split())
    assert names(out) == {"Mine": expected}


def test_playlists_by_mood_hold_the_sure_ones(jazz, cli, out):
    cli("playlists", out, "--mood")
    calm = ["calmer", "dub", "maybe-jazz", "calm"]
    assert names(out) == {"Mood - Calm": calm, "Mood - Happy": ["happy"], "Mood - Unsorted": ["maybe-calm"]}
    cli("playlists", out, "--mood", "--all")
    assert names(out) == {"Mood - Calm": [*calm, "maybe-calm"], "Mood - Happy": ["happy"]}


def test_a_filter_adds_a_playlist_where_it_would_replace_those_of_the_whole_library(jazz, shelf, cli, out):
    cli("playlists", out)
    before = names(out)
    assert "Left out 2 that match only by" in cli("playlists", out, "--genre", "Jazz", "--word", "Calm", "-n", 50).out
    assert names(out) == before | {"Calm, Jazz, at most 50": ["calmer", "calm"]}
    rename_genre(shelf.library, "Jazz", "Swing")
    assert [export.error for export in refresh_exports(shelf.library)] == [None, None]
    assert names(out)["Calm, Jazz, at most 50"] == ["calmer", "calm"] and "Swing" in names(out)


def test_paths_after_the_folder_are_a_filter(shelf, cli, out, monkeypatch):
    shelf.add("sets/a.mp3", label="Dub")
    shelf.add("b.mp3", label="Dub")
    monkeypatch.chdir(shelf.folder)
    cli("playlists", out, "sets")
    monkeypatch.chdir(out)
    shelf.add("sets/c.mp3", label="Dub")
    refresh_exports(shelf.library)
    assert names(out) == {"Dub": ["a", "c"]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"by": "genres"}, "Did you mean 'genre'"),
        ({"style": PlaylistSettings(format="pls")}, "no playlist format"),
        ({"selection": "Jazz"}, "takes a Selection"),
        ({"selection": Selection(TrackFilter(genre="Jaz"))}, "Did you mean 'Jazz'"),
        ({"selection": Selection(TrackFilter(limit=0))}, "whole number"),
        ({"selection": Selection(word="Cross")}, "The moods are"),
        ({"selection": Selection(valence=(1, 0))}, "the lower one first"),
        ({"selection": Selection(name=" ")}, "some text"),
    ],
)
def test_slips_are_named_and_write_nothing(jazz, library, out, options, cause):
    with pytest.raises(OrganizerError, match=cause):
        export_playlists(library, out, **options)
    assert not out.exists()
