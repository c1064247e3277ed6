"""Match typed names and words to tracks' tags in SQL, ignoring what `organizer.text.fold` ignores."""

import os

from sqlalchemy import ColumnElement, and_, func, or_, true

from organizer.library.store.schema import tracks
from organizer.text import fold


def is_named(column: str, name: str) -> ColumnElement[bool]:
    """The tracks of an "album", or of an "artist", who may be the track's or the album's."""
    columns = ["artist", "album_artist"] if column == "artist" else [column]
    return or_(*(func.fold(tracks.c[each]) == _key(name) for each in columns))


def has_words(search: str) -> ColumnElement[bool]:
    text = func.fold(tracks.c.path, tracks.c.title, tracks.c.artist, tracks.c.album)
    return and_(true(), *(func.instr(text, word) > 0 for word in _key(search).split()))


def _key(typed: str) -> str:
    return fold(os.fsencode(typed).decode(errors="replace"))
