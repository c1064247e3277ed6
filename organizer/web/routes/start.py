"""Folders and scans, and the labels that the files' tags and the user's playlists can give."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Body
from pydantic import BaseModel

from organizer.library.adopt import adopt_tags, preview_adoption
from organizer.library.labels.seen import StaleView
from organizer.library.lookup.paths import known_folders
from organizer.library.overview import missing_total
from organizer.text import plural, printable
from organizer.web.session import Current
from organizer.web.shapes import shown, troubles, whole_path

if TYPE_CHECKING:
    from organizer.library.label_playlists import PlaylistPreview

router = APIRouter()

Names = Annotated[list[str], Body(embed=True, min_length=1)]


class Playlists(BaseModel):
    path: str
    only: list[str] = []
    encoding: str = ""
    replace: int = 0  # how many labels of single tracks the user has seen and wants replaced


@router.get("/overview")
def overview(session: Current) -> dict[str, Any]:
    from organizer.library.encoders import deep_status
    from organizer.library.scan.roots import list_unreadable

    with session.library.read() as db:
        missing = missing_total(db)
    unreadable = troubles(list(list_unreadable(session.library).items()))
    return {"missing": missing, "deep": asdict(deep_status(session.library))} | unreadable


@router.post("/scan")
def scan(session: Current, folder: Annotated[str | None, Body(embed=True)] = None) -> None:
    session.start_scan(folder)


@router.post("/deep")
def deep(session: Current, on: Annotated[bool, Body(embed=True)]) -> None:
    from organizer.library.encoders import turn_off

    if on:
        session.start_scan(None, ["deep"])
    else:
        turn_off(session.library)
        session.fresh.wake()


@router.post("/forget")
def forget(session: Current, folder: Annotated[str, Body(embed=True)]) -> dict[str, Any]:
    """`folder` is spelled as the state shows it."""
    from organizer.library.purge import forget_folders

    with session.library.read() as db:
        meant = [each for each in known_folders(db) if printable(each) == folder]
    if len(meant) != 1:
        raise StaleView(f"{printable(folder)} is not one of the library's folders.")
    report = forget_folders(session.library, meant)
    kept = f" Kept the labels and moods of {report.kept:,}, for if you add the folder again." * bool(report.kept)
    return session.changed(f"Removed {plural(report.removed + report.kept, 'track')} from the library.{kept}", None)


@router.get("/tags")
def in_tags(session: Current) -> dict[str, Any]:
    found = preview_adoption(session.library)
    return {
        "genres": found.genres.most_common(),
        "folded": [(name, list(map(shown, spellings))) for name, spellings in found.folded.items()],
        "left_out": [(shown(value), count) for value, count in found.left_out.most_common()],
        "too_rare": found.too_rare,
    }


@router.post("/tags/count")
def count_adoptable(session: Current, only: Names) -> int:
    """The labels that adopting these genres would make or change. A track may have several of them."""
    return preview_adoption(session.library, only).new


@router.post("/tags/adopt")
def adopt(session: Current, only: Names) -> dict[str, Any]:
    report = adopt_tags(session.library, only)
    return session.changed(report.description if report.step else "These are adopted already.", report.step)


@router.post("/playlists/preview")
def read_playlists(session: Current, asked: Playlists) -> dict[str, Any]:
    found = _preview(session, asked)
    lists = [{"name": shown(each.name), "found": each.found, "chosen": each.chosen} for each in found.playlists]
    notes = [*(f"{old} in the playlists is {new} here." for old, new in found.moved), *found.skipped]
    lost = {entry: f"in {each.name}" for each in found.playlists if each.chosen for entry in each.not_found}
    counts = {"tracks": found.tracks, "spared": found.spared}
    return {"playlists": lists, "notes": list(map(shown, notes))} | counts | troubles(list(lost.items()))


@router.post("/playlists/label")
def label_from_lists(session: Current, asked: Playlists) -> dict[str, Any]:
    from organizer.library.label_playlists import label_from_playlists

    if asked.replace and _preview(session, asked).spared != asked.replace:
        raise StaleView("Labels or playlists were changed elsewhere, so nothing was done. Look again.")
    paths, replace = [whole_path(asked.path)], bool(asked.replace)
    report = label_from_playlists(session.library, paths, asked.only, replace=replace, encoding=asked.encoding or None)
    return session.changed(
        report.description if report.step else "These tracks have those labels already.", report.step
    )


def _preview(session: Current, asked: Playlists) -> "PlaylistPreview":
    from organizer.library.label_playlists import preview_playlists

    return preview_playlists(session.library, [whole_path(asked.path)], asked.only, encoding=asked.encoding or None)
