"""The page's server without a browser: its guards, its media, and its jobs."""

import socket
from pathlib import Path

import pytest
from bare_library import label_texts
from page_client import ORIGIN, TOKEN

from organizer.library import predict
from organizer.library.predict.space import build_lock
from organizer.web import server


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
    assert client.post("/api/label", json={"genres": ["Folk"], "tracks": [1]}, headers=headers).status_code == status
    assert bool(label_texts(scanned)) == (status == 200)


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
        client.label([id_of("folk-0.mp3")], "Folk")
        client.label([id_of("techno-0.mp3")], "Techno")
        assert client.get("/api/state").json()["stale"]
        cards = client.ask("queue", skipped=[id_of("folk-1.mp3")])
        assert cards
        assert not {card["id"] for card in cards} & {id_of("folk-1.mp3"), *label_texts(scanned)}
        assert len(client.ask("search", show="labels")) == 2
    client.settled()
    assert client.ask("tracks", ids=[id_of("folk-1.mp3")])[0]["genre"] == "Folk"


def test_a_failure_of_the_learner_is_shown_and_passes(client, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(predict, "guess_genres", lambda library: open("/no/such/file"))  # noqa: SIM115
        client.label([1], "Folk")
        assert "/no/such/file" in client.state_when(lambda state: state["error"])["error"]
    client.label([2], "Folk")
    client.state_when(lambda state: not state["error"])
    assert client.settled()["labels"]["tracks"] == 2


def test_labels_from_a_command_reach_the_page(client, cli, music):
    cli("label", "Folk", music / "folk-0.mp3")
    cli("label", "Techno", music / "techno-0.mp3")
    assert client.settled()["summary"]["guessing"]


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("label", {"genres": [" "], "tracks": [1]}, "empty"),
        ("label", {"genres": ["Folk"], "tracks": [1, 999]}, "no longer"),
        ("label", {"genres": ["Folk"], "tracks": [2**70]}, "less than"),
        ("rate", {"tracks": [1], "valence": 2, "arousal": 0}, "from -1 to 1"),
        ("scan", {"folder": "no such folder"}, "no folder"),
        ("exports", {"destination": "lists"}, "whole path"),
        ("forget", {"folder": "/"}, "not one of"),
        ("undo", {"step": 7}, "no entry 7"),
        ("write", {"name": "an old preview"}, "preview"),
    ],
)
def test_bad_input_names_the_cause(client, scanned, path, body, cause):
    response = client.post(f"/api/{path}", json=body)
    assert response.is_client_error
    assert cause in response.json()["error"]
    assert not label_texts(scanned)


def test_the_browser_is_opened_without_the_token_on_its_command_line(monkeypatch, tmp_path):
    seen = []
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(server, "_BROWSER_START_SECONDS", 0)
    monkeypatch.setattr("webbrowser.open", lambda url: seen.extend([url, next(tmp_path.glob("*/*.html")).read_text()]))
    server._open_browser(f"{ORIGIN}/?token={TOKEN}")
    assert [TOKEN in text for text in seen] == [False, True]
    assert not list(tmp_path.iterdir())
