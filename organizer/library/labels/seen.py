"""Refuse a change that was decided on an outdated view of the library, as a second tab or a command can cause.

A track's stamp sums up its label and its rating. Whoever shows a track hands the stamp back with a change.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import Connection

from organizer.errors import OrganizerError
from organizer.library.store import revisions
from organizer.library.store.genre_table import Genre, GenreTree
from organizer.library.store.label_table import stored_labels, stored_ratings


class StaleView(OrganizerError):
    """What the user saw has changed since."""


def track_stamps(db: Connection, track_ids: Collection[int]) -> dict[int, str]:
    """For those of the tracks that have a label or a rating."""
    found = stored_labels(db, track_ids).items()
    stamps = {id_: f"{','.join(map(str, label.genre_ids))} {label.origin}" for id_, label in found}
    for id_, (valence, arousal) in stored_ratings(db, track_ids).items():
        stamps[id_] = f"{stamps.get(id_, '')}/{valence},{arousal}"
    return stamps


def stamp_revision(db: Connection) -> int:
    """Of two readings of stamps or genres, the later has the higher revision, unless they are the same."""
    counters = revisions(db)
    return counters["labels"] + counters["ratings"]


def require_seen(db: Connection, track_ids: Collection[int], seen: Mapping[int, str]) -> None:
    """A track that `seen` lacks was seen with no label and no rating."""
    stamps = track_stamps(db, track_ids)
    if changed := sum(stamps.get(id_, "") != seen.get(id_, "") for id_ in set(track_ids)):
        which = "This track was" if len(track_ids) == 1 else f"{changed:,} of these tracks had been"
        raise StaleView(f"{which} changed elsewhere, so nothing was done. Look again.")


def require_genre(tree: GenreTree, id_: int, name: str) -> Genre:
    """The genre that was seen with this id and name, if it still has both."""
    genre = tree.by_id.get(id_)
    if genre is None or genre.name != name:
        raise StaleView(f"The genre {name} was changed elsewhere a moment ago, so nothing was done. Look again.")
    return genre
