from typing import Annotated

import typer

from organizer.cli.options import AlbumOption, ArtistOption, PathsArgument, open_library
from organizer.cli.output import say
from organizer.text import plural


def command(
    ctx: typer.Context,
    paths: PathsArgument = None,
    artist: ArtistOption = None,
    album: AlbumOption = None,
    genre: Annotated[str | None, typer.Option(metavar="NAME", help="Take off only this genre.")] = None,
    from_tags: Annotated[bool, typer.Option("--from-tags", help="Only the labels adopted from tags.")] = False,
) -> None:
    """Take labels away, so that the tracks are guessed again."""
    if not (paths or from_tags) and artist is None and album is None and genre is None:
        ctx.fail("Say which labels: files or folders, --artist, --album, --genre or --from-tags.")
    from organizer.library.labels import unlabel_paths

    library = open_library(ctx)
    removed = unlabel_paths(
        library, paths or (), artist=artist, album=album, genre=genre, origin="tags" if from_tags else None
    )
    say(f"Removed {plural(removed, 'label')}." + " 'organizer undo --labels' takes that back." * bool(removed))
