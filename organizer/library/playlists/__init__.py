"""Export playlists to a folder or a server, and refresh the exports that the library remembers.

`selection` decides what is in the playlists. `m3u`, `rekordbox`, `serato` and `subsonic` are the destinations.
"""

import os
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select

from organizer.arguments import public
from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists import m3u, moves, own, rekordbox, remembered, serato, styles
from organizer.library.playlists.entries import read_entries, read_rows
from organizer.library.playlists.folder import Folder
from organizer.library.playlists.remembered import RememberedExport, exports_to, list_exports
from organizer.library.playlists.report import Export
from organizer.library.playlists.selection import By, Chosen, Selection, choose
from organizer.library.store import Library
from organizer.library.store.schema import tracks
from organizer.library.tracks import Track
from organizer.settings import PlaylistSettings

_LOCK_SECONDS = 60


@public
def export_playlists(
    library: Library,
    folder: AnyPath,
    *,
    by: By = "genre",
    selection: Selection | None = None,
    style: PlaylistSettings | None = None,
    method: str | None = None,
    remember: bool = True,
) -> Export:
    """Write a playlist for each genre or mood into a folder, surest tracks first.

    By default a playlist holds labels and sure guesses, and the other tracks go to one called Unsorted.
    `style` has the format and the kind of paths; see `styles.style_for` for its default.
    """
    moves.follow_moves(library)
    style = styles.checked(style) if style is not None else styles.style_for(library, folder)
    selection = _checked(selection)
    if selection.include_unsure is None and style.confident != library.settings.playlists.confident:
        selection.include_unsure = not style.confident
    return _start(library, _to_folder(library, styles.absolute(folder), by, selection, method, style), remember)


@public
def push_playlists(
    library: Library,
    url: str,
    user: str,
    password: str | None = None,
    *,
    by: By = "genre",
    selection: Selection | None = None,
    method: str | None = None,
    remember: bool = True,
) -> Export:
    """As `export_playlists`, to a Subsonic server. The password defaults to ORGANIZER_SUBSONIC_PASSWORD."""
    from organizer.library.playlists.subsonic_client import server_address

    if not isinstance(user, str) or not user:
        raise OrganizerError("Name the user on the server whose playlists they will be.")
    export = RememberedExport(server_address(url), by, _checked(selection), method, user=user)
    return _start(library, export, remember, password)


@public
def refresh_exports(
    library: Library, *, folder: AnyPath | None = None, mood: bool = False, method: str | None = None
) -> list[Export]:
    """Bring every remembered export up to date. One that fails has its `error` set, and stops no other.

    `folder` gets playlists by genre, and with `mood` by mood too, in the style of those that it has already.
    `method` counts for the exports that were made without one.
    """
    moves.follow_moves(library)
    reports = []

    def attempt(export: RememberedExport, *, asked_for: bool) -> None:
        try:
            # Making the folder would put the playlists where an unplugged disk belongs.
            if export.style and not asked_for and not os.path.isdir(export.destination):
                raise OrganizerError("The folder is not there. Is its disk connected?")
            report = _carry_out(library, replace(export, method=export.method or method))
            if asked_for and report.written:
                export.id = remembered.remember(library, export)
        except OrganizerError as error:
            report = Export(export.destination, error=str(error))
        reports.append(replace(report, id=export.id))

    splits: list[By] = ["genre", "mood"] if mood else ["genre"]
    for by in splits if folder is not None else ():
        attempt(_as_before(library, styles.absolute(folder or ""), by), asked_for=True)
    done = {report.id for report in reports}
    for export in list_exports(library):
        if export.id not in done:
            attempt(export, asked_for=False)
    return reports


def _as_before(library: Library, folder: str, by: By) -> RememberedExport:
    """The export to a folder named without options. It keeps those that it had, or else follows the settings."""
    places = dict.fromkeys([folder, serato.crate_folder(folder)])
    found = [each for place in places for each in exports_to(library, place)]
    earlier = [each for each in found if each.by == by and each.selection.name is None]
    if with_options := [each for each in earlier if not each.plain]:
        return with_options[0]
    style = styles.style_for(library, folder)
    if not earlier:
        # Playlists by genre show how to write those by mood, and those of an old library how to go on.
        held = [each.style for each in found if each.style] or list(styles.styles_in(library, folder).values())
        style = next((each for each in held if each != PlaylistSettings()), style)
    export = _to_folder(library, folder, by, Selection(), None, style)
    return replace(export, id=next((each.id for each in earlier if each.kind == export.kind), None))


def _to_folder(
    library: Library, folder: str, by: By, selection: Selection, method: str | None, style: PlaylistSettings
) -> RememberedExport:
    settings = styles.checked(library.settings.playlists)
    plain = replace(style, confident=settings.confident) == settings and selection == Selection() and not method
    destination = serato.crate_folder(folder) if style.format == "serato" else folder
    # The selection alone says whether unsure guesses count.
    style = replace(style, confident=PlaylistSettings.confident)
    return RememberedExport(destination, by, selection, method, style, plain=plain)


@public
def write_playlist(library: Library, path: AnyPath, tracks: Iterable[Track]) -> m3u.Rendered:
    """Write any tracks as one M3U playlist, with paths as in the settings. A file is replaced only if it is ours."""
    parent, name = os.path.split(styles.absolute(path))
    playlist = m3u.render(tracks, parent, library.settings.playlists)
    with library.job_lock("playlists", wait=_LOCK_SECONDS):
        folder = Folder(library, Export(parent), "single")
        if os.path.lexists(os.path.join(parent, name)) and name not in folder.ours:
            raise OrganizerError(f"{path} exists, and is not a playlist that we made. Choose another name.")
        folder.write({name: playlist.content})
    return playlist


def _checked(selection: Selection | None) -> Selection:
    return (selection or Selection()).checked()


def _start(library: Library, export: RememberedExport, remember: bool, password: str | None = None) -> Export:
    """Carry out an export that the user has just asked for."""
    others = [each for each in exports_to(library, export.destination) if each.user == export.user]
    conditions = export.selection.conditions()
    if conditions and any(each.kind == export.kind and not each.selection.conditions() for each in others):
        # A few tracks must not take the place of the whole library's playlists, so they get one of their own.
        export.selection.name = export.selection.name or ", ".join(conditions)
    export.id = next((each.id for each in others if each.kind == export.kind), None)
    report = _carry_out(library, export, password)
    if remember and (report.written or export.id):
        report.id = remembered.remember(library, export)
        for each in _sharing_a_file(library, export):
            remembered.remember(library, replace(each, style=export.style))
    return report


def _sharing_a_file(library: Library, export: RememberedExport) -> list[RememberedExport]:
    """Rekordbox reads one XML file only, so the one in a folder holds all the exports to there."""
    found = exports_to(library, export.destination) if export.format == "rekordbox" else []
    return [each for each in found if each.format == "rekordbox" and each.kind != export.kind]


def _choose(library: Library, export: RememberedExport) -> Chosen:
    asked = export.selection.include_unsure
    include_unsure = not library.settings.playlists.confident if asked is None else asked
    return choose(library, export.by, export.selection, include_unsure=include_unsure, method=export.method)


@public
def _carry_out(library: Library, export: RememberedExport, password: str | None = None) -> Export:
    report = Export(export.destination)
    with library.read() as db:
        if db.scalar(select(tracks.c.id).where(~tracks.c.missing).limit(1)) is None:
            return report  # An unmounted share is no reason to take the playlists away.
    chosen = _choose(library, export)
    report.unsure = chosen.unsure
    if export.style is None:
        from organizer.library.playlists.subsonic import push

        with library.job_lock("subsonic", wait=_LOCK_SECONDS):
            push(library, export, chosen.playlists, password, report)
    else:
        with library.job_lock("playlists", wait=_LOCK_SECONDS):
            _write_files(library, export, export.style, chosen, report)
    if report.changed:
        own.record_playlists(library, chosen)
    return report


def _write_files(
    library: Library, export: RememberedExport, style: PlaylistSettings, chosen: Chosen, report: Export
) -> None:
    parts = {export.kind: chosen} | {each.kind: _choose(library, each) for each in _sharing_a_file(library, export)}
    playlists = [playlist for kind in sorted(parts) for playlist in parts[kind].playlists]
    ids = set().union(*(playlist.ids for playlist in playlists))
    if style.format == "rekordbox":
        folder = Folder(library, report, "rekordbox")
        genres = {id_: name for part in parts.values() for id_, name in part.sure_genres().items()}
        rekordbox.write_xml(folder, playlists, read_entries(library, ids), style, genres)
    elif style.format == "serato":
        folder = Folder(library, report, export.kind, serato.fingerprints)
        serato.write_crates(folder, playlists, read_entries(library, ids), style)
    else:
        folder = Folder(library, report, export.kind)
        m3u.write_lists(folder, playlists, read_rows(library, ids, m3u.COLUMNS), style)
    if report.skipped and not report.written:
        if style.relative_to:
            raise OrganizerError(f"No track lies within {style.relative_to}, so no path can be relative to it.")
        raise OrganizerError(f"No track can be exported: {report.skipped[0].path} {report.skipped[0].reason}.")
    folder.save()
