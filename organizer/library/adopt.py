"""Turn the genres that are already in the files into labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, select

from organizer.arguments import public
from organizer.genre_names import MOST_PER_TRACK, clean_name, spelling_key
from organizer.library.genres.in_tags import TagReader, own_name
from organizer.library.labels import Label, LabelReport, read_labels, store_labels
from organizer.library.store import Library
from organizer.library.store.genre_table import MAX_GENRES
from organizer.library.store.schema import tracks
from organizer.library.store.steps import recorded
from organizer.library.tagging.journal import written_by_us
from organizer.settings import LabelSettings
from organizer.text import plural


class _Field(NamedTuple):
    text: str
    label: tuple[str, ...]  # What it was adopted as, where that bears on its reading.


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


@public
def preview_adoption(library: Library, only: Sequence[str] = ()) -> Adoption:
    """What `adopt_tags` would do."""
    with library.read() as db:
        return _plan(db, library.settings.labels, only)


@public
def genres_in_tags(library: Library, only: Sequence[str] = ()) -> Counter[str]:
    """What `adopt_tags` would adopt: the number of tracks for each genre."""
    return preview_adoption(library, only).genres


@public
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
    only = [clean_name(name) for name in only or settings.only]
    reader, before = TagReader(db, settings, only), read_labels(db)
    settled = {*written_by_us(db), *(id_ for id_, label in before.items() if label.origin != "tags")}
    tagged = select(tracks.c.id, tracks.c.file_genre).where(~tracks.c.missing, tracks.c.file_genre.is_not(None))
    rows = [
        (id_, _Field(text, reader.renamed(before[id_].genres) if id_ in before else ()))
        for id_, text in db.execute(tagged.order_by(tracks.c.path)).all()
        if id_ not in settled
    ]

    adoption, fields = Adoption(), Counter(tag for _, tag in rows)
    found = _read_fields(reader, fields, {spelling_key(reader.spell(name)) for name in only}, adoption)
    new = [name for name, _ in adoption.genres.most_common() if not reader.tree.named(name)]
    for name in new[max(MAX_GENRES - len(reader.tree.by_id), 0) :]:
        del adoption.genres[name]
        adoption.too_rare += 1
    adoption.folded = {
        name: adoption.folded[name] for name, _ in adoption.genres.most_common() if name in adoption.folded
    }

    kept = {tag: tuple(name for name in names if own_name(name) in adoption.genres) for tag, names in found.items()}
    as_stored = {tag: Label(tuple(map(own_name, names)), "tags") for tag, names in kept.items()}
    for id_, tag in rows:
        if kept.get(tag):
            adoption.labels[id_] = Label(kept[tag], "tags")
            adoption.new += as_stored[tag] != before.get(id_)
        elif id_ in before and found.get(tag) == []:
            adoption.labels[id_] = None
    return adoption


def _read_fields(
    reader: TagReader, fields: Counter[_Field], wanted: set[str], tally: Adoption
) -> dict[_Field, list[str]]:
    """The wanted genres of each field, and an empty list for one that holds no genre at all. Counts go to `tally`."""
    found: dict[_Field, list[str]] = {}
    for tag, count in fields.items():
        meanings = {value: reader.meaning(value, tag.label) for value in reader.values(tag.text)}
        tally.left_out.update({value: count for value, meant in meanings.items() if not meant})
        pairs = [(value, name) for value, meant in meanings.items() for name in meant]
        chosen = [(value, name) for value, name in pairs if not wanted or spelling_key(own_name(name)) in wanted]
        if chosen or not pairs:
            found[tag] = list(dict.fromkeys(name for _, name in chosen))[:MOST_PER_TRACK]
            tally.genres.update(dict.fromkeys(map(own_name, found[tag]), count))
        for value, name in chosen:
            if value != (name := own_name(name)):
                tally.folded[name] = sorted({value, *tally.folded.get(name, ())})
    return found
