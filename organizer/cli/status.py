from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from organizer.cli.options import JsonOption, MethodOption, open_library
from organizer.cli.output import print_json, say
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.status import Status
    from organizer.library.store import Library

DOUBTS_SHOWN = 10


def command(ctx: typer.Context, method: MethodOption = None, as_json: JsonOption = False) -> None:
    """Show the state of the library and the next step."""
    from organizer.library.playlists.remembered import list_exports
    from organizer.library.status import library_status

    library = open_library(ctx)
    status = library_status(library, method)
    config, exports = ctx.obj.config_path(), list_exports(library)
    step = next_step(status) + _offer_deep(library, status)
    if as_json:
        print_json(
            {
                "library": str(library.path),
                "config": str(config),
                **asdict(status),
                "exports": [each.as_json() for each in exports],
                "next": step,
            }
        )
        return
    _line("Library", library.path)
    _line("Settings", config if config.exists() else f"the defaults (no file at {config})")
    for number, folder in enumerate(status.folders):
        _line("" if number else "Folders", folder)
    _line("Tracks", f"{status.tracks:,}, of which {status.analysed:,} analysed")
    if status.problems:
        _line("", f"{status.problems:,} could not be: organizer list --problems")
    if status.missing:
        _line("", f"{status.missing:,} more missing: organizer list --missing")
    print_learning(status)
    if status.ratings:
        _line("Ratings", f"{status.ratings:,}")
    for number, export in enumerate(exports):
        _line("" if number else "Exports", f"{export.id}. {export.summary}")
    say()
    say(f"Next: {step}")


def print_learning(status: "Status") -> None:
    with_genre = status.labelled - status.none
    others = f", and {status.none:,} in none of them" * bool(status.none)
    _line("Labels", f"{with_genre:,} in {plural(len(status.labels), 'genre')}{others}" if status.labelled else "none")
    _line("Guesses", status.needs or f"{status.confident:,} confident, {status.unsure:,} unsure")
    if status.outlook:
        for sentence in filter(None, [status.outlook.warning, *status.outlook.summary]):
            _line("", sentence)
    if status.accuracy and status.confident + status.unsure:
        low, estimate, high = status.accuracy
        _line(
            "Accuracy", f"about {estimate:.0%} of all guesses (likely {low:.0%} to {high:.0%}), judged by your labels"
        )
    for number, doubt in enumerate(status.doubts[:DOUBTS_SHOWN]):
        _line("" if number else "Doubtful", f"labelled {doubt.label}, sounds like {doubt.guess}: {doubt.path}")
    if len(status.doubts) > DOUBTS_SHOWN:
        _line("", f"and {len(status.doubts) - DOUBTS_SHOWN:,} more: organizer list --doubtful")


def next_step(status: "Status") -> str:
    if not status.tracks:
        if status.missing:
            return "all files are missing. Connect their disk, or scan the place they moved to."
        return "add your music with 'organizer scan DIR', or try 'organizer demo'."
    if status.analysed + status.problems < status.tracks:
        return "the settings or the program have changed since the analysis. Run 'organizer scan'."
    if not status.analysed:
        return "see why nothing could be analysed with 'organizer list --problems'."
    if status.needs:
        adopt = ", or adopt the genres in your files with 'organizer label --from-tags'" * bool(status.with_file_genre)
        return f"label a few tracks of each genre with 'organizer serve' or 'organizer label GENRE PATH'{adopt}."
    if status.outlook and not status.outlook.covered:
        return "label the tracks that 'organizer suggest' lists, or answer on the page with 'organizer serve'."
    if status.unsure > status.confident and not (status.outlook and status.outlook.enough and status.confident):
        return "more labels make more guesses confident. 'organizer suggest' picks the tracks that help most."
    return "preview the tags with 'organizer tag', or export with 'organizer playlists OUT'."


def _offer_deep(library: "Library", status: "Status") -> str:
    """Where labels are missing, they help more than an encoder would."""
    if not (status.outlook and status.outlook.covered and status.unsure > status.confident):
        return ""
    from organizer.library.encoders import deep_status

    deep = deep_status(library)
    if deep.on or "deep" not in library.settings.learn.measures:
        return ""
    minutes, download = plural(max(1, round(deep.seconds / 60)), "minute"), " and a download" * bool(deep.downloads)
    return f" 'organizer scan --deep' makes more guesses sure, for about {minutes} of analysis{download}."


def _line(title: str, text: object) -> None:
    say(f"{title:<10}{text}")
