"""The page under a mouse, whose presses take time and often come twice, while the library changes behind it."""

import pytest
from page_browser import finish_keys, labels, on_stage
from playwright.sync_api import expect

from organizer.library.genres import rename_genre
from organizer.library.labels import label_paths
from organizer.library.scan import scan

# Milliseconds in which a change from elsewhere reaches the page. If it comes later, a test proves less but still holds.
NEWS = 1500


def middle(locator):
    expect(locator).to_be_visible()
    while not (box := locator.bounding_box()):  # none if it was redrawn just then
        pass
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("by", ["mouse", "space"])
def test_a_press_counts_though_its_button_is_due_for_a_redraw(serve, labelled, by):
    page = serve("label")
    track, folk = on_stage(page), page.locator(".choices button", has_text="Folk")
    expect(page.locator("#activity")).to_contain_text("sure")
    if by == "mouse":
        folk.hover()
        page.mouse.down()
    else:
        folk.focus()
        page.keyboard.down("Space")
    rename_genre(labelled, "Ambient", "Drone")
    page.wait_for_timeout(NEWS)
    if by == "mouse":
        page.mouse.up()
    else:
        page.keyboard.up("Space")
    expect(page.locator(".choices button").first).to_have_text("1Drone")
    finish_keys(page)
    assert labels(labelled).get(track.name) == "Folk"


def test_a_release_that_went_elsewhere_does_not_stop_the_page(serve, labelled):
    page = serve("label")
    page.locator(".choices button").first.dispatch_event("pointerdown", {"button": 0})
    rename_genre(labelled, "Ambient", "Drone")
    page.mouse.move(5, 5)
    expect(page.locator(".choices button").first).to_have_text("1Drone")


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)  # Firefox's driver goes by the clock
def test_a_double_click_acts_once(serve, labelled):
    page = serve("label")
    track = on_stage(page)
    page.locator(".choices button", has_text="Folk").dblclick(delay=50)
    finish_keys(page)
    assert (labels(labelled)[track.name], len(labels(labelled))) == ("Folk", 7)

    track = on_stage(page)
    page.get_by_role("button", name="New genre").dblclick(delay=50)
    page.keyboard.type("Dub\n")
    finish_keys(page)
    assert (labels(labelled)[track.name], len(labels(labelled))) == ("Dub", 8)

    page.locator(".stage").get_by_role("button", name="Undo").dblclick(delay=50)  # which is meant to be repeated
    finish_keys(page)
    assert len(labels(labelled)) == 6


def test_a_choice_moves_no_control_under_the_pointer(serve, labelled):
    page = serve("finish", viewport={"width": 1280, "height": 1400})  # so tall that the driver has nothing to scroll
    box = page.get_by_label("Include unsure guesses")
    expect(page.get_by_text("left out: the guess is unsure")).to_be_visible()
    before = middle(box)
    box.check()
    expect(page.get_by_role("button", name="Write 18 files")).to_be_enabled()
    assert middle(box) == before

    page.get_by_role("link", name="Label", exact=True).click()
    folk = page.locator(".choices button", has_text="Folk")
    expect(page.locator("#activity")).to_contain_text("sure")
    before = middle(folk)
    folk.click(modifiers=["Shift"])
    expect(page.locator(".given .chip")).to_have_count(1)
    assert middle(folk) == pytest.approx(before, abs=5)


def test_a_row_is_clicked_though_the_list_scrolls_a_little(serve, labelled):
    page = serve("review", viewport={"width": 1280, "height": 500})
    expect(page.locator("#row-2")).to_contain_text("%")
    page.locator("#row-2").hover()
    page.mouse.down()
    page.get_by_role("listbox").evaluate("""async (list) => {
      await new Promise((go) => list.addEventListener("scroll", go, { once: true }) ?? list.scrollBy(0, 2));
    }""")
    page.mouse.up()
    expect(page.get_by_role("listbox")).to_have_attribute("aria-activedescendant", "row-2")


def test_a_half_typed_name_is_not_saved_by_a_change_from_elsewhere(serve, labelled, music):
    page = serve("label")
    page.keyboard.press("e")
    page.get_by_label("Name of Folk").fill("Blueg")
    label_paths(labelled, "Dub", [music / "techno-5.mp3"])
    expect(page.get_by_label("Name of Dub")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_label("Name of Folk")).to_have_value("Folk")
    finish_keys(page)
    assert labels(labelled)["folk-0.mp3"] == "Folk"


def test_a_click_that_saves_a_name_opens_a_picker_with_that_name(serve, labelled):
    page = serve("label")
    page.keyboard.press("e")
    page.get_by_label("Name of Folk").fill("Roots")
    page.get_by_label("Parent of Techno").click(delay=80)
    page.get_by_role("option", name="Roots").click()
    expect(page.locator("#toast")).to_contain_text("Moved Techno under Roots")


def test_opened_details_and_scrolled_lists_outlast_a_redraw(serve, labelled, music):
    (music / "broken.mp3").write_text("no audio")
    label_paths(labelled, "; ".join(f"Style {n}" for n in range(20)), [music / "techno-5.mp3"])
    scan(labelled)
    page = serve()
    page.get_by_text("1 file could not be read").click()
    (music / "folk-5.mp3").unlink()
    scan(labelled)
    expect(page.locator(".figure")).to_have_text("17 tracks")
    expect(page.get_by_text("broken.mp3")).to_be_visible()

    page.get_by_role("link", name="Label", exact=True).click()
    expect(page.locator(".tally")).to_be_visible()
    page.evaluate("document.querySelector('.tally').scrollTo(0, 100)")
    rename_genre(labelled, "Ambient", "Drone")
    expect(page.locator(".tally")).to_contain_text("Drone")
    expect(page.locator(".tally")).to_have_js_property("scrollTop", 100)
