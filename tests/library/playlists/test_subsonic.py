"""Pushing playlists to a real Supysonic, and to a scripted server that is awkward or fails."""

import logging
import time
from itertools import count

import httpx
import pytest
from subsonic_servers import PASSWORD, USER, Scripted, failure, supysonic

from organizer.errors import OrganizerError
from organizer.library.genres import rename_genre
from organizer.library.labels import label_tracks
from organizer.library.playlists import export_playlists, push_playlists, refresh_exports, subsonic_client
from organizer.library.playlists.subsonic_match import from_song, match
from organizer.library.store.schema import tracks

CHANGES = {"createPlaylist", "updatePlaylist", "deletePlaylist"}


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("ORGANIZER_SUBSONIC_PASSWORD", PASSWORD)


def test_a_real_supysonic(shelf, cli, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    for name, label in [("A/01.mp3", "Dub"), ("B/01.mp3", "Ska & Ünï"), ("B/02.mp3", "Dub; Folk")]:
        shelf.add(name, label=label)
    with supysonic(tmp_path / "server", shelf.folder) as address, httpx.Client(trust_env=False) as http:

        def ask(method, **values):
            values |= {"u": USER, "p": PASSWORD, "c": "test", "v": "1.12.0", "f": "json"}
            return http.post(f"{address}/rest/{method}", data=values).json()["subsonic-response"]

        def lists():
            found = [ask("getPlaylist", id=p["id"])["playlist"] for p in ask("getPlaylists")["playlists"]["playlist"]]
            return {each["name"]: (each["id"], [song["path"] for song in each.get("entry", [])]) for each in found}

        ask("createPlaylist", name="Folk")
        shelf.add("not-scanned.mp3", label="Dub", title="New")
        first = cli("playlists", "--subsonic", address, "--user", USER)
        assert "not-scanned.mp3: was not found" in first.err and "Kept Folk" in first.err
        before = lists()
        expected = {"Dub": ["A/01.mp3", "B/02.mp3"], "Folk": [], "Folk (2)": ["B/02.mp3"], "Ska & Ünï": ["B/01.mp3"]}
        assert {name: paths for name, (_, paths) in before.items()} == expected
        assert "unchanged" in cli("playlists", "--subsonic", address, "--user", USER).out and lists() == before

        shelf.label(shelf.folder / "B/01.mp3", "Dub")
        assert refresh_exports(shelf.library)[0].removed == ["Ska & Ünï"]
        del before["Ska & Ünï"]
        assert lists() == before | {"Dub": (before["Dub"][0], ["A/01.mp3", "B/01.mp3", "B/02.mp3"])}

        monkeypatch.setenv("ORGANIZER_SUBSONIC_PASSWORD", "wrong")
        assert "not take this password" in cli("playlists", "--subsonic", address, "--user", USER, code=1).err
    kept = b"".join(path.read_bytes() for path in tmp_path.glob("library.db*")) + caplog.text.encode()
    assert PASSWORD.encode() not in kept and PASSWORD.encode().hex().encode() not in kept


@pytest.fixture
def server(library, monkeypatch):
    """It has the library's seven tracks, under made-up paths. Five are Dub, and the others Ska."""
    monkeypatch.setattr("organizer.library.tracks.current_guesses", lambda *arguments: None)
    monkeypatch.setattr(subsonic_client.Server, "ids_at_once", 2)
    tags = [{"title": f"Song {n}", "artist": "Artist", "size": 1000 + n, "duration": 60} for n in range(1, 8)]
    with library.write() as db:
        db.execute(tracks.insert(), [{"path": b"/music/%d.mp3" % n, "mtime_ns": 0} | t for n, t in enumerate(tags)])
    label_tracks(library, [1, 2, 3, 4, 5], "Dub")
    label_tracks(library, [6, 7], "Ska")
    with Scripted({"id": n, "path": f"Artist/{t['title']}.mp3"} | t for n, t in enumerate(tags, 1)) as server:
        yield server


PUSHED = [("Dub", list("12345")), ("Ska", list("67"))]


@pytest.mark.parametrize("lacks", [None, "takes_post", "finds_all"])
def test_a_second_push_changes_nothing_and_the_password_itself_is_never_sent(library, server, lacks):
    if lacks:
        setattr(server, lacks, False)
    assert push_playlists(library, server.address, USER).changed and server.lists() == PUSHED
    assert not any("p" in values for _, values, _ in server.requests)
    server.requests.clear()
    assert not push_playlists(library, f"{server.address}/rest/", USER).changed
    assert server.requests and not CHANGES & {method for method, *_ in server.requests}


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_push_that_is_cut_off_at_any_request_is_finished_by_the_next(library, server, moment):
    theirs = {"name": "Ska", "songs": [], "owner": USER}
    for cut in range(20):
        server.playlists, requests = {"theirs": dict(theirs)}, count()

        def hang_up(method, values, cut=cut, requests=requests):
            if "Playlist" in method and next(requests) == cut:
                raise ConnectionError

        setattr(server, moment, hang_up)
        try:
            push_playlists(library, server.address, USER)
            break
        except OrganizerError as error:
            assert "Cannot reach" in str(error)
        push_playlists(library, server.address, USER)
        assert server.lists() == [PUSHED[0], ("Ska", []), ("Ska (2)", list("67"))]
    assert 10 < cut < 19


def test_a_playlist_that_the_user_renamed_or_added_to_is_theirs(library, server):
    push_playlists(library, server.address, USER)
    dub, ska = server.playlists.values()
    dub["songs"].append("6")
    ska["name"] = "Party"
    server.playlists["public"] = {"name": "Reggae", "songs": [], "owner": "other"}
    rename_genre(library, "Ska", "Reggae")
    assert push_playlists(library, server.address, USER).spared == ["Dub"]
    kept = [("Dub", list("123456")), ("Party", list("67")), ("Reggae", [])]
    assert server.lists() == sorted([*kept, ("Dub (2)", list("12345")), ("Reggae", list("67"))])


def test_a_name_that_the_server_alters_stays_ours(library, server):
    server.after = lambda *request: [each.update(name=each["name"][:21]) for each in server.playlists.values()]
    rename_genre(library, "Ska", "Ska and rocksteady from Kingston")
    assert [push_playlists(library, server.address, USER).changed for _ in range(2)] == [True, False]
    assert len(server.playlists) == 2


def test_a_server_without_our_music_keeps_its_playlists(library, server):
    push_playlists(library, server.address, USER)
    server.songs = []
    with pytest.raises(OrganizerError, match="None of the tracks"):
        push_playlists(library, server.address, USER)
    assert server.lists() == PUSHED


@pytest.mark.parametrize(
    ("method", "answer", "cause"),
    [
        ("ping", (200, {}, "<html>"), "does not answer as a Subsonic server"),
        ("search3", (502, {}, ""), "HTTP 502"),
        ("search3", {"searchResult3": {"song": [{"id": n} for n in range(500)]}}, "does not come to the end"),
        ("search3", {"searchResult3": {"song": [3]}}, "cannot be understood"),
        ("getPlaylists", {"version": "1.16.1"}, "cannot be understood"),
        ("createPlaylist", failure(50, f"No right for p={PASSWORD}"), r"No right for p=\*\*\* \(error 50\)"),
        ("createPlaylist", {"version": "1.16.1"}, "did not create"),
        ("updatePlaylist", {"version": "1.16.1"}, "did not store"),
    ],
)
def test_a_bad_answer_is_an_error_that_names_it(library, server, method, answer, cause):
    server.before = lambda asked, values: answer if asked == method else None
    with pytest.raises(OrganizerError, match=cause):
        push_playlists(library, server.address, USER)


def test_a_server_that_hangs_stops_no_other_export(library, server, tmp_path, monkeypatch):
    push_playlists(library, server.address, USER)
    export_playlists(library, tmp_path / "out")
    monkeypatch.setattr(subsonic_client, "GREETING_SECONDS", 0.2)
    server.before = lambda method, values: time.sleep(2)
    rename_genre(library, "Ska", "Reggae")
    down, folder = refresh_exports(library)
    assert "did not answer within" in down.error and "Reggae.m3u8" in folder.written


def test_nothing_goes_to_another_host_by_a_redirect_or_a_proxy(library, server, monkeypatch):
    with Scripted() as other:
        monkeypatch.setenv("http_proxy", other.address)
        monkeypatch.setenv("no_proxy", "")
        server.before = lambda method, values: (307, {"location": f"{other.address}/rest/ping?t={values['t'][0]}"}, "")
        with pytest.raises(OrganizerError, match=f"redirects to {other.address},"):
            push_playlists(library, server.address, USER)
        assert other.requests == []


def test_each_remembered_server_can_have_a_password_of_its_own(library, server, monkeypatch):
    number = push_playlists(library, server.address, USER).id
    monkeypatch.delenv("ORGANIZER_SUBSONIC_PASSWORD")
    assert "ORGANIZER_SUBSONIC_PASSWORD" in refresh_exports(library)[0].error
    monkeypatch.setenv("ORGANIZER_SUBSONIC_PASSWORD", "another server's")
    monkeypatch.setenv(f"ORGANIZER_SUBSONIC_PASSWORD_{number}", PASSWORD)
    assert refresh_exports(library)[0].error is None


@pytest.mark.parametrize("pattern", ["{}", "ftp://{}", "http://dj:secret@{}", "http://{}/?p=secret", "http://{}x"])
def test_a_wrong_address_is_refused_and_not_repeated(server, cli, pattern):
    address = pattern.format(server.address.removeprefix("http://"))
    error = cli("playlists", "--subsonic", address, "--user", USER, code=1).err
    assert "address" in error and "secret" not in error and server.requests == []


TRACK = {"path": "/mnt/m/Zoë/Live/01.mp3", "title": "Intro", "artist": "Zoë; Kit", "album": "Live"}
TRACK |= {"id": 1, "size": 5000, "duration": 61.4}
MADE_UP = {"path": "Zoe/Live/01 - Intro.mp3", "artist": "Zoë • Kit", "duration": 61}
UNTAGGED = {"title": None, "artist": None, "album": None}
PLACEHOLDERS = {"title": "01", "artist": "[Unknown Artist]", "album": "[Unknown Album]", "path": "x/y/01.mp3"}


@pytest.mark.parametrize(
    ("ours", "theirs", "paired", "ambiguous"),
    [
        pytest.param([{}], [{"path": "/music/Zoe\u0308/Live/01.mp3", "title": "?"}], {1: 1}, set(), id="mounted"),
        pytest.param([{}], [MADE_UP | {"size": 4990}], {1: 1}, set(), id="tagged since its scan"),
        pytest.param([UNTAGGED], [PLACEHOLDERS], {1: 1}, set(), id="no tags"),
        pytest.param([UNTAGGED], [PLACEHOLDERS | {"size": 1}], {}, set(), id="only the file's name"),
        pytest.param([{}], [MADE_UP | {"size": 9, "duration": 300}], {}, set(), id="another length"),
        pytest.param([{}], [{"path": "X/Y/01.mp3", "artist": "Other"}], {}, set(), id="another artist"),
        pytest.param([{}], [{"path": "Zoë/Live/01.flac", "size": 9}], {}, set(), id="another format"),
        pytest.param([{}], [MADE_UP, MADE_UP], {}, {1}, id="twice on the server"),
        pytest.param([{}, {"path": "/mnt/m/copy.mp3"}], [MADE_UP], {}, {1, 2}, id="twice here"),
        pytest.param([{}], [MADE_UP | {"size": 9}, MADE_UP], {1: 2}, set(), id="told apart by size"),
        pytest.param([{}], [{"path": "Best/01.mp3"}, {"path": "Zoë/Live/01.mp3"}], {1: 2}, set(), id="by path"),
    ],
)
def test_matching(ours, theirs, paired, ambiguous):
    sides = ([from_song(TRACK | each | {"id": n}) for n, each in enumerate(side, 1)] for side in (ours, theirs))
    assert match(*sides) == (paired, ambiguous)
