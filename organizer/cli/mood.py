from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.list import note_no_match
from organizer.cli.options import JsonOption, open_library, with_filters
from organizer.cli.output import note, print_json, print_table

if TYPE_CHECKING:
    from organizer.library.tracks import TrackFilter

ENOUGH_RATINGS = 30  # In each quadrant. docs/mood.md has what so many give.
_FIELDS = ("valence", "arousal", "valence_deviation", "arousal_deviation", "confidence", "confident", "rated")


@with_filters
def command(
    ctx: typer.Context,
    filter: "TrackFilter",
    word: Annotated[str | None, typer.Option(metavar="MOOD", help="Only this mood, such as Calm.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the tracks on the mood plane (.png, .svg or .pdf).")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List tracks with their moods, learned from your ratings."""
    import numpy as np

    from organizer.library.mood import require_moods
    from organizer.library.tracks import list_tracks

    library = open_library(ctx)
    moods = require_moods(library)
    wanted = np.flatnonzero(moods.within(library, word))
    row_of = dict(zip(moods.track_ids[wanted].tolist(), wanted.tolist(), strict=True))
    tracks = [track for track in list_tracks(library, replace(filter, order="path")) if track.id in row_of]
    rows = [row_of[track.id] for track in tracks]

    if plot is not None:
        from organizer.evaluation.plots import plot_mood_plane

        points = np.column_stack([moods.valence, moods.arousal])
        plot_mood_plane(plot, points[rows], moods.regions[rows], moods.rated[rows], library.settings.mood.words)
        note(f"Wrote {plot}.")
    values = zip(*(getattr(moods, name)[rows].tolist() for name in _FIELDS), strict=True)
    entries = [
        {"id": track.id, "path": track.path, "mood": moods.words[row], **dict(zip(_FIELDS, numbers, strict=True))}
        for track, row, numbers in zip(tracks, rows, values, strict=True)
    ]
    if as_json:
        print_json(entries)
    elif not entries:
        note_no_match(library, filter)
    elif plot is None:
        print_table(["mood", "sure", "valence", "arousal", "path"], map(_cells, entries))
        thinnest, count = moods.thinnest(library)
        if count < ENOUGH_RATINGS and not moods.confident.all():
            note(f"More estimates become sure as you rate more tracks that are {' or '.join(thinnest)}.")


def _cells(entry: dict) -> list[str]:
    def shown(axis: str) -> str:
        return f"{entry[axis]:+.2f}" + ("" if entry["rated"] else f" ±{entry[f'{axis}_deviation']:.2f}")

    sure = "rated" if entry["rated"] else f"{entry['confidence']:.0%}" + ("" if entry["confident"] else "?")
    return [entry["mood"], sure, shown("valence"), shown("arousal"), entry["path"]]
