"""Exports are remembered with their options, refreshed, and forgotten."""

import hashlib
import json
import os
import shutil

import pytest
from playlist_files import entries, names

from organizer.library.playlists import refresh_exports
from organizer.library.playlists.own import is_own_export
from organizer.library.playlists.remembered import list_exports
from organizer.library.store.export_schema import playlists
from organizer.library.store.schema import folders, tracks


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_each_export_is_refreshed_with_its_own_options(shelf, cli, out, tmp_path, monkeypatch):
    shelf.add("a.mp3", label="Dub")
    monkeypatch.chdir(tmp_path)
    cli("playlists", "out", "--all", "--paths", "absolute")
    cli("playlists", "mpd", "--format", "m3u", "--relative-to", "music")
    cli("playlists", "once", "--once")
    monkeypatch.chdir(out)
    unsure = shelf.add("b.mp3", guess="Dub", confidence=0.5)
    assert [export.changed for export in refresh_exports(shelf.library)] == [True, True]
    assert entries(out / "Dub.m3u8")[1] == str(unsure) and entries(tmp_path / "mpd" / "Unsorted.m3u") == ["b.mp3"]
    assert names(tmp_path / "once") == {"Dub": ["a"]}
    assert [export.changed for export in refresh_exports(shelf.library)] == [False, False]
    remembered = list_exports(shelf.library)
    assert remembered[1].summary == f"{tmp_path / 'mpd'} (m3u, by genre, relative to {shelf.folder})"
    assert json.loads(json.dumps(remembered[0].as_json()))["destination"] == str(out)


def test_forgetting_an_export_leaves_its_playlists(shelf, cli, out, tmp_path):
    shelf.add("a.mp3", label="Dub")
    for folder in out, out, tmp_path / "two", tmp_path / "three":
        cli("playlists", folder)
    assert [export.id for export in list_exports(shelf.library)] == [1, 2, 3]
    cli("playlists", "--forget", 2)
    cli("playlists", "--forget", out)
    assert "No such export" in cli("playlists", "--forget", out, code=1).err
    shelf.add("b.mp3", label="Dub")
    assert [export.id for export in refresh_exports(shelf.library)] == [3]
    assert names(out) == names(tmp_path / "two") == {"Dub": ["a"]}


def test_a_folder_that_is_gone_is_not_made_again_and_stops_no_other(shelf, cli, out, tmp_path):
    shelf.add("a.mp3", label="Dub")
    cli("playlists", tmp_path / "stick")
    cli("playlists", out)
    shutil.rmtree(tmp_path / "stick")
    shelf.add("b.mp3", label="Dub")
    gone, _ = refresh_exports(shelf.library)
    assert "not there" in gone.error and not (tmp_path / "stick").exists()
    assert names(out) == {"Dub": ["a", "b"]}
    assert [export.error for export in refresh_exports(shelf.library, folder=tmp_path / "stick")] == [None, None]


def test_an_export_moves_with_the_music_around_it(shelf, cli, tmp_path):
    shelf.add("Album/a.mp3", label="Dub")
    cli("playlists", shelf.folder / "Lists", shelf.folder / "Album", "--relative-to", shelf.folder)
    moved = shelf.folder.rename(tmp_path / "moved")
    with shelf.library.write() as db:
        db.execute(folders.insert().values(path=bytes(moved)))
        db.execute(tracks.update().values(path=bytes(moved / "Album" / "renamed.mp3")))
    assert [(each.id, each.error) for each in refresh_exports(shelf.library)] == [(1, None)]
    assert entries(moved / "Lists" / "Dub.m3u8") == ["Album/renamed.mp3"]
    assert [each.destination for each in list_exports(shelf.library)] == [str(moved / "Lists")]


def test_m3u_files_are_never_replaced_by_m3u8(shelf, cli, out):
    shelf.add("Album/a.mp3", label="Dub")
    cli("playlists", out, "--format", "m3u", "--relative-to", shelf.folder)
    shelf.add("Album/b.mp3", label="Dub")
    refresh_exports(shelf.library, folder=out)
    cli("playlists", out)
    assert os.listdir(out) == ["Dub.m3u"] and entries(out / "Dub.m3u") == ["Album/a.mp3", "Album/b.mp3"]
    cli("playlists", out, "--format", "m3u8")
    assert sorted(os.listdir(out)) == ["Dub.m3u", "Dub.m3u8"]


def test_a_folder_without_options_follows_the_settings(shelf, out):
    path = shelf.add("a.mp3", label="Dub")
    refresh_exports(shelf.library, folder=out)
    shelf.library.settings.playlists.paths = "absolute"
    assert len(refresh_exports(shelf.library, folder=out)) == 1
    assert entries(out / "Dub.m3u8") == [str(path)]


@pytest.mark.parametrize(
    ("suffix", "line"),
    [
        ("m3u", "Album/{}.mp3"),
        ("m3u", "../music/Album/{}.mp3"),
        ("m3u", "/music/Album/{}.mp3"),
        ("m3u8", "/data/Album/{}.mp3"),
        ("m3u8", "M:\\Songs\\Album\\{}.mp3"),
        ("m3u8", "MUSIC/Album/{}.mp3"),
    ],
)
def test_playlists_from_before_exports_were_remembered_keep_their_style(shelf, out, tmp_path, suffix, line):
    line = line.replace("MUSIC", str(shelf.folder))
    shelf.add("Album/a.mp3", label="Dub")
    shelf.add("Album/b.mp3", label="Dub")
    shelf.add("Another/a.mp3", label="-")
    content = f"#EXTM3U\n#EXTINF:-1,Title\n{line.format('a')}\n".encode()
    out.mkdir()
    for path in out / f"Dub.{suffix}", out / f"Gone.{suffix}", tmp_path / "Copy.m3u":
        path.write_bytes(content)
    row = {"folder": bytes(out), "digest": hashlib.sha256(content).digest(), "kind": "genre"}
    with shelf.library.write() as db:
        db.execute(playlists.insert(), [row | {"name": f"{name}.{suffix}"} for name in ("Dub", "Gone")])

    for _ in range(2):
        refresh_exports(shelf.library, folder=out)
        assert os.listdir(out) == [f"Dub.{suffix}"]
        assert entries(out / f"Dub.{suffix}") == [line.format("a"), line.format("b")]
    assert is_own_export(shelf.library, tmp_path / "Copy.m3u")
