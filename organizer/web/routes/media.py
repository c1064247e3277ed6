"""Audio and covers, by track id alone: no request names a file."""

import os
import re
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response
from fastapi.responses import FileResponse, StreamingResponse

from organizer.errors import OrganizerError
from organizer.library.tracks import Track, tracks_with
from organizer.web.session import Current, Session
from organizer.web.shapes import TrackId

# What some browser plays as it is. When this one does not, the page asks for "wav".
_NATIVE = {
    ".mp3": "audio/mpeg",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
}
_FOLDER_COVER = re.compile(r"(cover|folder|front)\.(jpe?g|png|webp)", re.IGNORECASE)
_LARGEST_COVER = 20_000_000

router = APIRouter(prefix="/tracks/{track_id}")


@router.get("/audio")
def audio(session: Current, track_id: TrackId, range: Annotated[str, Header()] = "") -> Response:
    path = _playable(session, track_id).path
    if kind := _NATIVE.get(Path(path).suffix.lower()):
        return FileResponse(path, media_type=kind)
    return wav(session, track_id, range)


@router.get("/wav")
def wav(session: Current, track_id: TrackId, range: Annotated[str, Header()] = "") -> Response:
    """Any format as WAV. A range is decoded from its own place in the track, so the browser seeks as in a file."""
    from organizer.web.playback import VirtualWav

    track = _playable(session, track_id)
    # What took down a worker of the scan would take down the server.
    if (track.problem or "").startswith("the decoder"):
        raise OrganizerError(f"This file cannot be played: {track.problem}.")
    file = VirtualWav(track.path)
    start, stop, headers = 0, file.size, {"Accept-Ranges": "bytes"}
    if asked := re.fullmatch(r"bytes=(\d{1,18})-(\d{0,18})", range):
        start, stop = int(asked[1]), min(int(asked[2] or stop) + 1, stop)
        if start >= stop:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{file.size}"
    headers["Content-Length"] = str(stop - start)
    return StreamingResponse(file.read(start, stop), 206 if asked else 200, headers, "audio/wav")


@router.get("/cue")
def cue(session: Current, track_id: TrackId) -> float:
    """The second to start listening at. It fails with the reason if the file is gone."""
    from organizer.web.playback import telling_point

    track = _playable(session, track_id)
    return telling_point(track.path, track.duration) if track.duration and not track.problem else 0


@router.get("/cover")
def cover(session: Current, track_id: TrackId) -> Response:
    """The picture in the file, or else the one in its folder. Having none is no error."""
    from organizer.audio.tags import TagError, read_cover

    try:
        path = _playable(session, track_id).path
        found = read_cover(path) or _cover_in(os.path.dirname(path))
    except (OrganizerError, TagError, OSError):
        found = None
    return Response(found[0], media_type=found[1]) if found else Response(status_code=204)


def _cover_in(folder: str) -> tuple[bytes, str] | None:
    from organizer.audio.tags.cover import media_type

    for name in sorted(filter(_FOLDER_COVER.fullmatch, os.listdir(folder))):
        file = Path(folder, name)
        if file.is_file() and file.stat().st_size < _LARGEST_COVER and (kind := media_type(data := file.read_bytes())):
            return data, kind
    return None


def _playable(session: Session, track_id: int) -> Track:
    with session.library.read() as db:
        found = tracks_with(db, [track_id], None)
    if not found:
        raise HTTPException(404)
    if not os.path.isfile(found[0].path):
        raise OrganizerError("The file is not where the last scan found it. Is its disk connected?")
    return found[0]
