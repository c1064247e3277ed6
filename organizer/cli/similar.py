from pathlib import Path
from typing import Annotated, Literal

import typer

from organizer.cli.options import JsonOption, open_library
from organizer.cli.output import print_json, print_table, track_json
from organizer.errors import OrganizerError
from organizer.settings import Measure


def command(
    ctx: typer.Context,
    path: Annotated[Path, typer.Argument(metavar="TRACK", help="A file in the library.")],
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=1000, metavar="N", help="How many.")] = 10,
    measure: Annotated[Literal["all", Measure], typer.Option(help="One measure of similarity, or all fused.")] = "all",
    as_json: JsonOption = False,
) -> None:
    """Show the tracks that sound most like one, nearest first."""
    from organizer.library.similar import similar_tracks
    from organizer.library.tracks import TrackFilter, find_track, list_tracks

    library = open_library(ctx)
    seed = find_track(library, path)
    if seed.missing or seed.problem:
        raise OrganizerError(f"{path} cannot be compared: {'it is missing' if seed.missing else seed.problem}.")
    distances = dict(similar_tracks(library, seed.id, count, None if measure == "all" else measure))
    tracks = list_tracks(library, TrackFilter(ids=list(distances)))
    if as_json:
        print_json([track_json(track) | {"distance": float(distances[track.id])} for track in tracks])
    else:
        rows = ((f"{distances[track.id]:.3f}", track.genre or "-", track.path) for track in tracks)
        print_table(["distance", "genre", "path"], rows)
