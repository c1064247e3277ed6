"""Several genres, labels that are taken back, tidying, and genres that another program holds."""

import shutil
from dataclasses import replace

import pytest
from tag_files import CODECS, ape, bare_mp3, encoded, frame, id3v1, id3v2, taglib_tags, write
from tag_library import genre_of

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.history import undo_step
from organizer.library.labels import unlabel_tracks
from organizer.library.store.schema import tracks
from organizer.library.tagging import Reason, plan_tags
from organizer.library.tagging.journal import written_by_us
from organizer.library.tagging.plugins import genres_to_set, record_genres
from organizer.library.tracks import list_tracks
from organizer.library.tracks.assigned import TrackGenre
from organizer.library.undo import undo_last


def values(path):
    return taglib_tags(path).get("GENRE", [])


def unlabel(shelf, *paths):
    unlabel_tracks(shelf.library, [shelf.ids[path] for path in paths])


def test_the_settings_say_how_several_genres_are_written_and_a_change_reaches_the_files(shelf):
    path, settings = shelf.add("a.mp3", label="House > Deep House; Vocal"), shelf.library.settings
    (old := shelf.folder / "b.mp3").write_bytes(bare_mp3(old))
    shelf.index(old)
    shelf.label(old, "Deep House; Vocal")
    defaults = settings.tags
    for chosen, listed, joined, changed in [
        ({}, ["Deep House", "Vocal"], "Deep House; Vocal", 2),
        ({"always_join": True}, ["Deep House; Vocal"], "Deep House; Vocal", 1),
        ({"separator": "/"}, ["Deep House", "Vocal"], "Deep House/Vocal", 2),
        ({"parents": True}, ["Deep House", "Vocal", "House"], "Deep House; Vocal; House", 2),
        ({"parents": True, "main_genre_only": True}, ["Deep House", "House"], "Deep House; House", 2),
        ({"main_genre_only": True}, ["Deep House"], "Deep House", 2),
    ]:
        settings.tags = replace(defaults, **chosen)
        assert [shelf.tag(automatic=True).changed for _ in range(2)] == [changed, 0], chosen
        assert (values(path), values(old)) == (listed, [joined])


def test_only_the_sure_genres_of_a_guess_are_written(shelf, monkeypatch):
    def with_further(*given):
        (track,) = list_tracks(*given)
        track.genres += [TrackGenre("Live", None, 0.6, False), TrackGenre("Vocal", None, 0.9, True)]
        return [track]

    path = shelf.add("a.mp3", guess="Jazz")
    monkeypatch.setattr("organizer.library.tagging.list_tracks", with_further)
    shelf.tag()
    assert values(path) == ["Jazz", "Vocal"]
    shelf.tag(include_unsure=True)
    assert not shelf.tag().changed and values(path) == ["Jazz", "Live", "Vocal"]


@pytest.mark.parametrize(
    ("before", "guess", "after"),
    [
        (None, {}, None),
        ("Pop", {}, "Pop"),
        (None, {"guess": "Ska", "confidence": 0.5}, None),
        (None, {"guess": "Ska"}, "Ska"),
        ("2019", {"guess": "Ska"}, "Ska"),
        ("Pop", {"guess": "Ska"}, "Pop"),
        ("Pop", {"guess": "Folk"}, "Pop"),
    ],
)
def test_what_was_there_comes_back_when_the_label_goes_unless_a_guess_may_replace_it(shelf, before, guess, after):
    path = shelf.add("a.mp3", before, label="Dub", **guess)
    shelf.tag()
    shelf.label(path, "Folk")
    shelf.tag()
    labelled = path.read_bytes()
    unlabel(shelf, path)
    assert [shelf.tag().changed for _ in range(2)] == [1, 0] and genre_of(path) == after
    undo_last(shelf.library)
    assert not shelf.tag(automatic=True).changed and path.read_bytes() == labelled


def test_a_file_that_nobody_else_changed_comes_back_byte_for_byte(shelf):
    paths = [encoded(shelf.folder / f"a.{suffix}", codec, seconds=2) for suffix, codec in CODECS.items()]
    paths.append(encoded(shelf.folder / "b.m4a", "aac", {"genre": "Pop"}, movflags="faststart"))
    edited = shelf.add("edited.mp3", "Pop")
    original = shelf.contents()
    for genre in "Dub", "A longer name; Two":
        for path in [*paths, edited]:
            shelf.index(path)
            shelf.label(path, genre)
        shelf.tag()
    write(edited, mood="Mine")
    shelf.index(edited)
    labelled = shelf.contents()
    unlabel(shelf, *paths, edited)
    shelf.tag()
    assert shelf.contents() | {edited: b""} == original | {edited: b""}
    assert taglib_tags(edited) == {"TITLE": ["Title"], "GENRE": ["Pop"], "MOOD": ["Mine"]}
    undo_last(shelf.library)
    assert shelf.contents() == labelled


def test_a_genre_that_came_back_is_theirs_again(shelf):
    path = shelf.add("a.mp3", "Pop", label="Dub")
    shelf.tag()
    undo_step(shelf.library)
    shelf.tag()
    shelf.guess(path, "Ska")
    assert plan_tags(shelf.library).left_out == {("genre", Reason.THEIRS): 1}
    assert adopt_tags(shelf.library).previous.keys() == {shelf.ids[path]}


def test_one_genre_of_a_label_comes_off_and_none_of_my_genres_takes_off_a_guess(shelf):
    labelled, guessed = shelf.add("a.mp3", label="Jazz; Vocal"), shelf.add("b.mp3", guess="Jazz")
    theirs = shelf.add("c.mp3", "Pop", label="-")
    shelf.tag()
    shelf.label(labelled, "Jazz")
    shelf.label(guessed, "-")
    shelf.tag()
    assert [genre_of(path) for path in (labelled, guessed, theirs)] == ["Jazz", None, "Pop"]
    assert plan_tags(shelf.library, overwrite=True).left_out["genre", Reason.NO_GENRE] == 2


def test_nothing_is_put_back_over_the_users_edit_or_for_a_label_that_was_purged(shelf):
    edited, purged = shelf.add("a.mp3", label="Dub"), shelf.add("b.mp3", label="Dub")
    shelf.tag()
    write(edited, genre="Mine")
    shelf.index(edited)
    unlabel(shelf, edited)
    with shelf.library.write() as db:
        db.execute(tracks.delete().filter_by(id=shelf.ids.pop(purged)))
    shelf.index(purged)
    assert not shelf.tag().changed


def test_a_copy_gets_back_what_its_original_had(shelf):
    path = shelf.add("a.mp3", "Pop", label="Dub")
    shelf.tag()
    shelf.index(copy := shutil.copy(path, shelf.folder / "copy.mp3"))
    unlabel(shelf, path)
    assert shelf.tag().changed == 2 and genre_of(copy) == "Pop"


@pytest.mark.parametrize(
    ("field", "replaced"),
    [("www.example.org", True), ("2019", True), ("People & Blogs", True), ("example.org / Rock", False)],
)
def test_a_field_that_holds_no_genre_is_nobodys(shelf, field, replaced):
    path = shelf.add("a.mp3", field, guess="Dub")
    assert list_tracks(shelf.library)[0].file_genre == field
    assert shelf.tag().changed == replaced and genre_of(path) == ("Dub" if replaced else field)


def test_tidying_writes_folded_merged_and_renamed_names_and_keeps_every_genre(shelf, cli):
    fields = ["Hip-Hop", "Hip-Hop", "hiphop", "Rap; Live; www.example.org", "jazz", "Rap", "Polka"]
    paths = [shelf.add(f"{number}.mp3", field) for number, field in enumerate(fields)]
    adopt_tags(shelf.library, only=["Hip-Hop", "Rap", "jazz"])
    merge_genres(shelf.library, ["Rap"], "Hip-Hop")
    rename_genre(shelf.library, "jazz", "Jazz")
    write(paths[5], genre="Mine")
    shelf.index(paths[5])
    original = shelf.contents()
    assert "3 files could" in cli("tag", "--write").out
    assert "genre\thiphop\tHip-Hop\ttidied" in cli("tag", "--tidy").out and shelf.contents() == original

    shelf.library.settings.tags.main_genre_only = True
    assert [shelf.tag(tidy=True).changed for _ in range(2)] == [3, 0]
    assert list(map(values, paths)) == [*[["Hip-Hop"]] * 3, ["Hip-Hop", "Live"], ["Jazz"], ["Mine"], ["Polka"]]
    undo_last(shelf.library)
    assert shelf.contents() == original


def test_a_tidied_genre_stays_theirs_and_follows_a_merge_that_is_taken_back(shelf):
    path, _ = shelf.add("a.mp3", "Rap"), shelf.add("b.mp3", "Hip-Hop")
    adopt_tags(shelf.library)
    merge_genres(shelf.library, ["Rap"], "Hip-Hop")
    shelf.tag(tidy=True)
    undo_step(shelf.library)
    assert shelf.tag(tidy=True).changed == 1 and genre_of(path) == "Rap"
    unlabel(shelf, path)
    shelf.guess(path, "Ska")
    with shelf.library.read() as db:
        assert not written_by_us(db) and not shelf.tag().changed


def test_the_preview_names_files_that_cannot_be_tagged(shelf, monkeypatch):
    files = {
        "a.caf": encoded(shelf.folder / "a.caf", "pcm_s16le", {"title": "Title"}).read_bytes(),
        "b.mp3": (audio := bare_mp3(shelf.folder / "b.mp3")) + id3v1("Кино".encode("cp1251")),
        "c.mp3": id3v2(3, frame(3, b"TIT2", b"\0Title") + frame(3, b"TCON", b"\x09Dub")) + audio,
        "d.mp3": id3v2(3, frame(3, b"TCON", b"\0" + b"2019")) + audio + ape(Genre=b"Pop"),
        "fine.mp3": audio + id3v1(),
    }
    for name, data in files.items():
        (shelf.folder / name).write_bytes(data)
        shelf.index(shelf.folder / name)
        shelf.guess(shelf.folder / name, "Drill")
    plan = plan_tags(shelf.library)
    assert (len(plan.changes), len(plan.skipped)) == (1, 4)
    with monkeypatch.context() as second_time:
        tried = []
        second_time.setattr("organizer.library.tagging.is_taggable", tried.append)
        assert plan_tags(shelf.library).skipped == plan.skipped and plan.changes[0].path not in tried
    assert shelf.tag(check_files=False).skipped == plan.skipped


def test_a_name_that_needs_care_is_announced_before_writing(shelf, cli):
    shelf.add("a.mp3", label="80s")
    assert "would show Folk" in cli("tag").err and "would show Folk" in cli("tag", "--write").err


def test_an_unknown_code_page_is_named(shelf):
    shelf.library.settings.tags.code_page = "russian"
    with pytest.raises(OrganizerError, match="no code page 'russian'"):
        plan_tags(shelf.library)


def test_a_plugin_replaces_what_we_would_and_its_genres_are_ours(shelf):
    path = shelf.add("a.mp3", guess="Dub")
    id_ = shelf.ids[path]
    held = [[], ["2019"], ["Pop"], ["dub"]]
    decided = [genres_to_set(shelf.library, {id_: genres})[id_] for genres in held]
    assert decided == [["Dub"], ["Dub"], Reason.THEIRS, Reason.UP_TO_DATE]
    record_genres(shelf.library, {id_: ["Dub"]})
    write(path, genre="Dub")
    shelf.index(path)
    shelf.guess(path, "Ska")
    assert genres_to_set(shelf.library, {id_: ["Dub"]}) == {id_: ["Ska"]}
    assert not adopt_tags(shelf.library).previous and shelf.tag().changed == 1
