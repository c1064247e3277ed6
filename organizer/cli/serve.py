import sys
from pathlib import Path
from typing import Annotated

import typer

from organizer.cli.options import open_library
from organizer.cli.output import note, say


def command(
    ctx: typer.Context,
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="A music folder to scan meanwhile.")] = None,
    browser: Annotated[bool, typer.Option("--browser/--no-browser", help="Open the page, or only print where.")] = True,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="Default: 8765, or any other if that is taken.")
    ] = None,
) -> None:
    """Listen, label and tag on a page in your browser. Only this computer can reach it."""
    from organizer.web.server import Server

    server = Server(open_library(ctx), folder, port)
    say(server.address)
    sys.stdout.flush()
    note("The page is at that address until you press Ctrl-C. Whoever has the address can change your library.")
    server.listen(browser=browser)
