"""Preview tags, write them, and take them back."""

import secrets
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel

from organizer.library.labels.seen import StaleView
from organizer.library.tagging import Plan, plan_stamp, plan_tags, write_tags
from organizer.library.undo import run_to_undo, undo_run
from organizer.web.jobs import Job
from organizer.web.session import Current, Session
from organizer.web.shapes import Number, credits, shown, skipped_files

# One for each tab that is likely to be open. A tab whose plan has gone asks for a new one.
PLANS_KEPT = 4
_OUTDATED = "The library has changed since this preview, so nothing was written. Look again."

router = APIRouter()


class Choices(BaseModel):
    include_unsure: bool = False
    overwrite: bool = False
    mood: bool = False
    tidy: bool = False


@router.post("/plans")
def preview(session: Current, choices: Choices) -> dict[str, Any]:
    """Keeps the plan under a name, so that exactly what was shown gets written."""
    name, plan = secrets.token_hex(8), plan_tags(session.library, **choices.model_dump())
    current = [pair for pair in session.plans.items() if pair[1].stamp == plan.stamp]
    session.plans = dict([*current, (name, plan)][-PLANS_KEPT:])
    left_out = {f"{field} {reason.name.lower()}": count for (field, reason), count in plan.left_out.items()}
    counts = {"changes": len(plan.changes), "left_out": left_out, "untidy": plan.untidy}
    run = run_to_undo(session.library)
    more = {"notes": list(map(shown, plan.notes)), "last_run": run and {"number": run.number, "files": run.files}}
    return {"name": name} | counts | more | skipped_files(plan.skipped)


@router.get("/plans/{name}")
def changes(
    session: Current,
    name: str,
    start: Annotated[int, Query(ge=0)] = 0,
    count: Annotated[int, Query(ge=0, le=1000)] = 100,
) -> list[dict[str, Any]]:
    return [
        credits(change.track)
        | {"source": change.track.source, "confidence": change.track.confidence, "purpose": change.purpose}
        | {field: [shown(getattr(change.track, f"file_{field}")), new] for field, new in change.values.items()}
        for change in _plan(session, name).changes[start : start + count]
    ]


@router.post("/write")
def write(session: Current, name: Annotated[str, Body(embed=True)]) -> None:
    def work(job: Job) -> dict[str, Any]:
        report = write_tags(session.library, plan, job.progress_or_stop, refuse_stale=True)
        return {"changed": report.changed} | skipped_files(report.skipped)

    plan = _plan(session, name)
    with session.library.read() as db:
        if plan_stamp(db) != plan.stamp:
            raise StaleView(_OUTDATED)
    session.start_job("files", "write", work)


@router.post("/restore")
def restore(session: Current, run: Annotated[Number, Body()], latest: Annotated[bool, Body()] = False) -> None:
    """With `latest`, the page showed that run as the last one."""

    def work(job: Job) -> dict[str, Any]:
        report = undo_run(session.library, run, job.progress_or_stop)
        earlier = report.earlier if report.left else None
        return {"changed": report.changed, "earlier": earlier} | skipped_files(report.skipped)

    if latest and ((last := run_to_undo(session.library)) is None or last.number != run):
        raise StaleView("Files were written or restored elsewhere a moment ago, so nothing was done. Look again.")
    session.start_job("files", "restore", work)


def _plan(session: Session, name: str) -> Plan:
    if (plan := session.plans.get(name)) is None:
        raise StaleView(_OUTDATED)
    return plan
