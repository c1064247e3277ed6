from pathlib import Path
from typing import Annotated

import typer

from organizer.cli.options import EncodingOption, PathsArgument, SkipUnknownOption, open_library
from organizer.cli.output import note_skipped_rows, say
from organizer.text import plural


def command(
    ctx: typer.Context,
    paths: PathsArgument = None,
    valence: Annotated[float | None, typer.Option(metavar="V", help="From -1, unpleasant, to 1, pleasant.")] = None,
    arousal: Annotated[float | None, typer.Option(metavar="A", help="From -1, quiet, to 1, lively.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the ratings of these tracks away.")] = False,
    sheet: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Read ratings from the columns path,valence,arousal.")
    ] = None,
    skip_unknown: SkipUnknownOption = False,
    encoding: EncodingOption = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all ratings to a CSV file.")] = None,
) -> None:
    """Rate the mood of a few tracks; the others get estimates."""
    rating = valence is not None or arousal is not None
    if rating + remove + (sheet is not None) + (export is not None) != 1 or bool(paths) != (rating or remove):
        ctx.fail("Give one of: PATH --valence V --arousal A; PATH --remove; --csv FILE; --export FILE.")
    if rating and None in (valence, arousal):
        ctx.fail("A rating takes both --valence and --arousal.")
    if (skip_unknown or encoding) and sheet is None:
        ctx.fail("--skip-unknown and --encoding go with --csv.")
    from organizer.library import rating_sheets, ratings

    library = open_library(ctx)
    track_ids = ratings.tracks_at(library, paths or [])
    if export is not None:
        say(f"Wrote {plural(rating_sheets.export_ratings(library, export), 'rating')} to {export}.")
    elif sheet is not None:
        count, skipped = rating_sheets.import_ratings(library, sheet, skip_unknown=skip_unknown, encoding=encoding)
        note_skipped_rows(skipped, "with no rating" + " or not in the library" * skip_unknown)
        say(f"Rated {plural(count, 'track')}. 'organizer mood' shows the estimates.")
    elif valence is not None and arousal is not None:
        count = ratings.rate_tracks(library, dict.fromkeys(track_ids, (valence, arousal)))
        say(f"Rated {plural(count, 'track')}. 'organizer mood' shows the estimates.")
    else:
        say(f"Removed {plural(ratings.unrate_tracks(library, track_ids), 'rating')}.")
