"""Which files get which genre, what is kept about them, and undo."""

import os
import shutil
import sys

import pytest
from tag_files import frame, id3v2, wave, write
from tag_library import genre_of

from organizer.audio.tags import read_tags
from organizer.library.adopt import adopt_tags
from organizer.library.genres import rename_genre
from organizer.library.labels import label_paths
from organizer.library.scan import scan
from organizer.library.store.schema import tracks
from organizer.library.tagging import Reason, plan_tags, write_tags
from organizer.library.tagging.journal import written_by_us
from organizer.library.tracks import list_tracks
from organizer.library.undo import undo_last

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and owners")


@pytest.mark.parametrize(
    ("track", "options", "outcome"),
    [
        ({"label": "Dub"}, {}, "Dub"),
        ({"label": "Dub", "origin": "group"}, {}, "Dub"),
        ({"guess": "Dub"}, {}, "Dub"),
        ({"guess": "Dub", "genre": "Other"}, {}, "Dub"),
        ({"guess": "Dub", "confidence": 0.5}, {}, Reason.UNSURE),
        ({"guess": "Dub", "confidence": 0.5}, {"include_unsure": True}, "Dub"),
        ({"guess": "Dub", "confidence": 0.5, "genre": "Ska"}, {"overwrite": True}, Reason.UNSURE),
        ({"guess": "Dub", "genre": "Ska"}, {"include_unsure": True}, Reason.THEIRS),
        ({"guess": "Dub", "genre": "Ska"}, {"overwrite": True}, "Dub"),
        ({"label": "Dub", "genre": "Ska"}, {}, "Dub"),
        ({"label": "Dub", "genre": "Ska", "origin": "group"}, {}, Reason.THEIRS),
        ({"label": "Dub", "genre": "Ska", "origin": "copy"}, {}, Reason.THEIRS),
        ({"label": "Dub", "genre": "Ska", "origin": "tags"}, {"overwrite": True}, Reason.ADOPTED),
        ({"label": "Dub", "origin": "tags"}, {}, Reason.ADOPTED),
        ({"label": "Dub", "genre": "dub"}, {}, Reason.UP_TO_DATE),
        ({}, {"include_unsure": True}, Reason.NOTHING),
    ],
)
def test_who_may_replace_what(shelf, track, options, outcome):
    path = shelf.add("a.mp3", **track)
    before = path.read_bytes()
    plan = plan_tags(shelf.library, **options)
    assert path.read_bytes() == before
    write_tags(shelf.library, plan)
    if isinstance(outcome, Reason):
        assert plan.left_out == {("genre", outcome): 1} and path.read_bytes() == before
    else:
        assert genre_of(path) == outcome


def test_a_written_guess_stays_until_a_label_or_a_confident_guess_replaces_it(shelf):
    path = shelf.add("a.mp3", guess="Dub")
    seen = []
    for genre, confidence in [("Dub", 0.9), ("Dub", 0.4), ("Ska", 0.4), ("Ska", 0.9)]:
        shelf.guess(path, genre, confidence)
        seen.append((shelf.tag().changed, genre_of(path)))
    assert seen == [(1, "Dub"), (0, "Dub"), (0, "Dub"), (1, "Ska")]
    shelf.label(path, "Folk", "group")
    shelf.tag()
    assert genre_of(path) == "Folk"


def test_our_tags_follow_a_new_spelling(shelf):
    path = shelf.add("a.mp3", label="dub")
    shelf.tag()
    rename_genre(shelf.library, "dub", "Dub")
    shelf.tag()
    assert genre_of(path) == "Dub"


def test_a_genre_that_reads_back_as_none_is_written_once(shelf):
    shelf.add("a.mp3", label="Other")
    assert [shelf.tag().changed for _ in range(2)] == [1, 0]


def test_a_genre_that_the_user_put_over_ours_is_theirs(shelf):
    path = shelf.add("a.mp3", guess="Dub")
    shelf.tag()
    write(path, genre="Mine")
    shelf.index(path)
    assert shelf.tag().changed == 0 and adopt_tags(shelf.library).previous.keys() == {shelf.ids[path]}


def test_a_repeated_run_does_not_put_a_label_back_over_the_users_own_edit(shelf):
    path = shelf.add("a.mp3", "Pop", label="Dub")
    shelf.tag(automatic=True)
    write(path, genre="Mine")
    shelf.index(path)
    rename_genre(shelf.library, "Dub", "Reggae")
    assert plan_tags(shelf.library, automatic=True).left_out == {("genre", Reason.THEIRS): 1}
    assert len(plan_tags(shelf.library).changes) == 1
    shelf.label(path, "Ska")
    assert shelf.tag(automatic=True).changed == 1


def test_our_guess_is_not_adopted_beside_another_genre_or_from_a_converted_copy(shelf):
    path, converted, other = shelf.add("a.mp3", guess="Dub"), shelf.add("b.mp3", "Dub"), shelf.add("c.mp3", "Dub")
    shelf.tag()
    write(path, genre="Dub; Live")
    shelf.index(path)
    with shelf.library.write() as db:
        db.execute(tracks.update().where(tracks.c.id != shelf.ids[other]).values(artist="Artist", album="Album"))
    assert genre_of(converted) == "Dub" and adopt_tags(shelf.library).previous.keys() == {shelf.ids[other]}


def test_a_genre_that_windows_put_beside_ours_is_not_replaced_by_a_guess(shelf):
    (path := shelf.folder / "a.wav").write_bytes(wave())
    shelf.index(path)
    shelf.guess(path, "Dub")
    shelf.tag()
    path.write_bytes(edited := path.read_bytes().replace(b"Dub\0", b"Pop\0", 1))
    shelf.index(path)
    shelf.guess(path, "Ska")
    assert "'Pop' in a second tag" in shelf.tag().skipped[0].reason and path.read_bytes() == edited


def test_our_guess_is_ours_in_a_copy_too_and_never_becomes_a_label(shelf):
    path = shelf.add("a.mp3", guess="Dub")
    shelf.tag()
    shelf.index(copy := shutil.copy(path, shelf.folder / "copy.mp3"))
    undo_last(shelf.library)
    with shelf.library.read() as db:
        assert written_by_us(db) == {shelf.ids[copy]: "Dub"}
    shelf.guess(copy, "Ska")
    shelf.tag()
    assert genre_of(copy) == "Ska"


def test_a_twin_keeps_its_own_genre_even_if_we_wrote_the_same_to_the_other(shelf):
    path = shelf.add("a.mp3", guess="Dub")
    twin = shutil.copy(path, shelf.folder / "twin.mp3")
    write(twin, genre="Dub", mood="Mine")
    shelf.index(twin)
    shelf.tag()
    shelf.guess(twin, "Ska")
    shelf.tag()
    assert (genre_of(path), genre_of(twin)) == ("Dub", "Dub")


def test_an_undone_write_stays_undone_until_asked_for_again(shelf):
    guessed, labelled = shelf.add("a.mp3", guess="Dub"), shelf.add("b.mp3", label="Dub")
    shelf.tag(automatic=True)
    undo_last(shelf.library)
    shelf.guess(guessed, "Ska")
    rename_genre(shelf.library, "Dub", "Reggae")
    assert plan_tags(shelf.library, automatic=True).left_out == {("genre", Reason.UNDONE): 2}
    assert len(plan_tags(shelf.library).changes) == 2
    shelf.label(guessed, "Dub")
    shelf.label(labelled, "Ska")
    assert shelf.tag(automatic=True).changed == 2


def test_an_undone_overwrite_is_reported_as_what_stands_in_its_way(shelf):
    shelf.add("a.mp3", "Ska", guess="Dub")
    shelf.tag(overwrite=True)
    undo_last(shelf.library)
    assert plan_tags(shelf.library, automatic=True).left_out == {("genre", Reason.THEIRS): 1}


def test_undo_goes_back_run_by_run_and_skips_runs_that_changed_nothing(shelf):
    path = shelf.add("a.mp3", "Theirs", label="Dub")
    states = [shelf.contents()]
    shelf.tag()
    states.append(shelf.contents())
    shelf.label(path, "Ska")
    shelf.tag()
    shelf.tag()
    for earlier in (1, 0):
        report = undo_last(shelf.library)
        assert (report.changed, report.earlier_runs, shelf.contents()) == (1, earlier, states[earlier])
    assert not undo_last(shelf.library).found
    (track,) = list_tracks(shelf.library)
    assert (track.file_genre, track.size, track.mtime_ns) == ("Theirs", path.stat().st_size, path.stat().st_mtime_ns)


def test_a_file_changed_since_the_preview_is_not_overwritten(shelf):
    path = shelf.add("a.mp3", label="Dub")
    plan = plan_tags(shelf.library)
    write(path, mood="Mine")
    (skipped,) = write_tags(shelf.library, plan).skipped
    assert "changed since" in skipped.reason and genre_of(path) is None and not undo_last(shelf.library).found


def test_an_edit_that_keeps_size_and_time_is_noticed(shelf):
    path = shelf.add("a.mp3", "Other", guess="Dub")
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Other", b"Blues"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert shelf.tag().changed == 0 and genre_of(path) == "Blues"
    assert plan_tags(shelf.library).left_out == {("genre", Reason.THEIRS): 1}


@pytest.mark.parametrize("purged", [False, True])
def test_undo_follows_a_move(shelf, purged):
    path = shelf.add("a.mp3", label="Dub")
    original = path.read_bytes()
    shelf.tag()
    moved = path.rename(shelf.folder / "b.mp3")
    assert undo_last(shelf.library).failed
    if purged:
        with shelf.library.write() as db:
            db.execute(tracks.delete())
    else:
        shelf.ids[moved] = shelf.ids[path]
    shelf.index(moved)
    assert undo_last(shelf.library).changed == 1 and moved.read_bytes() == original


def test_a_read_only_file_is_reported_and_skipped(shelf):
    path = shelf.add("a.mp3", label="Dub")
    plan = plan_tags(shelf.library)
    path.chmod(0o444)
    assert [each.reason for each in plan_tags(shelf.library).skipped] == ["read-only"]
    assert [each.reason for each in write_tags(shelf.library, plan).skipped] == ["read-only"] and not genre_of(path)


@posix
def test_hard_links_are_skipped_unless_the_settings_say_otherwise(shelf):
    path = shelf.add("a.mp3", label="Dub")
    for name in ("seed.mp3", "b.mp3"):
        os.link(path, shelf.folder / name)
    shelf.index(second := shelf.folder / "b.mp3")
    shelf.label(second, "Dub")
    assert "hard links" in shelf.tag().skipped[0].reason and not genre_of(path)
    shelf.library.settings.tags.break_hard_links = True
    assert shelf.tag().changed == 2 and not genre_of(shelf.folder / "seed.mp3")


@posix
def test_a_symbolic_link_stays_and_its_target_is_written(shelf, tmp_path):
    link = shelf.add("a.mp3", label="Dub")
    link.symlink_to(target := link.rename(tmp_path / "target.mp3"))
    shelf.tag()
    assert link.is_symlink() and genre_of(target) == "Dub"
    undo_last(shelf.library)
    assert link.is_symlink() and genre_of(target) is None


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's calls for extended attributes")
def test_mode_owner_and_extended_attributes_are_kept(shelf):
    path = shelf.add("a.mp3", label="Dub")
    try:
        os.setxattr(path, "user.rating", b"5")
    except OSError:
        pytest.skip("the temporary folder has no extended attributes")
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    path.chmod(0o640)
    before = path.stat()
    for job in (shelf.tag, lambda: undo_last(shelf.library)):
        assert job().changed == 1 and os.getxattr(path, "user.rating") == b"5"
        after = path.stat()
        assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


def test_the_time_advances_by_a_whole_second_unless_it_is_to_be_kept(shelf):
    path = shelf.add("a.mp3", label="Dub")
    before = path.stat()
    shelf.tag()
    after = path.stat()
    assert int(after.st_mtime) > int(before.st_mtime)
    shelf.library.settings.tags.keep_mtime = True
    undo_last(shelf.library)
    assert path.stat().st_mtime_ns == after.st_mtime_ns and genre_of(path) is None


def test_one_bad_file_does_not_stop_the_run(shelf, cli):
    bad, gone, good = (shelf.add(name, label="Dub") for name in ("a [red].mp3", "b.mp3", "c.mp3"))
    bad.write_bytes(id3v2(3, b"TIT2\0\1\0\0\0\0" + frame(3, b"TCON", b"\0Dub")))
    shelf.index(bad)
    assert "a [red].mp3: the ID3 tag has a damaged frame" in cli("tag", "--write", bad, good).err
    gone.unlink()
    assert "b.mp3: no such file" in cli("tag", "--write", code=3).err and genre_of(good) == "Dub"


def test_a_file_that_trips_up_the_check_does_not_stop_the_run(shelf, monkeypatch):
    def tripping(path, format):
        return {"a.mp3": None}.get(os.path.basename(path), b"").hex()

    monkeypatch.setattr("organizer.audio.tags.verify.audio_digest", tripping)
    paths = [shelf.add(name, label="Dub") for name in ("a.mp3", "b.mp3")]
    assert len(shelf.tag().skipped) == 1 and [genre_of(path) for path in paths] == [None, "Dub"]


def test_the_commands_say_what_was_left_out_and_why(shelf, cli):
    shelf.add("a.mp3", guess="Dub")
    shelf.add("b.mp3", guess="Dub", confidence=0.4)
    shelf.add("c.mp3", "Ska", guess="Dub")
    before = shelf.contents()
    preview = cli("tag").out
    assert f"genre\t-\tDub\t90%\t{shelf.folder / 'a.mp3'}\n" in preview and shelf.contents() == before
    assert all(words in preview for words in ("Would tag 1 file", "--write", "--all", "--overwrite"))
    assert "Tagged 1 file" in cli("tag", "--write", "--all", "--unsure").out and genre_of(shelf.folder / "b.mp3")
    assert "Restored 1 file" in cli("undo").out and shelf.contents() == before
    assert "Nothing to undo" in cli("undo").out


def test_real_guesses_are_written_and_need_no_rescan(scanned, music, cli):
    for genre in ("Ambient", "Folk", "Techno"):
        label_paths(scanned, genre, [music / f"{genre.lower()}-{number}.mp3" for number in (0, 1)])
    cli("tag", "--write", "--all", "--method", "nn")
    expected = {track.path: track.genre for track in list_tracks(scanned, method="nn")}
    assert {str(path): genre_of(path) for path in music.iterdir()} == expected
    assert scan(scanned).changed == 0
    cli("undo")
    assert scan(scanned).changed == 0 and not any(track.file_genre for track in list_tracks(scanned))


def test_moods_are_written_with_the_same_care(scanned, music, cli):
    assert "Rate a few tracks" in cli("tag", "--mood", code=1).err
    write(theirs := music / "folk-1.mp3", mood="Mine")
    scan(scanned)
    before = {path: path.read_bytes() for path in music.iterdir()}
    cli("rate", music / "techno-0.mp3", "--valence", "0.9", "--arousal", "0.9")
    cli("rate", music / "folk-0.mp3", "--valence", "-0.9", "--arousal", "-0.9")
    assert "somebody else's mood" in cli("tag", "--mood", "--all", "--write").out
    moods = {path.stem: read_tags(str(path)).mood for path in music.iterdir()}
    assert (moods["techno-0"], moods["folk-0"], moods[theirs.stem]) == ("Happy", "Sad", "Mine") and all(moods.values())
    cli("playlists", music.parent / "out", "--mood")
    assert (music.parent / "out" / "Mood - Sad.m3u8").read_text().splitlines()[2].endswith("folk-0.mp3")
    cli("undo")
    assert {path: path.read_bytes() for path in music.iterdir()} == before
