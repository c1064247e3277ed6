"""Find tracks, explain guesses, and tidy genres."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from organizer.library.genres import merge_genres, rename_genre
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
    "problems": {"problem": True},
}


class Search(BaseModel):
    words: Annotated[str, Field(max_length=200)] = ""
    genre: str = ""
    artist: str = ""
    show: Literal["all", "guesses", "unsure", "sure", "labels", "doubts", "problems"] = "all"
    order: Order = "least-sure"


@router.post("/search")
def search(session: Current, asked: Search) -> JSONResponse:
    """The ids of all matches. The page holds on to them, so rows stay where they are while they are corrected."""
    snapshot = session.fresh.snapshot
    guesses = snapshot.guesses if snapshot else None
    shown = _SHOWN.get(asked.show, {"ids": [doubt.track_id for doubt in guesses.doubts] if guesses else []})
    wanted = TrackFilter(
        search=asked.words, genre=asked.genre or None, artist=asked.artist or None, order=asked.order, **shown
    )
    with session.library.read() as db:
        return JSONResponse(chosen_ids(db, wanted, guesses).tolist())


@router.post("/tracks")
def rows(session: Current, ids: Annotated[SomeIds, Body(embed=True)]) -> JSONResponse:
    return JSONResponse(describe_tracks(session.fresh, ids))


@router.get("/tracks/{track_id}/why")
def why(session: Current, track_id: TrackId) -> list[dict[str, Any]]:
    from organizer.library.predict import explain

    shares = dict(explain(session.library, track_id))
    return [track | {"share": shares[track["id"]]} for track in describe_tracks(session.fresh, list(shares))]


@router.post("/genres/rename")
def rename(session: Current, old: Annotated[str, Body()], new: Annotated[str, Body()]) -> dict[str, Any]:
    return session.changed(f"Renamed {old} to {rename_genre(session.library, old, new)}.")


@router.post("/genres/merge")
def merge(session: Current, old: Annotated[str, Body()], new: Annotated[str, Body()]) -> dict[str, Any]:
    merge_genres(session.library, [old], new)
    return session.changed(f"Merged {old} into {new}.")
