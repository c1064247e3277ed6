"""The state of a library at a glance."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from sqlalchemy import ColumnElement, exists, func, select

from organizer.analysis import passes
from organizer.arguments import one_of, public
from organizer.library.lookup.paths import known_folders
from organizer.library.overview import label_totals
from organizer.library.store import Library, among
from organizer.library.store.genre_table import label_counts
from organizer.library.store.schema import analyses, ratings, tracks
from organizer.settings import Method

if TYPE_CHECKING:
    from organizer.library.outlook import Outlook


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
    accuracy: tuple[float, float, float] | None = None  # Of all guesses: low, estimate, high. None if unknown.
    doubts: list[DoubtfulLabel] = field(default_factory=list)  # The worst first.
    labelled: int = 0  # Tracks, whatever their number of genres.
    none: int = 0  # Of those, "none of my genres".
    outlook: "Outlook | None" = None  # None while nothing can be guessed.


@public
def library_status(library: Library, method: str | None = None) -> Status:
    if method is not None:
        one_of("method", method, get_args(Method))
    current = exists().where(
        analyses.c.kind == "sound",
        analyses.c.version == passes.version("sound", library.settings),
        analyses.c.audio_id == tracks.c.audio_id,
    )
    with library.read() as db:

        def count(*where: ColumnElement[bool]) -> int:
            return db.execute(select(func.count()).select_from(tracks).where(*where)).scalar_one()

        present, totals = ~tracks.c.missing, label_totals(db)
        status = Status(
            folders=known_folders(db),
            tracks=count(present),
            analysed=count(present, tracks.c.problem.is_(None), current),
            problems=count(present, tracks.c.problem.is_not(None)),
            missing=count(~present),
            with_file_genre=count(present, tracks.c.file_genre.is_not(None)),
            labels=label_counts(db),
            ratings=db.execute(select(func.count()).select_from(ratings)).scalar_one(),
            labelled=totals.tracks,
            none=totals.none,
        )
    if sum(map(bool, [*status.labels.values(), status.none])) < 2:
        status.needs = "Nothing can be guessed until tracks of at least two genres are labelled."
    else:
        _add_guesses(library, status, method)
    return status


def _add_guesses(library: Library, status: Status, method: str | None) -> None:
    from organizer.library.outlook import outlook
    from organizer.library.predict import guess_genres

    guesses, status.outlook = guess_genres(library, method), outlook(library, method)
    status.needs, status.accuracy = guesses.needs, guesses.accuracy
    if status.outlook:
        status.confident, status.unsure = status.outlook.would_write, status.outlook.unsure
    with library.read() as db:
        doubted = among(tracks.c.id, [doubt.track_id for doubt in guesses.doubts])
        paths = {row.id: os.fsdecode(row.path) for row in db.execute(select(tracks.c.id, tracks.c.path).where(doubted))}
    status.doubts = [
        DoubtfulLabel(doubt.track_id, paths[doubt.track_id], doubt.label, doubt.guess, doubt.confidence)
        for doubt in guesses.doubts
        if doubt.track_id in paths
    ]
