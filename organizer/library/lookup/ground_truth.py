"""The tracks whose genre or mood is known, for experiments: from labels, ratings, folder names or a sheet."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import select

from organizer.errors import OrganizerError
from organizer.genre_names import NONE
from organizer.library.lookup.paths import AnyPath, at_or_under, spellings
from organizer.library.lookup.sheets import locate_rows, resolve_overlaps, sheet_folder
from organizer.library.store import Library, among
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.label_table import stored_labels
from organizer.library.store.schema import labels, ratings, tracks
from organizer.sheets import Row, Sheet
from organizer.text import fold


class Truth(NamedTuple):
    value: Any  # A label as it is typed, such as "Jazz; House > Deep House" or "-"; or (valence, arousal).
    artist: str | None


def truth_in_library(library: Library, *, mood: bool) -> dict[int, Truth]:
    with library.read() as db:
        if mood:
            rows = db.execute(select(tracks.c.id, tracks.c.artist, ratings.c.valence, ratings.c.arousal).join(ratings))
            return {row.id: Truth((row.valence, row.arousal), row.artist) for row in rows}
        tree = GenreTree(db)
        names = {id_: tree.full_name(id_) for id_ in tree.by_id}
        artists = dict(db.execute(select(tracks.c.id, tracks.c.artist).join(labels)).all())
        return {
            id_: Truth("; ".join(names[genre] for genre in label.genre_ids) or NONE, artists[id_])
            for id_, label in stored_labels(db).items()
        }


def truth_in_folders(library: Library, folder: AnyPath) -> dict[int, Truth]:
    """GENRE/track or GENRE/ARTIST/.../track below a scanned folder. An artist in the tags comes first."""
    answers = {}
    with library.read() as db:
        for root in spellings(folder):
            for row in db.execute(select(*tracks.c["id", "path", "artist"]).where(at_or_under(root))):
                if above := Path(os.fsdecode(row.path)).relative_to(root).parts[:-1]:
                    answers[row.id] = Truth(above[0], row.artist or (above[1] if len(above) > 1 else None))
    return answers


def truth_in_sheet(library: Library, sheet: Sheet, *, mood: bool) -> dict[int, Truth]:
    """An artist in the sheet comes before the one in the tags."""

    def parse(row: Row) -> Any:
        return (row.number("valence"), row.number("arousal")) if mood else fold(row["genre"])

    with library.read() as db:
        chosen = resolve_overlaps(sheet, locate_rows(db, sheet, parse))
        tagged = {row.id: row.artist for row in db.execute(select(tracks.c.id, tracks.c.artist))}
    return {
        id_: Truth(value if mood else row["genre"], row["artist"] or tagged[id_])
        for id_, (row, _, value) in chosen.items()
    }


def folder_of_sheet(sheet: Sheet) -> str:
    """The innermost folder that holds all the files which the sheet names."""
    places = (os.path.abspath(os.path.join(sheet_folder(sheet), os.path.expanduser(row["path"]))) for row in sheet.rows)
    folders = {place if os.path.isdir(place) else os.path.dirname(place) for place in places if os.path.exists(place)}
    if not folders:
        raise OrganizerError(f"The files in {sheet.path} are not beside it. Name their folder: evaluate DIR --csv FILE")
    if len({Path(folder).parts[:2] for folder in folders}) > 1:  # It would be a whole disk.
        raise OrganizerError(f"The files in {sheet.path} share no folder. Move or link them into one.")
    return os.path.commonpath(list(folders))


def distinct_recordings(library: Library, track_ids: Collection[int]) -> dict[int, str]:
    """The id and path of one track of each recording, since a copy in another fold would give the answer away.

    They come in the order of their paths, so that folds do not depend on the order of a scan.
    """
    query = select(*tracks.c["audio_id", "id", "path"]).where(among(tracks.c.id, track_ids)).order_by(tracks.c.path)
    with library.read() as db:
        return dict({row.audio_id: (row.id, os.fsdecode(row.path)) for row in db.execute(query)}.values())
