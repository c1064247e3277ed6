from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from organizer.cli.options import JsonOption, MethodOption, open_library, with_filters
from organizer.cli.output import genre_text, note, print_table, print_tracks
from organizer.errors import did_you_mean

if TYPE_CHECKING:
    from organizer.library.store import Library
    from organizer.library.tracks import TrackFilter


@with_filters
def command(
    ctx: typer.Context,
    filter: "TrackFilter",
    missing: Annotated[bool, typer.Option("--missing", help="The tracks whose files are gone.")] = False,
    problems: Annotated[
        bool, typer.Option("--problems", help="The files that could not be analysed, and why.")
    ] = False,
    doubtful: Annotated[
        bool, typer.Option("--doubtful", help="The labels that the sound contradicts, worst first.")
    ] = False,
    order: Annotated[
        Literal["path", "artist", "title", "genre", "least-sure", "surest"] | None,
        typer.Option(help="What comes first. Default: path."),
    ] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=0, metavar="N", help="At most N tracks.")] = None,
    method: MethodOption = None,
    as_json: JsonOption = False,
) -> None:
    """List tracks with their genres. A question mark follows an unsure guess."""
    from organizer.library.tracks import list_tracks

    filter = replace(filter, missing=missing, problem=problems or None, doubtful=doubtful, order=order, limit=limit)
    library = open_library(ctx)
    tracks = list_tracks(library, filter, method)
    if problems and not as_json:
        print_table(["problem", "path"], ((track.problem, track.path) for track in tracks))
    elif doubtful and not as_json:
        rows = ((genre_text(track), track.sounds_like, track.path) for track in tracks)
        print_table(["labelled", "sounds like", "path"], rows)
    else:
        print_tracks(tracks, as_json=as_json)
    if not tracks and not as_json:
        note_no_match(library, filter)


def note_no_match(library: "Library", filter: "TrackFilter") -> None:
    """Say so, with the likely cause where there is one: nothing scanned, or a mistyped genre."""
    from organizer.library.lookup.paths import known_folders
    from organizer.library.store.genre_table import GenreTree

    with library.read() as db:
        folders, genres = known_folders(db), GenreTree(db)
    if not folders:
        note(f"The library {library.path} has no music yet. Add some with 'organizer scan DIR'.")
    elif filter.genre is not None and not genres.match(filter.genre):
        note(f"There is no genre '{filter.genre}'.{did_you_mean(filter.genre, genres.parents())}")
    else:
        note("No tracks match.")
