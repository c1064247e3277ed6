"""The commands of docs/recipes.md, as they stand there."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from pyrekordbox.rbxml import RekordboxXml
from serato_crate import SeratoCrate
from subsonic_servers import PASSWORD, USER, supysonic

from organizer.audio.tags import read_tags

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the recipes are for a POSIX shell")

_, CRATES, NAS = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8").split("\n## ")
STYLES = ["Ambient", "Folk", "Techno"]


def blocks(recipe, language):
    return re.findall(f"```{language}\n(.*?)```", recipe, re.S)


@pytest.fixture
def follow(scanned, music, cli, tmp_path):
    """follow(text) runs each line of it, with the test's folder for the home folder."""

    def run(text):
        for line in text.splitlines():
            cli(*shlex.split(line.replace("~/Music", str(music)).replace("~", str(tmp_path)))[1:])

    return run


def test_from_crates_to_tagged_files_to_rekordbox(follow, music, make_track, tmp_path):
    crates = music / "_Serato_" / "Subcrates"
    crates.mkdir(parents=True)
    lists = {style: [f"{style.lower()}-{n}.mp3" for n in range(4)] for style in STYLES} | {"Warm-up": ["folk-5.mp3"]}
    for name, files in lists.items():
        crate = SeratoCrate()
        crate.tracks = [Path("Users/dj/Music", file) for file in files]
        crate.write(crates / f"{name}.crate")
    before = {path: path.read_bytes() for path in crates.iterdir()}

    first, later = blocks(CRATES, "sh")
    follow(first)
    assert [read_tags(str(music / f"{style.lower()}-0.mp3")).genre for style in STYLES] == STYLES
    make_track(music / "new.mp3", seed=70)
    follow(later)
    xml = RekordboxXml(tmp_path / "Documents" / "DJ" / "rekordbox.xml")
    found = {node.name: node.get_tracks() for node in xml.root_playlist_folder.get_playlists()}
    assert xml.num_tracks == 19 and found.keys() - {"Unsorted"} == set(STYLES)
    assert all("folk-" in xml.get_track(TrackID=id_).Location for id_ in found["Folk"]) and len(found["Folk"]) >= 4
    assert {path: path.read_bytes() for path in crates.iterdir()} == before


def test_a_nas_with_a_server_and_cron(follow, library, music, cli, tmp_path, monkeypatch):
    rows = [f"music/{style.lower()}-{n}.mp3,{style}" for style in STYLES for n in range(4)]
    (tmp_path / "labels.csv").write_text("\n".join(["path,genre", *rows]))
    secret, service, _ = blocks(NAS, "ini")
    (tmp_path / ".subsonic").write_text(secret.replace("your password", PASSWORD), encoding="utf-8")
    program = tmp_path / ".venv" / "bin" / "organizer"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m organizer --library "{library.path}" "$@"\n')
    program.chmod(0o755)
    job = blocks(NAS, "cron")[0].split(maxsplit=5)[5]
    assert re.search("ExecStart=(.*)", service)[1].replace("%h", "~") in job

    with supysonic(tmp_path / "server", music) as address:
        with monkeypatch.context() as typed:
            typed.setenv("ORGANIZER_SUBSONIC_PASSWORD", PASSWORD)
            follow(blocks(NAS, "sh")[0].replace("http://localhost:4533", address))
        cli("label", "Dub", music / "techno-5.mp3")
        command = ["sh", "-c", job.replace("~/Music", str(music))]
        night = subprocess.run(command, env=os.environ | {"HOME": str(tmp_path)}, capture_output=True, timeout=600)
        assert (night.returncode, night.stdout, night.stderr) == (0, b"", b"")
        values = {"u": USER, "p": PASSWORD, "c": "test", "v": "1.12.0", "f": "json"}
        answer = httpx.post(f"{address}/rest/getPlaylists", data=values, trust_env=False, timeout=60).json()
    assert {each["name"] for each in answer["subsonic-response"]["playlists"]["playlist"]} >= {*STYLES, "Dub"}
    assert read_tags(str(music / "techno-5.mp3")).genre == "Dub"
