"""SQL conditions that find tracks by typed names and words, ignoring what `organizer.text.simplify` ignores."""

import json
import re
from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, cast, func, or_, select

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
    # SQLite ignores letter case in ASCII only. Paths come as bytes, since they may not be UTF-8.
    with db.execute(select(tracks.c.id, cast(text, LargeBinary))) as result:
        texts = [(id_, simplify(data.decode(errors="replace"))) for id_, data in result.cursor.fetchall()]
    for word in words:
        texts = [each for each in texts if word in each[1]]
    return among(tracks.c.id, (id_ for id_, _ in texts))


def tag_values(db: Connection, columns: Sequence[str]) -> set[str]:
    """The different texts in these columns. There are far fewer of them than tracks."""
    return {value for name in columns for value in db.scalars(select(tracks.c[name]).distinct()).all() if value}


def tagged(columns: Sequence[str], values: Iterable[str]) -> ColumnElement[bool]:
    """The tracks with one of these very texts in one of these columns."""
    listed = select(func.json_each(json.dumps(list(values))).table_valued("value"))
    return or_(*(tracks.c[name].in_(listed) for name in columns))


def _simplified(typed: str) -> str:
    # Under a plain C locale, the command line delivers UTF-8 as undecoded bytes.
    data = re.sub("[\ud800-\udc7f\udd00-\udfff]", "\ufffd", typed).encode(errors="surrogateescape")
    return simplify(data.decode(errors="replace"))
