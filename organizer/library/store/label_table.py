"""Read and write the rows of labels and ratings. Changes that a user makes go through `steps`, which records them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from organizer.library.store import among, insert_many
from organizer.library.store.schema import labels, ratings

Rating = tuple[float, float]  # Valence and arousal.
# The origins of a label that the user gave to one recording. A broad gesture spares these.
OWN_ORIGINS = ("track", "copy")


class StoredLabel(NamedTuple):
    genre_ids: tuple[int, ...]  # The main one first; empty for "none of my genres".
    origin: str


def stored_labels(db: Connection, track_ids: Collection[int] | None = None) -> dict[int, StoredLabel]:
    query = select(*labels.c["track_id", "genre_id", "origin"]).order_by(labels.c.track_id, labels.c.position)
    found: dict[int, StoredLabel] = {}
    rows = db.execute(query if track_ids is None else query.where(among(labels.c.track_id, track_ids)))
    for id_, genre_id, origin in rows.all():
        earlier = found[id_].genre_ids if id_ in found else ()
        found[id_] = StoredLabel((*earlier, genre_id) if genre_id else (), origin)
    return found


def write_labels(db: Connection, wanted: Mapping[int, StoredLabel | None]) -> None:
    """None removes a label."""
    db.execute(delete(labels).where(among(labels.c.track_id, wanted)))
    rows = [
        (id_, position, genre_id, label.origin)
        for id_, label in wanted.items()
        if label
        for position, genre_id in enumerate(label.genre_ids or [None])
    ]
    insert_many(db, labels, rows)


def stored_ratings(db: Connection, track_ids: Collection[int] | None = None) -> dict[int, Rating]:
    query = select(ratings)
    rows = db.execute(query if track_ids is None else query.where(among(ratings.c.track_id, track_ids)))
    return {id_: (valence, arousal) for id_, valence, arousal in rows}


def write_ratings(db: Connection, wanted: Mapping[int, Rating | None]) -> None:
    """None removes a rating."""
    db.execute(delete(ratings).where(among(ratings.c.track_id, wanted)))
    insert_many(db, ratings, [(id_, *rating) for id_, rating in wanted.items() if rating])
