"""What to ask about next, and the answers: labels, moods and undo."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel
from sqlalchemy import select

from organizer.errors import OrganizerError
from organizer.library.history import undo_step
from organizer.library.labels import Label, apply_labels, read_labels
from organizer.library.ratings import rate_tracks
from organizer.library.store import among
from organizer.library.store.schema import labels, tracks
from organizer.web.session import Current
from organizer.web.shapes import SomeIds, TrackId, describe_tracks

QUEUE = 4

router = APIRouter()


class Position(BaseModel):
    showing: SomeIds = []  # on screen or lined up
    skipped: list[TrackId] = []


class Labelling(BaseModel):
    genre: str | None  # None removes the labels
    tracks: list[TrackId] = []  # chosen one by one
    group: list[TrackId] = []  # chosen as a whole
    kin: Literal["album", "artist"] | None = None  # of `tracks[0]`


@router.post("/queue")
def queue(session: Current, position: Position) -> list[dict[str, Any]]:
    """The tracks in `showing`, then the unlabelled ones to follow. It never waits for new suggestions."""
    fresh, passed = session.fresh, {*position.showing, *position.skipped}
    fresh.steer(position.skipped, position.showing)
    snapshot, suggested = fresh.snapshot, fresh.suggestions
    with session.library.read() as db:
        done = passed | read_labels(db, suggested).keys()
        ahead = [id_ for id_ in suggested if id_ not in done][:QUEUE]
        if len(ahead) < min(QUEUE, len(suggested) - 1):
            fresh.wake()
        if not ahead:
            # Tracks are numbered in the order of the scan, which spreads over the collection.
            open_ = ~tracks.c.missing & tracks.c.problem.is_(None) & tracks.c.id.not_in(select(labels.c.track_id))
            ahead = list(db.scalars(select(tracks.c.id).where(open_, ~among(tracks.c.id, passed)).limit(2)))
    cards = describe_tracks(fresh, [*position.showing, *ahead])
    for card in cards:
        card["kin"] = {scope: len(snapshot.kin(card["id"], scope)) if snapshot else 1 for scope in ("album", "artist")}
    return cards


@router.post("/label")
def label(session: Current, asked: Labelling) -> dict[str, Any]:
    snapshot, group = session.fresh.snapshot, asked.group
    if asked.kin and asked.tracks and snapshot:
        group = snapshot.kin(asked.tracks[0], asked.kin)
    origins = dict.fromkeys(group, "group") | dict.fromkeys(asked.tracks, "track")
    wanted = {id_: None if asked.genre is None else Label.parse(asked.genre, origin) for id_, origin in origins.items()}
    report = apply_labels(session.library, wanted)
    return session.changed(report.description + f" {report.spared:,} kept your own label." * bool(report.spared))


@router.post("/rate")
def rate(
    session: Current,
    track: Annotated[TrackId, Body()],
    valence: Annotated[float, Body()],
    arousal: Annotated[float, Body()],
) -> dict[str, Any]:
    rate_tracks(session.library, {track: (valence, arousal)})
    return session.changed("Set the mood.")


@router.post("/undo")
def undo(session: Current) -> dict[str, Any]:
    if not (undone := undo_step(session.library)):
        raise OrganizerError("There is nothing to undo.")
    track = undone.track_ids[0] if len(undone.track_ids) == 1 else None
    return session.changed(f"Undone: {undone.entry.description}") | {"track": track}
