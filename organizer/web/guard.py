"""Keep other websites and the machine's other users out.

The token travels in a header or, for audio and pictures, in the query. A cookie would not do: browsers send it to
every port of 127.0.0.1, and so to other users' servers.
"""

import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 20_000_000  # the ids of two million tracks

# Any port, since an SSH tunnel may end on another.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            answer = self._refusal(Request(scope)) or self.app
            await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> JSONResponse | None:
        headers, host = request.headers, request.headers.get("host", "")
        if not _LOOPBACK.fullmatch(host):
            return _refuse(403, "This page answers only at 127.0.0.1 or localhost.")
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refuse(403, "Other websites may not use this page.")
        # The page's own files are the same for everyone and say nothing of the library.
        if request.scope["path"] == "/" or request.scope["path"].startswith("/static/"):
            return None
        shown = headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get("token", "")
        if not secrets.compare_digest(shown.encode(), self.token):
            return _refuse(401, "Open the address that 'organizer serve' printed.")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return _refuse(413, f"A request must state its length, and may have {MAX_BODY_BYTES:,} bytes.")
        return None


def _refuse(status: int, reason: str) -> JSONResponse:
    return JSONResponse({"error": reason}, status)
