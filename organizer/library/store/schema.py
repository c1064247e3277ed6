"""The tables of a library file. Every change here needs a migration in db/versions.

Paths are absolute and stored as `os.fsencode` gives them, so that any name survives exactly.
"""

from sqlalchemy import Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

folders = Table(
    "folders",
    metadata,
    Column("path", LargeBinary, primary_key=True),
)

tracks = Table(
    "tracks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("path", LargeBinary, nullable=False, unique=True),
    Column("size", Integer, nullable=False),
    Column("mtime_ns", Integer, nullable=False),
    # A digest of the audio alone: it survives a move or a retag, and copies share it.
    Column("audio_id", LargeBinary, index=True),
    Column("missing", Boolean, nullable=False, default=False),
    # Why the track could not be analysed.
    Column("problem", Text),
    Column("duration", Float),
    Column("title", Text),
    Column("artist", Text),
    Column("album", Text),
    Column("album_artist", Text),
    Column("track_number", Integer),
    Column("compilation", Boolean, nullable=False, server_default="0"),
    # The genre in the file when it was last read or written; several are joined by "; ".
    Column("file_genre", Text),
    Column("file_mood", Text),
    # The version of the analysis that last had its say on this file. NULL asks the next scan to look again.
    Column("scanned_with", Text),
    sqlite_autoincrement=True,
)

analyses = Table(
    "analyses",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("audio_id", LargeBinary, primary_key=True),
    Column("version", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
    # Answers "what is analysed?" without touching the gigabytes of data.
    Index("ix_analyses_version", "kind", "version", "audio_id"),
)

genres = Table(
    "genres",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    # The name with case and spacing folded away.
    Column("key", Text, nullable=False, unique=True),
)

# Names that were renamed or merged away, so that a sheet or a tag that still has one does not bring it back.
former_names = Table(
    "former_names",
    metadata,
    Column("key", Text, primary_key=True),
    Column("genre_id", ForeignKey("genres.id", ondelete="CASCADE"), nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("track_id", ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
    Column("genre_id", ForeignKey("genres.id"), nullable=False),
    # "track": given to this very track; "group": to its folder, album or artist; "tags": adopted from the file.
    Column("origin", Text, nullable=False),
)

# What each row of a label sheet did when it was last applied, so that a repeated run applies only what is new.
# It outlives a purged track, whose row must not become an error.
sheet_rows = Table(
    "sheet_rows",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("track_id", Integer, primary_key=True),
    Column("genre_key", Text, nullable=False),
)

ratings = Table(
    "ratings",
    metadata,
    Column("track_id", ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
    Column("valence", Float, nullable=False),
    Column("arousal", Float, nullable=False),
)

# Counters that triggers raise on every change, so that any process can tell cheaply whether a result is stale.
revisions = Table(
    "revisions",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Integer, nullable=False),
)

# For each table, the counter that it raises and the columns whose change counts.
WATCHED = {
    "tracks": ("tracks", "path audio_id missing artist album album_artist track_number compilation"),
    "analyses": ("tracks", "kind audio_id version data"),
    "labels": ("labels", "track_id genre_id origin"),
    "genres": ("labels", "name"),
    "ratings": ("ratings", "track_id valence arousal"),
}

# What can be computed again from the tables above: the geometry, the graph, the kernel.
derived = Table(
    "derived",
    metadata,
    Column("name", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
