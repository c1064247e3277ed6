"""What a program with its own database of genres, such as beets, should hold for each track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from organizer.library.mood import estimate_moods
from organizer.library.store import Library
from organizer.library.tagging.journal import History
from organizer.library.tagging.plugins import genres_to_set
from organizer.library.tagging.rules import Reason, as_read
from organizer.library.tracks import TrackFilter, list_tracks


@dataclass(slots=True)
class Proposal:
    track_id: int
    main_genre: str | None  # The label or the guess, whether or not it is to be set.
    confidence: float | None
    mood: str | None = None  # Only if it is rated or confident.
    genres: list[str] | None = None  # To set in place of those held,
    reason: Reason | None = None  # or why these stay.
    in_file: bool = False  # The file has `genres` already, and only the program has not heard of them.


def propose(library: Library, held: Mapping[int, Sequence[str]], **choices: bool) -> dict[int, Proposal]:
    """`held` has the program's genres by track id, and `choices` are those of `genres_to_set`.

    The program's next write replaces the genre in the file too, so where that is another one, it has its own say.
    """
    chosen = list_tracks(library, TrackFilter(ids=list(held), missing=None))
    in_files = {t.id: t.file_genre.split("; ") for t in chosen if t.file_genre and t.file_genre != as_read(held[t.id])}
    verdicts = genres_to_set(library, held, **choices)
    file_verdicts = genres_to_set(library, in_files, **choices) if in_files else {}
    unwanted = [track for track in chosen if verdicts[track.id] is Reason.NO_GENRE and held[track.id]]
    if unwanted:
        # What the plugin set goes again once the user says that the track is none of their genres.
        with library.read() as db:
            history = History(db, "genre", library.settings.tags.separator)
        verdicts |= {t.id: [] for t in unwanted if history.set_by_plugin(t, as_read(held[t.id]) or "")}
    proposals = {}
    for track in chosen:
        confidence = None if track.confidence is None else round(track.confidence, 3)
        proposal = proposals[track.id] = Proposal(track.id, track.genre, confidence)
        verdict, on_file = verdicts[track.id], file_verdicts.get(track.id)
        if on_file is Reason.UP_TO_DATE and (isinstance(verdict, list) or not held[track.id]):
            proposal.genres, proposal.in_file = verdict if isinstance(verdict, list) else in_files[track.id], True
        elif isinstance(verdict, Reason):
            proposal.reason = verdict
        elif isinstance(on_file, Reason):
            proposal.reason = on_file
        else:
            proposal.genres = verdict
    if moods := estimate_moods(library):
        own = moods.of(np.array(list(proposals), dtype=np.int64))
        for proposal, word, confident in zip(proposals.values(), own.words, own.confident, strict=True):
            proposal.mood = word if confident else None
    return proposals
