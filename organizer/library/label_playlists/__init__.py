"""Labels from other programs' playlists: each playlist's name is the genre of its tracks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache

from sqlalchemy import Connection

from organizer.arguments import listed, path_text, public
from organizer.errors import OrganizerError, did_you_mean
from organizer.genre_names import MOST_PER_TRACK
from organizer.library.label_playlists.files import read_playlists
from organizer.library.label_playlists.naming import Lineage, Namer, lineages
from organizer.library.label_playlists.playlist import Playlist
from organizer.library.labels import Label, LabelReport, read_labels, store_labels
from organizer.library.lookup.locate import Found, Locator
from organizer.library.lookup.paths import AnyPath
from organizer.library.playlists.own import is_own_playlist
from organizer.library.store import Library
from organizer.library.store.genre_table import MAX_GENRES, GenreTree
from organizer.library.store.label_table import OWN_ORIGINS
from organizer.library.store.steps import recorded
from organizer.text import fold, simplify


@dataclass
class PlaylistSummary:
    name: str  # With its folders, as in "House > Deep House". `only` takes it.
    source: str  # The file that it was read from.
    track_ids: list[int]
    not_found: list[str]  # Its entries that are not in the library.
    chosen: bool
    genre: str = ""  # What a chosen one's tracks get. It differs from the name if that was taken or has been changed.

    @property
    def found(self) -> int:
        return len(self.track_ids)


@dataclass
class PlaylistPreview:
    playlists: list[PlaylistSummary] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # A sentence on each file or playlist that was passed over.
    moved: list[tuple[str, str]] = field(default_factory=list)  # A folder in the playlists, and where it is here.
    labels: dict[int, Label] = field(default_factory=dict)  # By track id.
    spared: int = 0  # Of those, the tracks that keep a label of their own unless it is to be replaced.

    @property
    def tracks(self) -> int:
        return len(self.labels) - self.spared


@dataclass
class PlaylistReport(LabelReport):
    preview: PlaylistPreview = field(default_factory=PlaylistPreview)


@public
def preview_playlists(
    library: Library, paths: AnyPath | Iterable[AnyPath], only: str | Iterable[str] = (), *, encoding: str | None = None
) -> PlaylistPreview:
    """What `label_from_playlists` would do."""
    if not (files := [path_text(path) for path in listed(paths)]):
        raise OrganizerError("Name a playlist, a folder of playlists, or an exported library.")
    playlists, skipped = read_playlists(library, files, encoding)
    preview, chosen = PlaylistPreview(skipped=skipped), _choose(playlists, listed(only))
    with library.read() as db:
        _locate(db, playlists, chosen, preview)
    for each in preview.playlists:
        # Another program took in one of our exports, and has now written it out with the rest of its library.
        if each.chosen and each.track_ids and is_own_playlist(library, each.track_ids):
            each.chosen = False
            preview.skipped.append(f"The playlist '{each.name}' in {each.source} is one of our own exports.")
    with library.read() as db:
        _name_genres(db, playlists, preview)
    return preview


@public
def label_from_playlists(
    library: Library,
    paths: AnyPath | Iterable[AnyPath],
    only: str | Iterable[str] = (),
    *,
    replace: bool = False,
    add: bool = False,
    encoding: str | None = None,
) -> PlaylistReport:
    """Label the tracks of M3U and M3U8 files, Serato crates, folders of these, and the XML of Rekordbox or iTunes.

    `only` chooses playlists by their names or their folders'. A track gets the genre of each playlist that it is in.
    It is one step of the history and a broad gesture: see `labels.store_labels` for `replace` and `add`.
    """
    preview = preview_playlists(library, paths, only, encoding=encoding)
    if len({genre for label in preview.labels.values() for genre in label.genres}) > MAX_GENRES:
        raise OrganizerError(f"These playlists would make more than {MAX_GENRES:,} genres. Choose some with --only.")
    with recorded(library, "labels") as step:
        report = store_labels(step, preview.labels, replace=replace, add=add)
    report.step = step.number
    return PlaylistReport(**vars(report), preview=preview)


def _choose(playlists: Sequence[Playlist], only: Sequence[object]) -> list[bool]:
    """A smart playlist counts only if it is asked for by its own name."""
    if not only:
        return [not each.automatic for each in playlists]
    wanted = {_key(str(name).split(">")): name for name in only}
    # Any stretch of folders and name chooses a playlist: "House", "Deep House" or "House > Deep House".
    answers = [
        {
            _key(each.names[start:end])
            for end in range(len(each.names) if each.automatic else 1, len(each.names) + 1)
            for start in range(end)
        }
        for each in playlists
    ]
    for key in wanted.keys() - set().union(*answers):
        known = (name for each in playlists for name in each.names)
        raise OrganizerError(f"There is no playlist '{wanted[key]}'.{did_you_mean(str(wanted[key]), known)}")
    return [not keys.isdisjoint(wanted) for keys in answers]


def _key(names: Sequence[str]) -> str:
    return ">".join(simplify(part) for name in names for part in name.split(">"))


def _locate(db: Connection, playlists: Sequence[Playlist], chosen: Sequence[bool], preview: PlaylistPreview) -> None:
    """The lists that were not chosen also help to tell where the collection has moved."""
    locator, entries = Locator(db), list(dict.fromkeys(entry for each in playlists for entry in each.entries))
    results = zip(entries, locator.find_all(entries), strict=True)
    found = {entry: result.ids for entry, result in results if isinstance(result, Found)}
    preview.moved = locator.moved
    for playlist, is_chosen in zip(playlists, chosen, strict=True):
        ids = list(dict.fromkeys(id_ for entry in playlist.entries for id_ in found.get(entry, ())))
        lost = list(dict.fromkeys(entry.path for entry in playlist.entries if entry not in found))
        name = " > ".join(playlist.names)
        preview.playlists.append(PlaylistSummary(name, playlist.source, ids, lost + playlist.not_files, is_chosen))
        if is_chosen and playlist.encoding_assumed and not all(map(str.isascii, lost)):
            preview.skipped.append(
                f"{playlist.source} is not UTF-8, and was read as Windows-1252. "
                "If its paths look wrong, name its encoding with --encoding."
            )


def _name_genres(db: Connection, playlists: Sequence[Playlist], preview: PlaylistPreview) -> None:
    wanted: list[tuple[PlaylistSummary, list[Lineage]]] = []
    for playlist, summary in zip(playlists, preview.playlists, strict=True):
        try:
            if summary.chosen and summary.track_ids:
                wanted.append((summary, lineages(playlist.names)))
        except OrganizerError as error:
            summary.chosen = False
            preview.skipped.append(f"The playlist '{summary.name}' in {summary.source}: {error}")

    namer = Namer(GenreTree(db), (each for _, genres in wanted for each in genres))
    present = read_labels(db, {id_ for summary, _ in wanted for id_ in summary.track_ids})
    by_track: dict[int, list[Lineage]] = defaultdict(list)
    for summary, genres in wanted:
        held = {name for id_ in summary.track_ids if id_ in present for name in present[id_].genres}
        placed = [namer.place(each, held) for each in genres]
        summary.genre = "; ".join(map(" > ".join, placed))
        for id_ in summary.track_ids:
            by_track[id_] += placed

    @cache
    def label_for(genres: tuple[Lineage, ...]) -> tuple[Label, list[str]]:
        """With the folded names of its genres. A sub-genre says all that its parent does."""
        own = {fold(names[-1]): names for names in sorted(genres, key=len)}
        order = dict.fromkeys(fold(names[-1]) for names in genres)
        kept = [key for key in order if not any(namer.is_above(key, other) for other in own)][:MOST_PER_TRACK]
        return Label(tuple(" > ".join(own[key]) for key in kept), "group"), kept

    for id_, given in by_track.items():
        preview.labels[id_], keys = label_for(tuple(given))
        old = present.get(id_)
        preview.spared += old is not None and old.origin in OWN_ORIGINS and list(map(fold, old.genres)) != keys
