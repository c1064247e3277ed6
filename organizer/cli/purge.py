from typing import Annotated

import typer

from organizer.cli.options import PathsArgument, open_library
from organizer.cli.output import say
from organizer.text import plural


def command(
    ctx: typer.Context,
    paths: PathsArgument = None,
    labelled: Annotated[bool, typer.Option("--labelled", help="Also remove tracks with a label or rating.")] = False,
    forget: Annotated[
        bool, typer.Option("--forget", help="Remove all tracks of these folders, and stop scanning them.")
    ] = False,
) -> None:
    """Remove missing tracks from the library.

    Only those under PATH, if it is given. No file is touched.
    """
    if forget and not paths:
        ctx.fail("--forget needs a folder.")
    from organizer.library.purge import forget_folders, purge_missing

    report = (forget_folders if forget else purge_missing)(open_library(ctx), paths or (), labelled=labelled)
    say(f"Removed {plural(report.removed, 'track')} from the library.")
    if report.kept:
        say(f"Kept {report.kept:,} with a label or rating; --labelled removes those too.")
