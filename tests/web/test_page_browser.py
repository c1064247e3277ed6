"""Each view of the page in real browsers, against a real server."""

import re
import shutil
from itertools import islice
from threading import Event

import av
from made_up_models import musicnn_wheel
from mutagen.easyid3 import EasyID3
from page_browser import HEAR, downloaded, finish_keys, labels, on_stage
from playwright.sync_api import expect

from organizer.audio.synth import RATE, synthesise
from organizer.audio.tags import read_tags
from organizer.library.adopt import adopt_tags
from organizer.library.encoders import deep_status
from organizer.library.labels import label_paths, label_tracks
from organizer.library.scan import scan
from organizer.library.tracks import TrackFilter, list_tracks
from organizer.web.snapshot import Snapshot

STYLES = ["Ambient", "Folk", "Techno"]


def test_from_nothing_to_tags_and_back_by_keyboard(serve, library, music):
    originals = {file: file.read_bytes() for file in music.iterdir()}
    page = serve(folder=music)
    assert "token" not in page.url
    expect(page.locator(".figure")).to_have_text("18 tracks")
    page.keyboard.type("gl")

    keys, given = {}, {}
    while len(given) < 7 or len(keys) < 3:
        track = on_stage(page)
        style = given[track.name] = track.name.split("-")[0].title()
        assert page.evaluate(HEAR) > 0
        if style in keys:
            page.keyboard.press(keys[style])
        else:
            page.keyboard.type(f"n{style}\n")
            keys[style] = page.locator(".choices button", has_text=style).locator("kbd").inner_text()
        expect(page.locator(".stage h1")).not_to_have_attribute("title", str(track))
    expect(page.locator("aside")).to_contain_text(f"from {len(given)} labels")
    assert labels(library) == given

    # Undo takes back a skip first, and only then a label.
    skipped = on_stage(page)
    page.keyboard.press("s")
    expect(page.locator(".stage h1")).not_to_have_attribute("title", str(skipped))
    page.keyboard.press("z")
    expect(page.locator(".stage h1")).to_have_attribute("title", str(skipped))
    page.keyboard.press("z")
    expect(page.locator(".stage h1")).to_have_attribute("title", str(track))
    finish_keys(page)
    assert track.name not in labels(library)
    for key in ("m", "ArrowRight", "ArrowUp", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#toast")).to_contain_text("mood")
    assert [(t.valence, t.arousal) for t in list_tracks(library, TrackFilter(paths=[track]))] == [(0.25, 0.5)]

    page.keyboard.type("gf")
    page.get_by_label("Put unsure guesses in too").press("Space")
    page.get_by_label("Include unsure guesses").press("Space")
    expect(page.locator(".preview .line").first).to_contain_text("none→")
    assert all(file.read_bytes() == content for file, content in originals.items())
    page.get_by_role("button", name="Write 18 files").press("Enter")
    expect(page.get_by_text("Tagged 18 files.")).to_be_visible()
    assert all(read_tags(str(file)).genre == file.name.split("-")[0].title() for file in originals)

    page.get_by_role("button", name="Export playlists").press("Enter")
    expect(page.get_by_text("Saved 3 playlists")).to_be_visible()
    assert sorted(file.stem for file in (music / "Playlists").iterdir()) == STYLES
    page.get_by_role("button", name="Undo the last write").press("Enter")
    expect(page.get_by_text("Restored 18 files")).to_be_visible()
    assert all(file.read_bytes() == content for file, content in originals.items())


def test_review_filters_explains_corrects_and_merges(serve, labelled, monkeypatch):
    shown, take = Event(), Snapshot.take
    monkeypatch.setattr(Snapshot, "take", lambda library: shown.wait(60) and take(library))
    page = serve("review")
    finish_keys(page)
    shown.set()  # the first guesses come after the view has opened
    rows = page.get_by_role("listbox").get_by_role("option")
    expect(rows.first).to_contain_text("%")
    page.get_by_label("Show").select_option("guesses")
    expect(page.locator(".sureness .number")).to_have_count(12)
    chances = [int(text.rstrip("%")) for text in page.locator(".sureness .number").all_text_contents()]
    assert chances == sorted(chances)
    page.get_by_label("Genre", exact=True).select_option("Folk")
    expect(rows).to_have_count(4)
    rows.first.click()
    assert page.evaluate(HEAR) > 0
    expect(page.locator("aside .entry").first).to_contain_text(re.compile("Folk [01]"))

    page.keyboard.press("Shift+End")
    page.keyboard.type("nBluegrass\n")
    expect(rows.filter(has_text="Bluegrass")).to_have_count(4)
    page.get_by_role("button", name="Edit genres").click()
    page.get_by_label("Name of Bluegrass").fill("Techno")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="Genres")).to_contain_text("already is a genre")
    page.get_by_label("Name of Bluegrass").fill("Country")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of Country")).to_be_visible()
    page.get_by_label("Merge Folk", exact=True).click()
    expect(page.locator("dialog.picker input")).to_be_focused()
    page.keyboard.type("Coun\n")
    expect(page.get_by_role("dialog", name="Genres")).to_contain_text("6 labels")
    assert {genre for name, genre in labels(labelled).items() if name.startswith("folk")} == {"Country"}


def test_map_plays_selects_and_makes_playlists(serve, labelled):
    page = serve()
    page.keyboard.type("gm")
    canvas = page.locator("canvas")
    expect(page.locator(".cloak")).to_have_count(1)
    expect(page.locator(".cloak")).to_be_hidden()
    canvas.press("Enter")
    assert page.evaluate(HEAR) > 0
    page.get_by_role("button", name="Similar tracks").click()
    assert downloaded(page, "Download").count("#EXTINF") == 18

    page.get_by_role("button", name="Playlist from here").click()
    for key in ["ArrowLeft"] * 15 + ["Enter"] + ["ArrowRight"] * 30 + ["Enter"]:
        canvas.press(key)
    expect(page.locator("ol .entry")).to_have_count(12)
    assert downloaded(page, "GraphML").count("<node ") == 18

    page.get_by_role("button", name="Fit").click()
    page.get_by_role("button", name="Select", exact=True).click()
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + 8, box["y"] + box["height"] / 2)
    page.mouse.down()
    for x, y in [(0, 0), (1, 0), (1, 1), (0, 1)]:
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"])
    page.mouse.up()
    expect(page.locator("aside")).to_contain_text("18 tracks selected")
    page.keyboard.type("nDub\n")
    expect(page.locator("#toast")).to_contain_text("6 kept your own label")
    assert list(labels(labelled).values()).count("Dub") == 12
    page.get_by_role("button", name="Mood").click()
    expect(page.get_by_text("No moods yet")).to_be_visible()


def test_formats_that_browsers_lack_play_and_seek(serve, library, make_track, tmp_path):
    folder = tmp_path / "formats"
    for seed, suffix in enumerate(["aiff", "wma", "wv", "flac"]):
        make_track(folder / f"{suffix}.{suffix}", "Folk", seed, seconds=30)
    with av.open(folder / "alac.m4a", "w") as file:
        stream = file.add_stream("alac", rate=RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(synthesise("Rock", seed=0, seconds=30)[None], format="flt", layout="mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])
    scan(library, [folder])
    page = serve()
    page.keyboard.type("gl")
    heard = set()
    for _ in range(5):
        expect(page.locator(".stage h1")).not_to_have_text(re.compile("|".join(["^$", *heard])))
        heard.add(on_stage(page).stem)
        assert page.evaluate(HEAR) > 5
        page.keyboard.press("Space")
        for key in ["ArrowLeft"] * 3 + ["ArrowRight", "Space"]:
            page.keyboard.press(key)
        assert 10 < page.evaluate(HEAR) < 15
        page.keyboard.press("s")
    expect(page.get_by_text("Only skipped tracks are left")).to_be_visible()


def test_markup_stays_text_and_every_view_fits_a_phone(serve, library, make_track, tmp_path):
    markup = "<img id=injected src=x> " + "long" * 15
    for seed, style in enumerate(STYLES):
        make_track(tmp_path / "odd" / f"{seed}.mp3", style, title=markup, artist=markup, album=markup, genre=markup)
    page = serve(viewport={"width": 360, "height": 700})
    page.get_by_label("Music folder").fill(str(tmp_path / "nowhere"))
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("There is no folder")
    page.get_by_label("Music folder").fill(str(tmp_path / "odd"))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Adopt 3 labels").click()
    expect(page.get_by_text("3 labels so far")).to_be_visible()
    page.keyboard.press("z")
    expect(page.locator("#toast")).to_contain_text("Undone")
    label_paths(library, "<b id=injected ", [tmp_path / "odd" / "0.mp3"])
    for view in ("Start", "Label", "Review", "Map", "Finish"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(f"#{view.lower()}")).to_contain_text("id=injected")
        assert page.locator("#injected").count() == 0
        assert page.evaluate("[document.body, document.querySelector('main')].every((e) => e.scrollWidth <= 360)"), view


def test_trouble_is_explained(serve, scanned, music, browser):
    shutil.rmtree(music)
    page = serve()
    page.keyboard.type("gl")
    expect(page.locator(".stage")).to_contain_text("Is its disk connected?")

    stranger = browser.new_page()
    stranger.goto(page.url)
    expect(stranger.locator("main")).to_contain_text("Open the address that 'organizer serve' printed")
    stranger.close()

    page.server.should_exit = True
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    track = on_stage(page)
    page.keyboard.type("nFolk\n")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    expect(page.locator(".stage h1")).to_have_attribute("title", str(track))


def test_an_album_key_labels_a_whole_compilation(serve, library, make_track, tmp_path):
    for seed in range(3):
        tags = {"artist": f"Singer {seed}", "album": "Summer", "album_artist": "Various Artists"}
        make_track(tmp_path / "music" / f"CD{seed % 2 + 1}" / f"{seed}.mp3", "Rock", seed, seconds=4, **tags)
    scan(library, [tmp_path / "music"])
    page = serve("label")
    page.keyboard.type("anPop\n")
    expect(page.get_by_text("Every track has a label")).to_be_visible()
    finish_keys(page)
    assert list(labels(library).values()) == ["Pop"] * 3


def test_with_200_genres_digits_stay_and_typing_finds_the_rest(serve, labelled):
    styles = iter(f"Family {n % 20} > Style {n}" for n in range(180))
    for track in list_tracks(labelled, TrackFilter(source="predicted"))[:9]:
        label_tracks(labelled, [track.id], "; ".join(islice(styles, 20)))
    page = serve("label")
    expect(page.locator(".choices kbd")).to_contain_text(list("1234567890"))
    keys, track = page.locator(".choices button").all_text_contents()[:10], on_stage(page)
    for key in [*"nle179", "Tab", "Enter"]:
        page.keyboard.press(key)
    finish_keys(page)
    assert labels(labelled)[track.name] == "Style 179"
    expect(page.locator(".choices button:nth-child(-n + 10)")).to_have_text(keys)
    page.keyboard.press("e")
    page.get_by_label("Find a genre").fill("family 19")
    expect(page.locator(".genre-rows li")).to_have_count(10)


def test_adopted_genres_are_merged_corrected_and_tidied(serve, scanned, music):
    names = {"ambient": "Ambient", "folk": "Folk", "techno": "Techno"}
    in_tags = {file: names[file.name.split("-")[0]] for file in music.iterdir()}
    in_tags |= {music / "folk-0.mp3": "Techno", music / "ambient-0.mp3": "Ambient Music"}
    for file, genre in in_tags.items():
        tags = EasyID3(file)
        tags["genre"] = genre
        tags.save()
    scan(scanned, [music])
    adopt_tags(scanned)
    page = serve()
    page.get_by_role("button", name="Tidy the genres").click()
    page.get_by_label("Merge Ambient Music into Ambient").click()
    expect(page.locator(".genre-rows li")).to_have_count(3)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="doubtful label").click()
    page.locator("#row-0", has_text="Folk?").click()
    page.keyboard.press("y")
    finish_keys(page)
    assert labels(scanned)["folk-0.mp3"] == "Folk"
    page.keyboard.type("gf")
    expect(page.get_by_role("button", name="Write 1 file")).to_be_visible()
    page.get_by_label("Tidy old genre tags").check()
    expect(page.locator(".preview")).to_contain_text("Ambient Music→Ambient")
    expect(page.get_by_role("button", name="Write 2 files")).to_be_visible()


def test_from_playlists_through_the_deep_pass_to_rekordbox(serve, scanned, music, tmp_path):
    scanned.settings.deep.model = str(musicnn_wheel(tmp_path / "model").parent)
    (tmp_path / "lists").mkdir()
    for name, style in ("Dub", "techno"), ("Roots", "folk"), ("Warm-up", "ambient"):
        (tmp_path / "lists" / f"{name}.m3u").write_text("\n".join(f"{music}/{style}-{n}.mp3" for n in (0, 1, 9)))
    page = serve()
    page.get_by_label("Playlists to read").fill(str(tmp_path / "lists"))
    page.keyboard.press("Enter")
    page.get_by_label("Warm-up").uncheck()
    expect(page.get_by_text("2 tracks not found")).to_be_visible()
    page.get_by_role("button", name="Label 4 tracks").click()
    expect(page.get_by_text("4 labels so far")).to_be_visible()

    expect(page.locator("#start")).to_contain_text("It downloads nothing, and takes under a minute for 18 tracks")
    page.get_by_role("button", name="Start the deep pass").click()
    page.get_by_role("button", name="Turn it off").click()
    expect(page.get_by_role("button", name="Start the deep pass")).to_be_visible()
    assert deep_status(scanned).tracks == 0

    page.get_by_role("link", name="Finish").click()
    page.get_by_label("Format").select_option("rekordbox")
    page.get_by_role("button", name="Export playlists").click()
    page.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("button", name="Forget")).to_be_hidden()
    assert 'Name="Roots"' in (music / "Playlists" / "rekordbox.xml").read_text()


def test_playlists_in_a_named_encoding_replace_single_labels_on_request(serve, scanned, music, tmp_path):
    song = (music / "folk-0.mp3").rename(music / "Песня.mp3")
    scan(scanned)
    label_paths(scanned, "Mine", [song])
    (tmp_path / "Roots.m3u").write_bytes(f"{song}\n{music}/folk-1.mp3\n{music}/folk-2.mp3".encode("cp1251"))
    page = serve()
    page.get_by_label("Playlists to read").fill(str(tmp_path / "Roots.m3u"))
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 track not found")).to_be_visible()
    page.get_by_label("Encoding").select_option(label="Cyrillic")
    page.get_by_label("Replace 1 label").check()
    label_paths(scanned, "Unseen", [music / "folk-1.mp3"])
    page.get_by_role("button", name="Label 3 tracks").click()
    page.get_by_label("Replace 2 labels").check()
    assert set(labels(scanned).values()) == {"Mine", "Unseen"}
    page.get_by_role("button", name="Label 3 tracks").click()
    expect(page.get_by_text("Labelled 3 tracks as Roots")).to_be_visible()
    assert set(labels(scanned).values()) == {"Roots"}


def test_finish_offers_the_tidying_that_it_names_and_shows_what_an_export_did(serve, labelled, music):
    tags = EasyID3(music / "folk-0.mp3")
    tags["genre"] = "FOLK"
    tags.save()
    scan(labelled)
    page = serve("finish", viewport={"width": 1280, "height": 500})
    expect(page.get_by_text("would put today’s names into 1 file")).to_be_visible()
    page.get_by_label("Tidy old genre tags").check()
    expect(page.locator(".preview")).to_contain_text("FOLK→Folk")
    export = page.get_by_role("button", name="Export playlists")
    export.evaluate("button => button.scrollIntoView(false)")
    export.click()
    expect(page.get_by_text(re.compile(r"Saved \d+ playlists"))).to_be_in_viewport()
