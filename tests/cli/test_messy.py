"""The main job and the page on a messy collection, through the real command."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import taglib
from messy import CUES, LINE_BREAK, NOT_UTF8, build
from tag_files import taglib_tags

from organizer.audio.tags import read_tags
from organizer.library.predict import guess_genres
from organizer.sheets import write_sheet

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
COMMAND = [sys.executable, "-m", "organizer"]


def organizer(*arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done


def state(root):
    """The bytes, mode and kind of everything in a folder."""
    files = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): (path.read_bytes(), path.stat().st_mode, path.is_symlink()) for path in files}


def other_fields(root, names):
    tags = {name: taglib_tags(root / name) for name in names if name != NOT_UTF8}
    return {name: {key: texts for key, texts in each.items() if key != "GENRE"} for name, each in tags.items()}


def test_the_main_job_and_the_page(tmp_path):
    messy, out, sheet = build(root := tmp_path / "music"), tmp_path / "out", tmp_path / "labels.csv"
    write_sheet(sheet, ["Path", "Genre"], messy.labels.items())
    run = ["run", root, "--labels", sheet, "--playlists", out, "--write"]
    writable = messy.tracks - messy.untouchable
    original, fields = state(root), other_fields(root, writable)

    first = organizer(*run)
    listed = {os.path.relpath(track["path"], root): track for track in json.loads(organizer("list", "--json").stdout)}
    assert listed.keys() == messy.tracks
    assert {name for name, track in listed.items() if track["problem"]} == messy.problems
    assert {track["genre"] for track in listed.values()} == {"Drone/Ambient", "CON", "Folk"}
    assert all(cause in first.stderr for cause in ("read-only", "hard links", "compressed ID3v2.2", "line break"))

    tagged = state(root)
    changed = {name for name in tagged if tagged[name] != original[name]}
    assert changed == {name for name in writable if listed[name]["confident"]}
    assert {"Ambient/Greatest Hits/01.flac", "Downloads/copy.flac", LINE_BREAK, NOT_UTF8} <= changed
    assert all(tagged[name][1:] == original[name][1:] for name in original)
    assert all(taglib_tags(root / name)["GENRE"] == [listed[name]["genre"]] for name in changed - {NOT_UTF8})
    assert other_fields(root, writable) == fields and b"".join(CUES) in tagged["Tags/v2.3.mp3"][0]

    playlists = state(out)
    assert playlists.keys() == {"Drone_Ambient.m3u8", "_CON.m3u8", "Folk.m3u8", "Unsorted.m3u8"}
    lines = [line for content, *_ in playlists.values() for line in content.decode().splitlines() if line[0] != "#"]
    assert sorted(os.path.relpath(out / line, root) for line in lines) == sorted(messy.tracks - {LINE_BREAK, NOT_UTF8})

    assert "nothing new" in organizer(*run).stdout
    assert (state(root), state(out)) == (tagged, playlists)
    organizer("undo")
    assert state(root) == original
    assert "undone" in organizer(*run).stdout and state(root) == original

    use_the_page(root, messy)
    assert state(root) == tagged


def use_the_page(root, messy):
    """Ask for everything that the page shows of each track, then write the tags."""
    arguments = [*COMMAND, "serve", root, "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = urlsplit(server.stdout.readline().strip())
            headers = {"Authorization": f"Bearer {parse_qs(address.query)['token'][0]}"}
            with httpx.Client(
                base_url=f"http://{address.netloc}/api", headers=headers, timeout=60, trust_env=False
            ) as page:
                wait_until_idle(page)
                ids = page.post("search", json={}).json()
                assert len(page.post("tracks", json={"ids": ids}).json()) == len(messy.tracks)
                for path in ("overview", "map/sound", "map/genres", "graph/groups", "graph/graphml"):
                    assert page.get(path).is_success, path
                for path in (f"tracks/{id_}/{part}" for id_ in ids for part in ("audio", "wav", "cue", "cover", "why")):
                    assert not page.get(path, headers={"Range": "bytes=0-99"}).is_server_error, path
                plan = page.post("plans", json={}).json()
                assert len(page.get(f"plans/{plan['name']}").json()) == plan["changes"]
                assert page.post("write", json={"name": plan["name"]}).is_success
                wait_until_idle(page)
        finally:
            server.send_signal(signal.SIGINT)


def wait_until_idle(page):
    deadline = time.monotonic() + 120
    while (now := page.get("state").json())["stale"] or any(job["running"] for job in now["jobs"].values()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not now["error"]


def retag(path, genre):
    with taglib.File(path, save_on_exit=True) as file:
        file.tags["GENRE"] = [genre]


def test_the_rules_hold_together_as_a_collection_changes(cli, scanned, music, tmp_path, monkeypatch):
    def sure_guesses(*arguments):
        guesses = guess_genres(*arguments)
        return replace(guesses, confident=guesses.best >= 0)

    monkeypatch.setattr("organizer.library.predict.guess_genres", sure_guesses)
    rows = {f"{style.lower()}-{n}.mp3": style for style in ("Ambient", "Folk", "Techno") for n in range(4)}

    def run():
        write_sheet(tmp_path / "labels.csv", ["path", "genre"], rows.items())
        cli("run", music, "--labels", tmp_path / "labels.csv", "--playlists", tmp_path / "out", "--write")
        return {path.name: read_tags(str(path)).genre for path in music.rglob("*.mp3")}

    retag(music / "techno-5.mp3", "Theirs")
    original = state(music)
    genres = run()
    assert genres == {name: name.partition("-")[0].title() for name in original} | {"techno-5.mp3": "Theirs"}

    # The collection moves, one file further, another is copied, and two are edited in another program.
    music = music.rename(tmp_path / "moved")
    (music / "new").mkdir()
    (music / "folk-0.mp3").rename(music / "new/renamed.mp3")
    shutil.copy(music / "folk-5.mp3", music / "new/copy.mp3")
    edited = {"ambient-0.mp3": "Mine", "ambient-5.mp3": "Mine"}
    for name, genre in edited.items():
        retag(music / name, genre)
    genres |= edited | {"renamed.mp3": genres.pop("folk-0.mp3"), "copy.mp3": "Folk"}
    assert run() == genres
    cli("label", "--from-tags")
    adopted = [os.path.basename(track["path"]) for track in cli("list", "--json").json if track["origin"] == "tags"]
    assert adopted == ["ambient-5.mp3", "techno-5.mp3"]
    cli("unlabel", music / "ambient-5.mp3", music / "techno-5.mp3")

    # The sheet still has the old names, and one row changes.
    cli("genres", "rename", "Folk", "Acoustic")
    cli("genres", "merge", "Techno", "Dance")
    rows["techno-0.mp3"] = "techno "
    rows["folk-1.mp3"] = "Ambient"
    now = run()
    assert [now[name] for name in ("renamed.mp3", "techno-0.mp3", "folk-1.mp3")] == ["Acoustic", "Dance", "Ambient"]
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"Acoustic", "Ambient", "Dance"}

    cli("undo")
    assert run() == genres
    assert cli("undo").err.count("changed since we wrote it") == len(edited)
    left = {name: genre for name, genre in run().items() if genre}
    assert left.items() >= (edited | {"techno-5.mp3": "Theirs"}).items()
    assert left.keys() == {*edited, "techno-5.mp3", "copy.mp3"}
    assert (music / "new/renamed.mp3").read_bytes() == original["folk-0.mp3"][0]
