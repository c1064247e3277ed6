"""SQL conditions that find tracks by typed names and words, ignoring what `organizer.text.simplify` ignores."""

import json
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, and_, cast, func, or_, select

from organizer.library.lookup.credits import artists_in, main_artist
from organizer.library.store import among
from organizer.library.store.schema import tracks
from organizer.text import simplify

ARTIST_COLUMNS = ("artist", "album_artist")


def with_artist(db: Connection, name: str) -> ColumnElement[bool]:
    """The tracks whose artist or album artist is this one, alone, with guests, or as a guest."""
    wanted, credits = _simplified(name), tag_values(db, ARTIST_COLUMNS)
    mentions = [credit for credit in credits if wanted in simplify(credit)]
    # Telling a duet from a band takes the names of all artists, which most searches can do without.
    is_plain = all(wanted in artists_in(credit) for credit in mentions)
    known = () if is_plain else {wanted, *map(main_artist, credits)}
    return tagged(ARTIST_COLUMNS, (credit for credit in mentions if wanted in artists_in(credit, known)))


def with_artist_part(db: Connection, typed: str) -> ColumnElement[bool]:
    """The tracks whose artist or album artist holds this text, as a filter needs while it is being typed."""
    wanted = _simplified(typed)
    return tagged(ARTIST_COLUMNS, (credit for credit in tag_values(db, ARTIST_COLUMNS) if wanted in simplify(credit)))


def with_album(db: Connection, name: str) -> ColumnElement[bool]:
    wanted = _simplified(name)
    return tagged(["album"], (album for album in tag_values(db, ["album"]) if simplify(album) == wanted))


def with_words(db: Connection, search: str) -> ColumnElement[bool]:
    """The tracks that have each of these words somewhere in their title, artists, album or path."""
    words = set(_simplified(search).split())
    text = func.printf("%s %s %s %s %s", cast(tracks.c.path, Text), *tracks.c["title", "album", *ARTIST_COLUMNS])
    raw = cast(text, LargeBinary)
    # SQLite is several times as fast as Python here, but ignores letter case in ASCII only.
    is_ascii = func.length(text) == func.length(raw)
    others = db.execute(select(tracks.c.id, raw).where(~is_ascii)).all()
    simplified = ((id_, simplify(data.decode(errors="replace"))) for id_, data in others)
    found = [id_ for id_, plain in simplified if all(word in plain for word in words)]
    return or_(among(tracks.c.id, found), and_(*(text.contains(word, autoescape=True) for word in words), is_ascii))


def tag_values(db: Connection, columns: Sequence[str]) -> set[str]:
    """The different texts in these columns. There are far fewer of them than tracks."""
    return {value for name in columns for value in db.scalars(select(tracks.c[name]).distinct()).all() if value}


def tagged(columns: Sequence[str], values: Iterable[str]) -> ColumnElement[bool]:
    """The tracks with one of these very texts in one of these columns."""
    listed = select(func.json_each(json.dumps(list(values))).table_valued("value"))
    return or_(*(tracks.c[name].in_(listed) for name in columns))


def _simplified(typed: str) -> str:
    # Under a plain C locale, the command line delivers UTF-8 as undecoded bytes.
    return simplify(typed.encode(errors="surrogateescape").decode(errors="replace"))
