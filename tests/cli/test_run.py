"""`run` as a function and as a nightly job."""

import os
import shutil

import pytest
from playlist_files import names

from organizer.audio.tags import read_tags
from organizer.errors import OrganizerError
from organizer.library.run import run


@pytest.fixture
def labelled(scanned, cli, music):
    for style in "ambient", "folk", "techno":
        cli("label", style.title(), *(music / f"{style}-{number}.mp3" for number in range(4)))
    return scanned


def test_a_script_gets_a_report_and_no_output(scanned, music, tmp_path, capsys):
    sheet = tmp_path / "labels.csv"
    sheet.write_bytes("path,genre\nmusic/folk-0.mp3,Фолк\nmusic/techno-0.mp3,Techno\n".encode("cp1251"))
    report = run(scanned, music, labels=sheet, encoding="cp1251", playlists=tmp_path / "out", write=True)
    assert (report.scan.files, report.labelled.tracks, report.failed) == (18, 2, False)
    assert report.tagged.changed == len(report.plan.changes) >= 2
    assert read_tags(str(music / "folk-0.mp3")).genre == "Фолк" and report.exports[0].tracks == 18
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{"labels": "nope.csv"}, {"playlists": __file__}, {"method": "best"}])
def test_a_slip_comes_out_before_the_scan(library, music, cli, options):
    with pytest.raises(OrganizerError):
        run(library, music, **options)
    assert cli("list", "--json").json == []


def test_a_quiet_run_warns_once_and_reports_a_failure_every_time(labelled, cli, music, tmp_path):
    cli("playlists", tmp_path / "stick")
    cli("playlists", tmp_path / "out")
    (music / "folk-5.mp3").unlink()
    os.link(music / "folk-0.mp3", tmp_path / "seeding.mp3")
    first, second = (cli("run", music, "--write", "--quiet") for _ in range(2))
    assert "Missing: 1 track" in first.err and "folk-0.mp3" in first.err
    assert (first.out, second.out, second.err) == ("", "", "")

    shutil.rmtree(tmp_path / "stick")
    cli("label", "Dub", music / "techno-5.mp3")
    for _ in range(2):
        assert "--forget 1" in cli("run", music, "--quiet", code=3).err
    assert names(tmp_path / "out")["Dub"][0] == "techno-5"


def test_a_run_with_moods(labelled, cli, music, tmp_path):
    command = ["run", music, "--mood", "--write", "--playlists", tmp_path / "out"]
    assert "no track is rated" in cli(*command).err and read_tags(str(music / "folk-0.mp3")).genre == "Folk"
    cli("rate", music / "folk-0.mp3", "--valence", 0.5, "--arousal", -0.5)
    cli(*command)
    assert read_tags(str(music / "folk-0.mp3")).mood == "Calm"
    assert names(tmp_path / "out").keys() >= {"Folk", "Mood - Calm"}
