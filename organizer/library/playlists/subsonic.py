"""Playlists on a Subsonic server. Only those that we made are ever changed or deleted.

Each step is recorded in the library before it is taken, so a push that is cut off anywhere is finished by the next.
"""

import json
import os
import secrets
from dataclasses import asdict, dataclass

from organizer.errors import OrganizerError
from organizer.library.playlists.entries import read_entries
from organizer.library.playlists.names import Namer, one_line
from organizer.library.playlists.remembered import RememberedExport
from organizer.library.playlists.report import Export, skipped
from organizer.library.playlists.selection import Playlist
from organizer.library.playlists.subsonic_client import Item, Server
from organizer.library.playlists.subsonic_match import from_song, from_track, match
from organizer.library.store import Library
from organizer.library.store.export_schema import server_playlists

PASSWORD_VARIABLE = "ORGANIZER_SUBSONIC_PASSWORD"
COMMENT = "Kept up to date by genre-organizer. Rename it to make it your own."


class NoPassword(OrganizerError):
    """None was given, and none is in the environment."""


@dataclass
class _Ours:
    """A row of the table `server_playlists`."""

    name: str
    draft: str
    remote_id: str | None
    songs: list[str]
    complete: bool


def push(
    library: Library, export: RememberedExport, playlists: list[Playlist], password: str | None, report: Export
) -> None:
    password = password or os.environ.get(f"{PASSWORD_VARIABLE}_{export.id}") or os.environ.get(PASSWORD_VARIABLE)
    if not password:
        raise NoPassword(f"Put the password for {export.destination} into the variable {PASSWORD_VARIABLE}.")
    # Also the tracks that are in no playlist: a song may be theirs, and not a look-alike's.
    entries = read_entries(library, None)
    with Server(export.destination, export.user or "", password) as server:
        song_of, ambiguous = match(map(from_track, entries), map(from_song, server.songs()))
        wanted = set().union(*(playlist.ids for playlist in playlists))
        report.count(playlists, wanted & song_of.keys())
        if wanted and not report.tracks:
            # It may be in the middle of a scan, which is no reason to take the playlists away.
            raise OrganizerError(f"None of the tracks could be found on {server.address}. Has it scanned this music?")
        for entry in entries:
            if entry.id in wanted and entry.id not in song_of:
                cause = "cannot be told from another track on" if entry.id in ambiguous else "was not found on"
                report.skipped.append(skipped(entry.path, f"{cause} the server"))
        contents = [(each.name, [song_of[id_] for id_ in each.ids if id_ in song_of]) for each in playlists]
        _Push(library, server, export.kind, report).run(contents)


class _Push:
    def __init__(self, library: Library, server: Server, kind: str, report: Export) -> None:
        self.library, self.server, self.report = library, server, report
        self.key = {"server": server.address, "user": server.user, "kind": kind}

    def run(self, contents: list[tuple[str, list[str]]]) -> None:
        remote = {each["id"]: each for each in self.server.playlists()}
        ours = self._still_ours(remote)
        our_ids = {each.remote_id for each in ours.values()}
        namer = Namer(str(each.get("name")) for id_, each in remote.items() if id_ not in our_ids)
        named = {namer.take(one_line(title)): songs for title, songs in contents}
        wanted = {name: songs for name, songs in named.items() if songs}
        self.report.spared = namer.spared

        ours |= self._create([name for name in wanted if name not in ours])
        stale = [
            name
            for name, songs in wanted.items()
            if not ours[name].complete or ours[name].songs != songs or _differs(remote[ours[name].remote_id], songs)
        ]
        for name in stale:
            self._fill(ours[name], wanted[name])
        for name in sorted(ours.keys() - named.keys()):
            self.server.call("deletePlaylist", id=ours[name].remote_id)
            self._forget(name)
            self.report.removed.append(name)
        if stale:
            self._confirm([ours[name] for name in stale], wanted)
        self.report.written = {name: len(songs) for name, songs in wanted.items()}
        self.report.changed = bool(stale or self.report.removed)

    def _still_ours(self, remote: dict[str, Item]) -> dict[str, _Ours]:
        """By name. One that the user has renamed, or added songs to, is theirs from now on."""
        with self.library.read() as db:
            rows = db.execute(server_playlists.select().filter_by(**self.key)).all()
        id_of = {each.get("name"): id_ for id_, each in remote.items()}
        found = {}
        for row in rows:
            ours = _Ours(
                row.name, row.draft, row.remote_id or id_of.get(row.draft), json.loads(row.songs), row.complete
            )
            there = remote.get(ours.remote_id or "")
            if there and there.get("name") in (ours.name, ours.draft) and not self._was_added_to(there, ours):
                found[ours.name] = ours
            else:
                self._forget(ours.name)
        return found

    def _was_added_to(self, there: Item, ours: _Ours) -> bool:
        # Fetching every playlist each time would double the time of a push.
        if not _differs(there, ours.songs):
            return False
        entries = self.server.items("getPlaylist", "playlist", "entry", id=there["id"])
        return not {each["id"] for each in entries} <= set(ours.songs)

    def _create(self, names: list[str]) -> dict[str, _Ours]:
        """Make empty playlists under draft names.

        Not every server says which id it gave, and any answer can get lost. A name that nobody else would choose
        finds the playlist again without the risk of taking a namesake.
        """
        made = {name: _Ours(name, f"New playlist {secrets.token_hex(4)}", None, [], False) for name in names}
        for ours in made.values():
            self._record(ours)
            self.server.call("createPlaylist", name=ours.draft)
        id_of = {each.get("name"): each["id"] for each in self.server.playlists()} if made else {}
        for ours in made.values():
            if ours.draft not in id_of:
                raise OrganizerError(f"{self.server.address} did not create the playlist '{ours.name}'.")
            ours.remote_id = id_of[ours.draft]
        return made

    def _fill(self, ours: _Ours, songs: list[str]) -> None:
        # Until it is complete, it may hold any of the old and the new songs.
        ours.songs, ours.complete = list(dict.fromkeys([*ours.songs, *songs])), False
        self._record(ours)
        step = self.server.ids_at_once
        # With an id, createPlaylist replaces the songs.
        self.server.call("createPlaylist", playlistId=ours.remote_id, songId=songs[:step])
        for start in range(step, len(songs), step):
            self.server.call("updatePlaylist", playlistId=ours.remote_id, songIdToAdd=songs[start : start + step])
        self.server.call("updatePlaylist", playlistId=ours.remote_id, name=ours.name, comment=COMMENT)

    def _confirm(self, filled: list[_Ours], wanted: dict[str, list[str]]) -> None:
        """A server may say "ok" to a change that it did not make."""
        remote = {each["id"]: each for each in self.server.playlists()}
        for ours in filled:
            there = remote.get(ours.remote_id or "")
            if there is None or _differs(there, wanted[ours.name]):
                raise OrganizerError(f"{self.server.address} did not store the playlist '{ours.name}' as it was sent.")
            # A server may shorten or escape a name, which must not pass for the user's renaming.
            ours.draft, ours.songs, ours.complete = str(there.get("name")), wanted[ours.name], True
            self._record(ours)

    def _record(self, ours: _Ours) -> None:
        row = self.key | asdict(ours) | {"songs": json.dumps(ours.songs)}
        with self.library.write() as db:
            db.execute(server_playlists.insert().prefix_with("OR REPLACE").values(row))

    def _forget(self, name: str) -> None:
        with self.library.write() as db:
            db.execute(server_playlists.delete().filter_by(**self.key, name=name))


def _differs(there: Item, songs: list[str]) -> bool:
    return str(there.get("songCount", len(songs))) != str(len(songs))
