"""Real programs read what we wrote: MPD on loopback, and ffprobe."""

import json
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path

import mutagen
import pytest
from tag_files import CODECS, ape, bare_mp3, encoded, id3v1

SUFFIXES = ["mp3", "flac", "oga", "opus", "m4a", "wma", "wav", "wv"]
LABELS = ["Drüm & Бass", "Folk/Rock; Dub"]


@pytest.fixture
def tagged(shelf):
    """The genre written to each file, by its path within the music folder."""
    (shelf.folder / "Älbum [1]").mkdir()
    paths = [shelf.folder / "Älbum [1]" / f"a.{suffix}" for suffix in SUFFIXES]
    for path in paths:
        encoded(path, CODECS[path.suffix[1:]], {"title": "Title", "genre": "Old"})
    # Once an AIFF file has a NAME chunk, MPD reads nothing else, so this one has its title in ID3 alone.
    aiff = mutagen.File(encoded(shelf.folder / "Älbum [1]" / "b.aiff", CODECS["aiff"]))
    aiff["TIT2"] = mutagen.id3.TIT2(text="Title")
    aiff.save()
    paths.append(Path(aiff.filename))
    for name, trailer in [("#1.mp3", id3v1(genre=17)), ("ape.mp3", ape(Title=b"Title"))]:
        paths.append(path := shelf.folder / name)
        path.write_bytes(bare_mp3(path) + trailer)
    for number, path in enumerate(paths):
        shelf.index(path)
        shelf.label(path, LABELS[number % 2])
    assert shelf.tag().changed == len(paths)
    return {path.relative_to(shelf.folder).as_posix(): LABELS[number % 2] for number, path in enumerate(paths)}


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="ffprobe is not installed")
def test_ffprobe_reads_the_genre_and_the_title(shelf, tagged):
    for name, genre in tagged.items():
        command = ["ffprobe", "-v", "error", "-of", "json", "-show_format", "-show_streams", shelf.folder / name]
        probed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        tags = probed["format"].get("tags", {}) | probed["streams"][0].get("tags", {})
        found = {key.lower(): text for key, text in tags.items()}
        # Of several values FFmpeg shows one, or all joined.
        assert found["title"] == "Title" and set(re.split("; ?", found["genre"])) <= set(genre.split("; "))


@pytest.fixture
def mpd(shelf, tagged, tmp_path):
    """ask(command) gives the reply of an MPD that has indexed the music, as pairs of key and value."""
    if not shutil.which("mpd"):
        pytest.skip("mpd is not installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    (tmp_path / "lists").mkdir()
    (tmp_path / "mpd.conf").write_text(
        f'music_directory "{shelf.folder}"\nplaylist_directory "{tmp_path / "lists"}"\n'
        f'db_file "{tmp_path / "mpd.db"}"\n'
        f'bind_to_address "{address[0]}"\nport "{address[1]}"\nzeroconf_enabled "no"\n'
        'audio_output {\ntype "null"\nname "none"\n}\n'
    )

    def ask(command):
        with socket.create_connection(address, timeout=30) as link, link.makefile("rw", encoding="utf-8") as lines:
            lines.write(f"{command}\n")
            lines.flush()
            lines.readline()
            reply = []
            while (line := lines.readline().rstrip("\n")) != "OK":
                assert line and not line.startswith("ACK"), line
                reply.append(tuple(line.split(": ", 1)))
            return reply

    def is_ready():
        try:
            return "updating_db" not in dict(ask("status"))
        except ConnectionRefusedError:
            return False

    with subprocess.Popen(["mpd", "--no-daemon", "--stderr", tmp_path / "mpd.conf"]) as server:
        try:
            deadline = time.monotonic() + 60
            while not is_ready():
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield ask
        finally:
            server.terminate()


def test_mpd_loads_every_track_and_shows_its_genre(shelf, tagged, mpd, cli, tmp_path):
    cli("playlists", tmp_path / "lists", "--format", "m3u", "--relative-to", shelf.folder)
    names = [name for key, name in mpd("listplaylists") if key == "playlist"]
    assert sorted(names) == ["Drüm & Бass", "Dub", "Folk_Rock"]
    for name in names:
        mpd(f'load "{name}"')
    shown = {}
    for key, value in mpd("playlistinfo"):
        if key == "file":
            genres = shown[value] = set()
        elif key == "Genre":
            genres.add(value)
    expected = {name: set(genre.split("; ")) for name, genre in tagged.items()}
    # A new ID3 tag is v2.3, which takes one value. WMA is read through FFmpeg, which keeps the last.
    assert shown == expected | {"#1.mp3": {LABELS[1]}, "Älbum [1]/a.wma": {"Dub"}}
