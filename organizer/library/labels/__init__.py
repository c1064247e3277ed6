"""Give tracks genres, and take them away. Each call that changes something is one step of the history.

A label's origin decides what may replace it and what `tag` may do with it: "track" was given to that very track,
"copy" to another file of the same recording, "group" to its folder, album, artist or playlist, and "tags" was adopted
from the file.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple, Self, get_args

from sqlalchemy import Connection

from organizer.arguments import one_of, public, track_id_list
from organizer.errors import OrganizerError
from organizer.genre_names import MOST_PER_TRACK, NONE, parse_label
from organizer.library.lookup.choose import choose_tracks
from organizer.library.lookup.paths import AnyPath
from organizer.library.store import Library
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.label_table import OWN_ORIGINS, StoredLabel, stored_labels
from organizer.library.store.steps import Step, recorded
from organizer.text import plural

Origin = Literal["track", "copy", "group", "tags"]


class Label(NamedTuple):
    genres: tuple[str, ...]  # The main one first; empty for "none of my genres". Each may be "Parent > Name".
    origin: str

    @classmethod
    def parse(cls, typed: str, origin: str = "track") -> Self:
        """From "Jazz", "Jazz; Vocal", "House > Deep House" or "-"."""
        return cls(parse_label(typed), one_of("origin", origin, get_args(Origin)))

    @property
    def text(self) -> str:
        return "; ".join(self.genres) or NONE


@dataclass
class LabelReport:
    added: int = 0
    changed: int = 0  # Had another label before.
    unchanged: int = 0
    spared: int = 0  # Kept their own label against a broad gesture. They are not among the above.
    none: int = 0  # Of the first three, those with "none of my genres".
    genres: Counter[str] = field(default_factory=Counter)  # The others, by each genre's own spelling.
    previous: dict[int, Label | None] = field(default_factory=dict)  # Give this to `set_labels` to take it back.
    description: str = ""  # What happened, as the history tells it.
    step: int | None = None  # Its number in the history; None if nothing changed.
    blank_rows: list[int] = field(default_factory=list)  # Rows of a sheet that were skipped for having no genre,
    unknown_rows: list[int] = field(default_factory=list)  # and for naming no track of the library.

    @property
    def tracks(self) -> int:
        return self.added + self.changed + self.unchanged


@public
def label_tracks(
    library: Library,
    track_ids: Iterable[int],
    genre: str,
    origin: Origin = "track",
    *,
    replace: bool = False,
    add: bool = False,
) -> LabelReport:
    """`genre` is typed as on the command line. See `store_labels` for `replace` and `add`."""
    wanted = dict.fromkeys(track_ids, Label.parse(genre, origin))
    return apply_labels(library, wanted, replace=replace, add=add)


@public
def label_paths(
    library: Library,
    genre: str,
    paths: Sequence[AnyPath] = (),
    *,
    artist: str | None = None,
    album: str | None = None,
    replace: bool = False,
    add: bool = False,
) -> LabelReport:
    """Label files and folders, or an artist or album, or the tracks of that artist or album among those paths."""
    own, group = Label.parse(genre, "track"), Label.parse(genre, "group")
    with recorded(library, "labels") as step:
        chosen = choose_tracks(step.db, paths, artist, album)
        wanted = {id_: own if singly else group for id_, singly in chosen.items()}
        report = store_labels(step, wanted, replace=replace, add=add)
    report.step = step.number
    return report


@public
def unlabel_tracks(library: Library, track_ids: Iterable[int]) -> LabelReport:
    return set_labels(library, dict.fromkeys(track_ids))


@public
def unlabel_paths(
    library: Library,
    paths: Sequence[AnyPath] = (),
    *,
    artist: str | None = None,
    album: str | None = None,
    genre: str | None = None,
    origin: Origin | None = None,
) -> int:
    """Remove the labels that meet all the conditions given, or with `genre` that genre from them. Returns how many."""
    with recorded(library, "labels") as step:
        everywhere = not paths and artist is None and album is None and (origin or genre is not None)
        chosen = None if everywhere else choose_tracks(step.db, paths, artist, album)
        return remove_within(step, chosen, genre, origin)


def remove_within(
    step: Step, track_ids: Collection[int] | None, genre: str | None = None, origin: str | None = None
) -> int:
    """As `unlabel_paths`, within a step, which it describes. Without `track_ids` it looks at all tracks."""
    found = {id_: label for id_, label in stored_labels(step.db, track_ids).items() if origin in (None, label.origin)}
    wanted: dict[int, StoredLabel | None]
    if genre is None or genre == NONE:
        wanted = {id_: None for id_, label in found.items() if genre is None or not label.genre_ids}
        step.description = f"Removed {plural(len(wanted), 'label')}."
    else:
        gone = step.genres.find(genre)
        wanted = {id_: _without(label, gone.id) for id_, label in found.items() if gone.id in label.genre_ids}
        step.description = f"Took {gone.name} off {plural(len(wanted), 'track')}."
    step.set_labels(wanted)
    return len(wanted)


@public
def set_labels(library: Library, wanted: Mapping[int, Label | None]) -> LabelReport:
    """Make these tracks' labels exactly so, all or none. None removes a label."""
    if not all(isinstance(each, Label | None) for each in wanted.values()):
        raise OrganizerError("set_labels takes a Label or None for each track id, such as a report's `previous`.")
    return apply_labels(library, dict(zip(track_id_list(wanted), wanted.values(), strict=True)), exact=True)


def apply_labels(library: Library, wanted: Mapping[int, Label | None], **how: bool) -> LabelReport:
    """`store_labels` as a step of its own."""
    with recorded(library, "labels") as step:
        report = store_labels(step, wanted, **how)
    report.step = step.number
    return report


def read_labels(db: Connection, track_ids: Collection[int] | None = None) -> dict[int, Label]:
    """With each genre under its own name, without its parents."""
    genres = GenreTree(db).by_id
    named = cache(lambda label: Label(tuple(genres[id_].name for id_ in label.genre_ids), label.origin))
    return {id_: named(label) for id_, label in stored_labels(db, track_ids).items()}


def store_labels(
    step: Step, wanted: Mapping[int, Label | None], *, replace: bool = False, add: bool = False, exact: bool = False
) -> LabelReport:
    """Label tracks within a step, and describe the step.

    A label of another origin than "track" is a broad gesture, and spares a track's own label unless `replace` is set.
    With `add`, the genres come after those that a track has. With `exact`, the labels are stored just as they are.
    """
    tree, before = step.genres, stored_labels(step.db, wanted)
    in_full = cache(lambda label: label and Label(tuple(map(tree.full_name, label.genre_ids)), label.origin))
    report = LabelReport(previous={id_: in_full(before.get(id_)) for id_ in wanted})
    stored = cache(
        lambda label: StoredLabel(tuple(dict.fromkeys(tree.ensure(n).id for n in label.genres)), label.origin)
    )

    changes: dict[int, StoredLabel | None] = {}
    for id_, label in wanted.items():
        old, new = before.get(id_), label and stored(label)
        if old and new and not exact and not (new := _over(old, new, replace=replace, add=add)):
            report.spared += 1
            del report.previous[id_]
            continue
        changes[id_] = new
        same = (old and old.genre_ids) == (new and new.genre_ids)
        report.unchanged += same
        report.added += not same and old is None
        report.changed += not same and old is not None
    step.set_labels(changes)

    given = Counter(label.genre_ids for label in changes.values() if label)
    report.none = given[()]
    for ids, count in given.items():
        report.genres.update({tree.by_id[id_].name: count for id_ in ids})
    if not changes or given:
        names = "; ".join(tree.by_id[id_].name for id_ in next(iter(given), ())) or "none of your genres"
        what = f" as {names}" if len(given) == 1 else f" with {plural(len(report.genres), 'genre')}" if given else ""
        report.description = f"Labelled {plural(given.total(), 'track')}{what}."
    else:
        report.description = f"Removed {plural(report.changed, 'label')}."
    step.description = report.description
    return report


def _over(old: StoredLabel, new: StoredLabel, *, replace: bool, add: bool) -> StoredLabel | None:
    """What a track with a label gets when it is given another; None if it keeps its own."""
    outranks = old.origin in OWN_ORIGINS and new.origin not in ("track", old.origin)
    if add and old.genre_ids and new.genre_ids:
        new = new._replace(genre_ids=tuple(dict.fromkeys(old.genre_ids + new.genre_ids)))
        if len(new.genre_ids) > MOST_PER_TRACK:
            raise OrganizerError(f"A track may have {MOST_PER_TRACK} genres, not {len(new.genre_ids)}.")
    elif outranks and new.genre_ids != old.genre_ids:
        return new if replace else None
    return new._replace(origin=old.origin) if outranks else new


def _without(label: StoredLabel, genre_id: int) -> StoredLabel | None:
    rest = tuple(id_ for id_ in label.genre_ids if id_ != genre_id)
    return label._replace(genre_ids=rest) if rest else None
