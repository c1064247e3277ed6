"""The tables that record what we did to files outside the library. Every change here needs a migration."""

from sqlalchemy import Boolean, Column, Float, ForeignKey, Integer, LargeBinary, Table, Text

from organizer.library.store.schema import metadata

tag_runs = Table(
    "tag_runs",
    metadata,
    # Its number in the history.
    Column("id", Integer, primary_key=True),
    # An undo has been through all its files, whether or not it could restore each.
    Column("undone", Boolean, nullable=False),
    Column("time", Float),
    # False while it runs and after it was cut off.
    Column("finished", Boolean, nullable=False, server_default="1"),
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
    # As JSON: the values that our fields had, for a file that has changed too much for the patch.
    Column("old_fields", Text),
)

# Copies that may exist. Each is recorded before it is made, so that none is ever left for good.
tag_temporaries = Table(
    "tag_temporaries",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    Column("track_id", Integer, nullable=False),
)


# Genres that another program wrote at our request, as beets does for the plugin. They count as ours.
plugin_writes = Table(
    "plugin_writes",
    metadata,
    Column("track_id", Integer, primary_key=True),
    Column("genre", Text, primary_key=True),
    Column("audio_id", LargeBinary),
)
