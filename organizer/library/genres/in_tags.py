"""Which of the library's genres, old or new, the text in a file's genre field stands for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache

from sqlalchemy import Connection, select

from organizer.errors import OrganizerError
from organizer.genre_names import is_no_genre, parse_label, single_name, spelling_key
from organizer.library.genres.splitting import Splitter
from organizer.library.store.genre_table import GenreTree, label_counts
from organizer.library.store.schema import labels, past_names, tracks
from organizer.settings import LabelSettings
from organizer.text import fold


class TagReader:
    """It reads every field in the light of all the others, so make one and use it for many.

    `asked_for` are names that the user has typed, which are therefore genres and spelled rightly.
    """

    def __init__(self, db: Connection, settings: LabelSettings, asked_for: Sequence[str] = ()) -> None:
        self.tree = tree = GenreTree(db)
        self._aliases = {spelling_key(name): alias for name, alias in settings.aliases.items()}
        own = _users_own(db, tree)
        self._own = {genre.key: genre.name for genre in tree.by_id.values() if genre.id in own}
        meant = [*self._own, *tree.former, *settings.aliases, *settings.only, *asked_for]
        self._meant = set(map(spelling_key, meant))

        tagged = select(tracks.c.file_genre).where(~tracks.c.missing, tracks.c.file_genre.is_not(None))
        fields = Counter(db.scalars(tagged.order_by(tracks.c.path)))
        self.meaning = cache(self._meaning)
        self._split = Splitter(fields, meant)
        used: Counter[str] = Counter()
        for text, count in fields.items():
            used.update(dict.fromkeys(self.values(text), count))
        typed = [name for alias in settings.aliases.values() for name in alias.replace(">", ";").split(";")]
        known = sorted(counts := label_counts(db), key=counts.__getitem__)
        # The later outranks the earlier: the commonest spelling, a typed one, the library's, the user's own.
        ranked = [*(name for name, _ in reversed(used.most_common())), *typed, *settings.only, *asked_for, *known]
        self._spelled = {spelling_key(name): " ".join(name.split()) for name in ranked}
        self._spelled |= {spelling_key(key): tree.by_id[id_].name for key, id_ in tree.former.items()}
        self._spelled |= {spelling_key(name): name for name in known if fold(name) in self._own}

        # By a genre's name, the names that it once had and that lead elsewhere today.
        self._once: defaultdict[str, set[str]] = defaultdict(set)
        for id_, key in db.execute(select(past_names)):
            if id_ in tree.by_id and self.spell(key) != tree.by_id[id_].name:
                self._once[tree.by_id[id_].name].add(spelling_key(key))

    def renamed(self, label: Sequence[str]) -> tuple[str, ...]:
        """The label's genres, if any has a past name that is another's today; `meaning` then needs them."""
        return tuple(label) if not self._once.keys().isdisjoint(label) else ()

    def values(self, field: str) -> list[str]:
        """The parts of a field as they are written there."""
        return [field] if spelling_key(field) in self._aliases else self._split(field)

    def _meaning(self, value: str, label: tuple[str, ...] = ()) -> list[str]:
        """The genres that one value stands for; none if it is no genre. An alias may give "Parent > Name".

        In the file of a track with this `label`, a past name of one of its genres still means that genre.
        """
        key = spelling_key(value)
        if key not in map(spelling_key, label) and (
            once := [name for name in label if key in self._once.get(name, ())]
        ):
            return once[:1]
        with suppress(OrganizerError):
            if key in self._aliases:
                return [" > ".join(map(self.spell, name.split(" > "))) for name in parse_label(self._aliases[key])]
            if key in self._meant or not is_no_genre(value):
                name = self.spell(value)
                return [name if self.tree.named(name) else single_name(name)]
        return []

    def genres(self, field: str, label: Sequence[str] = ()) -> list[str]:
        """All the genres in a field, in order, under today's names."""
        meanings = (self.meaning(value, self.renamed(label)) for value in self.values(field))
        return list(dict.fromkeys(own_name(name) for names in meanings for name in names))

    def spell(self, name: str) -> str:
        return self._own.get(fold(name)) or self._spelled.get(spelling_key(name), name)


def own_name(name: str) -> str:
    """Without its parents."""
    return name.rpartition(" > ")[2]


def _users_own(db: Connection, tree: GenreTree) -> Collection[int | None]:
    """The genres that the user gave, renamed, merged or nested. One that was only adopted may be junk, or a list."""
    given = db.scalars(select(labels.c.genre_id).where(labels.c.origin != "tags").distinct())
    nested = (id_ for genre in tree.by_id.values() if genre.parent_id for id_ in (genre.id, genre.parent_id))
    return {*given, *tree.former.values(), *nested}
