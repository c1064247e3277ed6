"""Subsonic servers on loopback: a real Supysonic, and a scripted one for the ways and faults of others."""

import json
import subprocess
import sys
import threading
from contextlib import contextmanager
from hashlib import md5
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

USER, PASSWORD = "dj", "sés&me 1"

_SUPYSONIC = """
import sys
from supysonic.config import DefaultConfig
from supysonic.managers.folder import FolderManager
from supysonic.managers.user import UserManager
from supysonic.scanner import Scanner
from supysonic.web import create_application
from waitress import create_server

home, music, user, password = sys.argv[1:]
config = DefaultConfig()
config.BASE["database_uri"] = f"sqlite:///{home}/supysonic.db"
config.WEBAPP.update(cache_dir=home, mount_webui=False)
config.DAEMON["socket"] = f"{home}/no-daemon"
application = create_application(config)
UserManager.add(user, password)
FolderManager.add("music", music)
scanner = Scanner()
scanner.queue_folder("music")
scanner.run()
server = create_server(application, host="127.0.0.1", port=0)
print(server.effective_port, flush=True)
server.run()
"""


@contextmanager
def supysonic(home, music):
    """Gives the address of a Supysonic that has scanned `music`. It keeps its files in the new folder `home`."""
    home.mkdir()
    command = [sys.executable, "-c", _SUPYSONIC, home, music, USER, PASSWORD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.terminate()


class Scripted:
    """Takes tokens, and gives short pages. `before(method, values)` may answer in its place or raise to hang up."""

    def __init__(self, songs=()):
        self.songs, self.playlists, self.requests = list(songs), {}, []
        self.before = self.after = lambda method, values: None
        self.takes_post = self.finds_all = True
        scripted = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
                address = urlsplit(self.path)
                method = address.path.rpartition("/")[2].removesuffix(".view")
                values = parse_qs(body or address.query, keep_blank_values=True)
                scripted.requests.append((method, values, self.path))
                try:
                    refusal = (405, {}, "") if body and not scripted.takes_post else None
                    answer = refusal or scripted.before(method, values) or scripted.answer(method, values)
                    scripted.after(method, values)
                except ConnectionError:
                    return
                if isinstance(answer, dict):
                    answer = 200, {}, json.dumps({"subsonic-response": {"status": "ok", **answer}})
                self.send_response(answer[0])
                for header in answer[1].items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer[2].encode())

            do_GET = do_POST

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *arguments: None  # A client that gave up waiting.
        self.address = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def lists(self):
        return sorted((each["name"], each["songs"]) for each in self.playlists.values())

    def answer(self, method, values):
        one = {name: found[0] for name, found in values.items()}
        if one.get("t") != md5((PASSWORD + one.get("s", "")).encode()).hexdigest():
            return failure(40, "Wrong username or password")
        if method == "search3":
            return {"searchResult3": {"song": self.songs[int(one["songOffset"]) :][: 300 * self.finds_all]}}
        if method == "getAlbumList2":
            return {"albumList2": {"album": [{"id": n} for n in range(len(self.songs))][int(one["offset"]) :][:2]}}
        if method == "getAlbum":
            return {"album": {"song": self.songs[int(one["id"])]}}
        if method == "getPlaylists":
            found = [{"id": id_, "songCount": len(each["songs"]), **each} for id_, each in self.playlists.items()]
            return {"playlists": {"playlist": found}}
        if method == "getPlaylist":
            return {"playlist": {"entry": [{"id": id_} for id_ in self.playlists[one["id"]]["songs"]]}}
        if method == "deletePlaylist":
            del self.playlists[one["id"]]
        elif method in ("createPlaylist", "updatePlaylist"):
            playlist = self.playlists.setdefault(one.get("playlistId", f"p{len(self.requests)}"), {"owner": USER})
            kept = values.get("songId", []) if method == "createPlaylist" else playlist["songs"]
            playlist.update(name=one.get("name") or playlist["name"], songs=kept + values.get("songIdToAdd", []))
        return {"version": "1.16.1"}


def failure(code, message):
    return {"status": "failed", "error": {"code": code, "message": message}}
