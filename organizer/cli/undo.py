from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import open_library
from organizer.cli.output import progress_bar, say
from organizer.cli.tag import print_skipped
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.store import Library


def command(
    ctx: typer.Context,
    number: Annotated[int | None, typer.Argument(metavar="N", help="An entry of 'organizer history'.")] = None,
    labels: Annotated[bool, typer.Option("--labels", help="The latest change to labels, genres or ratings.")] = False,
) -> None:
    """Restore the files that the latest run of tagging changed. Again: the run before.

    What another program has changed in a file since then stays.
    """
    from organizer.library.history import find_entry

    library = open_library(ctx)
    if labels or (number is not None and find_entry(library, number).kind != "files"):
        _undo_step(library, number)
    else:
        _undo_files(library, number)


def _undo_step(library: "Library", number: int | None) -> None:
    from organizer.library.history import undo_step

    report = undo_step(library, number)
    if report is None:
        say("No change to labels, genres or ratings is left to undo.")
        return
    opening = "Nothing was left to take back of" if report.in_vain else "Took back"
    say(f"{opening} entry {report.entry.number}: {report.entry.description}")
    for sentence in report.caveats:
        say(sentence)


def _undo_files(library: "Library", number: int | None) -> None:
    from organizer.library.undo import undo_last, undo_run

    with progress_bar("Restoring") as progress:
        report = undo_last(library, progress) if number is None else undo_run(library, number, progress)
    if not report.found:
        say("Nothing to undo in the files. 'organizer undo --labels' takes back a change to labels.")
        return
    print_skipped(report.skipped)
    say(f"Restored {plural(report.changed, 'file')} of entry {report.number}.")
    if report.left:
        again = "The next undo" if number is None else f"'organizer undo {number}'"
        say(f"Left {plural(report.left, 'file')} alone. {again} tries again; scan first if files moved.")
    if report.earlier:
        say(f"{plural(report.earlier_runs, 'earlier run')} can still be undone: 'organizer undo {report.earlier}'.")
    if report.failed:
        raise typer.Exit(3)
