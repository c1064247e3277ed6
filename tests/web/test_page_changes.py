"""Changes through the page's server: they land on what the user saw, and each can be taken back by name."""

import threading

import pytest
from bare_library import full_names, label_texts
from page_client import running_page
from subsonic_servers import PASSWORD, USER, Scripted

from organizer.audio.tags import read_tags
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.history import list_history, undo_step
from organizer.library.labels import label_tracks
from organizer.library.ratings import rate_tracks
from organizer.library.scan import scan
from organizer.library.store.schema import questions
from organizer.library.tracks import list_tracks

STALE = 409


@pytest.mark.parametrize(
    ("path", "body"), [("label", {"genres": ["Folk"]}), ("unlabel", {}), ("rate", {"valence": 1, "arousal": 1})]
)
def test_a_change_to_a_track_that_was_changed_elsewhere_is_refused(client, scanned, path, body):
    client.label([1], "Rock")
    seen = client.seen([1, 2])
    label_tracks(scanned, [2], "Dub")
    assert "1 of these tracks had been changed" in client.ask(path, STALE, **seen, **body)["error"]
    assert len(list_history(scanned)) == 2
    assert client.ask(path, **client.seen([1, 2]), **body)["step"] == 3


def test_a_file_that_holds_another_recording_since_the_scan_is_not_labelled(client, scanned, music, id_of):
    (music / "folk-0.mp3").write_bytes((music / "techno-0.mp3").read_bytes())
    seen = client.seen([id_of("folk-0.mp3")])
    assert "scan" in client.ask("label", 400, **seen, genres=["Techno"])["error"]
    client.ask("rate", 400, **seen, valence=1, arousal=1)
    assert not list_history(scanned)


def test_replacing_own_labels_wholesale_needs_their_stamps(client, scanned):
    client.label([1], "Rock")
    looked = client.ask("selection", ids=[1, 2, 3])
    assert looked["labels"]["own"] == 1
    label_tracks(scanned, [2], "Dub")
    client.ask("label", STALE, genres=["Folk"], group=[1, 2, 3], replace=True, seen=looked["seen"])
    assert "2 kept" in client.ask("label", genres=["Folk"], group=[1, 2, 3])["said"]
    assert label_texts(scanned) == {1: "Rock", 2: "Dub", 3: "Folk"}


def test_a_genre_is_meant_by_identity_not_by_name(client, scanned):
    client.label([1], "Rock")
    client.label([2], "Dub")
    rock = client.genre("Rock")
    rename_genre(scanned, "Rock", "Stone")
    rename_genre(scanned, "Dub", "Rock")
    client.label([3], rock)
    client.ask("genres/rename", STALE, genre=rock, name="Pebble")
    assert label_texts(scanned) == {1: "Stone", 2: "Rock", 3: "Stone"}


def test_undo_goes_back_step_by_step(client, scanned):
    def standing():
        return label_texts(scanned), full_names(scanned), [track.valence for track in list_tracks(scanned)]

    changes = [
        lambda: client.label([1, 2], "Folk"),
        lambda: client.ask("label", genres=["Dub"], group=[2, 3, 4]),
        lambda: client.label([1], "Vocal", add=True),
        lambda: client.label([5]),
        lambda: client.ask("genres/rename", genre=client.genre("Folk"), name="Roots"),
        lambda: client.ask("genres/nest", genre=client.genre("Dub"), into="Reggae"),
        lambda: client.ask("rate", **client.seen([1]), valence=0.5, arousal=-0.5),
        lambda: client.ask("genres/merge", genre=client.genre("Dub"), into=client.genre("Roots")),
        lambda: client.ask("unlabel", **client.seen([1]), genre=client.genre("Roots")),
        lambda: client.ask("unlabel", **client.seen([3])),
    ]
    before = [(standing(), change()["step"]) for change in changes]
    assert label_texts(scanned) == {1: "Vocal", 2: "Roots", 4: "Roots", 5: "-"}
    for expected, step in reversed(before):
        assert standing() != expected
        client.ask("undo", step=step)
        assert standing() == expected


def test_undo_leaves_a_newer_label_from_elsewhere(client, scanned):
    step = client.label([1, 2], "Folk")["step"]
    label_tracks(scanned, [2], "Dub")
    assert "Left 1 track as a later change" in client.ask("undo", step=step)["said"]
    assert label_texts(scanned) == {2: "Dub"}


def test_undo_works_after_a_restart_and_after_commands_on_its_genre(scanned):
    with running_page(scanned) as client:
        client.label([1], "Folk")
        step = client.label([1, 2], "Dub")["step"]
    label_tracks(scanned, [3], "Reggae")
    merge_genres(scanned, ["Dub"], "Reggae")
    rename_genre(scanned, "Reggae", "Roots")
    with running_page(scanned) as client:
        assert step in [entry["number"] for entry in client.get("/api/history").json()]
        client.ask("undo", step=step)
    assert label_texts(scanned) == {1: "Folk", 3: "Roots"}


def test_only_answers_in_the_queue_count_as_asked(client, scanned):
    client.state_when(lambda state: client.session.fresh.questions)
    first, second = (card["id"] for card in client.ask("queue")[:2])
    client.label([first], "Folk", answer=True)
    client.label([second], "Dub")
    with scanned.read() as db:
        assert [row.track_id for row in db.execute(questions.select())] == [first]


@pytest.fixture
def compilation(scanned, music, make_track):
    """Adds the next tracks of an album whose every track has another artist."""
    made = []

    def add(count):
        for seed in range(len(made), len(made) + count):
            tags = {"artist": f"Singer {seed}", "album": "Summer", "album_artist": "Various Artists"}
            made.append(make_track(music / "Summer" / f"{seed}.mp3", "Rock", seed, seconds=4, **tags))

    scanned.settings.scan.workers = 1
    add(2)
    scan(scanned, [music])
    return add


def label_album(client, track_id, genre):
    group = client.get(f"/api/tracks/{track_id}/whole/album").json()
    return client.label([track_id], genre, group=group, scope="album")


@pytest.mark.parametrize("undone_meanwhile", [False, True])
def test_an_album_label_reaches_the_tracks_that_the_scan_finds_later(
    client, scanned, music, id_of, compilation, undone_meanwhile
):
    def slow_scan(job):
        assert labelled.wait(60)
        return {"stopped": scan(scanned, [music]).stopped}

    compilation(2)
    labelled = threading.Event()
    client.session.start_job("scan", "scan", slow_scan)
    step = label_album(client, id_of("Summer/0.mp3"), "Pop")["step"]
    assert len(label_texts(scanned)) == 2
    if undone_meanwhile:
        undo_step(scanned, step)
    labelled.set()
    client.settled(lambda state: state["summary"]["analysed"] == 22 and state["labels"]["tracks"] != 2)
    if not undone_meanwhile:
        assert label_texts(scanned) == {id_of(f"Summer/{n}.mp3"): "Pop" for n in range(4)}
        client.ask("undo", step=step)
    assert label_texts(scanned) == {}


def test_a_removed_folder_keeps_its_labels_and_files(client, scanned, music):
    client.label([1], "Folk")
    assert "Removed 18 tracks" in client.ask("forget", folder=str(music))["said"]
    assert client.settled(lambda state: not state["summary"]["analysed"])["folders"] == []
    assert (label_texts(scanned), len(list(music.iterdir()))) == ({1: "Folk"}, 18)


@pytest.mark.parametrize("elsewhere", ["label", "mood", "write", "undo"])
def test_an_outdated_preview_is_not_written(client, scanned, cli, music, id_of, elsewhere):
    client.label([id_of("folk-0.mp3")], "Folk")
    cli("tag", "--write")
    client.label([id_of("folk-1.mp3")], "Folk")
    plan, stamp = client.ask("plans"), client.settled()["files"]
    assert plan["changes"] == 1
    {
        "label": lambda: label_tracks(scanned, [id_of("folk-1.mp3")], "Dub"),
        "mood": lambda: rate_tracks(scanned, {1: (1, 1)}),
        "write": lambda: cli("tag", "--write"),
        "undo": lambda: cli("undo"),
    }[elsewhere]()
    contents = {file: file.read_bytes() for file in music.iterdir()}
    assert "Look again" in client.ask("write", STALE, name=plan["name"])["error"]
    if elsewhere in ("write", "undo"):
        client.ask("restore", STALE, run=plan["last_run"]["number"], latest=True)
    assert client.settled()["files"] != stamp
    assert contents == {file: file.read_bytes() for file in music.iterdir()}


def test_two_previews_both_work_and_list_what_will_be_skipped(client, music, id_of):
    client.label([id_of("folk-0.mp3"), id_of("folk-1.mp3")], "Folk")
    (music / "folk-1.mp3").chmod(0o444)
    first, _ = client.ask("plans"), client.ask("plans", overwrite=True)
    assert (first["changes"], [path for path, _ in first["troubles"]]) == (1, [str(music / "folk-1.mp3")])
    client.ask("write", name=first["name"])
    assert client.settled()["jobs"]["files"]["result"]["changed"] == 1
    assert read_tags(str(music / "folk-0.mp3")).genre == "Folk"


@pytest.mark.parametrize("confident", [True, False])
def test_playlists_follow_the_setting(client, labelled, tmp_path, confident):
    labelled.settings.playlists.confident = confident
    assert client.get("/api/exports").json()["include_unsure"] != confident
    client.ask("exports", destination=str(tmp_path / "lists"))
    written = dict(client.settled()["jobs"]["exports"]["result"]["written"])
    tracks = list_tracks(labelled)
    assert not all(track.confident for track in tracks)
    expected = sum(track.confident or not confident for track in tracks)
    assert sum(count for name, count in written.items() if not name.startswith("Unsorted")) == expected


def test_playlists_go_to_a_server_whose_password_is_not_kept(client, labelled):
    songs = [
        {"id": t.id, "title": t.title, "size": t.size, "duration": round(t.duration)} for t in list_tracks(labelled)
    ]
    with Scripted(songs) as server:
        client.ask("exports", format="subsonic", destination=server.address, user=USER, password=PASSWORD)
        state = client.settled()
        assert {"Ambient", "Folk", "Techno"} <= dict(server.lists()).keys(), state["jobs"]
    assert PASSWORD not in str(state) + client.get("/api/exports").text
    assert PASSWORD.encode() not in labelled.path.read_bytes()
