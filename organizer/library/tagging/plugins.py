"""Our rules for a program that keeps genres and writes the files itself, as beets does."""

from collections.abc import Mapping, Sequence

from sqlalchemy import insert, select

from organizer.arguments import listed, track_id_list
from organizer.library.store import Library, among
from organizer.library.store.journal_schema import plugin_writes
from organizer.library.store.schema import tracks
from organizer.library.tagging.rules import Choices, GenreRules, Reason, as_read
from organizer.library.tracks import TrackFilter, list_tracks


def genres_to_set(
    library: Library,
    held: Mapping[int, Sequence[str]],
    *,
    include_unsure: bool = False,
    overwrite: bool = False,
    automatic: bool = False,
) -> dict[int, list[str] | Reason]:
    """By track id: the genres to put in place of those that the program holds, or why these stay."""
    chosen = list_tracks(library, TrackFilter(ids=track_id_list(held), missing=None))
    with library.read() as db:
        rules = GenreRules(db, library.settings, Choices(include_unsure, overwrite, automatic))
        judged = {track.id: rules.judge(track, as_read(listed(held[track.id])), may_restore=False) for track in chosen}
    return {
        id_: each if isinstance(each, Reason) else list(each.fields.values["genre"]) for id_, each in judged.items()
    }


def record_genres(library: Library, genres: Mapping[int, Sequence[str]]) -> None:
    """Count these genres of these tracks as ours: a later guess may replace them, and they are never adopted."""
    with library.write() as db:
        known = db.execute(select(tracks.c.id, tracks.c.audio_id).where(among(tracks.c.id, track_id_list(genres))))
        rows = [
            {"track_id": id_, "genre": text, "audio_id": audio_id}
            for id_, audio_id in known.all()
            if (text := as_read(listed(genres[id_])))
        ]
        if rows:
            db.execute(insert(plugin_writes).prefix_with("OR IGNORE"), rows)
