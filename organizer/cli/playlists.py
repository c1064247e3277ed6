from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from organizer.cli.options import MethodOption, open_library
from organizer.cli.output import note, print_table, say
from organizer.cli.tag import print_skipped
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.playlists import Export


def command(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="OUT", file_okay=False, help="The folder for the playlists.")],
    confident: Annotated[
        bool | None, typer.Option("--confident/--all", help="Only labels and sure guesses, or all tracks (default).")
    ] = None,
    mood: Annotated[bool, typer.Option("--mood", help="One per mood, in place of one per genre.")] = False,
    format: Annotated[Literal["m3u8", "m3u"] | None, typer.Option(help="Default: m3u8. MPD wants m3u.")] = None,
    paths: Annotated[
        Literal["relative", "absolute"] | None, typer.Option(help="Default: relative to the playlist.")
    ] = None,
    relative_to: Annotated[
        str | None, typer.Option(metavar="DIR", help="Paths relative to this folder: for MPD, its music folder.")
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the player calls the folder of --relative-to.")
    ] = None,
    method: MethodOption = None,
) -> None:
    """Export one playlist per genre, surest tracks first. Playlists that you made or edited are never touched."""
    from organizer.library.playlists import export_playlists

    library = open_library(ctx)
    style = library.settings.playlists
    if paths:
        style = replace(style, paths=paths, relative_to="", prefix="")
    given: dict[str, Any] = {"confident": confident, "format": format, "relative_to": relative_to, "prefix": prefix}
    style = replace(style, **{name: value for name, value in given.items() if value is not None})
    export = export_playlists(library, folder, by="mood" if mood else "genre", style=style, method=method)
    print_table(["tracks", "playlist"], ((count, name) for name, count in export.written.items()))
    print_export(export)


def print_export(export: "Export") -> None:
    print_skipped(export.skipped)
    for name in export.spared:
        note(f"Kept {name}, which somebody else made or edited. Ours has a number after its name.")
    if export.written:
        tracks = plural(sum(export.written.values()), "track")
        say(f"{plural(len(export.written), 'playlist')} with {tracks} in {export.folder}.")
    else:
        say("No playlists, since there is no track to put in one. 'organizer status' tells the next step.")
    if export.removed:
        say(f"Removed {plural(len(export.removed), 'playlist')} from an earlier export: {', '.join(export.removed)}.")
