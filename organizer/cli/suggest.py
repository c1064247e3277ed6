from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import JsonOption, open_library
from organizer.cli.output import note, print_tracks, say
from organizer.errors import OrganizerError
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.store import Library
    from organizer.library.tracks import Track

MOST = 1000


def command(
    ctx: typer.Context,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=MOST, metavar="N", help="How many.")] = 10,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write them to a new sheet for you to fill in.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the unlabelled tracks most worth labelling next."""
    if csv and csv.exists():
        raise OrganizerError(f"{csv} exists and may hold labels. Name a new file.")
    tracks = suggested(open_library(ctx), count)
    if csv and tracks:
        from organizer.library.label_sheets import write_blank_sheet

        write_blank_sheet(csv, tracks)
    if as_json or not csv:
        print_tracks(tracks, as_json=as_json)
    elif tracks:
        say(f"Wrote {plural(len(tracks), 'track')} to {csv}. Fill in their genres, then: organizer label --csv {csv}")
    if not tracks:
        note("No analysed track is without a label.")


def suggested(library: "Library", count: int) -> "list[Track]":
    from organizer.library.suggest import suggest_tracks
    from organizer.library.tracks import TrackFilter, list_tracks

    return list_tracks(library, TrackFilter(ids=suggest_tracks(library, count)))
