from dataclasses import asdict
from typing import Annotated

import typer

from organizer.cli.options import JsonOption, MethodOption, open_library
from organizer.cli.output import note, print_json, print_table, say
from organizer.text import plural

PROPOSALS_SHOWN = 20

commands = typer.Typer()


@commands.callback(invoke_without_command=True)
def genres(ctx: typer.Context, method: MethodOption = None, as_json: JsonOption = False) -> None:
    """Count the tracks of each genre; rename, merge and nest genres."""
    if ctx.invoked_subcommand:
        return
    from organizer.library.genres import list_genres
    from organizer.library.genres.proposals import propose_changes

    library = open_library(ctx)
    counts, proposals = list_genres(library, method), propose_changes(library)
    if as_json:
        by_genre = {each.genre: asdict(each) | {"command": each.command} for each in proposals}
        print_json([asdict(count) | {"proposal": by_genre.get(count.name)} for count in counts])
        return
    if not counts:
        note("No genres yet. Make one with: organizer label GENRE PATH")
    full: dict[str | None, str] = {}
    for count in counts:
        full[count.name] = f"{full[count.parent]} > {count.name}" if count.parent else count.name
    rows = ((full[count.name], count.labelled, count.confident, count.unsure) for count in counts)
    print_table(["genre", "labelled", "confident", "unsure"], rows)
    if proposals:
        note("")
        note("These may belong together. Nothing changes unless you run the command:")
    for each in proposals[:PROPOSALS_SHOWN]:
        note(f"  {each.command}   # {each.reason}")
    if len(proposals) > PROPOSALS_SHOWN:
        note(f"  and {len(proposals) - PROPOSALS_SHOWN:,} more: organizer genres --json")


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


@commands.command()
def nest(
    ctx: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="GENRE", help="The sub-genres, and last their parent.")],
    top: Annotated[bool, typer.Option("--top", help="Take the genres out of their parents instead.")] = False,
) -> None:
    """Make some genres sub-genres of another, which may be new."""
    if len(names) < 2 and not top:
        ctx.fail("Name the sub-genres, and last their parent.")
    from organizer.library.genres import nest_genres

    children, parent = (names, None) if top else (names[:-1], names[-1])
    nest_genres(open_library(ctx), children, parent)
    say(f"Moved {', '.join(children)} {'to the top' if top else f'under {parent}'}.")
