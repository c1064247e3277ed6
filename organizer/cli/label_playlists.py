"""What `label --playlists` prints about the playlists that it read."""

from typing import TYPE_CHECKING

from organizer.cli.output import note, say
from organizer.text import plural

if TYPE_CHECKING:
    from organizer.library.label_playlists import PlaylistPreview

NOT_FOUND_SHOWN = 10


def print_playlists(preview: "PlaylistPreview") -> None:
    for old, new in preview.moved:
        say(f"Took {old} to be {new}.")
    for each in preview.playlists:
        if each.chosen:
            became = f", as {each.genre}" if each.genre and each.genre != each.name else ""
            lost = f", {len(each.not_found):,} not found" if each.not_found else ""
            say(f"  {each.name}: {plural(each.found, 'track')}{became}{lost}")
    if others := [each.name for each in preview.playlists if not each.chosen]:
        say(f"Left out {plural(len(others), 'playlist')}: {', '.join(others)}.")
    for sentence in preview.skipped:
        note(sentence)
    if lost_paths := list(dict.fromkeys(path for each in preview.playlists if each.chosen for path in each.not_found)):
        note(f"{plural(len(lost_paths), 'entry', 'entries')} not found in the library:")
        for path in lost_paths[:NOT_FOUND_SHOWN]:
            note(f"  {path}")
        if len(lost_paths) > NOT_FOUND_SHOWN:
            note(f"  and {len(lost_paths) - NOT_FOUND_SHOWN:,} more.")
