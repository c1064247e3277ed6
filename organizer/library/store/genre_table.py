"""Read and change the table of genres. Names that differ only in case or spacing are one genre.

A genre exists while a label has it or one of its sub-genres. Its id is never used again.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from organizer.errors import OrganizerError, did_you_mean
from organizer.genre_names import clean_name, lineage, spelling_key
from organizer.library.store import among
from organizer.library.store.schema import former_names, genres, labels
from organizer.text import fold

MAX_GENRES = 1000  # Every Noise at Once lists thousands, but the learner's time and memory grow with each.


class Genre(NamedTuple):
    id: int
    name: str
    key: str
    parent_id: int | None


class GenreTree:
    """All genres in memory, as of the transaction `db`. Its own changes keep it current."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.by_id = {row.id: Genre(*row) for row in db.execute(select(genres).order_by(genres.c.id))}
        self.former: dict[str, int] = {key: id_ for key, id_ in db.execute(select(former_names))}  # noqa: C416
        self._ids = {genre.key: genre.id for genre in self.by_id.values()}

    def named(self, name: str) -> Genre | None:
        return self.by_id.get(self._ids.get(fold(name), 0))

    def match(self, typed: str) -> Genre | None:
        """By its name, as "Parent > Name", or in a spelling that fits only one genre ("electro" for "Électro")."""
        own = typed.rpartition(">")[2]
        alike = [each for each in self.by_id.values() if spelling_key(each.name) == spelling_key(own)]
        return self.named(typed) or self.named(own) or (alike[0] if len(alike) == 1 else None)

    def find(self, name: str) -> Genre:
        """As `match`, but raises OrganizerError if there is no such genre."""
        genre = self.match(clean_name(name))
        if genre is None:
            known = (each.name for each in self.by_id.values())
            raise OrganizerError(f"There is no genre '{name}'.{did_you_mean(name, known)}")
        return genre

    def successor(self, id_: int, name: str) -> Genre | None:
        """What has become of a genre that once had this id and name: itself, a namesake, or what took it in."""
        return self.by_id.get(id_) or self.named(name) or self.by_id.get(self.former.get(fold(name), 0))

    def ancestors(self, id_: int) -> list[Genre]:
        """The parent first."""
        parent = self.by_id.get(self.by_id[id_].parent_id or 0)
        return [parent, *self.ancestors(parent.id)] if parent else []

    def family(self, id_: int) -> list[Genre]:
        """A genre and all its sub-genres."""
        return [each for each in self.by_id.values() if id_ in (each.id, *(up.id for up in self.ancestors(each.id)))]

    def parents(self) -> dict[str, str | None]:
        """The parent's name for each genre's name."""
        return {each.name: self.by_id[each.parent_id].name if each.parent_id else None for each in self.by_id.values()}

    def full_name(self, id_: int) -> str:
        """Such as "House > Deep House"."""
        return " > ".join(genre.name for genre in [*reversed(self.ancestors(id_)), self.by_id[id_]])

    def ensure(self, typed: str) -> Genre:
        """The genre of that name, which may state its parents. What is new is added."""
        if known := self.named(typed):
            return known
        chain = list(dict.fromkeys((self.named(name) or self.add(name)).id for name in lineage(typed)))
        for parent, child in pairwise(chain):
            above = self.ancestors(child)
            if not above:
                self.nest(child, parent)
            elif self.by_id[parent] not in above:
                # Rock's "Progressive" and House's are two genres, and moving one would move its labels.
                name, wanted = self.by_id[child].name, self.by_id[parent].name
                raise OrganizerError(
                    f"'{name}' is a sub-genre of {above[0].name}, not of {wanted}. "
                    "Give this one another name, or move that one with 'organizer genres nest'."
                )
        return self.by_id[chain[-1]]

    def add(self, name: str, id_: int | None = None) -> Genre:
        if len(self.by_id) >= MAX_GENRES:
            raise OrganizerError(f"That would make more than the {MAX_GENRES:,} genres that a library may have.")
        id_ = self._db.execute(insert(genres).values(id=id_, name=name, key=fold(name))).lastrowid
        return self._keep(Genre(id_, name, fold(name), None))

    def rename(self, id_: int, name: str) -> Genre:
        if (taken := self.named(name)) and taken.id != id_:
            raise OrganizerError(f"There already is a genre '{taken.name}'. To make one of the two, merge them.")
        self._db.execute(update(genres).filter_by(id=id_).values(name=name, key=fold(name)))
        del self._ids[self.by_id[id_].key]
        return self._keep(self.by_id[id_]._replace(name=name, key=fold(name)))

    def nest(self, id_: int, parent_id: int | None) -> None:
        if parent_id and id_ in (parent_id, *(each.id for each in self.ancestors(parent_id))):
            child, parent = self.by_id[id_].name, self.by_id[parent_id].name
            cause = "itself" if id_ == parent_id else f"{parent}, which is a sub-genre of {child}"
            raise OrganizerError(f"{child} cannot be a sub-genre of {cause}.")
        self._db.execute(update(genres).filter_by(id=id_).values(parent_id=parent_id))
        self._keep(self.by_id[id_]._replace(parent_id=parent_id))

    def set_former(self, key: str, id_: int | None) -> None:
        """Let a name that is no longer in use lead to a genre, or with None to nothing."""
        self._db.execute(delete(former_names).filter_by(key=key))
        self.former.pop(key, None)
        if id_:
            self._db.execute(insert(former_names).values(key=key, genre_id=id_))
            self.former[key] = id_

    def drop(self, ids: Iterable[int]) -> None:
        gone = [self.by_id.pop(id_) for id_ in list(ids)]
        if gone:
            self._db.execute(delete(genres).where(among(genres.c.id, [genre.id for genre in gone])))
            self._ids = {genre.key: genre.id for genre in self.by_id.values()}
            self.former = {key: id_ for key, id_ in self.former.items() if id_ in self.by_id}

    def drop_unused(self) -> None:
        used = set(self._db.scalars(select(genres.c.id).where(exists().where(labels.c.genre_id == genres.c.id))))
        self.drop(self.by_id.keys() - used - {above.id for id_ in used for above in self.ancestors(id_)})

    def _keep(self, genre: Genre) -> Genre:
        if self.former.get(genre.key, genre.id) != genre.id:
            self.set_former(genre.key, None)
        self.by_id[genre.id], self._ids[genre.key] = genre, genre.id
        return genre


def current_names(db: Connection) -> dict[str, str]:
    """Today's spelling by folded name, also for the names that were renamed or merged away."""
    tree = GenreTree(db)
    former = {key: tree.by_id[id_].name for key, id_ in tree.former.items()}
    return former | {genre.key: genre.name for genre in tree.by_id.values()}


def drop_unused_genres(db: Connection) -> None:
    GenreTree(db).drop_unused()


def label_counts(db: Connection) -> dict[str, int]:
    """For every genre, by name, the labels that have that very genre; a parent may have none."""
    counts = select(genres.c.name, func.count(labels.c.track_id)).outerjoin(labels)
    return {name: count for name, count in db.execute(counts.group_by(genres.c.id).order_by(genres.c.key))}  # noqa: C416
