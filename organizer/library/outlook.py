"""Whether the labels are enough: what would be written now, how good it is, and what more labels would bring."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from organizer.library.predict import current_verdict, genre_overlaps, guess_genres
from organizer.library.store import Library
from organizer.library.tracks.assigned import LABEL, PREDICTED, AssignedGenres
from organizer.text import plural

NEXT_ANSWERS = 10
FEWEST_PER_GENRE = 3  # Accuracy rises steeply up to here; see docs/accuracy.md.

# Ten answers make sure about _GAIN × 10 / (labels + _GAIN_OFFSET) of the unsure guesses, and fewer while the labels
# are still finding the genres. Set with benchmarks/habits.py --gain.
_GAIN, _GAIN_OFFSET = 1.1, 20
_WORTHWHILE = 0.03  # A smaller gain, as a share of all guesses, is within what another ten labels vary by.
_NAMED = 3


@dataclass
class Outlook:
    """The counts are of tracks without a label."""

    covered: bool  # False while much of the library seems to be of genres that have no label.
    would_write: int
    expected_right: int  # Of those.
    unsure: int
    none: int  # Guessed to be of none of the user's genres.
    gain: int  # About how many more would be written after NEXT_ANSWERS more answers.
    enough: bool
    confused: list[tuple[str, str]]  # Pairs of genres that the sound hardly tells apart.
    thin: list[str]  # Genres with too few labels.
    warning: str | None = None  # Unless `covered`.
    summary: list[str] = field(default_factory=list)  # The rest, in sentences.


def outlook(library: Library, method: str | None = None) -> Outlook | None:
    """None while nothing can be guessed."""
    _, names, training, verdict = current_verdict(library, method)
    if verdict is None:
        return None
    guesses = guess_genres(library, method)
    with library.read() as db:
        assigned = AssignedGenres(db, guesses.track_ids, guesses)
    guessed = assigned.source == PREDICTED
    sure = guessed & assigned.confident
    written, unsure = int(sure.sum()), int((guessed & ~sure).sum())
    given = len(verdict.spread.labels)
    gain = round(unsure * _GAIN * NEXT_ANSWERS / (given + _GAIN_OFFSET) * min(given / _GAIN_OFFSET, 1))
    # A parent is taught by its sub-genres' labels, so only genres without sub-genres can be thin.
    counts = np.bincount(training.codes[training.codes >= 0], minlength=len(names))
    thin = [names[code] for code in np.flatnonzero(counts < FEWEST_PER_GENRE) if code not in training.parents]
    found = Outlook(
        covered=verdict.covered,
        would_write=written,
        expected_right=round(float(assigned.confidence[sure].sum())),
        unsure=unsure,
        none=int(((guesses.best < 0) & (assigned.source != LABEL)).sum()),
        gain=gain,
        enough=verdict.covered and given >= _GAIN_OFFSET and gain <= _WORTHWHILE * (written + unsure),
        confused=[(each.first, each.second) for each in genre_overlaps(library, method)],
        thin=thin,
    )
    if not found.covered:
        found.warning = (
            "Much of your music sounds unlike anything you labelled. "
            f"Label the next {NEXT_ANSWERS} suggested tracks and I can tell."
        )
    found.summary = list(_sentences(found))
    return found


def _some(names: list[str], separator: str) -> str:
    rest = f"{separator}and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return separator.join(names[:_NAMED]) + rest


def _sentences(found: Outlook) -> Iterator[str]:
    if found.would_write:
        yield (
            f"{plural(found.would_write, 'guess is', 'guesses are')} sure enough to be written, "
            f"and about {found.expected_right:,} of those should be right."
        )
    elif found.unsure:
        yield "No guess is sure enough to be written yet."
    if found.none:
        yield f"{plural(found.none, 'other track seems', 'other tracks seem')} to be of none of your genres."
    if found.confused:
        yield f"Hard to tell apart: {_some([' and '.join(pair) for pair in found.confused], '; ')}."
    if found.thin:
        yield f"With fewer than {FEWEST_PER_GENRE} labels: {_some(found.thin, ', ')}."
    if found.enough and found.unsure:
        yield f"That is enough for now: {NEXT_ANSWERS} more answers would add little."
    elif found.gain:
        yield f"{NEXT_ANSWERS} more answers would make about {found.gain:,} more sure."
