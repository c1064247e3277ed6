"""The list of commands, the options that come before a command, and the one place where errors become a line."""

import io
import sys
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from organizer import __version__
from organizer.cli.options import Files
from organizer.cli.output import note, say
from organizer.errors import OrganizerError, describe_os_error

# In the order of --help. Each names a module here that has a function `command`, or a Typer called `commands`.
COMMANDS = [
    "serve",
    "run",
    "demo",
    "scan",
    "label",
    "unlabel",
    "genres",
    "suggest",
    "list",
    "status",
    "tag",
    "history",
    "undo",
    "playlists",
    "similar",
    "graph",
    "rate",
    "mood",
    "evaluate",
    "export",
    "purge",
]


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return COMMANDS  # Typer would put those with subcommands last.

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        for option in "--library", "--config":
            if option in (each.partition("=")[0] for each in args):
                ctx.fail(f"{option} comes before the command: organizer {option} FILE {args[0]} ...")
        name, command, rest = super().resolve_command(ctx, args)
        # As a path it would mean the working folder, and everything in it.
        takes_text = {
            option
            for each in getattr(command, "params", ())
            if not getattr(each, "is_flag", True)
            for option in each.opts
        }
        if any(not each and before not in takes_text for before, each in pairwise(args)):
            ctx.fail("An argument is empty. Is a shell variable not set?")
        return name, command, rest


app = typer.Typer(
    cls=_Commands,
    help="Label a few tracks with your own genres, and have the rest of your music sorted by sound.",
    epilog="Start with 'organizer serve ~/Music', or with 'organizer demo' if you have no music at hand.",
    no_args_is_help=True,
    # Rich's help takes longer to import than all the rest.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"genre-organizer {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    ctx: typer.Context,
    library: Annotated[
        Path | None,
        typer.Option(envvar="ORGANIZER_LIBRARY", metavar="FILE", help="The library. Default: in your data folder."),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(envvar="ORGANIZER_CONFIG", metavar="FILE", help="The settings. Default: in your config folder."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    ctx.obj = Files(library, config)
    # Typer ends quietly on a closed pipe only if that comes to light before the command is over.
    ctx.call_on_close(sys.stdout.flush)


for _name in COMMANDS:
    _module = import_module(f"organizer.cli.{_name}")
    if hasattr(_module, "commands"):
        app.add_typer(_module.commands, name=_name)
    else:
        app.command(_name)(_module.command)


def main(arguments: list[str] | None = None) -> None:
    """Always ends in SystemExit: 0 done, 1 failed, 2 wrong usage, 3 some files failed, 130 interrupted."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console or pipe that is not UTF-8 must not turn a title into a crash.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="organizer")
    except OrganizerError as error:
        for line in f"Error: {error}".split("\n"):
            note(line)
        sys.exit(1)
    except OSError as error:
        note(f"Error: {describe_os_error(error)}")
        sys.exit(1)
