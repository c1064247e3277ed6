"""Rekordbox XML and Serato crates, read back with the libraries for them, and our exports told from other people's."""

import os
import shutil
import sys
from xml.etree import ElementTree

import pytest
from pyrekordbox.rbxml import RekordboxXml
from serato_crate import SeratoCrate
from serato_crate.crate_file import read_crate_file, write_crate_file

from organizer.library.playlists import refresh_exports
from organizer.library.playlists.own import is_own_export, is_own_playlist


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def paths(shelf):
    return [
        shelf.add("a #1 100%.mp3", label="House > Deep House", title='<Ünï> & "\x01co"'),
        shelf.add("b.mp3", "Theirs", label="House"),
        shelf.add("c.mp3", guess="Drum & Bass"),
        shelf.add("d.mp3", guess="House", confidence=0.5),
    ]


def tree(node):
    return {each.name: tree(each) if each.is_folder else each.get_tracks() for each in node.get_playlists()}


def crates(folder):
    return {path.stem: [track.stem[0] for track in SeratoCrate.load(path).tracks] for path in folder.glob("*.crate")}


def make_crate(path, tracks):
    crate = SeratoCrate()
    crate.tracks = [track.relative_to(track.anchor) for track in tracks]
    crate.write(path)


def test_rekordbox_has_sub_genres_as_folders_and_each_track_once(paths, cli, out):
    cli("playlists", out, "--format", "rekordbox")
    xml = RekordboxXml(out / "rekordbox.xml")
    house = {"House": [1, 2], "Deep House": [1]}
    assert tree(xml.root_playlist_folder) == {"Drum & Bass": [3], "House": house, "Unsorted": [4]}
    tracks = xml.get_tracks()
    assert [track.Genre for track in tracks] == ["Deep House", "Theirs", "Drum & Bass", None]
    assert (tracks[0].Name, tracks[0].Size) == ('<Ünï> & " co"', paths[0].stat().st_size)
    locations = [track.get("Location") for track in ElementTree.parse(out / "rekordbox.xml").find("COLLECTION")]
    assert locations == [path.as_uri().replace("file://", "file://localhost") for path in paths]


def test_the_one_rekordbox_file_holds_every_export_to_its_folder(paths, shelf, cli, out):
    cli("playlists", out)
    cli("playlists", out, "--format", "rekordbox", "--relative-to", shelf.folder, "--prefix", "M:\\Music")
    cli("playlists", out, "--format", "rekordbox", "--genre", "House", "-n", 1, "--name", "Opener")
    xml = RekordboxXml(out / "rekordbox.xml")
    assert list(tree(xml.root_playlist_folder)) == ["Drum & Bass", "House", "Unsorted", "Opener"]
    assert b'"file://localhost/M:/Music/b.mp3"' in (out / "rekordbox.xml").read_bytes()
    assert [(export.changed, export.error) for export in refresh_exports(shelf.library)] == [(False, None)] * 3
    assert (out / "House.m3u8").exists()


def test_rekordboxs_own_export_is_not_replaced(paths, cli, out):
    out.mkdir()
    RekordboxXml(name="rekordbox").save(out / "rekordbox.xml")
    theirs = (out / "rekordbox.xml").read_bytes()
    assert "Kept rekordbox.xml" in cli("playlists", out, "--format", "rekordbox").err
    assert (out / "rekordbox.xml").read_bytes() == theirs and RekordboxXml(out / "rekordbox (2).xml").num_tracks == 4


def test_crates_are_nested_by_name_with_paths_from_the_root_of_the_drive(paths, shelf, cli, out, monkeypatch):
    shelf.add("e.mp3", label="100%% Pure")
    cli("playlists", out, "--format", "serato")
    expected = {"House": ["a", "b"], "House%%Deep House": ["a"], "Drum & Bass": ["c"], "Unsorted": ["d"]}
    assert crates(out) == expected | {"100_% Pure": ["e"]}
    assert SeratoCrate.load(out / "Unsorted.crate").tracks == [paths[3].relative_to(paths[3].anchor)]

    monkeypatch.setattr(os.path, "ismount", lambda path: path == shelf.folder)
    cli("playlists", shelf.folder / "_Serato_", "--format", "serato")
    assert list(map(str, SeratoCrate.load(shelf.folder / "_Serato_/Subcrates/Unsorted.crate").tracks)) == ["d.mp3"]


def test_a_crate_of_the_users_is_never_ours_even_with_the_same_tracks(paths, library, cli, out):
    out.mkdir()
    make_crate(out / "House.crate", paths[:2])
    theirs = (out / "House.crate").read_bytes()
    for _ in range(2):
        cli("playlists", out, "--format", "serato")
        assert crates(out).keys() == {"House", "House (2)", "House (2)%%Deep House", "Drum & Bass", "Unsorted"}
    assert (out / "House.crate").read_bytes() == theirs and not is_own_export(library, out / "House.crate")


def test_a_crate_that_serato_saved_again_stays_ours_until_its_tracks_are_edited(paths, shelf, cli, out):
    cli("playlists", out, "--format", "serato")
    version, *records = read_crate_file(out / "House.crate")
    resaved = [version, ("ovct", [("tvcn", "year")]), *(each for each in records[::-1] if each[0] == "otrk")]
    write_crate_file(out / "House.crate", resaved)
    make_crate(out / "Drum & Bass.crate", paths)
    cli("playlists", out, "--format", "serato")
    assert read_crate_file(out / "House.crate") == resaved and is_own_export(shelf.library, out / "House.crate")
    shelf.label(paths[3], "House")
    cli("playlists", out, "--format", "serato")
    found = crates(out)
    assert (found["House"], found["Drum & Bass"], found["Drum & Bass (2)"]) == (list("abd"), list("abcd"), ["c"])


@pytest.mark.parametrize("format", ["m3u8", "m3u", "rekordbox", "serato"])
def test_a_renamed_copy_of_an_outdated_export_is_known_as_ours(paths, shelf, cli, out, tmp_path, format):
    cli("playlists", out, "--format", format)
    copies = [shutil.copy(path, tmp_path / f"copy{n}{path.suffix}") for n, path in enumerate(out.iterdir())]
    shelf.label(paths[1], "Techno")
    cli("playlists", out, "--format", format)
    assert copies and all(is_own_export(shelf.library, copy) for copy in copies)
    (tmp_path / "House.m3u8").write_text(f"#EXTM3U\n{paths[0]}\n", encoding="utf-8")
    assert not is_own_export(shelf.library, tmp_path / "House.m3u8")


@pytest.mark.parametrize(
    ("format", "module"), [("rekordbox", "pyrekordbox.rbxml"), ("serato", "serato_crate.crate_file")]
)
def test_a_missing_extra_is_named(paths, cli, out, monkeypatch, format, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert f"genre-organizer[{format}]" in cli("playlists", out, "--format", format, code=1).err
    assert not out.exists()


def test_a_playlist_with_a_guess_is_known_by_its_tracks_for_good(paths, shelf, cli, out):
    shelf.add("e.mp3", guess="House")
    cli("playlists", out, "--format", "rekordbox")
    shelf.label(paths[3], "House")
    cli("playlists", out, "--format", "rekordbox")
    sets = {(5, 2, 1): True, (1, 2, 4, 5): True, (1, 2): False, (1,): False}
    assert {ids: is_own_playlist(shelf.library, ids) for ids in sets} == sets
