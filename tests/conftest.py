"""Fixtures for all tests: an empty library, tiny synthetic tracks, and the command line."""

import json
import os
import shutil
from dataclasses import dataclass

import pytest
from hypothesis import settings

from organizer.audio.synth import STYLES, encode, synthesise
from organizer.library.store import Library
from organizer.library.store.schema import analyses, folders, tracks

pytest_plugins = ["tag_files", "tag_library"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_defaults(tmp_path_factory, monkeypatch):
    """No test sees the library or the settings of the person who runs it."""
    home = tmp_path_factory.mktemp("defaults")
    (home / "config.yaml").touch()
    monkeypatch.setenv("ORGANIZER_LIBRARY", str(home / "library.db"))
    monkeypatch.setenv("ORGANIZER_CONFIG", str(home / "config.yaml"))


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "library.db") as library:
        yield library


@pytest.fixture(scope="session")
def make_track():
    """make_track(path, style="Techno", seed=0, seconds=6, **tags) writes a track in the format of its suffix."""

    def make(path, style="Techno", seed=0, seconds=6.0, **tags):
        path.parent.mkdir(parents=True, exist_ok=True)
        encode(path, synthesise(style, seed=seed, seconds=seconds), tags=tags)
        return path

    return make


@pytest.fixture(scope="session")
def _collection(tmp_path_factory, make_track):
    folder = tmp_path_factory.mktemp("collection")
    for style in STYLES[:3]:
        for seed in range(6):
            make_track(folder / f"{style.lower()}-{seed}.mp3", style, seed, seconds=8, title=f"{style} {seed}")
    return folder


@pytest.fixture
def music(_collection, tmp_path):
    """A private folder of 18 MP3s without genres: ambient-0.mp3 to ambient-5.mp3, folk-N.mp3 and techno-N.mp3."""
    return shutil.copytree(_collection, tmp_path / "music")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(tmp_path, capsys):
    """cli("list", "--json") runs a command in this process on the file of the `library` fixture.

    It asserts the exit code: 0 unless `code=` says otherwise.
    """
    from organizer.cli.app import main

    def run(*arguments, code=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(["--library", str(tmp_path / "library.db"), *map(str, arguments)])
        outcome = Outcome(stop.value.code or 0, *capsys.readouterr())
        assert outcome.code == code, outcome.err
        return outcome

    return run


@pytest.fixture(scope="session")
def _analysed(_collection, tmp_path_factory):
    from organizer.library.scan import scan

    with Library(tmp_path_factory.mktemp("analysed") / "library.db") as library:
        library.settings.scan.workers = 1  # so that the tracks get the same ids every time
        scan(library, [_collection])
        with library.read() as db:
            return [[row._asdict() for row in db.execute(table.select())] for table in (tracks, analyses)]


@pytest.fixture
def scanned(library, music, _analysed):
    """The `library` as a scan of `music` leaves it. The analysis runs once for all tests."""
    track_rows, analysis_rows = _analysed
    files = [music / os.path.basename(os.fsdecode(row["path"])) for row in track_rows]
    stamps = [{"path": bytes(file), "mtime_ns": file.stat().st_mtime_ns} for file in files]
    with library.write() as db:
        db.execute(folders.insert().values(path=bytes(music)))
        db.execute(tracks.insert(), [row | stamp for row, stamp in zip(track_rows, stamps, strict=True)])
        db.execute(analyses.insert(), analysis_rows)
    return library
