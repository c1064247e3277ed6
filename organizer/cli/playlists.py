import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from organizer.cli.options import MethodOption, open_library, with_filters
from organizer.cli.output import note, print_table, say
from organizer.cli.tag import print_skipped
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.playlists.report import Export
    from organizer.library.store import Library
    from organizer.library.tracks import TrackFilter

SKIPPED_SHOWN = 20


@with_filters
def command(
    ctx: typer.Context,
    folder: Annotated[
        Path | None, typer.Argument(metavar="OUT", file_okay=False, help="The folder for the playlists.")
    ] = None,
    *,
    filter: "TrackFilter",
    include_unsure: Annotated[
        bool, typer.Option("--all", help="Put unsure guesses with their genres, and not into Unsorted.")
    ] = False,
    word: Annotated[str | None, typer.Option(metavar="MOOD", help="Only this mood, such as Calm.")] = None,
    valence: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="Only tracks this pleasant, within -1:1.")
    ] = None,
    arousal: Annotated[
        str | None, typer.Option(metavar="LOW:HIGH", help="Only tracks this lively, within -1:1.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, metavar="N", help="At most N tracks in each playlist.")
    ] = None,
    order: Annotated[
        Literal["path", "artist", "title", "genre", "least-sure", "surest"] | None,
        typer.Option(help="What comes first. Default: surest."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="One playlist of this name, not one per genre.")
    ] = None,
    mood: Annotated[bool, typer.Option("--mood", help="One per mood, in place of one per genre.")] = False,
    format: Annotated[
        Literal["m3u8", "m3u", "rekordbox", "serato"] | None, typer.Option(help="Default: m3u8. MPD wants m3u.")
    ] = None,
    path_kind: Annotated[
        Literal["relative", "absolute", "uri"] | None,
        typer.Option("--paths", help="Default: relative to the playlist. uri is for VLC."),
    ] = None,
    relative_to: Annotated[
        str | None, typer.Option(metavar="DIR", help="Paths relative to this folder: for MPD, its music folder.")
    ] = None,
    prefix: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the player calls the folder of --relative-to.")
    ] = None,
    subsonic: Annotated[
        str | None,
        typer.Option(metavar="URL", help="In place of OUT: this server. Password: ORGANIZER_SUBSONIC_PASSWORD."),
    ] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="With --subsonic: your name there.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Do not remember this export for 'run' to refresh.")] = False,
    forget: Annotated[
        str | None, typer.Option(metavar="WHICH", help="Stop refreshing an export: its number, folder or server.")
    ] = None,
    method: MethodOption = None,
) -> None:
    """Export playlists to a folder, a DJ program or a server.

    Each genre gets one with its labels and sure guesses, and the other tracks go to Unsorted. Playlists that you made
    or edited are never touched. The library remembers the export, and 'organizer run' refreshes it.
    """
    from organizer.library.playlists import export_playlists
    from organizer.library.playlists.selection import Selection
    from organizer.library.playlists.styles import style_for

    if forget is not None:
        if folder or subsonic:
            ctx.fail("--forget goes alone.")
        return _forget(open_library(ctx), forget)
    if (subsonic is None) != (user is None):
        ctx.fail("--subsonic and --user go together.")
    if subsonic is not None and (format or path_kind or relative_to or prefix):
        ctx.fail("--format, --paths, --relative-to and --prefix are for a folder, not for --subsonic.")
    if include_unsure and filter.confident:
        ctx.fail("Give --all or --confident, not both.")
    if subsonic is not None and folder:
        # With no folder to write to, the first path is one of the filter's.
        filter.paths = [folder, *filter.paths]

    ranges = _range(ctx, "--valence", valence), _range(ctx, "--arousal", arousal)
    unsure = True if include_unsure else False if filter.confident else None
    selection = Selection(replace(filter, limit=limit, order=order), word, *ranges, name, unsure)
    options: dict[str, Any] = {"by": "mood" if mood else "genre", "selection": selection, "method": method}
    if subsonic is not None and user is not None:
        export = _push(library := open_library(ctx), subsonic, user, remember=not once, **options)
    elif folder:
        library = open_library(ctx)
        style = style_for(library, folder, format=format, paths=path_kind, relative_to=relative_to, prefix=prefix)
        export = export_playlists(library, folder, style=style, remember=not once, **options)
    else:
        ctx.fail("Give the folder OUT, or a server with --subsonic. 'organizer status' lists the remembered exports.")
    print_table(["tracks", "playlist"], ((count, title) for title, count in export.written.items()))
    print_export(export)
    if unsure is None and export.written and not library.settings.playlists.confident:
        say("Unsure guesses are included, since your settings say 'confident: false'. Delete that to keep them apart.")
    if export.misread_by_vlc:
        tracks = plural(export.misread_by_vlc, "track")
        say(f"VLC will not find {tracks} with #, ? or % in the path. For VLC, export with --paths uri.")
    if export.id:
        say(f"'organizer run' keeps this up to date, until 'organizer playlists --forget {export.id}'.")
    return None


def _range(ctx: typer.Context, option: str, text: str | None) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        low, high = text.split(":")
        return float(low or -1), float(high or 1)
    except ValueError:
        ctx.fail(f"{option} takes a range, such as 0.2:1 or -1:0.")


def _push(library: "Library", url: str, user: str, **options: Any) -> "Export":
    from organizer.library.playlists import push_playlists
    from organizer.library.playlists.subsonic import NoPassword

    try:
        return push_playlists(library, url, user, **options)
    except NoPassword:
        if not sys.stdin.isatty():
            raise
    return push_playlists(library, url, user, typer.prompt(f"Password of {user}", hide_input=True), **options)


def _forget(library: "Library", which: str) -> None:
    from organizer.library.playlists.remembered import forget_export

    for export in forget_export(library, which):
        say(f"Forgot {export.summary}. Its playlists stay as they are.")


def print_export(export: "Export", *, with_remarks: bool = True) -> None:
    """The remarks are about tracks that were left out and names that were taken."""
    if export.error:
        way_out = f" To give it up: organizer playlists --forget {export.id}" if export.id else ""
        note(f"Failed: the export to {export.folder}: {export.error}{way_out}")
        return
    if with_remarks:
        print_skipped(export.skipped[:SKIPPED_SHOWN])
        if len(export.skipped) > SKIPPED_SHOWN:
            note(f"And {len(export.skipped) - SKIPPED_SHOWN:,} more skipped.")
        for name in export.spared:
            note(f"Kept {name}, which somebody else made or edited. Ours has a number after its name.")
    if export.written:
        counts = f"{plural(len(export.written), 'playlist')} with {plural(export.tracks, 'track')}"
        say(f"{counts} in {export.folder}{'' if export.changed else ', unchanged'}.")
    else:
        say("No playlists, since there is no track to put in one. 'organizer status' tells the next step.")
    if export.unsorted:
        say(f"Unsorted, for want of a sure guess: {export.unsorted:,}. 'playlists --all' would sort them all the same.")
    if export.unsure:
        say(f"Left out {export.unsure:,} that match only by an unsure guess. 'playlists --all' would include them.")
    if export.removed:
        say(f"Removed {plural(len(export.removed), 'playlist')} from an earlier export: {', '.join(export.removed)}.")
