"""Find tracks, and explain guesses."""

from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from organizer.library.tracks import Order, TrackFilter, chosen_ids
from organizer.web.session import Current
from organizer.web.shapes import SomeIds, TrackId, describe_tracks

router = APIRouter()

_SHOWN: dict[str, dict[str, Any]] = {
    "all": {},
    "guesses": {"source": "predicted"},
    "unsure": {"source": "predicted", "confident": False},
    "sure": {"source": "predicted", "confident": True},
    "labels": {"source": "label"},
    "doubts": {"doubtful": True, "order": None},
    "problems": {"problem": True},
}


class Search(BaseModel):
    words: Annotated[str, Field(max_length=200)] = ""
    genre: str = ""
    artist: Annotated[str, Field(max_length=200)] = ""
    show: Literal["all", "guesses", "unsure", "sure", "labels", "doubts", "problems"] = "all"
    order: Order = "least-sure"


@router.post("/search")
def search(session: Current, asked: Search) -> JSONResponse:
    """The ids of all matches. The page holds on to them, so rows stay where they are while they are corrected."""
    snapshot = session.fresh.snapshot
    typed = TrackFilter(search=asked.words, genre=asked.genre or None, artist_part=asked.artist, order=asked.order)
    wanted = replace(typed, **_SHOWN[asked.show])
    with session.library.read() as db:
        return JSONResponse(chosen_ids(db, wanted, snapshot.guesses if snapshot else None).tolist())


@router.post("/tracks")
def rows(session: Current, ids: Annotated[SomeIds, Body(embed=True)]) -> JSONResponse:
    return JSONResponse(describe_tracks(session.fresh, ids))


@router.get("/tracks/{track_id}/why")
def why(session: Current, track_id: TrackId) -> list[dict[str, Any]]:
    from organizer.library.predict import explain

    shares = dict(explain(session.library, track_id))
    return [track | {"share": shares[track["id"]]} for track in describe_tracks(session.fresh, list(shares))]
