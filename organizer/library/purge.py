"""Remove tracks from the library. Their files are never touched."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, delete, false, func, or_, select

from organizer.arguments import path_text, public
from organizer.library.lookup.locate import ids_at
from organizer.library.lookup.paths import AnyPath, at_or_under, not_in_library, spellings
from organizer.library.scan.catalogue import drop_unused_analyses, is_annotated
from organizer.library.store import Library, among
from organizer.library.store.genre_table import drop_unused_genres
from organizer.library.store.schema import folders, tracks


@dataclass
class PurgeReport:
    removed: int
    kept: int  # For their labels or ratings.


@public
def purge_missing(library: Library, paths: Sequence[AnyPath] = (), *, labelled: bool = False) -> PurgeReport:
    """Remove the tracks that the last scan found missing, anywhere or under `paths`."""
    paths = [path_text(path) for path in paths]
    with library.job_lock("scan"), library.write() as db:
        chosen: ColumnElement[bool] = tracks.c.missing
        if paths:
            chosen &= among(tracks.c.id, [id_ for path in paths for id_ in ids_at(db, path)[0]])
        return _remove(db, chosen, labelled)


@public
def forget_folders(library: Library, paths: Sequence[AnyPath], *, labelled: bool = False) -> PurgeReport:
    """Stop scanning these folders, and remove their tracks whether or not they are missing."""
    with library.job_lock("scan"), library.write() as db:
        chosen: ColumnElement[bool] = false()
        for path in map(path_text, paths):
            names = set(spellings(path))
            known = db.execute(delete(folders).where(or_(*(at_or_under(name, folders.c.path) for name in names))))
            inside = or_(*map(at_or_under, names))
            if not known.rowcount and db.scalar(select(tracks.c.id).where(inside).limit(1)) is None:
                raise not_in_library(os.fspath(path))
            chosen |= inside
        report = _remove(db, chosen, labelled)
        # No scan will visit those that stay, so they would otherwise count as present for ever.
        db.execute(tracks.update().where(chosen).values(missing=True))
        return report


def _remove(db: Connection, chosen: ColumnElement[bool], labelled: bool) -> PurgeReport:
    removed = db.execute(delete(tracks).where(chosen if labelled else chosen & ~is_annotated)).rowcount
    drop_unused_analyses(db)
    drop_unused_genres(db)
    return PurgeReport(removed, db.execute(select(func.count()).select_from(tracks).where(chosen)).scalar_one())
