import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import AlbumOption, ArtistOption, PathsArgument, SkipUnknownOption, open_library
from organizer.cli.output import note, note_skipped_rows, say
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.labels import LabelReport

SHOWN = 8


def command(
    ctx: typer.Context,
    genre: Annotated[str | None, typer.Argument(metavar="GENRE", help="Any name you like.")] = None,
    paths: PathsArgument = None,
    artist: ArtistOption = None,
    album: AlbumOption = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Read a sheet with the columns path,genre.")] = None,
    skip_unknown: SkipUnknownOption = False,
    from_tags: Annotated[bool, typer.Option("--from-tags", help="Adopt the genres already in the files.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GENRE", help="With --from-tags: keep to this genre. Repeatable.")
    ] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all labels to a CSV file.")] = None,
) -> None:
    """Give tracks one of your genres.

    Name files or folders, or an artist or album. Labels live in the library; only 'tag --write' changes files.
    """
    if [genre is not None, csv is not None, from_tags, export is not None].count(True) != 1:
        ctx.fail("Give one of: a genre and its tracks, --csv, --from-tags, --export.")
    if genre is None and (artist is not None or album is not None):
        ctx.fail("--artist and --album go with a genre.")
    if (only and not from_tags) or (skip_unknown and not csv):
        ctx.fail("--only goes with --from-tags, and --skip-unknown with --csv.")
    if genre is not None and _is_a_path(genre, paths or []):
        ctx.fail(f"{genre} is a path. The genre comes first, and a sheet needs --csv.")
    if genre is not None and not paths and artist is None and album is None:
        ctx.fail("Give a genre and then its tracks: files or folders, --artist or --album.")

    library = open_library(ctx)
    if genre is not None:
        from organizer.library.labels import label_paths

        print_labelled(label_paths(library, genre, paths or (), artist=artist, album=album))
    elif csv:
        from organizer.library.label_sheets import import_labels

        print_labelled(import_labels(library, csv, skip_unknown=skip_unknown))
    elif export:
        from organizer.library.label_sheets import export_labels

        say(f"Wrote {plural(export_labels(library, export), 'label')} to {export}.")
    else:
        from organizer.library.adopt import adopt_tags

        report = adopt_tags(library, only or ())
        print_labelled(report)
        if not report.genres:
            note("No unlabelled file has a genre to adopt. Those that 'organizer tag' wrote do not count.")


def _is_a_path(genre: str, paths: list[Path]) -> bool:
    """Whether the genre was forgotten, as in `label Music/*`. A folder may well be named after its genre."""
    nested = "/" in genre or os.sep in genre
    return os.path.isfile(genre) or (
        nested and os.path.isdir(genre) and not all(p.is_relative_to(genre) for p in paths)
    )


def print_labelled(report: "LabelReport") -> None:
    common = [f"{name} ({count:,})" for name, count in report.genres.most_common(SHOWN)]
    if len(report.genres) > SHOWN:
        common.append(f"and {plural(len(report.genres) - SHOWN, 'more genre')}")
    line = f"Labelled {plural(report.genres.total(), 'track')}: {', '.join(common)}." if common else "No new labels."
    say(line + (f" {report.changed:,} had another label before." if report.changed else ""))
    note_skipped_rows(report.blank_rows, "with no genre")
    note_skipped_rows(report.unknown_rows, "not in the library")
