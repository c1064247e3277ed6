"""The state that every view shows, and stopping the jobs in it."""

import os
from typing import Any, Literal

from fastapi import APIRouter

from organizer.library.lookup.paths import known_folders
from organizer.library.overview import label_totals
from organizer.library.store import revisions
from organizer.library.tagging import plan_stamp
from organizer.text import printable
from organizer.web.session import Current
from organizer.web.shapes import describe_genres

router = APIRouter()


@router.get("/state")
def state(session: Current, seen: int = -1) -> dict[str, Any]:
    """Answers as soon as there is a version other than `seen`, and else after a while, for the sake of progress."""
    fresh = session.fresh
    fresh.wait(seen, 0.4 if any(job.running for job in list(session.jobs.values())) else 1.5)
    version, shown, snapshot = fresh.version, fresh.revisions, fresh.snapshot
    with session.library.read() as db:
        now, totals, folders, files = revisions(db), label_totals(db), known_folders(db), plan_stamp(db)
    return {
        "version": version,
        "revisions": shown,
        "files": files,
        "stale": now["labels"] != shown.get("labels"),
        "error": fresh.error,
        "folders": [printable(folder) for folder in folders],
        "genres": describe_genres(session.library),
        "labels": totals._asdict(),
        "summary": snapshot and snapshot.summary,
        "moods": fresh.moods and int(fresh.moods.rated.sum()),
        "moods_of": fresh.moods_of,
        "mood_words": session.library.settings.mood.words,
        "jobs": {lane: job.describe() for lane, job in list(session.jobs.items())},
        "separator": os.sep,
    }


@router.post("/stop/{lane}")
def stop(session: Current, lane: Literal["scan", "files"]) -> None:
    if job := session.jobs.get(lane):
        job.stop.set()
