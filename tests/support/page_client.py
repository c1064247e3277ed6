"""The page's server without a browser, called the way the page calls it."""

import time
from contextlib import contextmanager

from fastapi.testclient import TestClient

from organizer.web.app import make_app
from organizer.web.session import Session

TOKEN = "the-token"
ORIGIN = "http://127.0.0.1:8765"
PATIENCE = 120  # seconds; the first guess compiles the solver


class PageClient(TestClient):
    def __init__(self, session):
        super().__init__(make_app(session, TOKEN), ORIGIN, headers={"Authorization": f"Bearer {TOKEN}"})
        self.session = session

    def ask(self, path, status=200, /, **body):
        response = self.post(f"/api/{path}", json=body)
        assert response.status_code == status, response.text
        return response.json()

    def seen(self, ids):
        """The part of a request that names tracks as they are shown right now."""
        return {"tracks": ids, "seen": {track["id"]: track["stamp"] for track in self.ask("tracks", ids=ids)}}

    def label(self, ids, *genres, **more):
        return self.ask("label", genres=genres, **self.seen(ids), **more)

    def genre(self, name):
        return next(each for each in self.get("/api/state").json()["genres"]["all"] if each["name"] == name)

    def state_when(self, condition):
        state, deadline = {"version": -1}, time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            state = self.get("/api/state", params={"seen": state["version"]}).json()
            if condition(state):
                return state
        raise AssertionError(f"Gave up waiting: {state}")

    def settled(self, condition=lambda state: True):
        def is_settled(state):
            assert not state["error"]
            return not state["stale"] and not any(job["running"] for job in state["jobs"].values()) and condition(state)

        return self.state_when(is_settled)


@contextmanager
def running_page(library):
    with Session(library) as session:
        client = PageClient(session)
        client.settled()
        yield client
