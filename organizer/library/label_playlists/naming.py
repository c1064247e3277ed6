"""Make genres of the names of playlists, and parents of their folders."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from organizer.errors import OrganizerError
from organizer.genre_names import lineage, parse_label, single_name
from organizer.library.store.genre_table import GenreTree
from organizer.text import fold

Lineage = tuple[str, ...]  # A genre's parents, the outermost first, and then its own name.


def lineages(names: Sequence[str]) -> list[Lineage]:
    """A playlist's name is read like a typed label. Raises OrganizerError if it cannot be one."""
    *folders, own = (unicodedata.normalize("NFC", name).replace("->", "→") for name in names)
    above = [name for folder in folders for name in lineage(folder.replace(";", ","))]
    if not (genres := parse_label(own)):
        raise OrganizerError(f"'{own}' is no name for a genre.")
    # A folder often starts with a playlist of its own name.
    return [tuple({fold(name): name for name in [*above, *lineage(genre)]}.values()) for genre in genres]


class Namer:
    """Finds each lineage its place among the library's genres, in which a name stands once and has one parent.

    "Rock > Progressive" and "House > Progressive" become "Progressive (Rock)" and "Progressive (House)".
    """

    def __init__(self, tree: GenreTree, wanted: Iterable[Lineage]) -> None:
        self._tree = tree
        self._parents = {fold(name): fold(parent or "") for name, parent in tree.parents().items()}
        claims = defaultdict(set)
        for names in wanted:
            # A folder at the top claims its place there. A lone playlist at the top does not: it is that genre.
            for parent, name in pairwise(("", *names) if len(names) > 1 else ()):
                claims[fold(name)].add(fold(parent))
        self._shared = {name for name, parents in claims.items() if len(parents) > 1}

    def place(self, names: Lineage, held: Collection[str]) -> Lineage:
        """`held` are the genres that the playlist's tracks have. They show a genre that the user has since moved."""
        placed: list[str] = []
        for name in map(self._current, names):
            parent = fold(placed[-1]) if placed else ""
            if not parent or parent in self._ancestors(fold(name)):
                placed.append(name)
            elif fold(name) == parent:
                continue
            elif name in held and fold(name) not in self._shared and self._parents.get(fold(name)):
                placed = [name]
            else:
                is_cycle = fold(name) in self._ancestors(parent)
                if self._parents.get(fold(name)) or fold(name) in self._shared or is_cycle:
                    name = self._current(single_name(f"{name} ({placed[-1]})"))
                if self._parents.get(fold(name)) or fold(name) in (parent, *self._ancestors(parent)):
                    placed = [name]
                else:
                    self._parents[fold(name)] = parent
                    placed.append(name)
        return tuple(placed)

    def is_above(self, name: str, other: str) -> bool:
        return fold(name) in self._ancestors(fold(other))

    def _current(self, name: str) -> str:
        """A genre that was renamed or merged does not come back."""
        genre = self._tree.successor(0, name)
        return genre.name if genre else name

    def _ancestors(self, key: str) -> list[str]:
        parent = self._parents.get(key)
        return [parent, *self._ancestors(parent)] if parent else []
