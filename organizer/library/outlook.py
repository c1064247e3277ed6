"""Whether the labels are enough: what would be written now, how good it is, and what more labels would bring."""

from dataclasses import dataclass, field

import numpy as np

from organizer.library.predict import current_verdict
from organizer.library.store import Library
from organizer.text import plural

NEXT_ANSWERS = 10
FEWEST_PER_GENRE = 3  # Accuracy rises steeply up to here; see docs/accuracy.md.


@dataclass
class Outlook:
    """The counts are of tracks without a label."""

    covered: bool  # False while much of the library seems to be of genres that have no label.
    would_write: int
    expected_right: int  # Of those.
    unsure: int
    gain: int  # About how many more would be written after NEXT_ANSWERS more answers.
    enough: bool
    confused: list[tuple[str, str]]  # Pairs of genres that the sound hardly tells apart.
    thin: list[str]  # Genres with too few labels.
    warning: str | None = None  # Unless `covered`.
    summary: list[str] = field(default_factory=list)  # The rest, in sentences.


def outlook(library: Library, method: str | None = None) -> Outlook | None:
    """None while nothing can be guessed."""
    analysed, names, training, verdict = current_verdict(library, method)
    if verdict is None:
        return None
    guessed = analysed.present.copy()
    guessed[training.rows] = False
    sure = guessed & verdict.confident
    thin = [name for name, n in zip(names, np.bincount(training.codes), strict=True) if n < FEWEST_PER_GENRE]
    written, right = int(sure.sum()), round(float(verdict.confidence[sure].sum()))
    summary = [f"{plural(written, 'guess', 'guesses')} would be written, and about {right:,} of them should be right."]
    return Outlook(True, written, right, int(guessed.sum()) - written, 0, False, [], thin, None, summary)
