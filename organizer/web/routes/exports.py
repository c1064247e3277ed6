"""Export playlists to a folder or a server, and forget an export that the library remembers."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from pydantic import BaseModel, SecretStr

from organizer.library.playlists import export_playlists, push_playlists
from organizer.library.playlists.remembered import forget_export, list_exports
from organizer.library.playlists.selection import By, Selection
from organizer.library.playlists.styles import style_for
from organizer.web.jobs import Job
from organizer.web.session import Current
from organizer.web.shapes import Number, shown, skipped_files, whole_path

router = APIRouter(prefix="/exports")


class Wanted(BaseModel):
    destination: str  # a folder, or a server's address
    # None keeps the format of our playlists in that folder, or else takes that of the settings.
    format: Literal["m3u8", "m3u", "rekordbox", "serato", "subsonic"] | None = None
    by: By = "genre"
    include_unsure: bool | None = None  # None follows the setting playlists.confident
    user: str = ""
    password: SecretStr = SecretStr("")


@router.get("")
def remembered(session: Current) -> dict[str, Any]:
    exports = [(each.id, shown(each.summary)) for each in list_exports(session.library)]
    return {"exports": exports, "include_unsure": not session.library.settings.playlists.confident}


@router.post("")
def export(session: Current, wanted: Wanted) -> None:
    library, selection = session.library, Selection(include_unsure=wanted.include_unsure)
    to_server = wanted.format == "subsonic"
    style = None if to_server else style_for(library, whole_path(wanted.destination), format=wanted.format)

    def work(_job: Job) -> dict[str, Any]:
        if to_server:
            password = wanted.password.get_secret_value() or None
            done = push_playlists(library, wanted.destination, wanted.user, password, by=wanted.by, selection=selection)
        else:
            done = export_playlists(library, wanted.destination, by=wanted.by, selection=selection, style=style)
        names = {"written": list(done.written.items()), "spared": list(map(shown, done.spared))}
        return {"place": shown(done.folder), "format": wanted.format} | names | skipped_files(done.skipped)

    session.start_job("exports", "export", work)


@router.post("/forget")
def forget(session: Current, id: Annotated[Number, Body(embed=True)]) -> None:
    forget_export(session.library, id)
