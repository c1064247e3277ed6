import os
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from organizer.cli.label_playlists import print_playlists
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

_GOES_WITH = {
    "artist": ["a genre"],
    "album": ["a genre"],
    "add": ["a genre", "--playlists"],
    "replace": ["a genre", "--csv", "--playlists"],
    "only": ["--from-tags", "--playlists"],
    "skip_unknown": ["--csv"],
    "encoding": ["--csv", "--playlists"],
    "preview": ["--playlists"],
}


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
    playlists: Annotated[
        bool,
        typer.Option("--playlists", help="The PATHs are playlists, crates or XML libraries: each list is a genre."),
    ] = False,
    preview: Annotated[bool, typer.Option("--preview", help="With --playlists: show them, and label nothing.")] = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="GENRE", help="With --from-tags or --playlists: only this. Repeatable.")
    ] = None,
    export: Annotated[Path | None, typer.Option(metavar="FILE", help="Write all labels to a CSV file.")] = None,
) -> None:
    """Give tracks one of your genres.

    Name files or folders, or an artist or album. Labels live in the library; only 'tag --write' changes files.
    """
    if none or playlists:
        genre, paths = NONE if none else None, [*([] if genre is None else [Path(genre)]), *(paths or [])]
    ways = {"a genre": genre is not None, "--csv": csv, "--from-tags": from_tags, "--playlists": playlists}
    chosen = [way for way, given in (ways | {"--export": export}).items() if given]
    if len(chosen) != 1:
        ctx.fail("Give one of: a genre and its tracks, --none, --csv, --from-tags, --playlists, --export.")
    for option, suits in _GOES_WITH.items():
        if ctx.params[option] not in (None, False, (), []) and chosen[0] not in suits:
            ctx.fail(f"--{option.replace('_', '-')} goes with {' or '.join(suits)}.")
    if add and (none or replace):
        ctx.fail("--add goes with neither --none nor --replace.")
    if playlists and not paths:
        ctx.fail("Name the playlists, or the folders that hold them.")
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
    elif playlists:
        from organizer.library.label_playlists import label_from_playlists, preview_playlists

        if preview:
            found = preview_playlists(library, paths or (), only or (), encoding=encoding)
            print_playlists(found)
            say(f"Would label {plural(found.tracks, 'track')}. Nothing has been changed.")
        else:
            done = label_from_playlists(library, paths or (), only or (), replace=replace, add=add, encoding=encoding)
            print_playlists(done.preview)
            print_labelled(done)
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
        say(f"Spared {plural(report.spared, 'track')} that you had labelled one by one. Add --replace to spare none.")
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
