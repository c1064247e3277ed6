import typer

from organizer.cli.options import open_library
from organizer.cli.output import progress_bar, say
from organizer.cli.tag import print_skipped
from organizer.text import plural


def command(ctx: typer.Context) -> None:
    """Restore the files that the latest run of tagging changed. Again: the run before."""
    from organizer.library.undo import undo_last

    with progress_bar("Restoring") as progress:
        report = undo_last(open_library(ctx), progress)
    print_skipped(report.skipped)
    say(f"Restored {plural(report.changed, 'file')}." if report.found else "Nothing to undo.")
    if report.skipped:
        say(f"Left {plural(len(report.skipped), 'file')} alone. The next undo tries again; scan first if files moved.")
    if report.earlier_runs:
        say(f"{plural(report.earlier_runs, 'earlier run')} can still be undone.")
    if report.failed:
        raise typer.Exit(3)
