"""Merges and nestings that the names or the sound of the genres suggest. Nothing is applied here."""

import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from organizer.arguments import public
from organizer.genre_names import spelling_key
from organizer.library.store import Library
from organizer.library.store.genre_table import GenreTree, label_counts
from organizer.text import simplify

# difflib's ratio. One slip in seven letters passes ("Reggea"), and "Rock" and "Rick" do not.
_TYPO = 0.82
_RARER = 3  # A slip of the finger is on at most a third as many tracks as the right name.
# A name that ends in a genre after one of these is defined against it, and no part of it.
_OPPOSITES = {"anti", "non", "no", "not"}


@dataclass(frozen=True)
class Proposal:
    action: Literal["merge", "nest"]
    genre: str
    into: str  # The genre that would take it in, or become its parent.
    reason: str

    @property
    def command(self) -> str:
        names = ["--"] * (self.genre[0] == "-" or self.into[0] == "-") + [self.genre, self.into]
        return shlex.join(["organizer", "genres", self.action, *names])


@public
def propose_changes(library: Library) -> list[Proposal]:
    """At most one proposal for each genre, and none for two that are parent and child already."""
    with library.read() as db:
        tree, counts = GenreTree(db), label_counts(db)
    above = {genre.name: {up.name for up in tree.ancestors(genre.id)} for genre in tree.by_id.values()}
    proposals: dict[str, Proposal] = {}
    for each in (*_merges_by_name(counts), *_nestings_by_name(counts), *_by_sound(library, counts)):
        related = each.into in above[each.genre] or each.genre in above[each.into]
        placed = each.action == "nest" and above[each.genre]
        # Its command would fail, or undo another, once the proposal for `into` was followed.
        other = proposals.get(each.into)
        if not (related or placed or (other and (other.action == "merge" or other.into == each.genre))):
            proposals.setdefault(each.genre, each)
    return list(proposals.values())


def _by_sound(library: Library, counts: dict[str, int]) -> Iterator[Proposal]:
    if len(counts) < 2:
        return
    from organizer.library.predict import genre_overlaps

    for first, second, kind, _ in genre_overlaps(library):
        if first in counts and second in counts and kind == "alike":
            fewer, more = sorted([first, second], key=counts.__getitem__)
            yield Proposal("merge", fewer, more, "the sound cannot tell them apart")
        elif first in counts and second in counts and kind == "inside":
            yield Proposal("nest", first, second, f"it sounds like a part of {second}")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"&|\band\b", " n ", simplify(name)))


def _merges_by_name(counts: dict[str, int]) -> Iterator[Proposal]:
    """The genre with fewer labels goes into the one with more."""
    commoner: dict[str, str] = {}
    reordered: dict[frozenset[str], str] = {}
    for name in sorted(counts, key=lambda name: -counts[name]):
        key, words = spelling_key(name), _words(name)
        bare = spelling_key(" ".join(word for word in words if word not in ("music", "the")))
        if twin := commoner.get(key) or commoner.get(bare) or reordered.get(frozenset(words)):
            yield Proposal("merge", name, twin, "the names are the same but for their spelling")
        elif (twin := _misspelling_of(key, commoner.keys())) and counts[commoner[twin]] >= _RARER * counts[name]:
            yield Proposal("merge", name, commoner[twin], "the names differ by a letter or two")
        commoner |= {each: name for each in (key, bare) if each and each not in commoner}
        if words:
            reordered.setdefault(frozenset(words), name)
    initials = {"".join(word[0] for word in words): name for name in counts if len(words := _words(name)) > 2}
    for name in counts:
        if (long := initials.get(spelling_key(name), name)) != name:
            fewer, more = sorted([name, long], key=counts.__getitem__)
            yield Proposal("merge", fewer, more, "one name is short for the other")


def _misspelling_of(key: str, known: Iterable[str]) -> str | None:
    """Names that differ in a number, such as "70s Rock" and "80s Rock", are meant to."""
    alike = [
        other
        for other in known
        if other[0] == key[0] and abs(len(other) - len(key)) <= 1 and re.findall(r"\d", other) == re.findall(r"\d", key)
    ]
    return next(iter(get_close_matches(key, alike, n=1, cutoff=_TYPO)), None)


def _nestings_by_name(counts: dict[str, int]) -> Iterator[Proposal]:
    """In English the last words name the family: Deep House is House, and Blues Rock is Rock."""
    by_key = {spelling_key(name): name for name in sorted(counts, key=counts.__getitem__)}
    for name in counts:
        words = _words(name)
        for start in range(1, len(words)):
            if (parent := by_key.get("".join(words[start:]))) and words[start - 1] not in {"n", *_OPPOSITES}:
                yield Proposal("nest", name, parent, f"its name ends in {parent}")
                break
