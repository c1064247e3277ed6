"""Quick facts about the library that need no guess, so that they never wait for the learner."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from organizer.library.store import among
from organizer.library.store.label_table import OWN_ORIGINS
from organizer.library.store.schema import labels, tracks


class LabelTotals(NamedTuple):
    tracks: int  # With a label of any kind.
    own: int  # Given to that very track, or to a copy of it.
    adopted: int
    none: int  # "None of my genres".


def label_totals(db: Connection, track_ids: Collection[int] | None = None) -> LabelTotals:
    kinds = labels.c.origin.in_(OWN_ORIGINS), labels.c.origin == "tags", labels.c.genre_id.is_(None)
    query = select(func.count(), *(func.count().filter(kind) for kind in kinds)).where(labels.c.position == 0)
    query = query if track_ids is None else query.where(among(labels.c.track_id, track_ids))
    return LabelTotals._make(db.execute(query).one())


def missing_total(db: Connection) -> int:
    return db.execute(select(func.count()).where(tracks.c.missing)).scalar_one()


def first_unlabelled(db: Connection, count: int, skip: Collection[int] = ()) -> list[int]:
    """Playable tracks without a label, in the order of the scan, which spreads over the collection."""
    playable = ~tracks.c.missing & tracks.c.problem.is_(None)
    wanted = tracks.c.id.not_in(select(labels.c.track_id)) & ~among(tracks.c.id, skip)
    return list(db.scalars(select(tracks.c.id).where(playable, wanted).order_by(tracks.c.id).limit(count)))
