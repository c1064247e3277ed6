"""Preview tags, write them, take them back, and export playlists."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel
from sqlalchemy import func, select

from organizer.errors import OrganizerError
from organizer.library.store.journal_schema import tag_writes
from organizer.web.jobs import Job
from organizer.web.session import Current, Session
from organizer.web.shapes import credits, shown, troubles

if TYPE_CHECKING:
    from organizer.library.tagging import Plan
    from organizer.library.tagging.report import Skipped

router = APIRouter()


class Choices(BaseModel):
    include_unsure: bool = False
    overwrite: bool = False
    mood: bool = False


class Playlists(BaseModel):
    folder: str
    by: Literal["genre", "mood"] = "genre"
    confident: bool = False


@router.post("/plans")
def preview(session: Current, choices: Choices) -> dict[str, Any]:
    """Keeps the plan under a name, so that exactly what was shown gets written."""
    from organizer.library.tagging import plan_tags

    name, plan = secrets.token_hex(8), plan_tags(session.library, **choices.model_dump())
    session.plans = {name: plan}
    with session.library.read() as db:
        written = db.scalar(select(func.count()).where(tag_writes.c.state == "written"))
    left_out = {f"{field} {reason.name.lower()}": count for (field, reason), count in plan.left_out.items()}
    counts = {"changes": len(plan.changes), "left_out": left_out, "can_undo": bool(written)}
    return {"name": name} | counts | _skipped(plan.skipped)


@router.get("/plans/{name}")
def changes(
    session: Current,
    name: str,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=0, le=1000)] = 100,
) -> list[dict[str, Any]]:
    return [
        credits(change.track)
        | {"source": change.track.source, "confidence": change.track.confidence, "confident": change.track.confident}
        | {field: [shown(getattr(change.track, f"file_{field}")), new] for field, new in change.values.items()}
        for change in _plan(session, name).changes[start : start + count]
    ]


@router.post("/write")
def write(session: Current, name: Annotated[str, Body(embed=True)]) -> None:
    from organizer.library.tagging import write_tags

    def work(job: Job) -> dict[str, Any]:
        report = write_tags(session.library, plan, job.progress_or_stop)
        return {"changed": report.changed} | _skipped(report.skipped)

    plan = _plan(session, name)
    session.start_job("files", "write", work)


@router.post("/restore")
def restore(session: Current) -> None:
    from organizer.library.undo import undo_last

    def work(job: Job) -> dict[str, Any]:
        report = undo_last(session.library, job.progress_or_stop)
        return {"changed": report.changed} | _skipped(report.skipped)

    session.start_job("files", "restore", work)


@router.post("/playlists")
def playlists(session: Current, asked: Playlists) -> dict[str, Any]:
    from organizer.library.playlists import export_playlists

    # The page does not know the server's working folder, so a relative path would surprise.
    if not os.path.isabs(os.path.expanduser(asked.folder)) or "\0" in asked.folder:
        raise OrganizerError("Give the folder's whole path, such as ~/Music/Playlists.")
    style = replace(session.library.settings.playlists, confident=asked.confident)
    export = export_playlists(session.library, asked.folder, by=asked.by, style=style)
    names = {"written": list(export.written.items()), "spared": list(map(shown, export.spared))}
    return {"folder": shown(export.folder)} | names | _skipped(export.skipped)


def _plan(session: Session, name: str) -> "Plan":
    if (plan := session.plans.get(name)) is None:
        raise OrganizerError("A newer preview has replaced this one. Open Finish again.")
    return plan


def _skipped(skipped: Sequence["Skipped"]) -> dict[str, Any]:
    return troubles([(each.path, each.reason) for each in skipped])
