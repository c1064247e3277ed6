"""Create the library."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    _create_tracks()
    _create_labels()
    _create_journal()
    _create_revisions()


def _create_tracks() -> None:
    op.create_table("folders", sa.Column("path", sa.LargeBinary, primary_key=True))
    op.create_table(
        "tracks",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("mtime_ns", sa.Integer, nullable=False),
        sa.Column("audio_id", sa.LargeBinary, index=True),
        sa.Column("missing", sa.Boolean, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("duration", sa.Float),
        sa.Column("title", sa.Text),
        sa.Column("artist", sa.Text),
        sa.Column("album", sa.Text),
        sa.Column("album_artist", sa.Text),
        sa.Column("track_number", sa.Integer),
        sa.Column("compilation", sa.Boolean, nullable=False, server_default="0"),
        sa.Column("file_genre", sa.Text),
        sa.Column("file_mood", sa.Text),
        sa.Column("scanned_with", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "analyses",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("audio_id", sa.LargeBinary, primary_key=True),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("ix_analyses_version", "analyses", ["kind", "version", "audio_id"])
    op.create_table(
        "derived",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )


def _create_labels() -> None:
    op.create_table(
        "genres",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "former_names",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("genre_id", sa.Integer, sa.ForeignKey("genres.id", ondelete="CASCADE"), nullable=False),
    )
    op.create_table(
        "labels",
        sa.Column("track_id", sa.Integer, sa.ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("genre_id", sa.Integer, sa.ForeignKey("genres.id"), nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
    )
    op.create_table(
        "sheet_rows",
        sa.Column("path", sa.LargeBinary, primary_key=True),
        sa.Column("track_id", sa.Integer, primary_key=True),
        sa.Column("genre_key", sa.Text, nullable=False),
    )
    op.create_table(
        "ratings",
        sa.Column("track_id", sa.Integer, sa.ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("valence", sa.Float, nullable=False),
        sa.Column("arousal", sa.Float, nullable=False),
    )


def _create_journal() -> None:
    op.create_table(
        "tag_runs",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("undone", sa.Boolean, nullable=False),
    )
    op.create_table(
        "tag_writes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("run_id", sa.Integer, sa.ForeignKey("tag_runs.id"), nullable=False, index=True),
        sa.Column("track_id", sa.Integer, nullable=False),
        sa.Column("audio_id", sa.LargeBinary),
        sa.Column("state", sa.Text, nullable=False, index=True),
        sa.Column("genre", sa.Text),
        sa.Column("mood", sa.Text),
        sa.Column("labelled", sa.Boolean, nullable=False),
        sa.Column("old_genre", sa.Text),
        sa.Column("old_digest", sa.LargeBinary, nullable=False),
        sa.Column("new_digest", sa.LargeBinary, nullable=False),
        sa.Column("reverse", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "tag_temporaries",
        sa.Column("path", sa.LargeBinary, primary_key=True),
        sa.Column("track_id", sa.Integer, nullable=False),
    )
    op.create_table(
        "playlists",
        sa.Column("folder", sa.LargeBinary, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
    )


def _create_revisions() -> None:
    revisions = op.create_table(
        "revisions",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Integer, nullable=False),
    )
    op.bulk_insert(revisions, [{"name": name, "value": 0} for name in ("tracks", "labels", "ratings")])
    # Each table, the counter that it raises, and the columns whose change counts.
    for table, counter, columns in [
        ("tracks", "tracks", "path audio_id missing artist album album_artist track_number compilation"),
        ("analyses", "tracks", "kind audio_id version data"),
        ("labels", "labels", "track_id genre_id origin"),
        ("genres", "labels", "name"),
        ("ratings", "ratings", "track_id valence arousal"),
    ]:
        changed = " OR ".join(f"old.{column} IS NOT new.{column}" for column in columns.split())
        for event, condition in [("insert", "1"), ("delete", "1"), ("update", changed)]:
            op.execute(
                f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} WHEN {condition} "
                f"BEGIN UPDATE revisions SET value = value + 1 WHERE name = '{counter}'; END"
            )
