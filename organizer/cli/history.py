from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from organizer.cli.options import JsonOption, open_library
from organizer.cli.output import note, print_json, print_table


def command(
    ctx: typer.Context,
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=0, metavar="N", help="At most N entries.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List what you changed, newest first.

    Labels, genres, ratings and runs of tagging. 'organizer undo N' takes entry N back.
    """
    from organizer.library.history import list_history

    entries = list_history(open_library(ctx), limit)
    if as_json:
        print_json([asdict(entry) for entry in entries])
    elif entries:
        rows = (
            (
                each.number,
                _when(each.time),
                each.kind,
                each.description + f" [{each.track}]" * bool(each.track) + " (undone)" * each.undone,
            )
            for each in entries
        )
        print_table(["entry", "when", "changed", "what"], rows)
    else:
        note("Nothing has been changed yet.")


def _when(time: float | None) -> str:
    return "-" if time is None else f"{datetime.fromtimestamp(time):%Y-%m-%d %H:%M}"
