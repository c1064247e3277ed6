import io
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.label import print_labelled
from organizer.cli.options import DeepOption, MethodOption, open_library
from organizer.cli.output import progress_bar, say
from organizer.cli.playlists import print_export
from organizer.cli.scan import print_scan
from organizer.cli.status import print_learning
from organizer.cli.suggest import suggested
from organizer.cli.tag import print_preview, write_and_report
from organizer.errors import OrganizerError

if TYPE_CHECKING:
    from organizer.library.status import Status
    from organizer.library.store import Library

SUGGESTIONS = 10


def command(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Your music.")],
    labels: Annotated[Path | None, typer.Option(metavar="CSV", help="A sheet with the columns path,genre.")] = None,
    playlists: Annotated[
        Path | None, typer.Option(metavar="OUT", file_okay=False, help="Export a playlist per genre here.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Write labels and confident guesses into the files.")] = False,
    deep: DeepOption = False,
    method: MethodOption = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only warnings and errors, as for cron.")] = False,
) -> None:
    """Scan, label, guess, tag and export in one go.

    Safe to repeat: only new or changed rows of the sheet apply, and a write that you undid stays undone.
    No music file is changed without --write.
    """
    with redirect_stdout(io.StringIO()) if quiet else nullcontext():
        run(open_library(ctx), folder, labels=labels, playlists=playlists, write=write, deep=deep, method=method)


def run(
    library: "Library",
    folder: Path,
    *,
    labels: Path | None,
    playlists: Path | None,
    write: bool,
    deep: bool = False,
    method: str | None = None,
) -> None:
    from organizer.library.label_sheets import COLUMNS, import_labels
    from organizer.library.playlists import export_playlists
    from organizer.library.scan import scan
    from organizer.library.status import library_status
    from organizer.library.tagging import plan_tags
    from organizer.library.tracks import TrackFilter
    from organizer.sheets import read_sheet

    # What can be found wrong now should not come out after an hour of scanning.
    if labels:
        read_sheet(labels, COLUMNS)

    with progress_bar("Scanning") as progress:
        report = scan(library, [folder], kinds=["deep"] * deep, progress=progress)
    print_scan(report)
    if not report.files:
        raise OrganizerError(f"There is no music in {folder}." + " Is its disk connected?" * bool(report.missing))
    if labels:
        print_labelled(import_labels(library, labels, only_new=True))

    status = library_status(library, method)
    say()
    print_learning(status)
    failed = False
    if status.labels:
        say()
        plan = plan_tags(library, TrackFilter(paths=[folder]), automatic=True, method=method)
        if write:
            failed = bool(write_and_report(library, plan).failed)
        else:
            print_preview(plan)
        if playlists:
            print_export(export_playlists(library, playlists, method=method))
    if status.needs:
        _say_how_to_go_on(library, status)
    if failed:
        raise typer.Exit(3)


def _say_how_to_go_on(library: "Library", status: "Status") -> None:
    if tracks := suggested(library, SUGGESTIONS):
        say()
        say("These tracks are a good place to start:")
        for track in tracks:
            say(f"  {track.path}")
    say()
    say("Label a few tracks of each genre in one of these ways, then run this again:")
    say("  organizer serve                      listen and label in your browser")
    say("  organizer label GENRE PATH...        files or folders")
    say("  organizer suggest --csv labels.csv   a sheet to fill in, for --labels")
    if count := status.with_file_genre:
        say(f"  organizer label --from-tags          adopt the genres that {count:,} of the files have")
