"""Results go to standard output, progress and remarks to standard error. Whatever is passed in stays plain text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from organizer.text import plural, printable

if TYPE_CHECKING:
    from organizer.library.tracks import Track

WIDEST_COLUMN = 40
ROWS_NAMED = 8
_JSON_PIECE = 1000


def say(line: object = "") -> None:
    print(printable(line))


def note(line: object) -> None:
    sys.stdout.flush()
    print(printable(line), file=sys.stderr)


def note_skipped_rows(rows: Sequence[int], why: str) -> None:
    if rows:
        numbers = ", ".join(map(str, rows[:ROWS_NAMED])) + ", ..." * (len(rows) > ROWS_NAMED)
        note(f"Skipped {plural(len(rows), 'row')} {why}: row {numbers}")


def print_json(value: Any) -> None:
    print(json.dumps(value))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns under a header on a terminal; tab-separated lines without one in a pipe.

    Put the column that may be long, such as a path, last. Rich's tables would take minutes for 100,000 rows.
    """
    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    if not cells:
        return
    if not sys.stdout.isatty():
        print("\n".join(map("\t".join, cells)))
        return
    from rich.cells import cell_len

    cells.insert(0, [title.upper() for title in header])
    widths = [min(max(map(cell_len, column)), WIDEST_COLUMN) for column in zip(*cells, strict=True)]
    padded = ((cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)) for row in cells)
    print("\n".join("  ".join(row).rstrip() for row in padded))


def track_json(track: "Track") -> dict[str, Any]:
    return vars(track) | {"genres": list(map(vars, track.genres))}


def genre_text(track: "Track") -> str:
    """For a table. Where the main genre is sure, a question mark follows a further one that is not."""
    names = (each.name + "?" * (track.confident and not each.confident) for each in track.genres)
    return "; ".join(names) or "-"


def print_tracks(tracks: Sequence["Track"], *, as_json: bool = False) -> None:
    if as_json:
        # In pieces, since the text for 100,000 tracks would double the memory.
        for start in range(0, len(tracks), _JSON_PIECE):
            piece = json.dumps(list(map(vars, tracks[start : start + _JSON_PIECE])), default=vars, check_circular=False)
            sys.stdout.write((", " if start else "[") + piece[1:-1])
        print("]" if tracks else "[]")
    else:
        print_table(["genre", "sure", "path"], ((genre_text(track), sureness(track), track.path) for track in tracks))


def sureness(track: "Track") -> str:
    """For a table: "label", "93%" for a confident guess, "41%?" for an unsure one."""
    if track.source == "predicted":
        return f"{track.confidence:.0%}" + ("" if track.confident else "?")
    return track.source or "-"


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """A `progress(done, total)` to pass to a job. It draws only on a terminal, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
