"""The forms in which tracks and genres travel to the page and come back."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import BaseModel, Field

from organizer.errors import OrganizerError
from organizer.library.genres.slots import slotted_genres
from organizer.library.labels.seen import stamp_revision, track_stamps
from organizer.library.store import Library
from organizer.library.tagging.report import Skipped
from organizer.library.tracks import Track, tracks_with
from organizer.text import printable
from organizer.web.refresher import Refresher
from organizer.web.snapshot import row_of

MOST_DESCRIBED = 1000
TROUBLES_SHOWN = 1000

Number = Annotated[int, Field(ge=1, lt=2**31)]
TrackId = Number
SomeIds = Annotated[list[TrackId], Field(max_length=MOST_DESCRIBED)]


class SeenGenre(BaseModel):
    """A genre as the page showed it. A name alone could have passed to another genre since."""

    id: Number
    name: str


def shown(text: str | None) -> str | None:
    return text and printable(text)


def whole_path(typed: str) -> str:
    """The page does not know the server's working folder, so a relative path would surprise."""
    if not os.path.isabs(os.path.expanduser(typed)) or "\0" in typed:
        raise OrganizerError("Give the whole path, such as ~/Music/Playlists.")
    return os.path.expanduser(typed)


def credits(track: Track) -> dict[str, Any]:
    title = track.title or os.path.splitext(os.path.basename(track.path))[0]
    texts = {"title": title, "artist": track.artist, "album": track.album, "path": track.path}
    return {"id": track.id, "duration": track.duration} | {name: shown(text) for name, text in texts.items()}


def describe_tracks(fresh: Refresher, ids: Sequence[int]) -> list[dict[str, Any]]:
    """With the labels of now and the latest guesses, which may be a moment older."""
    snapshot, moods = fresh.snapshot, fresh.moods
    with fresh.library.read() as db:
        tracks = tracks_with(db, ids, snapshot.guesses if snapshot else None)
        stamps, revision = track_stamps(db, ids), stamp_revision(db)
    doubted = {doubt.track_id: doubt.label for doubt in snapshot.guesses.doubts} if snapshot else {}
    described = []
    for track in tracks:
        more = {name: getattr(track, name) for name in ("genre", "source", "origin", "confidence", "confident")}
        more |= {"genres": list(map(asdict, track.genres)), "stamp": stamps.get(track.id, ""), "revision": revision}
        more |= {"problem": shown(track.problem), "guesses": snapshot.top_guesses(track.id) if snapshot else []}
        if track.source is None and snapshot and snapshot.guessed_none(track.id):
            more["guessed_none"] = True
        if track.sounds_like:
            more["doubt"] = {"label": doubted[track.id], "guess": track.sounds_like}
        if moods and (row := row_of(moods.track_ids, track.id)) is not None:
            point = {"valence": float(moods.valence[row]), "arousal": float(moods.arousal[row])}
            more["mood"] = point | {"word": moods.words[row], "rated": bool(moods.rated[row])}
        described.append(credits(track) | more)
    return described


def describe_genres(library: Library) -> dict[str, Any]:
    """The revision lets the page keep the newer of two answers that cross."""
    with library.read() as db:
        revision = stamp_revision(db)
    return {"revision": revision, "all": [genre._asdict() for genre in slotted_genres(library)]}


def troubles(causes: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """The number of files that were left out, and the first of them as (path, cause)."""
    first = [(printable(path), printable(cause)) for path, cause in causes[:TROUBLES_SHOWN]]
    return {"trouble_count": len(causes), "troubles": first}


def skipped_files(skipped: Sequence[Skipped]) -> dict[str, Any]:
    return troubles([(each.path, each.reason) for each in skipped])
