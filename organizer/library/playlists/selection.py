"""Decide which playlists an export has, and which tracks are in each. Every destination starts from this."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from organizer.arguments import listed, one_of, path_text, track_id_list, whole_number
from organizer.errors import OrganizerError
from organizer.library import tracks as track_lists
from organizer.library.store import Library
from organizer.library.store.genre_table import GenreTree
from organizer.library.tracks import TrackFilter, chosen_ids
from organizer.library.tracks.assigned import LABEL, AssignedGenres
from organizer.text import fold

if TYPE_CHECKING:
    from organizer.library.mood import Moods

UNSORTED = "Unsorted"
By = Literal["genre", "mood"]
Rows = NDArray[np.intp]


@dataclass
class Selection:
    """Which tracks go into an export. By default, the whole library."""

    # Its `limit` is the most tracks in each playlist, and its order is "surest" by default.
    filter: TrackFilter = field(default_factory=TrackFilter)
    word: str | None = None  # Only this mood, such as "Calm".
    valence: tuple[float, float] | None = None  # Only moods from the one value to the other.
    arousal: tuple[float, float] | None = None
    name: str | None = None  # One playlist with this name, in place of one for each genre or mood.
    include_unsure: bool | None = None  # None follows the setting playlists.confident.

    def checked(self) -> "Selection":
        """A copy that means the same in any working folder. Raises OrganizerError for a slip."""
        if not isinstance(self.filter, TrackFilter):
            raise OrganizerError(f"The filter must be a TrackFilter, not {self.filter!r}.")
        if self.name is not None and not (isinstance(self.name, str) and self.name.strip()):
            raise OrganizerError("A playlist's name must be some text.")
        given = self.filter
        filter = replace(
            given,
            paths=tuple(os.path.abspath(os.path.expanduser(path_text(path))) for path in listed(given.paths)),
            ids=None if given.ids is None else track_id_list(given.ids),
            limit=None if given.limit is None else whole_number("The limit", given.limit, 1),
        )
        valence, arousal = _checked_range("valence", self.valence), _checked_range("arousal", self.arousal)
        return replace(self, filter=filter, valence=valence, arousal=arousal, name=self.name and self.name.strip())

    def conditions(self) -> list[str]:
        """A few words for each thing that narrows the choice, such as ["Calm", "Jazz", "at most 50"]."""
        filter = self.filter
        ranges = {"valence": self.valence, "arousal": self.arousal}
        words = [
            self.word,
            filter.genre,
            filter.artist,
            filter.album,
            filter.search,
            *(os.path.basename(path) for path in filter.paths),
            *(f"{axis} {span[0]:g} to {span[1]:g}" for axis, span in ranges.items() if span),
            filter.source and {"label": "labelled", "predicted": "guessed", "none": "no genre"}.get(filter.source),
            "unsure" if filter.confident is False else None,
            "doubtful" if filter.doubtful else None,
            None if filter.ids is None else "chosen tracks",
            filter.limit and f"at most {filter.limit}",
        ]
        return [word for word in words if word]


def _checked_range(axis: str, given: Sequence[float] | None) -> tuple[float, float] | None:
    if given is None:
        return None
    ends = listed(given)
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or not -1 <= ends[0] <= ends[1] <= 1:
        raise OrganizerError(f"A range of {axis} is two numbers from -1 to 1, the lower one first, not {given!r}.")
    return float(ends[0]), float(ends[1])


class Playlist(NamedTuple):
    name: str
    ids: list[int]
    parents: tuple[str, ...] = ()  # Of a sub-genre: the genres above it, the topmost first.
    is_rest: bool = False  # It is the list of the tracks that are in no other.


@dataclass
class Chosen:
    playlists: list[Playlist]  # None is empty, and a parent comes before its sub-genres.
    assigned: AssignedGenres
    unsure: int = 0  # Tracks that are in no playlist, but would be if unsure guesses counted.

    def sure_genres(self) -> dict[int, str]:
        """By track id, the main genre where it is a label or a sure guess."""
        assigned = self.assigned
        sure = assigned.confident & (assigned.main >= 0)
        names = (assigned.names[code] for code in assigned.main[sure].tolist())
        return dict(zip(assigned.ids[sure].tolist(), names, strict=True))


def choose(library: Library, by: By, selection: Selection, *, include_unsure: bool, method: str | None) -> Chosen:
    """The playlists for a checked selection."""
    one_of("way to split playlists", by, ("genre", "mood"))
    filter = selection.filter
    include_unsure = include_unsure or filter.confident is False
    guesses = track_lists.current_guesses(library, method)
    with library.read() as db:
        tree, family = GenreTree(db), None
        if filter.genre is not None:
            # A remembered export follows its genre through a rename or a merge.
            genre = tree.successor(0, filter.genre) or tree.find(filter.genre)
            filter, family = replace(filter, genre=genre.name), {each.name for each in tree.family(genre.id)}
        order = filter.order or (None if filter.ids is not None or filter.doubtful else "surest")
        # Of mood playlists, "confident" and "surest" are about the mood.
        about_mood = by == "mood" and filter.genre is None
        listing = replace(
            filter,
            order="path" if order == "surest" else order,
            confident=None if about_mood else filter.confident,
        )
        assigned = AssignedGenres(db, chosen_ids(db, listing, guesses), guesses)

    # Which tracks match, and which of them surely. "None of my genres" is in no playlist.
    matching = ~assigned.none
    sure = assigned.having(family, True) if family else np.ones(len(matching), bool)
    sureness = assigned.confidence + (assigned.source == LABEL)
    moods = None
    if by == "mood" or selection.word is not None or selection.valence or selection.arousal:
        from organizer.library.mood import require_moods

        moods = require_moods(library).of(assigned.ids)
        matching &= moods.within(library, selection.word, selection.valence, selection.arousal)
        if about_mood and filter.confident is not None:
            matching &= moods.confident == filter.confident
        if selection.word is not None:
            sure &= moods.confident
        if by == "mood" or selection.word is not None:
            sureness = moods.confidence + moods.rated
    rows = np.flatnonzero(matching & (sure | include_unsure))
    if order == "surest":
        rows = rows[np.argsort(-sureness[rows], kind="stable")]

    groups: list[tuple[str, tuple[str, ...], Rows]]
    if selection.name is not None:
        groups = [(selection.name, (), rows)]
    elif moods is not None and by == "mood":
        groups = _by_mood(moods, rows, include_unsure)
    else:
        groups = _by_genre(assigned, rows, family, include_unsure)
    playlists = [Playlist(name, _page(assigned, part, filter), parents) for name, parents, part in groups]
    if selection.name is None and not include_unsure and (tree.by_id or by == "mood"):
        placed = np.zeros(len(matching), bool)
        for _, _, part in groups:
            placed[part] = True
        rest = _page(assigned, rows[~placed[rows]], filter)
        playlists.append(Playlist(UNSORTED if by == "genre" else f"Mood - {UNSORTED}", rest, is_rest=True))
    return Chosen([each for each in playlists if each.ids], assigned, int(matching.sum()) - len(rows))


def _page(assigned: AssignedGenres, rows: Rows, filter: TrackFilter) -> list[int]:
    return assigned.ids[rows[filter.offset :][: filter.limit]].tolist()


def _by_genre(
    assigned: AssignedGenres, rows: Rows, family: set[str] | None, include_unsure: bool
) -> list[tuple[str, tuple[str, ...], Rows]]:
    """Each genre with its parents, and those of `rows` that have it or one of its sub-genres, in their order."""
    place = np.full(len(assigned.ids), -1)
    place[rows] = np.arange(len(rows))
    entries = assigned.entries
    entries = entries[(place[entries["row"]] >= 0) & (entries["confident"] | include_unsure)]
    entries = entries[np.argsort(entries["code"], kind="stable")]
    by_code = np.split(place[entries["row"]], np.searchsorted(entries["code"], np.arange(1, len(assigned.names))))

    parent_of = assigned.tree.parents()
    places: dict[tuple[str, ...], list[Rows]] = {}
    for name, found in zip(assigned.names, by_code, strict=False):
        lineage = [name]
        while parent := parent_of.get(lineage[0]):
            lineage.insert(0, parent)
        lineage = [each for each in lineage if family is None or each in family]
        for depth in range(len(lineage)):
            places.setdefault(tuple(lineage[: depth + 1]), []).append(found)
    return [
        (lineage[-1], lineage[:-1], rows[np.unique(np.concatenate(places[lineage]))])
        for lineage in sorted(places, key=lambda lineage: [*map(fold, lineage)])
    ]


def _by_mood(moods: "Moods", rows: Rows, include_unsure: bool) -> list[tuple[str, tuple[str, ...], Rows]]:
    rows = rows[moods.confident[rows] | include_unsure]
    words = np.array(moods.words, dtype=object)[rows]
    return [(f"Mood - {word}", (), rows[words == word]) for word in sorted(set(words), key=fold)]
