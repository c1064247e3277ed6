from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import open_library
from organizer.cli.output import note, progress_bar, say
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.scan import ScanReport

SHOWN = 10


def command(
    ctx: typer.Context,
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR", help="Music folders. Default: those scanned before.")
    ] = None,
    deep: Annotated[
        bool | None,
        typer.Option(
            "--deep/--no-deep", help="Also listen with a pretrained encoder, now and in later scans; or stop."
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME_OR_FOLDER", help="The encoder for --deep. Repeat it for several."),
    ] = None,
    marsyas: Annotated[bool, typer.Option("--marsyas", help="Also compute the 388 Marsyas features.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Try the files that failed before again.")] = False,
    workers: Annotated[int | None, typer.Option(min=1, max=256, metavar="N", help="Default: one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Analyse on this Dask cluster.")] = None,
) -> None:
    """Index and analyse what is new or changed.

    Results are saved as they come: stop with Ctrl-C, and the next scan goes on from there. No file is changed.
    """
    from organizer.library.encoders import turn_off
    from organizer.library.scan import scan

    if deep is False and models:
        raise typer.BadParameter("--model chooses the encoder for --deep, so it cannot go with --no-deep.")
    library = open_library(ctx)
    if deep is False:
        turn_off(library)
    library.settings.scan.workers = workers or library.settings.scan.workers
    kinds = [kind for kind, asked in [("deep", deep), ("marsyas", marsyas)] if asked]
    with progress_bar("Scanning") as progress:
        report = scan(
            library,
            folders or (),
            kinds=kinds,
            models=models or (),
            retry=retry,
            scheduler=scheduler,
            progress=progress,
        )
    print_scan(report)


def print_scan(report: "ScanReport") -> None:
    passes = {"analysed" if kind == "sound" else f"analysed for --{kind}": n for kind, n in report.analysed.items()}
    counts = {"new": report.added, "moved": report.moved, "changed": report.changed, **passes}
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    say(f"Found {plural(report.files, 'music file')}: {changes or 'nothing new'}.")
    _warn([f"Cannot read {path}: {cause}" for path, cause in report.unreadable.items()], "")
    problems = [f"Not analysed: {path}: {cause}" for path, cause in sorted(report.problems.items())]
    _warn(problems, " See 'organizer list --problems'.")
    _warn(report.warnings, "")
    if report.missing:
        why = "saved over by audio that does not sound like the same recording; the new file did not get the label"
        replaced = f" ({report.replaced:,} {why})" if report.replaced else ""
        note(f"Missing: {plural(report.missing, 'track')}{replaced}. Labels are kept; see 'organizer list --missing'.")


def _warn(lines: Sequence[str], where_else: str) -> None:
    for line in islice(lines, SHOWN):
        note(line)
    if len(lines) > SHOWN:
        note(f"And {len(lines) - SHOWN:,} more.{where_else}")
