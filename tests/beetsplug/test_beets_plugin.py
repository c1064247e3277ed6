"""The plugin under the real `beet` command."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import taglib
from beets.library import Item
from beets.library import Library as BeetsLibrary

from organizer.library.adopt import adopt_tags
from organizer.library.labels import label_paths, unlabel_paths
from organizer.library.ratings import rate_tracks
from organizer.library.tagging import plan_tags, write_tags
from organizer.library.tracks import TrackFilter, find_track, list_tracks

ROOT = Path(__file__).parents[2]
RECIPE = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/beets.md").read_text(encoding="utf-8"), re.DOTALL))


@pytest.fixture
def beet(scanned, music, tmp_path):
    """Runs beets, whose library holds `music` as an album of each style, with the config from the docs."""
    (home := tmp_path / "beets").mkdir()
    (home / "config.yaml").write_text(
        f"{RECIPE['yaml']}  library: {scanned.path}\ndirectory: {music}\nlibrary: {home / 'beets.db'}\n"
        f"pluginpath: [{ROOT / 'organizer/beetsplug'}]\n"
    )
    lib = BeetsLibrary(home / "beets.db", str(music))
    for style in "ambient", "folk", "techno":
        items = [Item.from_path(path) for path in sorted(music.glob(f"{style}-*"))]
        for item in items:
            item.album, item.mtime = style, item.current_mtime()
        lib.add_album(items)
        for item in items:
            item.try_sync(write=True, move=False)
    lib._close()
    environment = os.environ | {"BEETSDIR": str(home), "PYTHONPATH": str(ROOT), "ORGANIZER_LIBRARY": ""}

    def run(*arguments, code=0):
        command = [sys.executable, "-m", "beets", *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        return done.stdout + done.stderr

    return run


def tags(path):
    with taglib.File(path) as file:
        return file.tags


def retag(path, **values):
    with taglib.File(path, save_on_exit=True) as file:
        file.tags.update({name: [value] for name, value in values.items()})
    os.utime(path, (later := path.stat().st_mtime + 10, later))


def test_the_recipe_and_what_follows_it(beet, cli, scanned, music, make_track, tmp_path):
    paths = {"~/Music": [music], "~/Music/Ana": sorted(music.glob("folk-*"))[:4]}
    paths["~/Music/Kit"] = sorted(music.glob("techno-*"))[:4]
    for program, *words in map(shlex.split, RECIPE["sh"].splitlines()):
        before = {path: path.read_bytes() for path in music.iterdir()}
        output = {"organizer": cli, "beet": beet}[program](*(p for word in words for p in paths.get(word, [word])))
        assert ("--write" in words) == (before != {path: path.read_bytes() for path in before})
    assert "Folk 0" in output and "Techno" not in output

    beet("modify", "--yes", "--move", "title:Folk 0", "artist=Ana")
    [moved] = music.glob("*/*/*Folk 0.mp3")
    assert tags(moved)["GENRE"] == ["Folk"]
    assert find_track(scanned, moved).source == "label"

    # A copy of a labelled track is sure of its genre, however few labels there are.
    (tmp_path / "new").mkdir()
    retag(Path(shutil.copy(music / "techno-0.mp3", tmp_path / "new")), GENRE="", ALBUM="New")
    assert "1 of 1 new item" in beet("import", "--noautotag", tmp_path / "new")
    [imported] = music.glob("*/New/*")
    assert tags(imported)["GENRE"] == ["Techno"]


def test_whose_genres_are_replaced(beet, scanned, music):
    label_paths(scanned, "Folk; Vocal", [music / "folk-0.mp3", music / "folk-1.mp3"])
    label_paths(scanned, "Techno", [music / "techno-0.mp3", music / "techno-1.mp3"])
    label_paths(scanned, "Ambient", [music / "ambient-0.mp3", music / "ambient-1.mp3"])
    rate_tracks(scanned, {find_track(scanned, music / "folk-0.mp3").id: (0.8, -0.8)})
    beet("modify", "--yes", "--nomove", "title:Folk 2", ",", "title:Folk 1", "genres=Theirs")
    retag(music / "folk-3.mp3", GENRE="Only in the file")
    retag(music / "techno-2.mp3", TITLE="Edited elsewhere")
    os.link(music / "techno-3.mp3", music.with_name("seeding.mp3"))
    write_tags(scanned, plan_tags(scanned, TrackFilter(paths=[music / "ambient-0.mp3"])))

    output = beet("organizer", "--write", "--all", code=1)
    assert "2 somebody else's" in output and "2 files could not be written" in output
    assert [tags(music / f"folk-{n}.mp3")["GENRE"] for n in range(4)] == [
        *[["Folk", "Vocal"]] * 2,
        ["Theirs"],
        ["Only in the file"],
    ]
    assert tags(music / "techno-2.mp3")["TITLE"] == ["Edited elsewhere"] and "GENRE" not in tags(music / "techno-3.mp3")
    rows = beet("list", "-f", "$title|$genres|$organizer_confidence|$organizer_mood").splitlines()
    assert "Folk 0|Folk; Vocal|1.00|Calm" in rows and any(row.startswith("Ambient 0|Ambient|") for row in rows)
    assert beet("list", "--album", "-f", "$genres", "techno") == "Techno\n"

    label_paths(scanned, "-", [music / "techno-0.mp3", music / "folk-2.mp3"])
    assert "Techno -> (none)" in beet("organizer", "--write", "title:Techno 0", ",", "title:Folk 2")
    assert "GENRE" not in tags(music / "techno-0.mp3") and tags(music / "folk-2.mp3")["GENRE"] == ["Theirs"]

    adopt_tags(scanned)
    adopted = [Path(track.path).name for track in list_tracks(scanned) if track.origin == "tags"]
    assert adopted == ["folk-3.mp3"]


def test_what_was_there_before_comes_back_when_the_label_goes(beet, scanned, music):
    paths = [music / f"folk-{n}.mp3" for n in range(6)]
    beet("modify", "--yes", "--nomove", "title:Folk 1", ",", "title:Folk 3", "genres=Theirs")
    retag(paths[2], GENRE="Only in the file")
    for genre in "Dub", "Ska":
        label_paths(scanned, genre, paths)
        write_tags(scanned, plan_tags(scanned, TrackFilter(paths=[paths[3]])))
        beet("organizer", "--write")
    assert all(tags(path)["GENRE"] == ["Ska"] for path in paths)

    retag(paths[4], GENRE="Edited since")
    unlabel_paths(scanned, paths[:5])
    assert "Set the genres of 4 items" in beet("organizer", "--write")
    expected = [None, ["Theirs"], ["Only in the file"], ["Theirs"], ["Edited since"], ["Ska"]]
    assert [tags(path).get("GENRE") for path in paths] == expected
    assert "Would set the genres of 0 items" in beet("organizer")
    assert adopt_tags(scanned).genres == {"Theirs": 2, "Only in the file": 1, "Edited since": 1}
