"""The state that every view shows, the scan, and the genres found in the tags."""

import os
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body
from sqlalchemy import func, select

from organizer.library.adopt import adopt_tags, genres_in_tags
from organizer.library.lookup.paths import known_folders
from organizer.library.store import revisions
from organizer.library.store.genre_table import label_counts
from organizer.library.store.schema import labels, tracks
from organizer.text import printable
from organizer.web.session import Current

router = APIRouter()


@router.get("/state")
def state(session: Current, seen: int = -1) -> dict[str, Any]:
    """Answers as soon as there is a version other than `seen`, and else after a while, for the sake of progress."""
    fresh = session.fresh
    fresh.wait(seen, 0.4 if any(job.running for job in list(session.jobs.values())) else 1.5)
    version, shown, snapshot = fresh.version, fresh.revisions, fresh.snapshot
    with session.library.read() as db:
        now, counts, folders = revisions(db), label_counts(db), known_folders(db)
    return {
        "version": version,
        "revisions": shown,
        "stale": now["labels"] != shown.get("labels"),
        "error": fresh.error,
        "folders": [printable(folder) for folder in folders],
        "labels": list(counts.items()),
        "summary": snapshot and snapshot.summary,
        "moods": fresh.moods and int(fresh.moods.rated.sum()),
        "moods_of": fresh.moods_of,
        "mood_words": session.library.settings.mood.words,
        "jobs": {lane: job.describe() for lane, job in list(session.jobs.items())},
        "separator": os.sep,
    }


@router.get("/overview")
def overview(session: Current) -> dict[str, Any]:
    failed = ~tracks.c.missing & tracks.c.problem.is_not(None)
    with session.library.read() as db:
        missing, problems = db.execute(select(func.count().filter(tracks.c.missing), func.count().filter(failed))).one()
        adopted = db.scalar(select(func.count()).where(labels.c.origin == "tags"))
    found = genres_in_tags(session.library).most_common()
    return {"missing": missing, "problems": problems, "in_tags": found, "adopted": adopted}


@router.post("/scan")
def scan(session: Current, folder: Annotated[str | None, Body(embed=True)] = None) -> None:
    session.start_scan(folder)


@router.post("/stop/{lane}")
def stop(session: Current, lane: Literal["scan", "files"]) -> None:
    if job := session.jobs.get(lane):
        job.stop.set()


@router.post("/adopt")
def adopt(session: Current, only: Annotated[list[str], Body(embed=True, min_length=1)]) -> dict[str, str]:
    return session.changed(adopt_tags(session.library, only).description)
