from dataclasses import asdict
from typing import Annotated

import typer

from organizer.cli.options import JsonOption, MethodOption, open_library
from organizer.cli.output import note, print_json, print_table, say
from organizer.text import plural

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
def genres(ctx: typer.Context, method: MethodOption = None, as_json: JsonOption = False) -> None:
    """Count the tracks of each genre; rename and merge genres."""
    if ctx.invoked_subcommand:
        return
    from organizer.library.genres import list_genres

    counts = list_genres(open_library(ctx), method)
    if as_json:
        print_json([asdict(count) for count in counts])
    elif counts:
        rows = ((count.name, count.labelled, count.confident, count.unsure) for count in counts)
        print_table(["genre", "labelled", "confident", "unsure"], rows)
    else:
        note("No genres yet. Make one with: organizer label GENRE PATH")


@commands.command()
def rename(ctx: typer.Context, old: str, new: str) -> None:
    """Give a genre another name or spelling."""
    from organizer.library.genres import rename_genre

    say(f"Renamed {old} to {rename_genre(open_library(ctx), old, new)}.")


@commands.command()
def merge(
    ctx: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="GENRE", help="The genres. The last one takes in the others.")],
) -> None:
    """Move the labels of some genres to another, which may be new."""
    if len(names) < 2:
        ctx.fail("Name the genres to merge, and last the one that takes them in.")
    from organizer.library.genres import merge_genres

    say(f"Moved {plural(merge_genres(open_library(ctx), names[:-1], names[-1]), 'label')} to {names[-1]}.")
