"""A library, a journal and a config that the first release wrote work as they did."""

import hashlib
import json
import os
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from organizer.audio.tags import read_tags


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """What that release printed and saw. Its collection is unpacked as if it had always been in `tmp_path`."""
    with tarfile.open(Path(__file__).with_name("0001.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    with closing(sqlite3.connect(tmp_path / "library.db")) as db, db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
        db.create_function("here", 1, lambda path: bytes(tmp_path) + path.removeprefix(b"/collection"))
        for table, column in ("folders", "path"), ("tracks", "path"), ("sheet_rows", "path"), ("playlists", "folder"):
            db.execute(f"UPDATE {table} SET {column} = here({column})")
        for path, mtime_ns in db.execute("SELECT path, mtime_ns FROM tracks"):
            os.utime(path, ns=(mtime_ns, mtime_ns))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORGANIZER_CONFIG", "config.yaml")
    return json.loads(Path("expected.json").read_text().replace("/collection", tmp_path.as_posix()))


def digests():
    return {path.as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in Path("music").rglob("*.*")}


def labels_of(tracks):
    return {each["path"]: (each["genres"], each["origin"]) for each in tracks if each["source"] == "label"}


def test_it_opens_whole_after_a_backup(stored, cli):
    listed = cli("list", "--json").json
    assert len(listed) == len(stored["list"]) == 12
    for old, new in zip(stored["list"], listed, strict=True):
        assert new.keys() >= old.keys()
        facts = old.keys() - {"genre", "confidence", "confident", "valence", "arousal"}
        assert {key: new[key] for key in facts} == {key: old[key] for key in facts}
        if old["source"] == "label":
            assert "; ".join(genre["name"] for genre in new["genres"]).lower() == old["genre"].lower()
    assert [genre["name"] for genre in listed[5]["genres"]] == ["folk", "Vocal"]
    rated = [(each["valence"], each["arousal"]) for each in cli("mood", "--json").json if each["rated"]]
    assert rated == [(0.4, -0.8)] + [(0.5, 0.9)] * 4
    with closing(sqlite3.connect("library.db.0001.backup")) as backup:
        assert backup.execute("SELECT count(*) FROM labels").fetchone() == (len(labels_of(listed)),)


def test_its_analyses_stay_valid_and_its_sheet_is_not_applied_again(stored, cli):
    before = labels_of(cli("list", "--json").json)
    assert "12 music files: nothing new" in cli("run", "music", "--labels", "labels.csv").out
    cli("label", "--from-tags")
    assert labels_of(cli("list", "--json").json) == before
    assert cli("status", "--json").json["analysed"] == 12


def test_its_journal_restores_every_byte(stored, cli):
    assert [(each["number"], each["kind"]) for each in cli("history", "--json").json] == [(2, "files"), (1, "files")]
    for before in reversed(stored["before"]):
        assert digests() != before
        cli("undo")
        assert digests() == before


def test_what_it_wrote_is_still_ours(stored, cli):
    cli("genres", "rename", "Ambient", "Calm Music")
    cli("tag", "--write")
    assert read_tags("music/Ambient/0.mp3").genre == "Calm Music"
    assert [each["number"] for each in cli("history", "--json").json] == [4, 3, 2, 1]
    cli("playlists", "playlists")
    names = {path.name for path in Path("playlists").iterdir()}
    assert {"Calm Music.m3u", "folk.m3u"} <= names and "Ambient.m3u" not in names
