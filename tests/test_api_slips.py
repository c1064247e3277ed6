"""Every documented function, with each argument wrong in turn: it works, or raises an OrganizerError."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from organizer.errors import OrganizerError
from organizer.library.labels import label_tracks, unlabel_tracks
from organizer.library.ratings import rate_tracks
from organizer.library.scan import scan
from organizer.library.store import Library
from organizer.library.tagging import plan_tags
from organizer.library.tracks import TrackFilter, list_tracks
from organizer.settings import load_settings, parse_settings

MANUAL = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def documented():
    """Each name in the manual's table that one of the modules in its row has."""
    for modules, text in re.findall(r"^\| (`.*?) \| (.*) \|$", MANUAL, re.M):
        found = [import_module(f"organizer.library.{name}") for name in re.findall(r"`([\w.]+)`", modules)]
        for name in dict.fromkeys(re.findall(r"`([a-z_]+)[`(]", text)):
            yield from [each for module in found if inspect.isfunction(each := getattr(module, name, None))][:1]


FUNCTIONS = list(documented())
# A text for a list or a number, a number for a text, a wrong id, a missing file, a folder, a file for a folder.
SLIPS = ["nope", 999_999, -1, ["nope"], [999_999], Path("no/such.csv"), Path("music"), Path("music/folk-0.mp3/x"), ""]
# The last two name a server, which a slip must not.
UNTRIED = {"progress", "stop", "scheduler", "url"}


def right_arguments(library, name):
    Path("labels.csv").write_text("path,genre,valence,arousal\nmusic/folk-0.mp3,Folk,1,1\n")
    Path("Folk.m3u").write_text("music/folk-0.mp3\n")
    label_tracks(library, [1], "Folk"), label_tracks(library, [2], "Dub"), rate_tracks(library, {1: (0.5, 0.5)})
    path = "out.npz" if name == "export_features" else "out.csv" if name.startswith("export") else "labels.csv"
    return {
        "library": library,
        "folder": "music" if name == "run" else "out",
        "path": "music/folk-0.mp3" if name == "find_track" else path,
        "paths": ["Folk.m3u" if "playlists" in name else "music/folk-1.mp3"],
        "track_ids": [3, 4],
        "track_id": 3,
        "count": 2,
        "number": 1,
        "which": 1,
        "genre": "Folk",
        "old": "Folk",
        "new": "Folk",
        "sources": ["Folk"],
        "into": "Folk",
        "children": ["Folk"],
        "parent": "Old",
        "measure": "histogram",
        "wanted": {},
        "plan": plan_tags(library, TrackFilter(ids=[])),
        "url": "",
        "user": "me",
    }


def test_the_manual_names_functions():
    assert len(FUNCTIONS) > 40


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_a_slip_is_an_organizer_error(function, scanned, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parameters, right = inspect.signature(function).parameters, right_arguments(scanned, function.__name__)
    right = {name: right[name] for name, each in parameters.items() if each.default is each.empty or name == "paths"}
    escaped = []
    for name in [name for name, each in parameters.items() if name not in UNTRIED and type(each.default) is not bool]:
        for slip in SLIPS:
            try:
                function(**right | {name: slip})
            except OrganizerError as error:
                assert str(error)
            except Exception as error:
                escaped.append(f"{name}={slip!r}: {error!r}")
    assert not escaped, "\n".join(escaped)


@pytest.mark.parametrize("function", [Library, load_settings, parse_settings], ids=lambda function: function.__name__)
@pytest.mark.parametrize("slip", [7, ["nope"], Path("folder"), Path("file/x")])
def test_opening_and_settings(function, slip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("folder").mkdir(), Path("file").touch()
    with pytest.raises(OrganizerError):
        function(slip)


def test_one_value_does_for_a_list_and_a_misspelt_choice_is_named(scanned, music):
    assert scan(scanned, str(music)).files == 18
    assert label_tracks(scanned, 1, "Folk").added == unlabel_tracks(scanned, 1).changed == 1
    assert len(list_tracks(scanned, TrackFilter(paths=str(music / "folk-0.mp3")))) == 1
    with pytest.raises(OrganizerError, match="Did you mean 'marsyas'"):
        scan(scanned, kinds=["marsias"])
    with pytest.raises(OrganizerError, match="Did you mean 'surest'"):
        TrackFilter(order="surst")
    with pytest.raises(OrganizerError, match="nope.yaml"):
        load_settings("nope.yaml")
