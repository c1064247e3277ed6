import ntpath
import os
import re
import shutil
import subprocess
import sys
import tempfile
import types
import unicodedata
from pathlib import Path
from urllib.parse import unquote

import pytest
from playlist_files import entries, names
from tag_library import Shelf

from organizer.errors import OrganizerError
from organizer.library.genres import rename_genre
from organizer.library.playlists import export_playlists, refresh_exports, write_playlist
from organizer.library.playlists.paths import speller
from organizer.library.store.schema import tracks
from organizer.library.tracks import list_tracks
from organizer.text import fold


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_one_playlist_per_genre_with_the_surest_first(shelf, cli, out):
    shelf.add("a.mp3", guess="Dub", confidence=0.4)
    shelf.add("b.mp3", guess="Dub", confidence=0.9)
    shelf.add("c.mp3", label="Dub")
    shelf.add("d.mp3", label="Ska", title="Ünï")
    shelf.add("e.mp3")
    assert "3 playlists with 5 tracks" in cli("playlists", out).out
    assert names(out) == {"Dub": ["c", "b"], "Ska": ["d"], "Unsorted": ["a", "e"]}
    assert (out / "Ska.m3u8").read_text("utf-8").split("\n")[:3] == ["#EXTM3U", "#EXTINF:-1,Ünï", "../music/d.mp3"]
    cli("playlists", out, "--all")
    assert names(out) == {"Dub": ["c", "b", "a"], "Ska": ["d"]}
    cli("playlists", out, "--confident")
    assert names(out) == {"Dub": ["c", "b"], "Ska": ["d"]}


def test_the_setting_of_the_earlier_default_keeps_its_meaning_and_is_pointed_out(shelf, cli, out, tmp_path):
    shelf.add("a.mp3", guess="Dub", confidence=0.4)
    shelf.add("b.mp3", label="Dub")
    (tmp_path / "old.yaml").write_text("playlists: {confident: false}")
    assert "confident: false" in cli("--config", tmp_path / "old.yaml", "playlists", out).out
    assert names(out) == {"Dub": ["b", "a"]}
    refresh_exports(shelf.library)  # As after deleting that line.
    assert names(out) == {"Dub": ["b"], "Unsorted": ["a"]}


def test_path_styles(shelf, cli, out):
    path = shelf.add("Album/a.mp3", label="Dub")
    for options, line in [
        (["--paths", "absolute"], str(path)),
        (["--paths", "uri"], path.as_uri()),
        (
            ["--paths", "uri", "--relative-to", shelf.folder, "--prefix", "M:\\My #1"],
            "file:///M:/My%20%231/Album/a.mp3",
        ),
        (["--paths", "uri", "--relative-to", shelf.folder, "--prefix", "\\\\nas\\m"], "file://nas/m/Album/a.mp3"),
        (["--relative-to", shelf.folder], "Album/a.mp3"),
        (["--relative-to", shelf.folder, "--prefix", "/data/"], "/data/Album/a.mp3"),
        (["--relative-to", shelf.folder, "--prefix", "M:\\Music"], "M:\\Music\\Album\\a.mp3"),
    ]:
        cli("playlists", out, "--format", "m3u", *options, "--once")
        assert entries(out / "Dub.m3u") == [line]
    assert "No track lies within" in cli("playlists", out, "--relative-to", out, code=1).err
    assert "--relative-to" in cli("playlists", out / "new", "--prefix", "/data", code=1).err
    assert os.listdir(out) == ["Dub.m3u"]


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_relative_paths_work_from_a_linked_folder(shelf, tmp_path, out):
    path = shelf.add("a.mp3", label="Dub")
    (tmp_path / "far" / "away").mkdir(parents=True)
    out.symlink_to(tmp_path / "far" / "away")
    export_playlists(shelf.library, out)
    assert (out / entries(out / "Dub.m3u8")[0]).samefile(path)


def test_paths_are_spelled_as_on_disk_and_no_text_adds_a_line(shelf):
    decomposed = unicodedata.normalize("NFD", "é.mp3")
    shelf.add("#1.mp3", label="Dub", title="One\n/etc/passwd\u2028x")
    shelf.add(decomposed, label="Dub")
    export_playlists(shelf.library, shelf.folder)
    assert entries(shelf.folder / "Dub.m3u8") == ["./#1.mp3", decomposed]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any name")
def test_paths_that_a_playlist_cannot_hold_are_reported(shelf, cli):
    for name in ("a.mp3", "two\nlines.mp3", os.fsdecode(b"caf\xe9.mp3")):
        shelf.add(name, label="Dub")
    said = cli("playlists", shelf.folder).err
    assert "line break" in said and "not UTF-8" in said and entries(shelf.folder / "Dub.m3u8") == ["a.mp3"]
    cli("playlists", shelf.folder, "--format", "m3u")
    assert b"\ncaf\xe9.mp3\n" in (shelf.folder / "Dub.m3u").read_bytes()


def test_any_genre_gets_a_safe_name_of_its_own(shelf, out):
    genres = ["Folk/Rock", "Folk\\Rock", "folk_rock", "..", ".", "CON", "nul.x", "Dub", "dub", "é" * 300]
    for number, genre in enumerate(genres):
        shelf.add(f"{number}.mp3", guess=genre)
    export_playlists(shelf.library, out)
    names = os.listdir(out)
    assert len({fold(name) for name in names}) == len(genres)
    assert {"Folk_Rock.m3u8", "_.m3u8", "_ (2).m3u8", "_CON.m3u8", "_nul.x.m3u8"} <= set(names)


def test_a_second_export_replaces_and_removes_only_what_we_made(shelf, out):
    for genre in ("Dub", "Ska", "Folk", "Jazz"):
        shelf.add(f"{genre}.mp3", label=genre)
    out.mkdir()
    (out / "dub.m3u8").write_text("mine")
    assert export_playlists(shelf.library, out).spared == ["dub.m3u8"]
    (out / "Folk.m3u8").write_text("edited")
    (out / "Copy.m3u8").write_bytes((out / "Ska.m3u8").read_bytes())
    unchanged = (out / "Jazz.m3u8").stat().st_mtime_ns
    rename_genre(shelf.library, "Ska", "Reggae")

    out = out.rename(out.with_name("moved"))
    assert export_playlists(shelf.library, out).removed == ["Ska.m3u8"]
    kept = {path.stem for path in out.iterdir()}
    assert kept == {"dub", "Dub (2)", "Folk", "Folk (2)", "Copy", "Reggae", "Jazz"}
    assert ((out / "dub.m3u8").read_text(), (out / "Folk.m3u8").read_text()) == ("mine", "edited")
    assert (out / "Jazz.m3u8").stat().st_mtime_ns == unchanged


def test_an_unmounted_share_leaves_the_playlists_alone(shelf, out):
    shelf.add("a.mp3", label="Dub")
    export_playlists(shelf.library, out)
    with shelf.library.write() as db:
        db.execute(tracks.update().values(missing=True))
    export_playlists(shelf.library, out)
    assert os.listdir(out) == ["Dub.m3u8"]


def test_a_single_playlist_never_replaces_a_foreign_file_and_outlasts_an_export(shelf):
    path = shelf.add("a.mp3", label="Dub")
    chosen = list_tracks(shelf.library)
    with pytest.raises(OrganizerError, match="not a playlist that we made"):
        write_playlist(shelf.library, path, chosen)
    for some in ([], chosen):
        write_playlist(shelf.library, shelf.folder / "Mix.m3u8", some)
    export_playlists(shelf.library, shelf.folder)
    assert entries(shelf.folder / "Mix.m3u8") == ["a.mp3"]


def test_relative_paths_have_forward_slashes_on_windows(monkeypatch):
    windows = types.SimpleNamespace(**vars(ntpath) | {"realpath": ntpath.normpath, "islink": lambda path: False})
    monkeypatch.setattr("organizer.library.playlists.paths.os", types.SimpleNamespace(path=windows, sep="\\"))
    spell = speller(r"C:\Music\Lists")
    assert spell(r"C:\Music\Artist\Album\a.mp3") == "../Artist/Album/a.mp3"
    assert spell(r"C:\Music\Lists\New\a.mp3") == "New/a.mp3"
    assert spell(r"C:\a.mp3") == "../../a.mp3"
    assert spell(r"D:\Other\a.mp3") == r"D:\Other\a.mp3"
    assert speller("C:\\Music", inside_only=True)(r"C:\Music\Album\a.mp3") == "Album/a.mp3"


@pytest.fixture
def public_shelf(library, monkeypatch):
    """A shelf that other users can read, unlike pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Shelf(library, Path(folder, "music"), monkeypatch)


@pytest.mark.skipif(not shutil.which("vlc") or sys.platform != "linux", reason="needs VLC on Linux")
def test_vlc_finds_every_track_by_uri_and_we_know_which_it_misses_otherwise(public_shelf, cli):
    files = ["plain.mp3", "No #1.mp3", "Why?.mp3", "100%25.mp3", "100% [é].mp3", "Live:1999/a.mp3"]
    paths, folder = {str(public_shelf.add(name, label="Dub")) for name in files}, public_shelf.folder

    def opened():
        command = ["vlc", "-I", "dummy", "-A", "dummy", "--ignore-config", "--no-metadata-network-access"]
        command += ["--no-auto-preparse", "--play-and-exit", "--run-time", "0.01", "-vv", folder / "Dub.m3u8"]
        user = "nobody" if os.geteuid() == 0 else None  # VLC is not to be run as root.
        log = subprocess.run(command, capture_output=True, text=True, timeout=120, user=user).stderr
        return {unquote(found) for found in re.findall("`file://(.*mp3)' successfully opened", log)}

    assert "VLC will not find 3 tracks" in cli("playlists", folder).out
    assert {os.path.basename(path) for path in paths - opened()} == set(files[1:4])
    assert "VLC" not in cli("playlists", folder, "--paths", "uri").out
    assert opened() == paths
