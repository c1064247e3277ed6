"""What a program with its own database of genres, such as beets, should hold for each track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from organizer.library.mood import estimate_moods
from organizer.library.store import Library
from organizer.library.tagging.journal import History
from organizer.library.tagging.plugins import genres_to_set
from organizer.library.tagging.rules import Choices, GenreRules, Reason, as_read
from organizer.library.tracks import Track, TrackFilter, list_tracks


class Replaced(NamedTuple):
    """The way back from a genre of ours. Our journal does not see the program's writes, so the program keeps this."""

    genres: list[str]  # What was there before we first set any.
    by_label: bool  # Ours is a label, not a guess.


@dataclass(slots=True)
class Proposal:
    track_id: int
    main_genre: str | None  # The label or the guess, whether or not it is to be set.
    confidence: float | None
    mood: str | None = None  # Only if it is rated or confident.
    genres: list[str] | None = None  # To set in place of those held,
    reason: Reason | None = None  # or why these stay.
    in_file: bool = False  # The file has `genres` already, and only the program has not heard of them.
    replaced: Replaced | None = None  # To keep along with `genres`. None if they are what we put back, and not ours.


def propose(
    library: Library, held: Mapping[int, Sequence[str]], replaced: Mapping[int, Replaced], **choices: bool
) -> dict[int, Proposal]:
    """By track id, `held` has the program's genres and `replaced` what it kept. `choices` are as for `genres_to_set`.

    The program's next write replaces the genre in the file too, so where that is another one, it has its own say.
    """
    chosen = list_tracks(library, TrackFilter(ids=list(held), missing=None))
    in_files = {t.id: t.file_genre.split("; ") for t in chosen if t.file_genre and t.file_genre != as_read(held[t.id])}
    verdicts = genres_to_set(library, held, **choices)
    file_verdicts = genres_to_set(library, in_files, **choices) if in_files else {}
    proposals = {}
    with library.read() as db:
        rules = GenreRules(db, library.settings, Choices(**choices))
        for track in chosen:
            confidence = None if track.confidence is None else round(track.confidence, 3)
            proposal = proposals[track.id] = Proposal(track.id, track.genre, confidence)
            own, in_file = list(held[track.id]), in_files.get(track.id)
            ours = _way_back(rules.history, track, own, replaced.get(track.id))
            ours_in_file = in_file and _way_back(rules.history, track, in_file, replaced.get(track.id))
            before = ours and as_read(ours.genres)
            if ours and before != as_read(own) and rules.is_withdrawn(track, before, from_label=ours.by_label):
                if in_file and not ours_in_file and track.file_genre != before:
                    proposal.reason = Reason.THEIRS
                else:
                    proposal.genres, proposal.in_file = ours.genres, track.file_genre == before
                continue
            _decide(proposal, verdicts[track.id], file_verdicts.get(track.id), own, in_file or [])
            earlier = ours_in_file if in_file else ours
            proposal.replaced = Replaced(earlier.genres if earlier else in_file or own, track.source == "label")
    if moods := estimate_moods(library):
        words = moods.of(np.array(list(proposals), dtype=np.int64))
        for proposal, word, confident in zip(proposals.values(), words.words, words.confident, strict=True):
            proposal.mood = word if confident else None
    return proposals


def _decide(
    proposal: Proposal,
    verdict: list[str] | Reason,
    on_file: list[str] | Reason | None,
    held: list[str],
    in_file: list[str],
) -> None:
    if on_file is Reason.UP_TO_DATE and (isinstance(verdict, list) or not held):
        proposal.genres, proposal.in_file = verdict if isinstance(verdict, list) else in_file, True
    elif isinstance(verdict, Reason):
        proposal.reason = verdict
    elif isinstance(on_file, Reason):
        proposal.reason = on_file
    else:
        proposal.genres = verdict


def _way_back(history: History, track: Track, genres: list[str], kept: Replaced | None) -> Replaced | None:
    """None unless these genres are ours, whether the program set them for us or `tag` wrote them."""
    text, kept = as_read(genres), kept or Replaced([], by_label=False)
    if text and history.set_by_plugin(track, text):
        return kept
    if write := text and history.source_of(track, text):
        old = write.series[-1].old_genre
        before = [] if not old else kept.genres if history.set_by_plugin(track, old) else old.split("; ")
        return Replaced(before, write.labelled and not history.is_purged(write))
    return None
