from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from organizer.cli.options import JsonOption, MethodOption, open_library, with_filters
from organizer.cli.output import note, print_table, print_tracks

if TYPE_CHECKING:
    from organizer.library.tracks import TrackFilter


@with_filters
def command(
    ctx: typer.Context,
    filter: "TrackFilter",
    missing: Annotated[bool, typer.Option("--missing", help="The tracks whose files are gone.")] = False,
    problems: Annotated[
        bool, typer.Option("--problems", help="The files that could not be analysed, and why.")
    ] = False,
    order: Annotated[
        Literal["path", "artist", "title", "genre", "least-sure", "surest"], typer.Option(help="What comes first.")
    ] = "path",
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=0, metavar="N", help="At most N tracks.")] = None,
    method: MethodOption = None,
    as_json: JsonOption = False,
) -> None:
    """List tracks with their genres. A question mark follows an unsure guess."""
    from organizer.library.tracks import list_tracks

    filter = replace(filter, missing=missing, problem=problems or None, order=order, limit=limit)
    tracks = list_tracks(open_library(ctx), filter, method)
    if problems and not as_json:
        print_table(["problem", "path"], ((track.problem, track.path) for track in tracks))
    else:
        print_tracks(tracks, as_json=as_json)
    if not tracks and not as_json:
        note("No tracks match.")
