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
    # Whether the file took a trial edit of its tags when it was last read. NULL if none was tried.
    Column("taggable", Boolean),
    sqlite_autoincrement=True,
)

# A file that is gone, and whose track went on as a copy of it. If it returns, as a backup disk does, it gets back this
# id and what `details` holds.
absent_copies = Table(
    "absent_copies",
    metadata,
    Column("track_id", Integer, primary_key=True),
    Column("path", LargeBinary, nullable=False, index=True),
    Column("audio_id", LargeBinary, nullable=False),
    # As JSON: its label, its rating and its rows in the journal.
    Column("details", Text, nullable=False),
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
    Column("parent_id", ForeignKey("genres.id")),
    # The history refers to genres that are gone, so no id may come back as another genre.
    sqlite_autoincrement=True,
)

# Names that were renamed or merged away, so that a sheet or a tag that still has one does not bring it back.
former_names = Table(
    "former_names",
    metadata,
    Column("key", Text, primary_key=True),
    Column("genre_id", ForeignKey("genres.id", ondelete="CASCADE"), nullable=False),
)

# Every name that a genre has had, also if another has it now. Files that were adopted under it may still have it.
past_names = Table(
    "past_names",
    metadata,
    Column("genre_id", Integer, primary_key=True),
    Column("key", Text, primary_key=True),
)

# Each genre's key and colour on the page. A row outlives its genre, so that the key does not come to mean another.
genre_slots = Table(
    "genre_slots",
    metadata,
    Column("slot", Integer, primary_key=True),
    Column("genre_id", Integer, nullable=False),
    Column("name", Text, nullable=False),
)

# A row for each genre of a track's label. "None of my genres" is one row without a genre.
labels = Table(
    "labels",
    metadata,
    Column("track_id", ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
    # 0 for the main genre.
    Column("position", Integer, primary_key=True),
    Column("genre_id", ForeignKey("genres.id"), index=True),
    # Given to this very "track", to a "copy" of it, or to a "group" such as its folder; or adopted from its "tags".
    Column("origin", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The tracks that we asked the user to label, in order. Labels that answer a question are nearer to a fair sample.
questions = Table(
    "questions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("track_id", ForeignKey("tracks.id", ondelete="CASCADE"), nullable=False, unique=True),
    # "teach": chosen for what it would teach; "check": drawn by lot, to measure the guesses.
    Column("kind", Text, nullable=False),
    # As JSON: what was guessed at the time.
    Column("details", Text),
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

# The history of labels, genres and ratings.
steps = Table(
    "steps",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("time", Float, nullable=False),
    # "labels", "genres" or "ratings".
    Column("kind", Text, nullable=False),
    Column("description", Text, nullable=False),
    Column("tracks", Integer, nullable=False),
    Column("undone", Boolean, nullable=False),
    # As JSON: the genres and former names before and after.
    Column("details", Text, nullable=False),
)

# A track's label or rating before and after a step, as JSON.
step_changes = Table(
    "step_changes",
    metadata,
    Column("step_id", ForeignKey("steps.id", ondelete="CASCADE"), primary_key=True),
    Column("track_id", Integer, primary_key=True),
    Column("before", Text, nullable=False),
    Column("after", Text, nullable=False),
    sqlite_with_rowid=False,
)

# "history" is the number of its latest entry.
counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Integer, nullable=False),
)

preferences = Table(
    "preferences",
    metadata,
    Column("name", Text, primary_key=True),
    # As JSON.
    Column("value", Text, nullable=False),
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
    "labels": ("labels", "track_id position genre_id origin"),
    "genres": ("labels", "name parent_id"),
    "ratings": ("ratings", "track_id valence arousal"),
}

# The counter "tracks" when each track or an analysis of it last changed, so that a new album is all that is read again.
track_changes = Table(
    "track_changes",
    metadata,
    Column("track_id", Integer, primary_key=True),
    Column("revision", Integer, nullable=False),
)

# What can be computed again from the tables above: the geometry, the graph, the kernel.
derived = Table(
    "derived",
    metadata,
    Column("name", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)
