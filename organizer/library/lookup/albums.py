"""The whole album of a track, and all tracks of its artist, as a listener means them: from tags and folders.

The learner's groups in `predict.related` are another thing, since being on one compilation says nothing of a genre.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select

from organizer.library.lookup.credits import is_placeholder, main_artist
from organizer.library.lookup.names import ARTIST_COLUMNS, tag_values, tagged
from organizer.library.lookup.paths import at_or_under, known_folders
from organizer.library.store.schema import tracks
from organizer.text import simplify

MOST_UNTAGGED = 40  # Few discs have more tracks, so a fuller folder without album tags is taken for a mere pile.

_DISC = re.compile(r"(?:^|[\s,:(\[_-]+)(?:cd|dis[ck]|disque|disco(?= \d))[\s._#-]*(\d+|one|two|three|[a-d]\b)\b.*")
_NUMBERED = re.compile(rb"(?:track)?[ _]?(?:\d[-.])?(\d{1,2})(?![0-9a-z])", re.IGNORECASE)

Track = Row[Any]


def album_tracks(db: Connection, track_id: int) -> list[int]:
    """The ids of the tracks on this track's album, by path: all discs, all artists, analysed or not.

    The track itself is always among them, unless it is not in the library. Other missing files are left out.
    """
    if not (found := _tracks(db, tracks.c.id == track_id, missing=True)):
        return []
    track, folder = found[0], _album_folder(found[0].path)
    beside = _tracks_in(db, folder)
    titles = {_title(each.album) for each in beside}
    # The files of a folder that holds one album belong to it, even where some or all have no album tag.
    loose = [each for each in beside if not _title(each.album)]
    if len(titles - {""}) > 1 or not _are_one_album(db, loose, beside):
        loose = []
    title = _title(track.album) or (max(titles) if loose else "")
    members = {track, *loose}
    if title:
        spellings = (
            album for album in tag_values(db, ["album"]) if title in (name := simplify(album)) and _title(name) == title
        )
        albums = _split_namesakes(db, _tracks(db, tagged(["album"], spellings)))
        here = [album for album in albums if track in album or (loose and not set(beside).isdisjoint(album))]
        members = members.union(*here) if len(here) == 1 else {track}.union(*(each for each in here if track in each))
    return [each.id for each in sorted(members, key=lambda each: each.path)]


def artist_tracks(db: Connection, track_id: int) -> list[int]:
    """The ids of the tracks by this track's main artist, by path, with those on compilations and with guests.

    The track itself is always among them. "Various Artists" and "Unknown Artist" have no other tracks.
    """
    if not (found := _tracks(db, tracks.c.id == track_id, missing=True)):
        return []
    members = set(found)
    if artist := main_artist(found[0].artist) or _owner(found[0]):
        credits = (each for each in tag_values(db, ARTIST_COLUMNS) if artist in simplify(each))
        candidates = _tracks(db, tagged(ARTIST_COLUMNS, credits))
        members.update(each for each in candidates if artist in (main_artist(each.artist), _owner(each)))
    return [each.id for each in sorted(members, key=lambda each: each.path)]


def albums_among(db: Connection, condition: ColumnElement[bool]) -> int:
    """How many different albums there are among tracks that share an album title."""
    return len(_split_namesakes(db, _tracks(db, condition)))


def _split_namesakes(db: Connection, namesakes: Sequence[Track]) -> list[list[Track]]:
    """Sort tracks with one album title into albums.

    Two artists' "Greatest Hits" are two albums, even in one folder. A compilation is one, even if its tracks are
    filed under their artists.
    """
    if len(set(map(_owner, namesakes))) > 2 and _run_in_order(namesakes):
        return [list(namesakes)]
    by_folder = defaultdict(list)
    for track in namesakes:
        by_folder[_album_folder(track.path)].append(track)
    albums: dict[str | bytes, list[Track]] = defaultdict(list)  # By their artist or, for compilations, their folder.
    for folder, inside in by_folder.items():
        owners = [_owner(track) for track in inside]
        if len(set(owners)) > 1 and _is_one_release(inside, owners, _tracks_in(db, folder)):
            [(commonest, count)] = Counter(owners).most_common(1)
            owners = [commonest if count > len(owners) / 2 else ""] * len(owners)
        for track, owner in zip(inside, owners, strict=True):
            albums[owner or folder].append(track)
    various = [track for key, album in albums.items() if isinstance(key, bytes) for track in album]
    if various and all(track.compilation or track.album_artist for track in various) and _have_own_places(various):
        return [various, *(album for key, album in albums.items() if isinstance(key, str))]
    return list(albums.values())


def _tracks(db: Connection, condition: ColumnElement[bool], *, missing: bool = False) -> Sequence[Track]:
    query = select(*tracks.c["id", "path", "artist", "album", "album_artist", "track_number", "compilation"])
    return db.execute(query.where(condition, *[~tracks.c.missing] * (not missing))).all()


def _tracks_in(db: Connection, folder: bytes) -> list[Track]:
    """With those in its folders for single discs."""
    return [each for each in _tracks(db, at_or_under(os.fsdecode(folder))) if _album_folder(each.path) == folder]


def _title(album: str | None) -> str:
    """Without "(Disc 2)"; empty for a placeholder."""
    name = simplify(album or "")
    return "" if is_placeholder(name) else _DISC.sub("", name)


def _owner(track: Track) -> str:
    """The artist of the track's album; empty for a compilation."""
    return main_artist(track.album_artist or (None if track.compilation else track.artist))


def _album_folder(path: bytes) -> bytes:
    folder = os.path.dirname(path)
    return os.path.dirname(folder) if _DISC.match(_folder_name(path)) else folder


def _folder_name(path: bytes) -> str:
    return os.path.basename(os.path.dirname(path)).decode(errors="replace").lower()


def _place(track: Track) -> tuple[str, int]:
    """The disc, as far as the album tag or the folder names it, and the track's number on it or else 0."""
    disc = _DISC.search(simplify(track.album or "")) or _DISC.search(_folder_name(track.path))
    numbered = _NUMBERED.match(os.path.basename(track.path))
    return disc[1] if disc else "", track.track_number or (int(numbered[1]) if numbered else 0)


def _have_own_places(album: Sequence[Track]) -> bool:
    places = [place for place in map(_place, album) if place[1]]
    return len(set(places)) == len(places) and len({bool(disc) for disc, _ in places}) <= 1


def _run_in_order(album: Sequence[Track]) -> bool:
    """Whether these are numbered like one album, of which a track or two may be absent."""
    numbers = [_place(track)[1] for track in album]
    return len(album) >= 3 and min(numbers) >= 1 and max(numbers) <= len(album) + 2 and _have_own_places(album)


def _is_one_release(inside: Sequence[Track], owners: list[str], beside: Sequence[Track]) -> bool:
    """Whether one folder's tracks with one album title but several artists are a compilation, or have guests."""
    if len({main_artist(track.album_artist) for track in inside if not track.compilation} - {""}) > 1:
        return _run_in_order(inside)
    if all(f"{owner} ".startswith(f"{min(owners)} ") for owner in owners):  # "Ana" and "Ana & Bo".
        return True
    if len({_title(track.album) for track in beside} - {""}) > 1:  # A folder of downloads.
        return _run_in_order(inside)
    # Discs in one folder repeat their numbers too, but then there are more artists than repeats.
    places = [place for place in map(_place, inside) if place[1]]
    return len(set(owners)) > max(Counter(places).values(), default=2)


def _are_one_album(db: Connection, untagged: Sequence[Track], beside: Sequence[Track]) -> bool:
    """Whether the files without an album tag make one album with all the others in their folder."""
    if not untagged or _run_in_order(beside):
        return bool(untagged)
    discs = {os.path.dirname(track.path) for track in beside}
    return (
        len(beside) <= MOST_UNTAGGED * len(discs)
        and len({_owner(track) for track in beside} - {""}) <= 1
        and os.fsdecode(_album_folder(beside[0].path)) not in known_folders(db)
    )
