"""The page's server without a browser: its guards, its media, and what can be undone."""

import socket
import time
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from organizer.library import predict
from organizer.library.labels import label_tracks, read_labels
from organizer.library.predict.space import build_lock
from organizer.library.scan import scan
from organizer.library.tracks import list_tracks, track_id_at
from organizer.web import server
from organizer.web.app import make_app
from organizer.web.session import Session

TOKEN = "the-token"
ORIGIN = "http://127.0.0.1:8765"


@pytest.fixture
def client(scanned):
    with Session(scanned) as session:
        client = TestClient(make_app(session, TOKEN), ORIGIN, headers={"Authorization": f"Bearer {TOKEN}"})
        settled(client)
        yield client


@pytest.fixture
def id_of(scanned, music):
    return lambda name: track_id_at(scanned, music / name)


def settled(client, condition=lambda state: True):
    state, deadline = {"version": -1}, time.monotonic() + 120
    while time.monotonic() < deadline:
        state = client.get("/api/state", params={"seen": state["version"]}).json()
        assert not state["error"]
        if not state["stale"] and not any(job["running"] for job in state["jobs"].values()) and condition(state):
            return state
    raise AssertionError(state)


def post(client, path, **body):
    response = client.post(f"/api/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


def labels(library):
    with library.read() as db:
        return {id_: (label.text, label.origin) for id_, label in read_labels(db).items()}


def test_every_route_needs_the_token(client):
    paths = client.app.app.openapi()["paths"]
    del paths["/"]
    assert len(paths) > 20
    for path, methods in paths.items():
        for method in methods:
            for shown in ("", "Bearer wrong"):
                assert client.request(method, path, headers={"Authorization": shown}).status_code == 401


def test_the_page_itself_gives_nothing_away(client):
    page = client.get("/", headers={"Authorization": ""})
    assert page.status_code == 200
    assert TOKEN not in page.text
    assert "set-cookie" not in page.headers
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert client.get("/static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:8765"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Length": "30000000"}, 413),
        ({"Origin": ORIGIN}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),  # a tunnel
    ],
)
def test_host_origin_and_size(client, scanned, headers, status):
    assert client.post("/api/label", json={"genre": "Folk", "tracks": [1]}, headers=headers).status_code == status
    assert bool(labels(scanned)) == (status == 200)


def test_it_listens_on_loopback_and_names_a_taken_port(library, cli, tmp_path):
    with server.Server(library, port=0).socket as first:
        host, port = first.getsockname()
        assert (host, first.family) == ("127.0.0.1", socket.AF_INET)
        assert "is taken" in cli("serve", "--no-browser", "--port", port, code=1).err
    assert "no folder" in cli("serve", tmp_path / "nowhere", "--no-browser", "--port", 0, code=1).err


def test_audio_comes_by_id_and_in_ranges(client, music, id_of):
    address = f"/api/tracks/{id_of('folk-0.mp3')}"
    part = client.get(f"{address}/audio?token={TOKEN}", headers={"Authorization": "", "Range": "bytes=100-199"})
    assert (part.status_code, part.content) == (206, (music / "folk-0.mp3").read_bytes()[100:200])
    part = client.get(f"{address}/wav", headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content) == (206, b"RIFF")
    assert client.get(f"{address}/wav", headers={"Range": "bytes=999999999-"}).status_code == 416
    assert client.get("/api/tracks/999/audio").status_code == 404
    assert client.get("/api/tracks/folk-0.mp3/audio").status_code == 422
    (music / "folk-0.mp3").unlink()
    assert "disk" in client.get(f"{address}/audio").json()["error"]


def test_a_cover_is_always_a_picture(client, music, id_of):
    address = f"/api/tracks/{id_of('folk-0.mp3')}/cover"
    (music / "Cover.jpg").write_text("<script></script>")
    assert client.get(address).status_code == 204
    (music / "folder.jpg").write_bytes(b"\x89PNG\r\n\x1a\n")
    assert client.get(address).headers["content-type"] == "image/png"


def test_no_key_waits_for_the_learner(client, scanned, id_of):
    with build_lock(scanned):
        post(client, "label", genre="Folk", tracks=[id_of("folk-0.mp3")])
        post(client, "label", genre="Techno", tracks=[id_of("techno-0.mp3")])
        assert client.get("/api/state").json()["stale"]
        cards = post(client, "queue", skipped=[id_of("folk-1.mp3")])
        assert cards
        assert not {card["id"] for card in cards} & {id_of("folk-1.mp3"), *labels(scanned)}
        assert len(post(client, "search", show="labels")) == 2
    settled(client)
    assert post(client, "tracks", ids=[id_of("folk-1.mp3")])[0]["genre"] == "Folk"


def test_a_failure_of_the_learner_is_shown_and_passes(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(predict, "guess_genres", lambda library: open("/no/such/file"))  # noqa: SIM115
        post(client, "label", genre="Folk", tracks=[1])
        state = {"version": -1, "error": None}
        while not state["error"]:
            state = client.get("/api/state", params={"seen": state["version"]}).json()
        assert "/no/such/file" in state["error"]
    post(client, "label", genre="Folk", tracks=[2])
    while state["error"]:
        state = client.get("/api/state", params={"seen": state["version"]}).json()
    assert settled(client)["labels"] == [["Folk", 2]]


def test_labels_from_a_command_reach_the_page(client, cli, music):
    cli("label", "Folk", music / "folk-0.mp3")
    cli("label", "Techno", music / "techno-0.mp3")
    assert settled(client)["summary"]["guessing"]


def test_an_album_label_spares_own_labels_and_namesakes(client, scanned, music, make_track, id_of):
    for seed, artist in enumerate(["Ann", "Ann", "Ann", "Bob"]):
        make_track(music / f"hits-{seed}.mp3", "Rock", seed, artist=artist, album="Greatest Hits")
    scan(scanned, [music])
    settled(client, lambda state: state["summary"]["analysed"] == 22)
    post(client, "label", genre="Blues", tracks=[id_of("hits-2.mp3")])
    assert "1 kept" in post(client, "label", genre="Rock", tracks=[id_of("hits-0.mp3")], kin="album")["said"]
    assert [labels(scanned).get(id_of(f"hits-{seed}.mp3")) for seed in range(4)] == [
        ("Rock", "track"),
        ("Rock", "group"),
        ("Blues", "track"),
        None,
    ]


def test_undo_goes_back_step_by_step(client, scanned):
    def standing():
        return labels(scanned), [track.valence for track in list_tracks(scanned)]

    steps = [
        ("label", {"genre": "Folk", "tracks": [1, 2]}),
        ("label", {"genre": "Dub", "group": [2, 3, 4]}),
        ("genres/rename", {"old": "folk", "new": "Roots"}),
        ("rate", {"track": 1, "valence": 0.5, "arousal": -0.5}),
        ("genres/merge", {"old": "Dub", "new": "Roots"}),
        ("label", {"genre": None, "tracks": [1, 3]}),
    ]
    before = []
    for path, body in steps:
        before.append(standing())
        post(client, path, **body)
        assert standing() != before[-1]
    while before:
        post(client, "undo")
        assert standing() == before.pop()
    assert "nothing to undo" in client.post("/api/undo").json()["error"]


def test_undo_leaves_a_newer_label_from_elsewhere(client, scanned):
    post(client, "label", genre="Folk", tracks=[1, 2])
    label_tracks(scanned, [2], "Dub")
    post(client, "undo")
    assert labels(scanned) == {2: ("Dub", "track")}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("label", {"genre": " ", "tracks": [1]}, "empty"),
        ("label", {"genre": "Folk", "tracks": [1, 999]}, "no longer"),
        ("label", {"genre": "Folk", "tracks": [2**70]}, "less than"),
        ("rate", {"track": 1, "valence": 2, "arousal": 0}, "from -1 to 1"),
        ("scan", {"folder": "no such folder"}, "no folder"),
        ("playlists", {"folder": "lists"}, "whole path"),
        ("write", {"name": "an old preview"}, "preview"),
    ],
)
def test_bad_input_names_the_cause(client, scanned, path, body, cause):
    response = client.post(f"/api/{path}", json=body)
    assert response.is_client_error
    assert cause in response.json()["error"]
    assert not labels(scanned)


def test_only_what_was_previewed_is_written(client, scanned, id_of):
    post(client, "label", genre="Folk", tracks=[id_of("folk-0.mp3")])
    plan = post(client, "plans")
    post(client, "label", genre="Folk", tracks=[id_of("folk-1.mp3")])
    post(client, "write", name=plan["name"])
    assert settled(client)["jobs"]["files"]["result"]["changed"] == 1
    assert [track.id for track in list_tracks(scanned) if track.file_genre] == [id_of("folk-0.mp3")]


def test_the_browser_is_opened_without_the_token_on_its_command_line(monkeypatch, tmp_path):
    seen = []
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(server, "_BROWSER_START_SECONDS", 0)
    monkeypatch.setattr("webbrowser.open", lambda url: seen.extend([url, next(tmp_path.glob("*/*.html")).read_text()]))
    server._open_browser(f"{ORIGIN}/?token={TOKEN}")
    assert [TOKEN in text for text in seen] == [False, True]
    assert not list(tmp_path.iterdir())
