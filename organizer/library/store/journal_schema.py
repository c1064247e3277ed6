"""The tables that record what we did to files outside the library. Every change here needs a migration."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, LargeBinary, Table, Text

from organizer.library.store.schema import metadata

tag_runs = Table(
    "tag_runs",
    metadata,
    Column("id", Integer, primary_key=True),
    # An undo has been through all its files, whether or not it could restore each.
    Column("undone", Boolean, nullable=False),
)

# A row outlives a purged track: the file may come back, and its genre is then still ours.
tag_writes = Table(
    "tag_writes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", ForeignKey("tag_runs.id"), nullable=False, index=True),
    Column("track_id", Integer, nullable=False),
    Column("audio_id", LargeBinary),
    # "writing", "written", "undoing" or "undone". Only a job that was cut off leaves the first or the third.
    Column("state", Text, nullable=False, index=True),
    # What we wrote; NULL for a field that we left alone.
    Column("genre", Text),
    Column("mood", Text),
    # The genre was a label, not a guess.
    Column("labelled", Boolean, nullable=False),
    Column("old_genre", Text),
    # SHA-256 of the whole file before and after, and the patch that leads back.
    Column("old_digest", LargeBinary, nullable=False),
    Column("new_digest", LargeBinary, nullable=False),
    Column("reverse", LargeBinary, nullable=False),
)

# Copies that may exist. Each is recorded before it is made, so that none is ever left for good.
tag_temporaries = Table(
    "tag_temporaries",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("track_id", Integer, nullable=False),
)

# A file counts as our playlist only while it has this name and this SHA-256.
playlists = Table(
    "playlists",
    metadata,
    Column("folder", LargeBinary, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary, primary_key=True),
    # "genre" or "mood".
    Column("kind", Text, nullable=False),
)
