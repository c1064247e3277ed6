"""The real client against a hub on this machine."""

import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_url
from made_up_models import whisper_folder

from organizer.analysis import hub as client
from organizer.analysis.encoder_files import load_model
from organizer.errors import OrganizerError
from organizer.library.encoders import Download, deep_status
from organizer.library.scan import scan
from organizer.library.store.encoder_choice import read_choice

NAME, FIRST, SECOND = "openai/whisper-tiny", "a" * 40, "b" * 40


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.requests.append((self.path, {name.lower(): value for name, value in self.headers.items()}))
        revision = self.path.split("/")[-2].replace("main", list(hub.revisions)[-1])
        body = hub.revisions.get(revision, b"")
        locked_out = hub.private and self.headers["Authorization"] != "Bearer hf_stored"
        self.send_response(401 if locked_out else hub.status if body else 404)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.wfile.write(body[: len(body) // 2] if self.server.breaks_off else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.revisions = {FIRST: (whisper_folder(tmp_path / "first") / "model.safetensors").read_bytes()}
    server.requests, server.status, server.private, server.breaks_off = [], 200, False, False
    address, cache = f"http://127.0.0.1:{server.server_port}", str(tmp_path / "hub")
    # The client has read its variables already; the scan's workers have not.
    variables = {"HF_ENDPOINT": address, "HF_HUB_CACHE": cache, "HF_TOKEN": "hf_stored", "no_proxy": "127.0.0.1"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": cache}
    for name, value in (settings | {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_TELEMETRY": False}).items():
        monkeypatch.setattr(constants, name, value)
    assert hf_hub_url(NAME, "file").startswith(address)
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: sleep(min(seconds, 0.01)))  # the client's waits between tries
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_public_model_is_fetched_once_without_token_or_telemetry(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._headers.is_torch_available", lambda: True)
    assert load_model(NAME).revision == FIRST
    assert {path for path, _ in hub.requests} == {f"/{NAME}/resolve/main/model.safetensors"}
    assert not any("hf_stored" in str(headers) or "torch" in str(headers) for _, headers in hub.requests)
    hub.requests.clear()
    assert load_model(NAME).revision == FIRST
    assert hub.requests == []


def test_a_private_model_gets_the_token_after_a_try_without(hub):
    hub.private = True
    assert load_model("someone/private").architecture == "whisper"
    assert "authorization" not in hub.requests[0][1]


@pytest.mark.parametrize(("status", "message"), [(401, "refused"), (403, "refused"), (404, "no such"), (500, "later")])
def test_a_refusal_is_explained(hub, status, message):
    hub.status = status
    with pytest.raises(OrganizerError, match=f"'{NAME}' is no folder, and cannot be downloaded.*{message}"):
        load_model(NAME)


def test_being_offline_is_explained(hub, monkeypatch):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(OrganizerError, match="cannot be reached"):
        load_model(NAME)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(OrganizerError, match="HF_HUB_OFFLINE"):
        load_model(NAME)


def test_half_a_download_is_explained_and_never_used(hub):
    hub.breaks_off = True
    with pytest.raises(OrganizerError, match="did not finish"):
        load_model(NAME)
    assert client.downloaded(NAME) is None
    hub.breaks_off = False
    assert load_model(NAME).revision == FIRST


def test_a_copy_that_was_damaged_later_is_fetched_again(hub):
    digest = load_model(NAME).digest
    client.downloaded(NAME).write_bytes(b"damaged")
    assert load_model(NAME).digest == digest


def test_a_library_stays_with_its_revision(hub, scanned, music, make_track, tmp_path):
    status = deep_status(scanned)
    assert (status.on, status.tracks, status.downloads) == (False, 18, [Download(NAME, client.SIZES[NAME])])
    assert status.seconds > 0 and hub.requests == []
    assert scan(scanned, kinds=["deep"]).analysed == {"deep": 18}

    hub.revisions[SECOND] = (whisper_folder(tmp_path / "second", seed=1) / "model.safetensors").read_bytes()
    (tmp_path / "hub").rename(tmp_path / "cleared")
    make_track(music / "new.mp3", "Folk", 9)
    assert scan(scanned).analysed == {"sound": 1, "deep": 1}
    with scanned.read() as db:
        assert [each.revision for each in read_choice(db).known] == [FIRST]
    assert (deep_status(scanned).tracks, deep_status(scanned).downloads) == (0, [])
