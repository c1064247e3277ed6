from pathlib import Path
from typing import Annotated

import typer

from organizer.cli.output import progress_bar, say
from organizer.cli.run import print_run


def command(
    ctx: typer.Context,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", file_okay=False, help="A new folder for it. Default: a temporary one."),
    ] = None,
) -> None:
    """Try the whole job on a small synthetic collection.

    It has a library of its own, so your library and your music are left alone.
    """
    from tempfile import mkdtemp

    from organizer.library.demo import make_collection
    from organizer.library.run import run
    from organizer.library.store import Library
    from organizer.library.tracks import TrackFilter, list_tracks

    folder = (folder or Path(mkdtemp(prefix="organizer-demo-"))).resolve()
    with progress_bar("Composing") as progress:
        styles = make_collection(folder, progress)
    say(f"Made {len(styles)} tracks and a sheet that labels a few of them in {folder}.")
    say("Now, in there: organizer run music --labels labels.csv --playlists playlists --write")
    say()
    with Library(_new_library(ctx) or folder / "library.db") as library:
        music, labels, playlists = folder / "music", folder / "labels.csv", folder / "playlists"
        print_run(run(library, music, labels=labels, playlists=playlists, write=True, progress=progress_bar))
        guesses = list_tracks(library, TrackFilter(source="predicted"))
    right = sum(track.genre == styles[Path(track.path).name] for track in guesses)
    say()
    say(f"{right} of {len(guesses)} guesses are right. Real music is harder than these caricatures.")
    say(f'Look around:    organizer --library "{library.path}" list    (or serve, status, undo)')
    say("Your own music: organizer serve ~/Music")


def _new_library(ctx: typer.Context) -> Path | None:
    """The file that --library names for this one command, unless it already is somebody's library."""
    source = ctx.find_root().get_parameter_source("library")
    return ctx.obj.library if source and source.name == "COMMANDLINE" and not ctx.obj.library.exists() else None
