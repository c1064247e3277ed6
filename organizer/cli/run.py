import io
from contextlib import nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.label import print_labelled
from organizer.cli.options import DeepOption, EncodingOption, MethodOption, open_library
from organizer.cli.output import note, progress_bar, say
from organizer.cli.playlists import print_export
from organizer.cli.scan import print_scan
from organizer.cli.status import print_learning
from organizer.cli.suggest import suggested
from organizer.cli.tag import print_notes, print_preview, print_written

if TYPE_CHECKING:
    from organizer.library.run import RunReport
    from organizer.library.status import Status
    from organizer.library.store import Library

SUGGESTIONS = 10


def command(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Your music.")],
    labels: Annotated[Path | None, typer.Option(metavar="CSV", help="A sheet with the columns path,genre.")] = None,
    encoding: EncodingOption = None,
    playlists: Annotated[
        Path | None, typer.Option(metavar="OUT", file_okay=False, help="Export a playlist per genre here.")
    ] = None,
    write: Annotated[bool, typer.Option("--write", help="Write labels and confident guesses into the files.")] = False,
    mood: Annotated[bool, typer.Option("--mood", help="Moods as well as genres, in the tags and in OUT.")] = False,
    deep: DeepOption = False,
    method: MethodOption = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print only errors and new warnings, as for cron.")
    ] = False,
) -> None:
    """Scan, label, guess, tag and export in one go.

    It refreshes every export that the library remembers. Safe to repeat: only new or changed rows of the sheet apply,
    and a write that you undid stays undone. No music file is changed without --write.
    """
    from organizer.library.run import new_warnings, run

    library = open_library(ctx)
    report = run(
        library,
        folder,
        labels=labels,
        encoding=encoding,
        playlists=playlists,
        write=write,
        mood=mood,
        deep=deep,
        method=method,
        progress=(lambda step: nullcontext()) if quiet else progress_bar,
    )
    # Every run notes its warnings, so that a quiet one does not repeat what the user has seen.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as said:
        print_run(report, mood, only_changes=True)
    warnings = said.getvalue().splitlines()
    new = set(new_warnings(library, folder, warnings))
    if quiet:
        for line in warnings:
            if line in new or line.startswith("Failed"):
                note(line)
    else:
        print_run(report, mood)
        if report.status.needs:
            _say_how_to_go_on(library, report.status)
    if report.failed:
        raise typer.Exit(3)


def print_run(report: "RunReport", mood: bool = False, *, only_changes: bool = False) -> None:
    """`mood` says whether moods were asked for. `only_changes` leaves out the remarks on an unchanged export."""
    print_scan(report.scan)
    if report.labelled is not None:
        print_labelled(report.labelled)
    say()
    print_learning(report.status)
    if mood and not report.mood:
        note("There are no moods, since no track is rated yet. See 'organizer rate --help'.")
    if report.plan is not None:
        say()
        if report.tagged is None:
            print_preview(report.plan)
        else:
            print_notes(report.plan)
            print_written(report.plan, report.tagged)
    for export in report.exports:
        print_export(export, with_remarks=export.changed or not only_changes)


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
