"""Serve the page on loopback, and open it in a browser."""

import errno
import os
import secrets
import socket
import sys
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library
from organizer.web.app import make_app
from organizer.web.session import Session

PORT = 8765

_BROWSER_START_SECONDS = 30


class Server(uvicorn.Server):
    """Has its port from the moment it is made, so its `address` can be shown before `listen` is called."""

    def __init__(self, library: Library, folder: AnyPath | None = None, port: int | None = None) -> None:
        self.session, token = Session(library), secrets.token_urlsafe(24)
        self.socket = _listen(port)
        self.address = f"http://127.0.0.1:{self.socket.getsockname()[1]}/?token={token}"
        # A playing track holds its connection open, and must not hold up Ctrl-C.
        app = make_app(self.session, token)
        super().__init__(uvicorn.Config(app, log_level="critical", lifespan="off", timeout_graceful_shutdown=1))
        if folder is not None:
            self.session.start_scan(folder)

    def listen(self, *, browser: bool = False) -> None:
        """Until Ctrl-C, or until another thread sets `should_exit`."""
        # With no desktop, webbrowser would start a text browser in this terminal.
        if browser and (sys.platform in ("win32", "darwin") or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()):
            threading.Thread(target=_open_browser, args=[self.address], daemon=True).start()
        with self.socket, self.session:
            self.run([self.socket])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is taken" if error.errno == errno.EADDRINUSE else "may not be used"
        raise OrganizerError(f"Port {port} {cause}. Choose another with --port.") from error


def _open_browser(address: str) -> None:
    """Through a private file, since other users could read the token on the browser's command line.

    The file lies in the home folder because a browser installed as a snap sees no other.
    """
    with suppress(OSError), TemporaryDirectory(prefix="genre-organizer-", dir=Path.home()) as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
        webbrowser.open(page.as_uri())
        time.sleep(_BROWSER_START_SECONDS)
