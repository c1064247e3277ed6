"""The user's genres: count, rename, merge and nest them. Each change is one step of the history."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select

from organizer.arguments import public
from organizer.errors import OrganizerError
from organizer.genre_names import single_name
from organizer.library.store import Library, among
from organizer.library.store.genre_table import Genre, GenreTree, label_counts
from organizer.library.store.label_table import StoredLabel, stored_labels
from organizer.library.store.schema import labels, past_names
from organizer.library.store.steps import Step, recorded
from organizer.library.tracks import current_guesses
from organizer.library.tracks.assigned import PREDICTED, AssignedGenres


@dataclass
class GenreCount:
    """The tracks that have this very genre; those of its sub-genres are counted there."""

    name: str
    labelled: int
    confident: int = 0  # Guesses.
    unsure: int = 0
    parent: str | None = None


@public
def list_genres(library: Library, method: str | None = None) -> list[GenreCount]:
    """Every genre with its numbers of labels and guesses, by name, each followed by its sub-genres."""
    guesses = current_guesses(library, method)
    with library.read() as db:
        counts, tree = label_counts(db), GenreTree(db)
        assigned = AssignedGenres(db, guesses.track_ids if guesses else np.zeros(0, np.int64), guesses)
    sure, unsure = (assigned.count(PREDICTED, confident) for confident in (True, False))
    parents = tree.parents()
    in_order = sorted(tree.by_id.values(), key=lambda each: [up.key for up in [each, *tree.ancestors(each.id)][::-1]])
    return [GenreCount(name, counts[name], sure[name], unsure[name], parents[name]) for _, name, *_ in in_order]


@public
def rename_genre(library: Library, old: str, new: str) -> str:
    """Rename a genre or correct its spelling. Returns the new name."""
    with recorded(library, "genres") as step:
        return rename_within(step, old, new)


@public
def merge_genres(library: Library, sources: Sequence[str], into: str) -> int:
    """Move the labels and sub-genres of `sources` to a genre, which may be new. Returns how many labels moved."""
    with recorded(library, "genres") as step:
        return merge_within(step, sources, into)


@public
def nest_genres(library: Library, children: Sequence[str], parent: str | None) -> None:
    """Make genres sub-genres of `parent`, which may be new, or with None of nothing."""
    with recorded(library, "genres") as step:
        nest_within(step, children, parent)


def rename_within(step: Step, old: str, new: str) -> str:
    genre, new = step.genres.find(old), single_name(new)
    step.genres.rename(genre.id, new)
    if new != genre.name:
        step.genres.set_former(genre.key, genre.id)
        _pass_names(step, [genre], genre.id)
    step.description = f"Renamed {genre.name} to {new}."
    return new


def merge_within(step: Step, sources: Sequence[str], into: str) -> int:
    tree = step.genres
    named = _find_all(tree, sources)
    target = tree.rename(tree.ensure(into).id, single_name(into.rpartition(">")[2]))
    merged = {genre.id: genre for genre in named if genre.id != target.id}

    # The target takes the place of its outermost merged ancestor or, if it is new, of the genres that it is made of.
    replaced = [each for each in tree.ancestors(target.id) if each.id in merged][-1:]
    if not (target.parent_id or _has_labels(step, target.id)):
        replaced = [each for each in merged.values() if not any(up.id in merged for up in tree.ancestors(each.id))]
    if len(places := {each.parent_id for each in replaced}) == 1:
        tree.nest(target.id, places.pop())
    for child in [each for each in tree.by_id.values() if each.parent_id in merged and each.id not in merged]:
        tree.nest(child.id, target.id)

    affected = set(step.db.scalars(select(labels.c.track_id).where(among(labels.c.genre_id, merged))))
    moved = {
        id_: StoredLabel(tuple(dict.fromkeys(target.id if each in merged else each for each in ids)), origin)
        for id_, (ids, origin) in stored_labels(step.db, affected).items()
    }
    step.set_labels(moved)
    for key in [key for key, id_ in tree.former.items() if id_ in merged] + [each.key for each in merged.values()]:
        tree.set_former(key, target.id)
    _pass_names(step, list(merged.values()), target.id)
    tree.drop(merged)
    step.description = f"Merged {_names(list(merged.values()) or named)} into {target.name}."
    return len(moved)


def nest_within(step: Step, children: Sequence[str], parent: str | None) -> None:
    nested = _find_all(step.genres, children)
    above = None if parent is None else step.genres.ensure(parent)
    for child in nested:
        step.genres.nest(child.id, above.id if above else None)
    step.description = f"Moved {_names(nested)} {f'under {above.name}' if above else 'to the top'}."


def _pass_names(step: Step, genres: Sequence[Genre], heir: int) -> None:
    earlier = step.db.scalars(
        select(past_names.c.key).where(among(past_names.c.genre_id, [each.id for each in genres]))
    )
    rows = [{"genre_id": heir, "key": key} for key in (*earlier, *(each.key for each in genres))]
    if rows:
        step.db.execute(past_names.insert().prefix_with("OR IGNORE"), rows)


def _find_all(tree: GenreTree, names: Sequence[str]) -> list[Genre]:
    if not names:
        raise OrganizerError("Name at least one genre.")
    return list(dict.fromkeys(map(tree.find, names)))


def _has_labels(step: Step, genre_id: int) -> bool:
    family = [genre.id for genre in step.genres.family(genre_id)]
    return step.db.scalar(select(labels.c.track_id).where(among(labels.c.genre_id, family)).limit(1)) is not None


def _names(genres: Sequence[Genre]) -> str:
    return ", ".join(genre.name for genre in genres) if len(genres) <= 5 else f"{len(genres)} genres"
