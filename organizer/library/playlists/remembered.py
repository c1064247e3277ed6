"""The exports that the library remembers, each with its options, so that `run` can refresh them."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from sqlalchemy import select

from organizer.arguments import path_text, public
from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists.selection import By, Selection
from organizer.library.store import Library, among
from organizer.library.store.export_schema import exports
from organizer.library.tracks import TrackFilter
from organizer.settings import PlaylistSettings
from organizer.text import fold


@dataclass
class RememberedExport:
    destination: str  # A folder's absolute path, or a server's address.
    by: By = "genre"
    selection: Selection = field(default_factory=Selection)
    method: str | None = None
    style: PlaylistSettings | None = None  # For a folder.
    user: str | None = None  # For a server.
    plain: bool = False  # It was made with no option, from the settings alone.
    id: int | None = None

    @property
    def format(self) -> str:
        return self.style.format if self.style else "subsonic"

    @property
    def kind(self) -> str:
        """A later export to the same destination replaces this one only if it is of the same kind."""
        return f"{self.format} " + (self.by if self.selection.name is None else f"named {fold(self.selection.name)}")

    @property
    def summary(self) -> str:
        """One line, such as "/music/lists (m3u, by genre, relative to /music)"."""
        style, selection = self.style, self.selection
        details = [
            f"Subsonic as {self.user}" if self.user else self.format,
            f"by {self.by}" if selection.name is None else f"'{selection.name}'",
            *selection.conditions(),
            "with unsure guesses" if selection.include_unsure else None,
            "without Unsorted" if selection.filter.confident else None,
            f"{style.paths} paths" if style and style.paths != "relative" else None,
            f"relative to {style.relative_to}" if style and style.relative_to else None,
            f"called {style.prefix}" if style and style.prefix else None,
            self.method,
        ]
        return f"{self.destination} ({', '.join(filter(None, details))})"

    def as_json(self) -> dict[str, Any]:
        return {"format": self.format, "summary": self.summary} | asdict(self)


@public
def list_exports(library: Library) -> list[RememberedExport]:
    """The oldest first."""
    with library.read() as db:
        return [_parse(*row) for row in db.execute(select(exports).order_by(exports.c.id))]


def exports_to(library: Library, destination: str) -> list[RememberedExport]:
    """Also those that reached the same folder through a link."""
    real = os.path.realpath(destination)
    return [
        each
        for each in list_exports(library)
        if each.destination == destination or (each.style and os.path.realpath(each.destination) == real)
    ]


def remember(library: Library, export: RememberedExport) -> int:
    """Returns its number. One that replaces an earlier export keeps that one's."""
    same = (
        each.id
        for each in exports_to(library, export.destination)
        if (each.kind, each.user) == (export.kind, export.user)
    )
    options = {name: value for name, value in asdict(export).items() if name not in ("id", "destination")}
    row = {"id": next(same, None), "destination": os.fsencode(export.destination), "options": json.dumps(options)}
    with library.write() as db:
        return db.execute(exports.insert().prefix_with("OR REPLACE").values(row)).lastrowid


@public
def forget_export(library: Library, which: int | AnyPath) -> list[RememberedExport]:
    """Stop refreshing the export with this number, or all those to this folder or server. Their playlists stay."""
    text = str(which) if isinstance(which, int) else path_text(which)
    place = text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text))
    found = [each for each in list_exports(library) if str(each.id) == text]
    found = found or exports_to(library, place) or exports_to(library, os.path.join(place, "Subcrates"))
    if not found:
        raise OrganizerError("No such export is remembered. 'organizer status' lists them with their numbers.")
    with library.write() as db:
        db.execute(exports.delete().where(among(exports.c.id, [each.id or 0 for each in found])))
    return found


def _parse(id_: int, destination: bytes, options: str) -> RememberedExport:
    values = json.loads(options)
    selection = Selection(**values["selection"])
    values["selection"] = replace(selection, filter=TrackFilter(**values["selection"]["filter"])).checked()
    values["style"] = values["style"] and PlaylistSettings(**values["style"])
    return RememberedExport(os.fsdecode(destination), id=id_, **values)
