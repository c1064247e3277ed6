"""The state of a library at a glance."""

import os
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, func, select

from organizer.analysis import passes
from organizer.library.lookup.paths import known_folders
from organizer.library.store import Library, among
from organizer.library.store.genre_table import label_counts
from organizer.library.store.schema import labels, ratings, tracks
from organizer.library.tracks import current_guesses


@dataclass
class DoubtfulLabel:
    track_id: int
    path: str
    label: str
    guess: str
    confidence: float


@dataclass
class Status:
    folders: list[str]
    tracks: int  # Not counting the missing.
    analysed: int
    problems: int
    missing: int
    with_file_genre: int
    labels: dict[str, int]  # By genre.
    ratings: int
    confident: int = 0  # Guesses for unlabelled tracks.
    unsure: int = 0
    needs: str | None = None  # What it takes before anything can be guessed.
    accuracy: tuple[float, float, float] | None = None  # Of all guesses: low, estimate, high.
    doubts: list[DoubtfulLabel] = field(default_factory=list)


def library_status(library: Library, method: str | None = None) -> Status:
    guesses = current_guesses(library, method)
    version = passes.version("sound", library.settings)
    with library.read() as db:

        def count(*where: ColumnElement[bool]) -> int:
            return db.execute(select(func.count()).select_from(tracks).where(*where)).scalar_one()

        present = ~tracks.c.missing
        status = Status(
            folders=known_folders(db),
            tracks=count(present),
            analysed=count(present, tracks.c.problem.is_(None), tracks.c.scanned_with == version),
            problems=count(present, tracks.c.problem.is_not(None)),
            missing=count(~present),
            with_file_genre=count(present, tracks.c.file_genre.is_not(None)),
            labels=label_counts(db),
            ratings=db.execute(select(func.count()).select_from(ratings)).scalar_one(),
        )
        if guesses is None:
            status.needs = "Nothing can be guessed until tracks of at least two genres are labelled."
            return status
        labelled = set(db.scalars(select(labels.c.track_id)))
        doubted = among(tracks.c.id, [doubt.track_id for doubt in guesses.doubts])
        paths = {row.id: os.fsdecode(row.path) for row in db.execute(select(tracks.c.id, tracks.c.path).where(doubted))}

    guessed = guesses.best >= 0
    pairs = zip(guesses.track_ids[guessed].tolist(), guesses.confident[guessed].tolist(), strict=True)
    sure = [confident for id_, confident in pairs if id_ not in labelled]
    status.confident, status.unsure = sum(sure), len(sure) - sum(sure)
    status.needs, status.accuracy = guesses.needs, guesses.accuracy
    status.doubts = [
        DoubtfulLabel(int(doubt.track_id), paths[doubt.track_id], doubt.label, doubt.guess, float(doubt.confidence))
        for doubt in guesses.doubts
        if doubt.track_id in paths
    ]
    return status
