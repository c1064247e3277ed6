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
    # While it runs, and after it was cut off: the ids of the tracks that it set out to write, as JSON.
    Column("planned", Text),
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
    # "replaced": an undo found that another program had put its own values over ours.
    Column("state", Text, nullable=False, index=True),
    # What we wrote, as `tracks.file_genre` has it. Empty for a field that we removed, NULL for one that we left alone.
    Column("genre", Text),
    Column("mood", Text),
    # The genre was a label, not a guess.
    Column("labelled", Boolean, nullable=False),
    Column("old_genre", Text),
    # Checksums of the whole file before and after (XXH3-128; in older rows SHA-256), and the patch back.
    Column("old_digest", LargeBinary, nullable=False),
    Column("new_digest", LargeBinary, nullable=False),
    Column("reverse", LargeBinary, nullable=False),
    # As JSON: what our fields held, for a file that has changed too much for the patch. NULL in older rows.
    Column("old_fields", Text),
    # "own": the genre is a label or a guess. It stays somebody else's after "tidy", which respells it, and after
    # "restore", which puts back what was there before our writes.
    Column("purpose", Text, nullable=False, server_default="own"),
    # Whether several genres went into one text. NULL if the tag left no choice, or there was one genre.
    Column("joined", Boolean),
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
