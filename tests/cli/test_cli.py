"""The commands as a user meets them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import taglib

from organizer import __version__
from organizer.cli.app import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"
STYLES = ("ambient", "folk", "techno")


def organizer(*arguments, **options):
    command = [sys.executable, "-m", "organizer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", **options)


def genre_in(path):
    with taglib.File(path) as file:
        return "".join(file.tags.get("GENRE", []))


@pytest.fixture
def sheet(music):
    rows = [f"music/{style}-{number}.mp3,{style.title()}" for style in STYLES for number in range(4)]
    (music.parent / "labels.csv").write_text("\n".join(["path,genre", *rows]))
    return music.parent / "labels.csv"


def test_help_imports_nothing_heavy():
    script = "import sys, organizer.cli.app; print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not modules & {"numpy", "sqlalchemy", "pydantic", "rich", "av", "fastapi"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(cli, name):
    assert f"Usage: organizer {name}" in cli(name, "--help").out
    assert f"`{name}" in (DOCS / "commands.md").read_text(encoding="utf-8")


def test_help_lists_the_commands_in_order_with_whole_summaries(cli):
    commands = cli("--help").out.partition("Commands:")[2]
    assert re.findall(r"^  ([a-z]+)  ", commands, re.M) == COMMANDS
    assert "..." not in commands


def test_version_and_completion():
    assert organizer("--version").stdout == f"genre-organizer {__version__}\n"
    asked = {"_ORGANIZER_COMPLETE": "complete_bash", "COMP_WORDS": "organizer sug", "COMP_CWORD": "1"}
    assert organizer(env=os.environ | asked).stdout.split() == ["suggest"]


def test_an_empty_library_says_what_to_do(cli):
    assert "organizer scan DIR" in cli("status").out
    assert "organizer scan DIR" in cli("list").err
    assert cli("list", "--json").json == cli("suggest", "--json").json == cli("genres", "--json").json == []


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["label", "Jazz"], 2, "Give a genre and then its tracks"),
        (["label", "Jazz", "--from-tags"], 2, "Give one of"),
        (["label", __file__, "b.mp3"], 2, "The genre comes first"),
        (["label", DOCS, "b.mp3"], 2, "The genre comes first"),
        (["list", "--config=a.yaml"], 2, "--config comes before the command"),
        (["playlists", __file__], 2, "is a file"),
        (["unlabel"], 2, "Say which labels"),
        (["label", "--csv", "nope.csv"], 1, "nope.csv: No such file"),
        (["--config", "nope.yaml", "status"], 1, "nope.yaml: No such file"),
        (["similar", "nope.mp3"], 1, "nope.mp3 is not in the library"),
        (["genres", "rename", "A", "B"], 1, "no genre 'A'"),
    ],
)
def test_mistakes_get_a_message_and_an_exit_code(cli, arguments, code, message):
    outcome = cli(*arguments, code=code)
    assert message in outcome.err
    assert outcome.out == ""


def test_nothing_is_guessed_from_one_genre(cli, scanned, music):
    cli("label", "Folk", music / "folk-0.mp3")
    unlabelled = cli("list", "--source", "none", "--json").json
    assert len(unlabelled) == 17
    nothing = dict.fromkeys(["genre", "source", "confidence", "valence", "arousal"]) | {"confident": False}
    assert all(track.items() >= nothing.items() for track in unlabelled)
    assert "two genres" in cli("status").out


def test_labels_become_genres_for_all(cli, scanned, music, sheet):
    assert "Labelled 12 tracks" in cli("label", "--csv", sheet).out
    for track in cli("list", "--json").json:
        style, number = Path(track["path"]).stem.split("-")
        assert (track["genre"], track["source"]) == (style.title(), "label" if int(number) < 4 else "predicted")
        assert 0 < track["confidence"] <= 1
    assert [(each["labelled"], each["confident"] + each["unsure"]) for each in cli("genres", "--json").json] == [
        (4, 2)
    ] * 3
    status = cli("status", "--json").json
    assert (status["tracks"], status["confident"] + status["unsure"], status["needs"]) == (18, 6, None)
    assert "12 in 3 genres" in cli("status").out

    cli("genres", "merge", "folk", "ambient", "Quiet")
    assert len(cli("list", "--genre", "quiet", "--json").json) == 12
    assert "Removed 4 labels" in cli("unlabel", "--genre", "techno").out
    assert cli("list", "--source", "predicted", "--json").json == []


def test_filters_and_orders(cli, scanned, music, sheet):
    cli("label", "--csv", sheet)
    assert cli("list", "--search", "FOLK 0.mp3").out == f"Folk\tlabel\t{music / 'folk-0.mp3'}\n"
    assert all("Did you mean 'Folk'?" in cli(name, "--genre", "fokl").err for name in ("list", "tag"))
    surest = [track["confidence"] for track in cli("list", "--order", "surest", "--json").json]
    assert surest == sorted(surest, reverse=True)
    assert [each["confidence"] for each in cli("list", "--order", "least-sure", "-n", 3, "--json").json] == surest[
        :-4:-1
    ]
    assert len(cli("list", "--confident", "--json").json) + len(cli("list", "--unsure", "--json").json) == 18


def test_suggestions_as_a_sheet_to_fill_in(cli, scanned, tmp_path):
    cli("suggest", "-n", 3, "--csv", tmp_path / "next.csv")
    text = (tmp_path / "next.csv").read_text(encoding="utf-8")
    (tmp_path / "next.csv").write_text(text.replace(".mp3,,", ".mp3,Mine,", 2), encoding="utf-8")
    assert "Skipped 1 row with no genre: row 4" in cli("label", "--csv", tmp_path / "next.csv").err
    assert "exists" in cli("suggest", "--csv", tmp_path / "next.csv", code=1).err
    assert [track["source"] for track in cli("suggest", "-n", 99, "--json").json] == [None] * 16


def test_similar(cli, scanned, music):
    tracks = cli("similar", music / "techno-0.mp3", "-n", 3, "--json").json
    assert all(re.fullmatch(r"techno-[1-5]", Path(track["path"]).stem) for track in tracks)
    assert len(tracks) == 3 and tracks[0]["distance"] <= tracks[2]["distance"]


def test_a_first_run_suggests_tracks_and_changes_nothing(cli, scanned, music, tmp_path):
    out = cli("run", music, "--write", "--playlists", tmp_path / "out").out
    assert out.count(".mp3") == 10 and "organizer label GENRE" in out
    assert not (tmp_path / "out").exists()


def test_a_repeated_run_does_not_fight_the_user(cli, scanned, music, sheet, tmp_path):
    run = ["run", music, "--labels", sheet, "--playlists", tmp_path / "out"]
    assert "Would tag" in cli(*run).out
    assert genre_in(music / "folk-0.mp3") == ""
    cli(*run, "--write")
    assert genre_in(music / "folk-0.mp3") == "Folk"
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written - {"Unsorted.m3u8"} == {f"{style.title()}.m3u8" for style in STYLES}
    assert "No new labels" in cli("label", "--from-tags").out

    cli("undo")
    cli("label", "Ambient", music / "folk-1.mp3")
    outcome = cli(*run, "--write", "--quiet")
    assert (outcome.out, outcome.err) == ("", "")
    assert [genre_in(music / f"folk-{number}.mp3") for number in range(2)] == ["", "Ambient"]


def test_a_run_tags_only_its_own_folder(cli, scanned, music, sheet, tmp_path, make_track):
    cli("label", "--csv", sheet)
    cli("run", make_track(tmp_path / "other" / "a.mp3", seed=50).parent, "--write")
    assert genre_in(music / "folk-0.mp3") == ""


def test_a_run_checks_its_sheet_before_it_scans(cli, music, tmp_path):
    (tmp_path / "bad.csv").write_text("song,style\n")
    assert "no header row" in cli("run", music, "--labels", tmp_path / "bad.csv", code=1).err
    assert cli("list", "--json").json == []


def test_the_demo_leaves_the_users_library_alone_and_is_plain_in_a_pipe(tmp_path):
    done = organizer("demo", tmp_path / "demo")
    assert (done.returncode, done.stderr) == (0, "")
    assert "\x1b" not in done.stdout
    assert int(re.search(r"(\d+) of 32 guesses are right", done.stdout)[1]) >= 30
    assert len({path.stem for path in (tmp_path / "demo" / "playlists").iterdir()} - {"Unsorted"}) == 4
    assert json.loads(organizer("list", "--json").stdout) == []
    assert "not empty" in organizer("demo", tmp_path / "demo").stderr


def test_a_closed_pipe_is_no_crash(scanned):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "organizer", "--library", scanned.path, "list"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_python_example_in_the_manual(scanned, music, monkeypatch, capsys):
    monkeypatch.chdir(music.parent)
    exec(re.search(r"```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.S)[1], {})
    assert capsys.readouterr().out.count(".mp3") == 5
    assert genre_in(music / "techno-0.mp3") == "Techno"
    assert (music.parent / "playlists" / "Folk.m3u8").exists()


def test_an_empty_argument_is_not_the_working_folder(scanned, music, cli, monkeypatch):
    monkeypatch.chdir(music)
    for arguments in ["label", "Jazz", ""], ["label", "--none", ""], ["tag", "--write", ""], ["purge", "--forget", ""]:
        assert "is empty" in cli(*arguments, code=2).err
    assert len(cli("list", "--search", "", "--source", "none", "--json").json) == 18


def test_a_file_that_holds_another_recording_since_the_scan_is_not_labelled(scanned, music, cli):
    first, second, sheet = music / "folk-0.mp3", music / "techno-0.mp3", music / "labels.csv"
    cli("label", "Folk", first)
    sheet.write_text("path,genre,valence,arousal\nfolk-0.mp3,Techno,1,1\n")
    first.rename(music / "aside"), second.rename(first), (music / "aside").rename(second)
    for arguments in (
        ["label", "Techno", first],
        ["unlabel", first],
        ["label", "--csv", sheet],
        ["rate", "--csv", sheet],
    ):
        assert "organizer scan" in cli(*arguments, code=1).err
    os.utime(music / "folk-1.mp3")
    cli("label", "Folk", music / "folk-1.mp3")
    cli("scan")
    cli("label", "--csv", sheet)
    labelled = {Path(each["path"]).name: each["genre"] for each in cli("list", "--source", "label", "--json").json}
    assert labelled == {"folk-0.mp3": "Techno", "folk-1.mp3": "Folk", "techno-0.mp3": "Folk"}
