"""The page under a quick typist's fingers, with late and reordered answers, a second tab and commands at work."""

import re
import shutil

import pytest
from bare_library import full_names
from page_browser import delay_answers, finish_keys, hold_answers, labels, on_stage
from playwright.sync_api import expect

from organizer.audio.tags import read_tags
from organizer.library.genres import rename_genre
from organizer.library.history import list_history
from organizer.library.labels import label_paths
from organizer.library.scan import scan
from organizer.library.tracks import list_tracks


@pytest.fixture
def stage(serve, labelled):
    page = serve("label")
    on_stage(page)
    delay_answers(page)
    return page


def told(library):
    """What stands in the history after the three steps of `labelled`, oldest first."""
    return [entry.description for entry in reversed(list_history(library)) if not entry.undone][3:]


def test_each_quick_key_labels_one_more_track_until_none_is_left(stage, labelled):
    release = hold_answers(stage, "queue")
    stage.keyboard.type("123" * 5)
    expect(stage.locator("#waiting")).to_contain_text("keys waiting")
    release()
    expect(stage.locator("#toast")).to_contain_text("There is no track to ask about. Ignored 2 more keys.")
    finish_keys(stage)
    assert told(labelled) == [f"Labelled 1 track as {name}." for name in ["Ambient", "Folk", "Techno"] * 4]
    assert len(labels(labelled)) == 18


def test_keys_wait_after_a_new_genre_an_undo_and_a_skip(stage, labelled):
    first = on_stage(stage)
    stage.keyboard.type("1znJazz\n4s2zz3o")
    finish_keys(stage)
    names = ["Jazz", "Jazz", "Techno", "none of your genres"]
    assert told(labelled) == [f"Labelled 1 track as {name}." for name in names]
    assert (labels(labelled)[first.name], len(labels(labelled))) == ("Jazz", 10)


def test_shift_adds_genres_unless_the_keyboard_needs_it_for_digits(stage, labelled):
    first = on_stage(stage)
    for key in "Shift+Digit2", "Shift+Digit1", "Shift+N":
        stage.keyboard.press(key)
    stage.keyboard.type("House > Deep\n")
    expect(stage.locator(".given .chip")).to_have_count(3)
    stage.get_by_label("Take off Ambient").click()
    stage.keyboard.press("3")
    finish_keys(stage)
    assert labels(labelled)[first.name] == "Folk; Deep; Techno"

    for key, shift in ("é", False), ("2", True):  # one key of a French keyboard
        track = on_stage(stage)
        stage.dispatch_event("body", "keydown", {"key": key, "code": "Digit2", "shiftKey": shift})
        finish_keys(stage)
        assert on_stage(stage) != track
        assert labels(labelled)[track.name] == "Folk"


def test_the_mood_goes_to_the_track_that_is_named(stage, labelled):
    first, title = on_stage(stage), stage.locator(".stage h1").inner_text()
    for key in "1", "Shift+M", "ArrowLeft", "Enter":
        stage.keyboard.press(key)
    expect(stage.locator("#toast")).to_contain_text(f"Set the mood of “{title}”")
    expect(stage.get_by_label("Whose mood")).to_contain_text(f"Before: {title}")
    assert {track.path: track.valence for track in list_tracks(labelled)}[str(first)] == -0.25


def test_a_label_from_elsewhere_is_neither_overwritten_nor_undone_unseen(stage, labelled):
    mine = on_stage(stage)
    stage.keyboard.press("1")
    finish_keys(stage)
    theirs, release = on_stage(stage), hold_answers(stage, "state", "queue")
    label_paths(labelled, "Dub", [theirs])
    rename_genre(labelled, "Ambient", "Drone")
    stage.keyboard.press("2")
    release()
    expect(stage.locator("#toast")).to_contain_text("changed elsewhere")
    expect(stage.locator(".given")).to_contain_text("Dub")
    expect(stage.locator(".choices button").first).to_have_text("1Drone")

    stage.keyboard.type("zz")
    expect(stage.get_by_role("dialog", name="History")).to_contain_text("Renamed Ambient to Drone")
    assert (labels(labelled).get(mine.name), labels(labelled)[theirs.name]) == (None, "Dub")
    stage.get_by_label("Undo: Renamed").click()
    expect(stage.locator(".choices button").first).to_have_text("1Ambient")


def test_the_genre_dialog_edits_the_genre_that_was_meant(stage, labelled):
    stage.keyboard.press("e")
    release = hold_answers(stage, "genres/rename")
    stage.get_by_label("Name of Ambient").fill("Zen")
    stage.get_by_label("Name of Folk").fill("Acoustic")
    release()
    stage.get_by_label("Name of Techno").fill("Mistake")
    stage.keyboard.press("Escape")
    expect(stage.get_by_label("Name of Techno")).to_have_value("Techno")
    expect(stage.locator("#toast")).to_contain_text("Renamed Folk to Acoustic")
    stage.locator("#toast").get_by_text("Undo").click()
    expect(stage.get_by_label("Name of Folk")).to_have_value("Folk")

    stage.get_by_label("Parent of Techno").click()
    expect(stage.locator("dialog.picker input")).to_be_focused()
    stage.keyboard.type("Dance\n")
    expect(stage.get_by_label("Name of Dance")).to_be_visible()
    rows = stage.locator(".genre-rows li")
    rows.filter(has=stage.get_by_label("Name of Zen")).locator(".grip").dispatch_event(
        "dragstart", drag := {"dataTransfer": stage.evaluate_handle("new DataTransfer()")}
    )
    rows.filter(has=stage.get_by_label("Name of Folk")).dispatch_event("drop", drag)
    expect(stage.locator("#toast")).to_contain_text("Moved Zen under Folk")
    stage.keyboard.press("Escape")
    assert full_names(labelled) == {"Folk", "Folk > Zen", "Dance", "Dance > Techno"}
    expect(stage.locator(".choices button")).to_contain_text(["1Zen", "2Folk", "3Techno", "4Dance"])


def test_a_genre_key_on_the_map_is_for_what_was_chosen_last(serve, labelled):
    page = serve("map")
    expect(page.locator(".cloak")).to_be_hidden()
    for _ in range(5):
        page.keyboard.press("-")
    page.locator("canvas").evaluate("(canvas) => (canvas.parentNode.style = 'width: 130px; height: 150px')")
    page.keyboard.press("x")
    expect(page.locator("aside")).to_contain_text(re.compile(r"\d+ tracks selected"))
    release = hold_answers(page, "tracks")
    page.keyboard.type("\nnDub\n")
    release()
    finish_keys(page)
    assert told(labelled) == ["Labelled 1 track as Dub."]


def test_review_grows_asks_before_replacing_and_finds_part_of_an_artist(serve, labelled, music, make_track):
    page = serve("review")
    rows = page.get_by_role("listbox").get_by_role("option")
    expect(page.locator(".bulk")).to_contain_text("18 tracks")
    make_track(music / "new.mp3", "Rock", artist="Zoë Voss")
    scan(labelled, [music])
    expect(page.locator(".bulk")).to_contain_text("19 tracks")
    delay_answers(page)
    page.get_by_label("Artist").press_sequentially("zoe v")
    expect(rows).to_have_count(1)
    rows.first.click()
    page.keyboard.press("1")
    page.keyboard.press("Shift+Digit2")
    expect(rows.first).to_contain_text("Ambient; Folk")

    page.get_by_label("Artist").fill("")
    page.get_by_label("Show").select_option("labels")
    expect(rows).to_have_count(7)
    page.get_by_title("Select all").check()
    page.get_by_role("button", name="Set genre").click()
    page.keyboard.type("Dub\n")
    page.get_by_role("button", name="Replace 7 labels").click()
    expect(rows.filter(has_text="Dub")).to_have_count(7)


def test_finish_follows_changes_elsewhere_and_works_in_two_tabs(serve, scanned, music):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    page = serve("finish")
    expect(page.locator(".preview")).to_contain_text("Folk")
    expect(page.another_tab("finish").get_by_role("button", name="Write 1 file")).to_be_enabled()
    page.bring_to_front()
    release = hold_answers(page, "state")
    label_paths(scanned, "Dub", [music / "folk-0.mp3"])
    page.get_by_role("button", name="Write 1 file").click()
    expect(page.locator("#toast")).to_contain_text("nothing was written")
    release()
    expect(page.locator(".preview")).to_contain_text("Dub")
    expect(page.get_by_text("a write can be undone")).to_be_visible()
    page.get_by_role("button", name="Write 1 file").click()
    expect(page.get_by_text("Tagged 1 file.")).to_be_visible()
    assert read_tags(str(music / "folk-0.mp3")).genre == "Dub"


def test_start_counts_rightly_adopts_once_and_removes_a_folder(serve, library, make_track, tmp_path):
    folder = tmp_path / "tagged"
    for seed, genre in enumerate(["Hip-Hop", "Hip-Hop; Jazz", "hip hop", "Jazz", "Jazz", "www.tunes.com"]):
        make_track(folder / f"{seed}.mp3", "Rock", seed, seconds=4, genre=genre)
    (folder / "broken.mp3").write_text("no audio")
    library.settings.scan.workers = 1
    scan(library, [folder])
    shutil.copy(folder / "broken.mp3", folder / "broken too.mp3")
    page = serve(folder=folder)
    for text in "2 files could not be read", "1 other spelling folded in", "1 value left out":
        expect(page.locator("#start")).to_contain_text(text)
    release = hold_answers(page, "state")
    page.get_by_role("button", name="Adopt 5 labels").click()
    page.get_by_role("button", name="Adopt 5 labels").press("Enter")
    expect(page.locator("#toast")).to_contain_text("adopted already")
    release()
    expect(page.get_by_role("button", name="Nothing new to adopt")).to_be_disabled()
    assert len(labels(library)) == 5
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undone: Adopted 5 labels")

    page.get_by_label(f"Remove {folder}").and_(page.get_by_role("button")).click()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Where is your music?")).to_be_visible()
