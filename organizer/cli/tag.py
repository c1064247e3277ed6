from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.list import note_no_match
from organizer.cli.options import MethodOption, open_library, with_filters
from organizer.cli.output import note, print_table, progress_bar, say, sureness
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.tagging import Plan
    from organizer.library.tagging.report import Report, Skipped
    from organizer.library.tracks import TrackFilter

# By field and the name of the reason: what is the matter, and what would include the track.
_LEFT_OUT = {
    ("genre", "UNSURE"): "the guess is unsure. More labels, or 'organizer tag --all', would include them.",
    ("genre", "THEIRS"): "the genre is somebody else's. Label the track itself, or use 'organizer tag --overwrite'.",
    ("genre", "ADOPTED"): "the label came from the file's own tag. Label the track yourself to have it written.",
    ("genre", "UNDONE"): "the last write was undone. 'organizer tag --write' would write it again.",
    ("genre", "NO_GENRE"): "the label is 'none of my genres'.",
    ("genre", "NOTHING"): "there is no label or guess, or the guess is 'none of my genres'. See 'organizer status'.",
    ("mood", "UNSURE"): "the mood is unsure. More ratings, or --all, would include them.",
    ("mood", "THEIRS"): "the file has somebody else's mood. --overwrite would replace it.",
    ("mood", "UNDONE"): "the last write of a mood was undone. 'organizer tag --mood --write' would write it again.",
    ("mood", "NOTHING"): "there is no mood. Rate the track to give it one.",
}
_PURPOSES = {"tidy": "tidied", "restore": "as before"}


@with_filters
def command(
    ctx: typer.Context,
    filter: "TrackFilter",
    write: Annotated[bool, typer.Option("--write", help="Change the files. 'organizer undo' takes it back.")] = False,
    include_unsure: Annotated[bool, typer.Option("--all", help="Unsure guesses too.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace what somebody else wrote, too.")] = False,
    mood: Annotated[bool, typer.Option("--mood", help="Moods as well as genres.")] = False,
    tidy: Annotated[bool, typer.Option("--tidy", help="Respell the files' own genres as their labels are.")] = False,
    method: MethodOption = None,
) -> None:
    """Put labels and confident guesses into the files' genre tags. Only a preview, unless --write is given."""
    from organizer.library.tagging import plan_tags, write_tags

    library = open_library(ctx)
    choices = {"include_unsure": include_unsure, "overwrite": overwrite, "mood": mood, "tidy": tidy}
    plan = plan_tags(library, filter, method=method, check_files=not write, **choices)
    if not (plan.changes or plan.left_out or plan.skipped):
        note_no_match(library, filter)
    if not write:
        print_changes(plan)
        print_preview(plan)
        return
    print_notes(plan)
    with progress_bar("Tagging") as progress:
        report = write_tags(library, plan, progress)
    print_written(plan, report)
    if report.failed:
        raise typer.Exit(3)


def print_changes(plan: "Plan") -> None:
    rows = (
        (name, getattr(change.track, f"file_{name}") or "-", value or "-", sure, change.path)
        for change in plan.changes
        for name, value in change.values.items()
        for sure in ["-" if name == "mood" else _PURPOSES.get(change.purpose) or sureness(change.track)]
    )
    print_table(["tag", "now", "new", "sure", "path"], rows)


def print_preview(plan: "Plan") -> None:
    print_skipped(plan.skipped)
    print_notes(plan)
    if plan.changes:
        say(f"Would tag {plural(len(plan.changes), 'file')}. Nothing has been changed: add --write to do it.")
    else:
        say("Nothing to write.")
    _print_left_out(plan, len(plan.skipped))


def print_notes(plan: "Plan") -> None:
    for sentence in plan.notes:
        note(sentence)


def print_written(plan: "Plan", report: "Report") -> None:
    print_skipped(report.skipped)
    if report.changed:
        say(f"Tagged {plural(report.changed, 'file')}. 'organizer undo' takes that back.")
    else:
        say("No file was changed.")
    _print_left_out(plan, len(report.skipped))


def print_skipped(skipped: Sequence["Skipped"]) -> None:
    for each in skipped:
        note(f"{'Failed' if each.failed else 'Skipped'}: {each.path}: {each.reason}")


def _print_left_out(plan: "Plan", skipped: int) -> None:
    counts = {(name, reason.name): count for (name, reason), count in plan.left_out.items()}
    for name in ("genre", "mood"):
        if count := counts.get((name, "UP_TO_DATE")):
            say(f"Already with the right {name}: {plural(count, 'file')}.")
    for key, explanation in _LEFT_OUT.items():
        if key in counts:
            say(f"Left out {counts[key]:,}: {explanation}")
    if plan.untidy:
        say(f"{plural(plan.untidy, 'file')} could get the label's spelling of the genre: see 'organizer tag --tidy'.")
    if skipped:
        say(f"Left out {skipped:,}: the file cannot be written safely; each is named with its cause.")
