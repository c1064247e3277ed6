"""Put the routes, the page's files and the guard together, and turn errors into one line."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from organizer.errors import OrganizerError
from organizer.library.labels.seen import StaleView
from organizer.web.guard import Guard
from organizer.web.jobs import describe_error
from organizer.web.routes import changes, exports, finish, genres, label, map, media, review, start, state
from organizer.web.session import Session

STATIC = Path(__file__).with_name("static")

# The Windows registry often calls it text/plain, and browsers then refuse the modules.
mimetypes.add_type("text/javascript", ".js")


def make_app(session: Session, token: str) -> Guard:
    app = FastAPI(openapi_url=None)
    app.state.session = session
    for routes in (state, changes, genres, start, label, review, map, finish, exports, media):
        app.include_router(routes.router, prefix="/api")
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/")(lambda: FileResponse(STATIC / "index.html"))
    for kind in (OrganizerError, OSError, RequestValidationError, Exception):
        app.add_exception_handler(kind, _as_line)
    return Guard(app, token)


def _as_line(_request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return JSONResponse({"error": f"{fault['loc'][-1]}: {fault['msg']}."}, 422)
    status = 409 if isinstance(error, StaleView) else 400 if isinstance(error, OrganizerError | OSError) else 500
    return JSONResponse({"error": describe_error(error)}, status)
