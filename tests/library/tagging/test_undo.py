"""Undo beside other programs' edits, by number, and of journals in format 0001."""

import hashlib

import mutagen
import pytest
from tag_files import bare_mp3, frame, id3v1, id3v2, taglib_tags, wave, write
from tag_library import genre_of

from organizer.errors import OrganizerError
from organizer.library.history import list_history
from organizer.library.store.journal_schema import tag_writes
from organizer.library.store.schema import tracks
from organizer.library.tagging import StalePlan, batches, plan_stamp, plan_tags, write_tags
from organizer.library.tracks import TrackFilter, list_tracks
from organizer.library.undo import run_to_undo, undo_last, undo_run


def rate(path):
    """As a player does."""
    file = mutagen.File(path)
    file.tags.add(mutagen.id3.POPM(email="player", rating=196))
    file.save(v2_version=3)


def rating_of(path):
    return mutagen.File(path)["POPM:player"].rating


@pytest.fixture
def two_runs(shelf):
    """Jazz went to the first file, and then Wrong over the second one's own genre."""
    first = shelf.add("a.mp3", label="Jazz")
    shelf.tag()
    second = shelf.add("b.mp3", "Theirs", label="Wrong")
    shelf.tag()
    return first, second


@pytest.mark.parametrize("scanned_since", [False, True])
def test_our_genre_goes_and_the_other_programs_edit_stays(shelf, two_runs, scanned_since):
    first, second = two_runs
    rate(second)
    with shelf.library.write() as db:
        db.execute(tracks.update().values(scanned_with="1"))
    if scanned_since:
        shelf.index(second)
    report = undo_last(shelf.library)
    assert (report.changed, report.skipped, report.earlier_runs) == (1, [], 1)
    assert (genre_of(first), genre_of(second), rating_of(second)) == ("Jazz", "Theirs", 196)
    with shelf.library.read() as db:
        row = db.execute(tracks.select().filter_by(id=shelf.ids[second])).one()
    assert (row.file_genre, row.scanned_with) == ("Theirs", "1" if scanned_since else None)


def test_a_journal_without_old_fields_and_with_sha256(shelf):
    edited, untouched = shelf.add("a.mp3", "Theirs", label="Dub"), shelf.add("b.mp3", label="Dub")
    before = shelf.contents()
    shelf.tag()
    with shelf.library.write() as db:
        for path, tagged in shelf.contents().items():
            old, new = (hashlib.sha256(data).digest() for data in (before[path], tagged))
            row = tag_writes.update().filter_by(track_id=shelf.ids[path])
            db.execute(row.values(old_fields=None, old_digest=old, new_digest=new))
    rate(edited)
    assert undo_last(shelf.library).changed == 2
    assert (genre_of(edited), rating_of(edited), untouched.read_bytes()) == ("Theirs", 196, before[untouched])


def test_several_genres_are_ours_however_the_player_joined_them(shelf):
    path = shelf.add("a.mp3", label="Jazz; Vocal")
    shelf.tag()
    rate(path)
    assert genre_of(path) == "Jazz/Vocal" and undo_last(shelf.library).changed == 1 and genre_of(path) is None


@pytest.mark.parametrize("genre", ["Mine", ["Wrong", "Mine"], []], ids=["replaced", "added", "removed"])
def test_a_genre_that_was_edited_since_stays_and_does_not_block_the_way_back(shelf, two_runs, genre):
    first, second = two_runs
    write(second, genre=genre)
    edited, report = second.read_bytes(), undo_last(shelf.library)
    assert "before, its genre was Theirs" in report.skipped[0].reason and not report.left
    assert second.read_bytes() == edited and genre_of(first) == "Jazz"
    assert undo_last(shelf.library).changed == 1 and genre_of(first) is None
    write(second, genre="Wrong")
    assert undo_run(shelf.library, report.number).changed == 1 and genre_of(second) == "Theirs"


def test_a_genre_that_windows_put_beside_ours_stays(shelf):
    (path := shelf.folder / "a.wav").write_bytes(wave())
    shelf.index(path)
    shelf.label(path, "Dub")
    shelf.tag()
    path.write_bytes(edited := path.read_bytes().replace(b"Dub\0", b"Pop\0", 1))
    report = undo_last(shelf.library)
    assert "'Pop' in a second tag" in report.skipped[0].reason and not report.left and path.read_bytes() == edited


def test_a_genre_comes_back_although_the_tag_that_held_it_is_gone(shelf):
    path = shelf.folder / "a.mp3"
    path.write_bytes(id3v2(3, frame(3, b"TIT2", b"\0Title")) + bare_mp3(path) + id3v1(genre=17))
    shelf.index(path)
    shelf.label(path, "Dub")
    shelf.tag()
    path.write_bytes(path.read_bytes()[:-128])
    assert undo_last(shelf.library).changed == 1 and genre_of(path) == "Rock"


def test_undo_stays_with_a_run_until_it_is_asked_for_another(shelf, two_runs, cli):
    first, second = two_runs
    second.chmod(0o444)
    reports = [undo_last(shelf.library) for _ in range(3)]
    assert {(each.changed, each.left, each.number) for each in reports} == {(0, 1, run_to_undo(shelf.library).number)}
    assert f"'organizer undo {reports[0].earlier}'" in cli("undo").out and genre_of(first) == "Jazz"
    cli("undo", reports[0].earlier)
    assert (genre_of(first), genre_of(second)) == (None, "Wrong")
    second.chmod(0o644)
    cli("undo")
    assert genre_of(second) == "Theirs" and run_to_undo(shelf.library) is None


def test_another_song_with_our_genre_at_the_path_is_left_alone(shelf):
    path = shelf.add("a.mp3", label="Dub")
    shelf.tag()
    path.write_bytes(other := shelf.add("another song.mp3", "Dub").read_bytes())
    assert "other audio" in undo_last(shelf.library).skipped[0].reason and path.read_bytes() == other


def test_an_earlier_run_waits_for_a_later_one_that_changed_the_same_field(shelf):
    path, other = shelf.add("a.mp3", label="Dub"), shelf.add("b.mp3", label="Dub")
    original = shelf.contents()
    shelf.tag()
    number = run_to_undo(shelf.library).number
    shelf.label(path, "Ska")
    shelf.tag()
    assert "undo that first" in undo_run(shelf.library, number).skipped[0].reason
    assert (genre_of(path), genre_of(other)) == ("Ska", None)
    assert [undo_last(shelf.library).changed for _ in range(2)] == [1, 1] and shelf.contents() == original
    for wrong, cause in (number, "already"), (number - 1, "no run"), ("one", "whole number"):
        with pytest.raises(OrganizerError, match=cause):
            undo_run(shelf.library, wrong)


def test_labels_are_taken_back_by_the_same_command(shelf, cli):
    path = shelf.add("a.mp3", label="Dub")
    shelf.tag()
    shelf.label(path, "Ska")
    assert "Took back" in cli("undo", "--labels").out and list_tracks(shelf.library)[0].genre == "Dub"
    run, step = (entry.number for entry in list_history(shelf.library)[1:])
    assert "changed files" in cli("undo", "--labels", run, code=1).err and "no entry" in cli("undo", 99, code=1).err
    cli("undo", step)
    assert list_tracks(shelf.library)[0].genre is None and genre_of(path) == "Dub"
    assert "No change" in cli("undo", "--labels").out


def test_a_write_that_was_cut_off_is_one_run_with_the_one_that_finishes_it_and_no_other(shelf, monkeypatch):
    def cut_off():
        def interrupt(done, total):
            if done == 2:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            write_tags(shelf.library, plan_tags(shelf.library), interrupt)

    monkeypatch.setattr(batches, "_BATCH_FILES", 1)
    first, _ = shelf.add("a.mp3", label="Dub"), shelf.add("b.mp3", label="Dub")
    original = shelf.contents()
    cut_off()
    shelf.label(first, "Ska")
    assert shelf.tag().changed == 2
    assert undo_last(shelf.library).earlier is None and shelf.contents() == original

    cut_off()
    unrelated = shelf.add("c.mp3", label="Dub")
    write_tags(shelf.library, plan_tags(shelf.library, TrackFilter(paths=[unrelated])))
    assert undo_last(shelf.library).changed == 1 and genre_of(first) == "Ska"


def test_a_plan_goes_stale_with_a_label_a_write_or_an_undo(shelf):
    path = shelf.add("a.mp3", label="Dub")
    for change in lambda: shelf.label(path, "Ska"), shelf.tag, lambda: undo_last(shelf.library):
        plan = plan_tags(shelf.library)
        shelf.add("new.mp3")
        with shelf.library.read() as db:
            assert plan_stamp(db) == plan.stamp
        change()
        with pytest.raises(StalePlan):
            write_tags(shelf.library, plan, refuse_stale=True)
    assert "GENRE" not in taglib_tags(path)
