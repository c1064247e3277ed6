import os
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.options import (
    AlbumOption,
    ArtistOption,
    EncodingOption,
    PathsArgument,
    SkipUnknownOption,
    open_library,
)
from organizer.cli.output import note, note_skipped_rows, say
from organizer.genre_names import NONE
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.adopt import Adoption
    from organizer.library.labels import LabelReport

SHOWN = 8
FOLDS_SHOWN = 30


def command(
    ctx: typer.Context,
    genre: Annotated[
        str | None,
        typer.Argument(
            metavar="GENRE", help="Any name; 'Jazz; Vocal' for several, 'House > Deep House' for a sub-genre."
        ),
    ] = None,
    paths: PathsArgument = None,
    artist: ArtistOption = None,
    album: AlbumOption = None,
    none: Annotated[
        bool, typer.Option("--none", help="In place of GENRE: these are none of your genres, and get none.")
    ] = False,
    add: Annotated[bool, typer.Option("--add", help="Give the genre besides those that the tracks have.")] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let a folder, artist, album or playlist replace single tracks' labels.")
    ] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Read a sheet with the columns path,genre.")] = None,
    skip_unknown: SkipUnknownOption = False,
    encoding: EncodingOption = None,
    from_tags: Annotated[bool, typer.Option("--from-tags", help="Adopt the genres already in the files.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GENRE", help="With --from-tags: keep to this genre. Repeatable.")
    ] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all labels to a CSV file.")] = None,
) -> None:
    """Give tracks one of your genres.

    Name files or folders, or an artist or album. Labels live in the library; only 'tag --write' changes files.
    """
    if none:
        genre, paths = NONE, [*([] if genre is None else [Path(genre)]), *(paths or [])]
    if [genre is not None, csv is not None, from_tags, export is not None].count(True) != 1:
        ctx.fail("Give one of: a genre and its tracks, --csv, --from-tags, --export.")
    if genre is None and (artist is not None or album is not None):
        ctx.fail("--artist and --album go with a genre.")
    if add and (genre is None or none or replace):
        ctx.fail("--add goes with a genre, and not with --replace.")
    if replace and (from_tags or export):
        ctx.fail("--replace goes with a genre or --csv. Adopted tags never replace your own labels.")
    if (only and not from_tags) or (skip_unknown and not csv):
        ctx.fail("--only goes with --from-tags, and --skip-unknown with --csv.")
    if genre is not None and not none and _is_a_path(genre, paths or []):
        ctx.fail(f"{genre} is a path. The genre comes first, and a sheet needs --csv.")
    if genre is not None and not paths and artist is None and album is None:
        ctx.fail("Give a genre and then its tracks: files or folders, --artist or --album.")

    library = open_library(ctx)
    if genre is not None:
        from organizer.library.labels import label_paths

        print_labelled(label_paths(library, genre, paths or (), artist=artist, album=album, replace=replace, add=add))
    elif csv:
        from organizer.library.label_sheets import import_labels

        print_labelled(import_labels(library, csv, skip_unknown=skip_unknown, encoding=encoding, replace=replace))
    elif export:
        from organizer.library.label_sheets import export_labels

        say(f"Wrote {plural(export_labels(library, export), 'label')} to {export}.")
    else:
        from organizer.library.adopt import adopt_tags

        report = adopt_tags(library, only or ())
        print_labelled(report)
        _print_adoption(report.adoption)
        if not report.genres:
            note("No unlabelled file has a genre to adopt. Those that 'organizer tag' wrote do not count.")


def _is_a_path(genre: str, paths: list[Path]) -> bool:
    """Whether the genre was forgotten, as in `label Music/*`. A folder may well be named after its genre."""
    nested = "/" in genre or os.sep in genre
    return os.path.isfile(genre) or (
        nested and os.path.isdir(genre) and not all(p.is_relative_to(genre) for p in paths)
    )


def print_labelled(report: "LabelReport") -> None:
    counts = report.genres + Counter({"none of your genres": report.none})
    line = f"Labelled {plural(report.tracks, 'track')}: {_commonest(counts, 'genre')}." if counts else "No new labels."
    say(line + (f" {report.changed:,} had another label before." if report.changed else ""))
    if report.spared:
        say(f"Spared {plural(report.spared, 'track')} that you had labelled one by one. --replace would include them.")
    note_skipped_rows(report.blank_rows, "with no genre")
    note_skipped_rows(report.unknown_rows, "not in the library")


def _print_adoption(adoption: "Adoption") -> None:
    for name, spellings in islice(adoption.folded.items(), FOLDS_SHOWN):
        say(f"Folded into {name}: {'; '.join(spellings)}")
    if len(adoption.folded) > FOLDS_SHOWN:
        say(f"Folded the spellings of {plural(len(adoption.folded) - FOLDS_SHOWN, 'more genre')}.")
    if adoption.left_out:
        say(f"Left out as no genre: {_commonest(adoption.left_out, 'value')}.")
    if adoption.too_rare:
        say(f"Left out the {adoption.too_rare:,} rarest genres, since a library cannot have so many.")
    if adoption.genres:
        say("Next: 'organizer genres' proposes merges, and 'organizer list --doubtful' shows what sounds wrong.")


def _commonest(counts: Counter[str], noun: str) -> str:
    common = [f"{name} ({count:,})" for name, count in counts.most_common(SHOWN)]
    if len(counts) > SHOWN:
        common.append(f"and {plural(len(counts) - SHOWN, f'more {noun}')}")
    return ", ".join(common)
