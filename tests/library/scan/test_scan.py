import os
import shutil
import sys
import threading
import unicodedata
from pathlib import Path

import bad_decoders
import pytest
import taglib
from sqlalchemy import func, select

from organizer.analysis import examine, passes
from organizer.errors import OrganizerError
from organizer.library import scan as scanning
from organizer.library.labels import label_paths
from organizer.library.lookup.paths import known_folders
from organizer.library.purge import forget_folders, purge_missing
from organizer.library.scan import scan
from organizer.library.store.errors import BusyError
from organizer.library.store.schema import analyses
from organizer.library.tracks import TrackFilter, find_track, list_tracks


def by_name(library, **conditions):
    return {Path(track.path).name: track for track in list_tracks(library, TrackFilter(**conditions))}


def count_analyses(library, kind="sound"):
    with library.read() as db:
        return db.scalar(select(func.count()).where(analyses.c.kind == kind))


def test_every_format_is_indexed_with_its_tags(library, tmp_path, make_track):
    suffixes = [".MP3", ".flac", ".opus", ".m4a", ".wav", ".aiff", ".wma", ".wv"]
    for seed, suffix in enumerate(suffixes):
        with taglib.File(
            make_track(tmp_path / "music" / f"a{suffix}", seed=seed, seconds=3), save_on_exit=True
        ) as file:
            file.tags.update(TITLE=["Tïtle"], ARTIST=["Artist"], GENRE=["2 Step"])
    seen = []
    report = scan(library, [tmp_path / "music"], progress=lambda *step: seen.append(step))
    assert (report.added, report.analysed, report.problems) == (8, {"sound": 8}, {})
    assert seen == [(done, 8) for done in range(9)]
    tracks = list_tracks(library)
    assert {(track.title, track.artist, track.file_genre) for track in tracks} == {("Tïtle", "Artist", "2 Step")}
    assert [track.duration for track in tracks] == pytest.approx([3] * 8, abs=0.3)


def test_a_rescan_opens_no_file(scanned, monkeypatch):
    monkeypatch.setattr(scanning, "examine", None)
    report = scan(scanned)
    assert (report.files, report.added, report.changed, report.analysed) == (18, 0, 0, {})


def test_folders_that_cannot_be_scanned(library, music):
    for folders, message in [
        ([], "No folder is known"),
        (["nope"], "no folder nope"),
        ([music / "folk-0.mp3"], "not a"),
    ]:
        with pytest.raises(OrganizerError, match=message):
            scan(library, folders)


@pytest.mark.parametrize("leave_empty_folder", [True, False])
def test_an_unmounted_share_keeps_labels_and_analyses(scanned, music, leave_empty_folder):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    away = music.rename(music.with_name("away"))
    if leave_empty_folder:
        music.mkdir()
    assert scan(scanned, [music]).missing == 18
    assert by_name(scanned) == {}
    shutil.copytree(away, music, dirs_exist_ok=True)
    report = scan(scanned)
    assert (report.missing, report.added, report.analysed) == (0, 0, {})
    assert by_name(scanned)["folk-0.mp3"].genre == "Folk"


def test_a_moved_and_retagged_file_is_the_same_track(scanned, music):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    before = find_track(scanned, music / "folk-0.mp3")
    for path in [(music / "folk-0.mp3").rename(music / "new.mp3"), music / "folk-1.mp3"]:
        with taglib.File(path, save_on_exit=True) as file:
            file.tags.update(ARTIST=["New"], COMMENT=["x" * 9000])
    report = scan(scanned)
    assert (report.moved, report.changed, report.added, report.missing, report.analysed) == (1, 1, 0, 0, {"sound": 0})
    after = by_name(scanned, artist="new")
    assert after.keys() == {"new.mp3", "folk-1.mp3"}
    assert (after["new.mp3"].id, after["new.mp3"].origin) == (before.id, "track")
    assert after["new.mp3"].duration == after["folk-1.mp3"].duration == before.duration


def test_a_whole_collection_moves(scanned, music):
    before = {name: track.id for name, track in by_name(scanned).items()}
    moved = music.rename(music.with_name("moved"))
    assert scan(scanned, [moved]).moved == 18
    assert {name: track.id for name, track in by_name(scanned, paths=[moved]).items()} == before
    assert scan(scanned).unreadable == {}
    with scanned.read() as db:
        assert known_folders(db) == [str(moved)]


def test_copies_are_both_listed_and_a_label_outlives_its_original(scanned, music):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    shutil.copy(music / "folk-0.mp3", music / "copy-0.mp3")
    shutil.copy(music / "folk-1.mp3", music / "copy-1.mp3")
    report = scan(scanned)
    assert (report.added, report.moved, report.analysed) == (2, 0, {"sound": 0})
    label_paths(scanned, "Folk", [music / "folk-1.mp3"])
    (music / "folk-1.mp3").unlink()
    scan(scanned)
    origins = {name: track.origin for name, track in by_name(scanned, source="label").items()}
    assert origins == {"folk-0.mp3": "track", "copy-0.mp3": "copy", "copy-1.mp3": "track"}


def test_a_file_that_moved_and_was_copied_stays_with_the_closer_name(scanned, music):
    before = {name: track.id for name, track in by_name(scanned).items()}
    (music / "albums").mkdir()
    for name in before:
        shutil.copy((music / name).rename(music / "albums" / name), music / f"best of {name}")
    assert scan(scanned).moved == len(before)
    assert {name: track.id for name, track in by_name(scanned, paths=[music / "albums"]).items()} == before


def test_labels_follow_the_audio_when_names_are_passed_along(scanned, music, make_track):
    label_paths(scanned, "Mine", [music / "folk-0.mp3", music / "folk-1.mp3", music / "techno-0.mp3"])
    ids = {name: track.id for name, track in by_name(scanned).items()}
    renames = [("folk-0", "x"), ("folk-1", "folk-0"), ("x", "folk-1"), ("techno-0", "techno-9")]
    for old, new in renames:
        (music / f"{old}.mp3").rename(music / f"{new}.mp3")
    make_track(music / "techno-0.mp3", "Rock", seconds=8)
    report = scan(scanned)
    assert (report.moved, report.added, report.missing, report.analysed) == (3, 1, 0, {"sound": 1})
    assert {name: track.id for name, track in by_name(scanned, source="label").items()} == {
        "folk-0.mp3": ids["folk-1.mp3"],
        "folk-1.mp3": ids["folk-0.mp3"],
        "techno-9.mp3": ids["techno-0.mp3"],
    }


def test_other_audio_at_a_path_is_analysed_and_no_label_is_lost(scanned, music, make_track):
    label_paths(scanned, "Folk", [music / "folk-0.mp3", music / "folk-1.mp3"])
    encoded_again = find_track(scanned, music / "folk-0.mp3").id
    make_track(music / "folk-0.mp3", "Folk", 0, seconds=8.5, title="Folk 0")
    make_track(music / "folk-1.mp3", "Rock", 1, title="Another song")
    make_track(music / "folk-2.mp3", "Rock", 2, title="A third song")
    report = scan(scanned)
    assert (report.analysed, report.replaced, report.missing) == ({"sound": 3}, 1, 1)
    assert [track.id for track in by_name(scanned, source="label").values()] == [encoded_again]
    assert [(track.title, track.genre) for track in by_name(scanned, missing=True).values()] == [("Folk 1", "Folk")]
    assert count_analyses(scanned) == 19


def test_a_numbered_title_does_not_pass_a_label_to_another_song(scanned, music, make_track):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    make_track(music / "folk-0.mp3", "Rock", seconds=3, title="Folk 0")
    assert scan(scanned).replaced == 1 and not by_name(scanned, source="label")


@pytest.mark.parametrize("arrived", [0, 30_000], ids=["empty", "half"])
@pytest.mark.parametrize("labelled", [False, True])
def test_a_scan_in_the_middle_of_a_move_does_not_part_a_track_from_its_history(scanned, music, arrived, labelled):
    old, new = music / "folk-0.mp3", music / "moved.mp3"
    if labelled:
        label_paths(scanned, "Folk", [old])
    before = find_track(scanned, old)
    audio = old.read_bytes()
    old.unlink()
    new.write_bytes(audio[:arrived])
    scan(scanned)
    new.write_bytes(audio)
    assert scan(scanned).missing == 0
    after = find_track(scanned, new)
    assert (after.id, after.origin) == (before.id, before.origin)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_odd_names_are_stored_exactly_and_shown_safely(scanned, music, cli):
    names = [os.fsdecode(b"caf\xe9.mp3"), unicodedata.normalize("NFD", "é.mp3"), "a\nb\x1b[2J.mp3", "[red]a:b%.mp3"]
    for number, name in enumerate(names):
        (music / f"folk-{number}.mp3").rename(music / name)
    cli("scan", "--marsyas")
    cli("label", "Odd", *(music / name for name in names))
    assert {track["path"] for track in cli("list", "--genre", "odd", "--json").json} == {str(music / n) for n in names}
    shown = cli("list", "--genre", "odd").out
    assert shown.count("\n") == 4
    assert all(part in shown for part in ["caf\\xe9.mp3", "a\\nb\\x1b[2J.mp3", "[red]a:b%.mp3"])
    assert count_analyses(scanned, "marsyas") == 18


def test_bad_files_are_listed_can_be_labelled_and_are_retried_only_when_changed(scanned, music, make_track):
    (music / "empty.mp3").touch()
    (music / "text.mp3").write_text("not music\n" * 500)
    make_track(music / "tiny.mp3", seconds=0.2)
    assert len(scan(scanned).problems) == 3
    assert by_name(scanned, problem=True).keys() == {"empty.mp3", "text.mp3", "tiny.mp3"}
    label_paths(scanned, "Rock", [music / "text.mp3"])
    assert scan(scanned).problems == {}
    assert len(scan(scanned, retry=True).problems) == 3
    make_track(music / "text.mp3", "Rock")
    assert scan(scanned).analysed == {"sound": 1}
    assert by_name(scanned, problem=False)["text.mp3"].genre == "Rock"


def test_a_decoder_that_hangs_or_crashes_costs_one_file(library, tmp_path, make_track, monkeypatch):
    names = ["hang", "crash", "flaky", "bug", "growing", "good"]
    for seed, name in enumerate(names):
        make_track(tmp_path / "music" / f"{name}.mp3", seed=seed, seconds=3)
    library.settings.scan.timeout = 3
    with monkeypatch.context() as patch:
        patch.setattr(examine, "listen", bad_decoders.listen)
        scan(library, [tmp_path / "music"])
    assert {name: track.problem for name, track in by_name(library).items()} == {
        "hang.mp3": "the decoder hung for 3 s",
        "crash.mp3": "the decoder crashed",
        "flaky.mp3": "cannot be read (Input/output error)",
        "bug.mp3": "unexpected error (KeyError: 'oops')",
        "growing.mp3": "it changed while it was being read",
        "good.mp3": None,
    }
    library.settings.scan.timeout = 120
    scan(library)
    assert by_name(library, problem=True).keys() == {"hang.mp3", "crash.mp3"}


def test_another_version_of_the_analysis_is_computed_again(scanned, monkeypatch):
    before = passes.version("sound", scanned.settings)
    scanned.settings.scan.whole_tracks = True
    assert passes.version("sound", scanned.settings) != before
    assert scan(scanned).analysed == {"sound": 18}
    assert count_analyses(scanned) == 18


def test_a_scan_in_a_thread_stops_and_resumes(library, music):
    stop, reports = threading.Event(), []

    def progress(done, total):
        if done == 5:
            with pytest.raises(BusyError):
                scan(library)
            stop.set()

    thread = threading.Thread(target=lambda: reports.append(scan(library, [music], progress=progress, stop=stop)))
    thread.start()
    thread.join()
    assert (reports[0].stopped, reports[0].added, len(by_name(library))) == (True, 5, 5)
    assert scan(library).analysed == {"sound": 13}


def test_a_folder_pulled_away_midway(library, music):
    library.settings.scan.workers = 1
    away = music.with_name("away")
    scan(library, [music], progress=lambda done, total: done == 3 and music.rename(away))
    assert 3 <= len(by_name(library)) < 18
    away.rename(music)
    scan(library)
    assert len(by_name(library, problem=False)) == count_analyses(library) == 18


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_one_folder_by_several_names_is_scanned_once(scanned, music, tmp_path):
    (tmp_path / "link").symlink_to(music)
    report = scan(scanned, [tmp_path / "link", music / "." / ".." / "music"])
    assert (report.files, report.added) == (18, 0)
    assert find_track(scanned, tmp_path / "link" / "folk-0.mp3").path == str(music / "folk-0.mp3")


def test_purging_spares_labels_unless_asked(scanned, music):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    for number in range(3):
        (music / f"folk-{number}.mp3").unlink()
    scan(scanned)
    assert vars(purge_missing(scanned)) == {"removed": 2, "kept": 1}
    assert vars(purge_missing(scanned, labelled=True)) == {"removed": 1, "kept": 0}
    assert count_analyses(scanned) == len(by_name(scanned)) == 15
    assert forget_folders(scanned, [music]).removed == 15
    assert len(list(music.iterdir())) == 15
    with pytest.raises(OrganizerError, match="No folder is known"):
        scan(scanned)
