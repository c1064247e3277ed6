"""Change labels and ratings, and take changes back. Each request says what the user saw, and a stale one is refused."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from organizer.errors import OrganizerError
from organizer.library.history import find_entry, list_history, undo_step
from organizer.library.labels import Label, remove_within, store_labels
from organizer.library.labels.late_tracks import Scope, await_late_tracks
from organizer.library.labels.seen import require_genre, require_seen, track_stamps
from organizer.library.lookup.replaced import refuse_replaced
from organizer.library.overview import label_totals
from organizer.library.ratings import store_ratings
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.steps import recorded
from organizer.web.session import Current
from organizer.web.shapes import Number, SeenGenre, TrackId, shown

HISTORY_SHOWN = 50

router = APIRouter()


class Change(BaseModel):
    tracks: list[TrackId] = []  # chosen one by one
    seen: dict[TrackId, str] = {}  # their stamps; see `organizer.library.labels.seen`


class Labelling(Change):
    genres: list[SeenGenre | str]  # Text is typed as on the command line. Empty for "none of my genres".
    group: list[TrackId] = []  # chosen as a whole
    scope: Scope | None = None  # if `group` is the album or artist of `tracks[0]`
    replace: bool = False
    add: bool = False
    answer: bool = False  # to the question that the queue put about `tracks[0]`


class Removal(Change):
    genre: SeenGenre | None = None  # None removes the whole label


class Rating(Change):
    valence: float
    arousal: float


@router.post("/selection")
def selection(session: Current, ids: Annotated[list[TrackId], Body(embed=True)]) -> dict[str, Any]:
    """What the user should know before changing more tracks than fit on the screen, and their stamps."""
    with session.library.read() as db:
        return {"labels": label_totals(db, ids)._asdict(), "seen": track_stamps(db, ids)}


@router.post("/label")
def label(session: Current, asked: Labelling) -> dict[str, Any]:
    if asked.answer and (questions := [session.questions[id_] for id_ in asked.tracks if id_ in session.questions]):
        from organizer.library.suggest import record_questions

        record_questions(session.library, questions)
    with recorded(session.library, "labels") as step:
        # Without `replace` a group spares what was said of single tracks, seen or not.
        require_seen(step.db, asked.tracks + asked.group * asked.replace, asked.seen)
        refuse_replaced(step.db, asked.tracks)
        genres = tuple(name for genre in asked.genres for name in _names(step.genres, genre))
        wanted = dict.fromkeys(asked.group, Label(genres, "group"))
        wanted |= dict.fromkeys(asked.tracks, Label(genres, "track"))
        report = store_labels(step, wanted, replace=asked.replace, add=asked.add)
    if asked.scope and asked.tracks and step.number:
        await_late_tracks(session.library, step.number, asked.scope, asked.tracks + asked.group)
    said = report.description if step.number else "Nothing changed."
    return session.changed(said + f" {report.spared:,} kept your own label." * bool(report.spared), step.number, wanted)


@router.post("/unlabel")
def unlabel(session: Current, asked: Removal) -> dict[str, Any]:
    with recorded(session.library, "labels") as step:
        require_seen(step.db, asked.tracks, asked.seen)
        genre = require_genre(step.genres, asked.genre.id, asked.genre.name).name if asked.genre else None
        remove_within(step, asked.tracks, genre)
    return session.changed(step.description if step.number else "There is no such label.", step.number, asked.tracks)


@router.post("/rate")
def rate(session: Current, asked: Rating) -> dict[str, Any]:
    with recorded(session.library, "ratings") as step:
        require_seen(step.db, asked.tracks, asked.seen)
        refuse_replaced(step.db, asked.tracks)
        store_ratings(step, dict.fromkeys(asked.tracks, (asked.valence, asked.arousal)))
    return session.changed(step.description, step.number, asked.tracks)


@router.get("/history")
def history(session: Current) -> list[dict[str, Any]]:
    return [asdict(entry) | {"track": shown(entry.track)} for entry in list_history(session.library, HISTORY_SHOWN)]


@router.post("/undo")
def undo(session: Current, step: Annotated[Number, Body(embed=True)]) -> dict[str, Any]:
    if not (undone := undo_step(session.library, step)):
        raise OrganizerError("There is nothing to undo.")
    track = find_entry(session.library, step).track
    said = ("Nothing was left to undo" if undone.in_vain else "Undone") + f" for “{shown(track)}”" * bool(track)
    return session.changed(" ".join([f"{said}:", undone.entry.description, *undone.caveats]), None, undone.track_ids)


def _names(tree: GenreTree, genre: SeenGenre | str) -> tuple[str, ...]:
    """A genre that was renamed or merged since it was shown is followed. One that lost its last label comes back."""
    if isinstance(genre, str):
        return Label.parse(genre).genres
    today = tree.successor(genre.id, genre.name)
    return (today.name if today else genre.name,)
