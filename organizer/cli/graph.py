from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import JsonOption, open_library
from organizer.cli.output import note, print_json, print_table, print_tracks, say
from organizer.cli.tag import print_skipped
from organizer.errors import OrganizerError
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.store import Library

commands = typer.Typer(help="Groups, playlists and export from the neighbour graph.", no_args_is_help=True)

CountOption = Annotated[int, typer.Option("--count", "-n", min=2, max=500, metavar="N", help="How many tracks.")]
PlaylistOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Also save them as this playlist.")]


@commands.command()
def groups(ctx: typer.Context, as_json: JsonOption = False) -> None:
    """Show the groups of alike tracks that no label explains, each with a typical track to label."""
    from organizer.library.similar.explore import unreached_groups
    from organizer.library.tracks import TrackFilter, list_tracks

    library = open_library(ctx)
    found = unreached_groups(library)
    wanted = [id_ for group in found for id_ in group.track_ids[: None if as_json else 1]]
    paths = {track.id: track.path for track in list_tracks(library, TrackFilter(ids=wanted))}
    if as_json:
        print_json([{"artists": group.artists, "paths": [paths[id_] for id_ in group.track_ids]} for group in found])
    elif found:
        rows = ((len(group.track_ids), ", ".join(group.artists) or "-", paths[group.track_ids[0]]) for group in found)
        print_table(["tracks", "artists", "typical track"], rows)
    else:
        note("No group is without a label.")


@commands.command()
def similar(
    ctx: typer.Context,
    track: Annotated[Path, typer.Argument(metavar="TRACK", help="A file in the library.")],
    count: CountOption = 25,
    playlist: PlaylistOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a playlist that starts with a track and stays near it."""
    from organizer.library.similar.explore import tracks_around
    from organizer.library.tracks import track_id_at

    library = open_library(ctx)
    _deliver(library, tracks_around(library, track_id_at(library, track), count), playlist, as_json)


@commands.command()
def path(
    ctx: typer.Context,
    first: Annotated[Path, typer.Argument(metavar="FROM", help="The first track.")],
    last: Annotated[Path, typer.Argument(metavar="TO", help="The last track.")],
    count: CountOption = 12,
    playlist: PlaylistOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a playlist that leads from one track to another in small steps."""
    from organizer.library.similar.explore import tracks_between
    from organizer.library.tracks import track_id_at

    library = open_library(ctx)
    ids = tracks_between(library, track_id_at(library, first), track_id_at(library, last), count)
    _deliver(library, ids, playlist, as_json)


@commands.command()
def export(ctx: typer.Context, file: Annotated[Path, typer.Argument(metavar="FILE", help="A .graphml file.")]) -> None:
    """Save the graph as GraphML, for Gephi, Cytoscape or NetworkX."""
    from io import BytesIO

    from organizer.library.similar.explore import export_graphml

    if file.exists() and file.suffix.lower() != ".graphml":
        raise OrganizerError(f"{file} exists and is not a .graphml file. Choose another name.")
    nodes, edges = export_graphml(open_library(ctx), content := BytesIO())
    file.write_bytes(content.getbuffer())
    say(f"Saved {plural(nodes, 'track')} and {plural(edges, 'edge')} in {file}.")


def _deliver(library: "Library", ids: list[int], playlist: Path | None, as_json: bool) -> None:
    from organizer.library.playlists import write_playlist
    from organizer.library.tracks import TrackFilter, list_tracks

    tracks = list_tracks(library, TrackFilter(ids=ids))
    written = write_playlist(library, playlist, tracks) if playlist else None
    print_tracks(tracks, as_json=as_json)
    if written:
        print_skipped(written.skipped)
        note(f"Saved {plural(written.entries, 'track')} in {playlist}.")
