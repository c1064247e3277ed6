"""The map's points and colours, and the questions to the neighbour graph."""

import io
import threading
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Response
from fastapi.responses import JSONResponse
from numpy.typing import NDArray

from organizer.library.playlists.m3u import render
from organizer.library.tracks import tracks_with
from organizer.web.session import Current
from organizer.web.shapes import SomeIds, TrackId, describe_tracks, shown

AROUND = 25
BETWEEN = 12

router = APIRouter()

_laying_out = threading.Lock()


def _points(ids: NDArray, points: NDArray) -> JSONResponse:
    x, y = np.rint(points.T * 10_000).astype(int).tolist()
    return JSONResponse({"ids": ids.tolist(), "x": x, "y": y})


@router.get("/map/sound")
def by_sound(session: Current) -> JSONResponse:
    """Rising ids, with coordinates from -10,000 to 10,000."""
    from organizer.library.similar.map_layout import load_layout

    with _laying_out:
        return _points(*load_layout(session.library))


@router.get("/map/mood")
def by_mood(session: Current) -> JSONResponse:
    if moods := session.fresh.moods:
        return _points(moods.track_ids, np.c_[moods.valence, moods.arousal])
    return _points(np.zeros(0), np.zeros((0, 2)))


@router.get("/map/genres")
def colours(session: Current) -> JSONResponse:
    """For the tracks that are not missing, by rising id. See `Snapshot`."""
    snapshot = session.fresh.snapshot
    if snapshot is None:
        return JSONResponse({"names": [], "ids": [], "codes": [], "standing": []})
    arrays = {"ids": snapshot.guesses.track_ids, "codes": snapshot.codes, "standing": snapshot.standing}
    return JSONResponse({"names": snapshot.genres} | {name: array.tolist() for name, array in arrays.items()})


@router.get("/graph/groups")
def groups(session: Current) -> JSONResponse:
    from organizer.library.similar.explore import unreached_groups

    found = unreached_groups(session.library)
    return JSONResponse([{"ids": group.track_ids, "artists": list(map(shown, group.artists))} for group in found])


@router.get("/graph/around/{track_id}")
def around(session: Current, track_id: TrackId) -> list[dict[str, Any]]:
    from organizer.library.similar.explore import tracks_around

    return describe_tracks(session.fresh, tracks_around(session.library, track_id, AROUND))


@router.get("/graph/between/{first}/{last}")
def between(session: Current, first: TrackId, last: TrackId) -> list[dict[str, Any]]:
    from organizer.library.similar.explore import tracks_between

    return describe_tracks(session.fresh, tracks_between(session.library, first, last, BETWEEN))


@router.get("/graph/graphml")
def graphml(session: Current) -> Response:
    from organizer.library.similar.explore import export_graphml

    export_graphml(session.library, content := io.BytesIO())
    return Response(content.getbuffer(), media_type="application/graphml+xml")


@router.post("/playlist")
def playlist(session: Current, ids: Annotated[SomeIds, Body(embed=True)]) -> Response:
    with session.library.read() as db:
        tracks = tracks_with(db, ids, None)
    return Response(render(tracks, None, session.library.settings.playlists).content, media_type="audio/x-mpegurl")
