"""The forms in which tracks travel to the page and their ids come back."""

import os
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from organizer.library.tracks import Track, tracks_with
from organizer.text import printable
from organizer.web.refresher import Refresher
from organizer.web.snapshot import row_of

TrackId = Annotated[int, Field(ge=1, lt=2**31)]
SomeIds = Annotated[list[TrackId], Field(max_length=1000)]

TROUBLES_SHOWN = 100


def shown(text: str | None) -> str | None:
    return text and printable(text)


def credits(track: Track) -> dict[str, Any]:
    title = track.title or os.path.splitext(os.path.basename(track.path))[0]
    texts = {"title": title, "artist": track.artist, "album": track.album, "path": track.path}
    return {"id": track.id, "duration": track.duration} | {name: shown(text) for name, text in texts.items()}


def describe_tracks(fresh: Refresher, ids: Sequence[int]) -> list[dict[str, Any]]:
    """With the labels of now and the latest guesses, which may be a moment older."""
    snapshot, moods = fresh.snapshot, fresh.moods
    doubts = {doubt.track_id: doubt for doubt in snapshot.guesses.doubts} if snapshot else {}
    with fresh.library.read() as db:
        tracks = tracks_with(db, ids, snapshot.guesses if snapshot else None)
    described = []
    for track in tracks:
        more: dict[str, Any] = {name: getattr(track, name) for name in ("genre", "source", "confidence", "confident")}
        more |= {"problem": shown(track.problem), "guesses": snapshot.top_guesses(track.id) if snapshot else []}
        if (doubt := doubts.get(track.id)) and doubt.label == track.genre:
            more["doubt"] = doubt.guess
        if moods and (row := row_of(moods.track_ids, track.id)) is not None:
            point = {"valence": float(moods.valence[row]), "arousal": float(moods.arousal[row])}
            more["mood"] = point | {"word": moods.words[row], "rated": bool(moods.rated[row])}
        described.append(credits(track) | more)
    return described


def troubles(causes: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """The number of files that were left out, and the first of them as (path, cause)."""
    first = [(printable(path), printable(cause)) for path, cause in causes[:TROUBLES_SHOWN]]
    return {"trouble_count": len(causes), "troubles": first}
