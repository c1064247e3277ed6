"""Turn the genres that are already in the files into labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from organizer.arguments import listed
from organizer.errors import OrganizerError
from organizer.genre_names import MOST_PER_TRACK, clean_name, is_no_genre, parse_label, single_name, spelling_key
from organizer.library.adopt.splitting import Splitter
from organizer.library.labels import Label, LabelReport, read_labels, store_labels
from organizer.library.store import Library
from organizer.library.store.genre_table import MAX_GENRES, GenreTree, label_counts
from organizer.library.store.schema import labels, tracks
from organizer.library.store.steps import recorded
from organizer.library.tagging.journal import written_by_us
from organizer.settings import LabelSettings
from organizer.text import fold, plural


@dataclass
class Adoption:
    """What the files' genres come to."""

    labels: dict[int, Label | None] = field(default_factory=dict)  # None where an adopted label was of no genre.
    genres: Counter[str] = field(default_factory=Counter)  # The tracks of each.
    folded: dict[str, list[str]] = field(default_factory=dict)  # For a genre, its other spellings in the files.
    left_out: Counter[str] = field(default_factory=Counter)  # Values that are no genre, with their tracks.
    new: int = 0  # The labels that would be made or changed; none the second time.
    too_rare: int = 0  # Genres that were left out because a library may have only so many.


@dataclass
class AdoptionReport(LabelReport):
    adoption: Adoption = field(default_factory=Adoption)


def preview_adoption(library: Library, only: Sequence[str] = ()) -> Adoption:
    """What `adopt_tags` would do."""
    with library.read() as db:
        return _plan(db, library.settings.labels, only)


def genres_in_tags(library: Library, only: Sequence[str] = ()) -> Counter[str]:
    """What `adopt_tags` would adopt: the number of tracks for each genre."""
    return preview_adoption(library, only).genres


def adopt_tags(library: Library, only: Sequence[str] = ()) -> AdoptionReport:
    """Label tracks with their files' genres, after the aliases in the settings and with each in one spelling.

    `only` takes the place of the setting `labels.only`. The user's own labels stay, and what we wrote is never adopted.
    """
    with recorded(library, "labels") as step:
        adoption = _plan(step.db, library.settings.labels, only)
        report = store_labels(step, adoption.labels)
        report.description = step.description = (
            f"Adopted {plural(report.added + report.changed, 'label')} from the tags."
        )
    report.step = step.number
    return AdoptionReport(**vars(report), adoption=adoption)


def _plan(db: Connection, settings: LabelSettings, only: Sequence[str]) -> Adoption:
    before = read_labels(db)
    ours = written_by_us(db)
    tagged = select(tracks.c.id, tracks.c.file_genre).where(~tracks.c.missing, tracks.c.file_genre.is_not(None))
    rows = [(id_, text) for id_, text in db.execute(tagged.order_by(tracks.c.path)).all() if id_ not in ours]
    names = _Names(db, settings, listed(only) or settings.only, Counter(text for _, text in rows))
    rows = [(id_, text) for id_, text in rows if id_ not in before or before[id_].origin == "tags"]
    fields = Counter(text for _, text in rows)

    adoption, spellings = Adoption(), defaultdict(set)
    found: dict[str, list[str]] = {}
    counts: Counter[str] = Counter()
    for text, count in fields.items():
        meanings = {value: names.meaning(value) for value in names.values[text]}
        adoption.left_out.update({value: count for value, meant in meanings.items() if not meant})
        if wanted := [(value, name) for value, meant in meanings.items() for name in meant if names.is_wanted(name)]:
            found[text] = list(dict.fromkeys(name for _, name in wanted))[:MOST_PER_TRACK]
            counts.update(dict.fromkeys(found[text], count))
        elif not any(meanings.values()):
            found[text] = []
        for value, name in wanted:
            spellings[name].add(value)

    new = [name for name, _ in counts.most_common() if not names.tree.named(name)]
    rare = set(new[max(MAX_GENRES - len(names.tree.by_id), 0) :])
    label_of = {text: Label(tuple(name for name in all_ if name not in rare), "tags") for text, all_ in found.items()}
    for id_, text in rows:
        if text in found and (label_of[text].genres or (id_ in before and not found[text])):
            adoption.labels[id_] = label_of[text] if found[text] else None
    adoption.genres = Counter({_last(name): count for name, count in counts.items() if name not in rare})
    others = {_last(name): sorted(spellings[name] - {_last(name)}) for name, _ in counts.most_common()}
    adoption.folded = {name: values for name, values in others.items() if values and name in adoption.genres}
    stored = {label: Label(tuple(map(_last, label.genres)), "tags") for label in label_of.values()}
    adoption.new = sum(label is not None and stored[label] != before.get(id_) for id_, label in adoption.labels.items())
    adoption.too_rare = len(rare)
    return adoption


def _last(name: str) -> str:
    """An alias may name a parent too."""
    return name.rpartition(" > ")[2]


class _Names:
    """Which of the library's genres, old or new, a value in a tag stands for."""

    def __init__(self, db: Connection, settings: LabelSettings, only: Sequence[str], fields: Counter[str]) -> None:
        self.tree = tree = GenreTree(db)
        only = [clean_name(name) for name in only]
        self._aliases = {spelling_key(name): alias for name, alias in settings.aliases.items()}
        # A genre that was only ever adopted may be junk or a list, adopted before these rules could tell.
        given = set(db.scalars(select(labels.c.genre_id).where(labels.c.origin != "tags").distinct()))
        given |= {*tree.former.values(), *(genre.parent_id for genre in tree.by_id.values())}
        own = [genre for genre in tree.by_id.values() if genre.id in given or genre.parent_id]
        self._own = {genre.key: genre.name for genre in own}
        meant = [*self._own, *tree.former, *settings.aliases, *only]
        self._meant = set(map(spelling_key, meant))

        split = Splitter(fields, meant)
        self.values = {text: [text] if spelling_key(text) in self._aliases else split(text) for text in fields}
        used: Counter[str] = Counter()
        for text, count in fields.items():
            used.update({" ".join(value.split()): count for value in self.values[text]})
        counts = label_counts(db)
        # The later outranks the earlier: the commonest spelling, one that was asked for, the library's, the user's.
        ranked = [*(name for name, _ in reversed(used.most_common())), *only, *sorted(counts, key=counts.__getitem__)]
        self._spelled = {spelling_key(name): name for name in ranked}
        self._spelled |= {spelling_key(key): tree.by_id[id_].name for key, id_ in tree.former.items()}
        self._spelled |= {
            spelling_key(name): name for name in ranked[len(ranked) - len(counts) :] if fold(name) in self._own
        }
        self._wanted = {spelling_key(self._spell(name)) for name in only}

    def meaning(self, value: str) -> list[str]:
        """Empty if it is no genre."""
        key = spelling_key(value)
        with suppress(OrganizerError):
            if key in self._aliases:
                return [name if ">" in name else self._spell(name, True) for name in parse_label(self._aliases[key])]
            if key in self._meant or not is_no_genre(value):
                name = self._spell(value)
                return [name if self.tree.named(name) else single_name(name)]
        return []

    def is_wanted(self, name: str) -> bool:
        return not self._wanted or spelling_key(_last(name)) in self._wanted

    def _spell(self, name: str, typed: bool = False) -> str:
        """A name that the user `typed` keeps its spelling, unless the library has that genre."""
        spelled = self._own.get(fold(name)) or self._spelled.setdefault(spelling_key(name), name)
        if typed and not self.tree.named(spelled):
            spelled = self._spelled[spelling_key(name)] = name
        return spelled
