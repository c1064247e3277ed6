import os
import sys
import unicodedata

import pytest

from organizer.errors import OrganizerError
from organizer.library.genres import rename_genre
from organizer.library.playlists import export_playlists, write_playlist
from organizer.library.store.schema import tracks
from organizer.library.tracks import list_tracks
from organizer.text import fold


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def entries(playlist):
    return [line for line in playlist.read_text("utf-8").splitlines() if not line.startswith("#")]


def test_one_playlist_per_genre_with_the_surest_first(shelf, cli, out):
    shelf.add("a.mp3", guess="Dub", confidence=0.4)
    shelf.add("b.mp3", guess="Dub", confidence=0.9)
    shelf.add("c.mp3", label="Dub")
    shelf.add("d.mp3", label="Ska", title="Ünï")
    shelf.add("e.mp3")
    assert "2 playlists with 4 tracks" in cli("playlists", out).out
    assert [os.path.basename(entry) for entry in entries(out / "Dub.m3u8")] == ["c.mp3", "b.mp3", "a.mp3"]
    assert (
        out / "Ska.m3u8"
    ).read_bytes() == f"#EXTM3U\n#EXTINF:-1,Ünï\n{os.path.join('..', 'music', 'd.mp3')}\n".encode()
    cli("playlists", out, "--confident")
    assert len(entries(out / "Dub.m3u8")) == 2


def test_path_styles(shelf, cli, out):
    path = shelf.add("Album/a.mp3", label="Dub")
    for options, line in [
        (["--paths", "absolute"], str(path)),
        (["--relative-to", shelf.folder], os.path.join("Album", "a.mp3")),
        (["--relative-to", shelf.folder, "--prefix", "/data/"], "/data/Album/a.mp3"),
        (["--relative-to", shelf.folder, "--prefix", "M:\\Music"], "M:\\Music\\Album\\a.mp3"),
    ]:
        cli("playlists", out, "--format", "m3u", *options)
        assert entries(out / "Dub.m3u") == [line]
    assert "No track lies within" in cli("playlists", out, "--relative-to", out, code=1).err
    assert "--relative-to" in cli("playlists", out, "--prefix", "/data", code=1).err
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
    assert entries(shelf.folder / "Dub.m3u8") == [os.path.join(".", "#1.mp3"), decomposed]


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
