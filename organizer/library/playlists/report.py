"""What an export did."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from organizer.library.playlists.selection import Playlist
    from organizer.library.tagging.report import Skipped


@dataclass
class Export:
    # The folder, or the address of the server.
    folder: str
    # The number of entries in each playlist, by its file name or else its name.
    written: dict[str, int] = field(default_factory=dict)
    # How many different tracks they hold, and how many of those are in Unsorted.
    tracks: int = 0
    unsorted: int = 0
    # Tracks that only an unsure guess would have put into one of the playlists, and that are in none.
    unsure: int = 0
    # False if the destination was up to date already.
    changed: bool = False
    removed: list[str] = field(default_factory=list)
    # Playlists with a name that we wanted, which somebody else made or edited.
    spared: list[str] = field(default_factory=list)
    skipped: list["Skipped"] = field(default_factory=list)
    # Entries that VLC would not find, since it reads their paths as addresses.
    misread_by_vlc: int = 0
    # Of an export that was refreshed with others: why it failed.
    error: str | None = None
    # Its number among the remembered exports.
    id: int | None = None

    def count(self, playlists: Sequence["Playlist"], held: Collection[int]) -> None:
        """Set the numbers of tracks, given the ids of those that the destination can hold."""
        self.tracks = len(held)
        self.unsorted = sum(id_ in held for playlist in playlists if playlist.is_rest for id_ in playlist.ids)


def skipped(path: str, reason: str) -> "Skipped":
    # Imported late, as it brings the tag editors with it, which take longer to load than a small export to run.
    from organizer.library.tagging.report import Skipped

    return Skipped(path, reason)
