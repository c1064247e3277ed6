"""How 0001.tar.xz was made. Run it with commit 65fc3d5 installed, in an empty folder called /collection.

The archive holds synthetic music, a library and a config as that release left them, what `list --json` then printed,
and the SHA-256 of each file before and after the first run of tagging.
"""

import hashlib
import json
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

from organizer.audio.synth import encode, synthesise


def organizer(*arguments):
    command = [sys.executable, "-m", "organizer", "--library", "library.db", "--config", "config.yaml", *arguments]
    return subprocess.check_output(command, text=True)


def digests():
    return {path.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in Path("music").rglob("*.*")}


config = Path(sys.argv[1], "config.yaml").read_text(encoding="utf-8")
Path("config.yaml").write_text(config.replace("aliases: {}", "aliases: {Rave: Techno}").replace("t: m3u8", "t: m3u"))
for style in "Ambient", "Folk", "Techno":
    Path("music", style).mkdir(parents=True)
    for seed, suffix in enumerate(["mp3", "m4a", "opus", "mp3"]):
        tags = {"title": f"{style} {seed}"} | ({"genre": "Rave"} if style == "Techno" and seed < 2 else {})
        encode(f"music/{style}/{seed}.{suffix}", synthesise(style, seed=seed, seconds=3), tags=tags)
Path("labels.csv").write_text("path,genre\nmusic/Folk/0.mp3,folk\nmusic/Folk/1.m4a,Folk; Vocal\nmusic/Ambient,Drone\n")

before = [digests()]
organizer("run", "music", "--labels", "labels.csv")
organizer("label", "--from-tags")
organizer("label", "Acid", "music/Techno/1.m4a")
organizer("genres", "rename", "Drone", "Ambient")
organizer("unlabel", "music/Ambient/3.mp3")
organizer("tag", "--write")
before.append(digests())
organizer("rate", "music/Techno", "--valence", "0.5", "--arousal", "0.9")
organizer("rate", "music/Ambient/0.mp3", "--valence", "0.4", "--arousal", "-0.8")
organizer("tag", "--mood", "--write")
organizer("playlists", "playlists")
Path("expected.json").write_text(json.dumps({"before": before, "list": json.loads(organizer("list", "--json"))}))

with closing(sqlite3.connect("library.db", isolation_level=None)) as db:
    db.execute("DELETE FROM derived WHERE name = 'space'")  # Megabytes, and computed again when it is needed.
    db.execute("VACUUM")
with tarfile.open("0001.tar.xz", "w:xz") as archive:
    for name in "music", "playlists", "library.db", "config.yaml", "labels.csv", "expected.json":
        archive.add(name, filter=lambda member: member.replace(uname="", gname="", deep=False))
