"""What to ask about next, and which tracks an answer for a whole album or artist would cover."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from organizer.library.labels import read_labels
from organizer.library.labels.late_tracks import Scope, tracks_in
from organizer.library.overview import first_unlabelled
from organizer.web.session import Current
from organizer.web.shapes import SomeIds, TrackId, describe_tracks

QUEUE = 4

router = APIRouter()


class Position(BaseModel):
    showing: SomeIds = []  # on screen or lined up
    answered: SomeIds = []  # their labels are on the way
    skipped: list[TrackId] = []


@router.post("/queue")
def queue(session: Current, position: Position) -> list[dict[str, Any]]:
    """The tracks in `showing`, then the unlabelled ones to follow. It never waits for new questions."""
    fresh, pending = session.fresh, position.showing + position.answered
    fresh.steer(position.skipped, pending)
    passed, questions = {*pending, *position.skipped}, {each.track_id: each for each in fresh.questions}
    with session.library.read() as db:
        done = passed | read_labels(db, questions).keys()
        ahead = [id_ for id_ in questions if id_ not in done][:QUEUE]
        if len(ahead) < min(QUEUE, len(questions) - 1):
            fresh.wake()
        session.questions |= {id_: questions[id_] for id_ in ahead}
        ahead = ahead or first_unlabelled(db, 2, passed)
    cards = describe_tracks(fresh, [*position.showing, *ahead])
    for card in cards:
        card["check"] = card["id"] in session.questions and session.questions[card["id"]].kind == "check"
    return cards


@router.get("/tracks/{track_id}/whole/{scope}")
def whole(session: Current, track_id: TrackId, scope: Scope) -> list[int]:
    with session.library.read() as db:
        return tracks_in(db, scope, track_id)
