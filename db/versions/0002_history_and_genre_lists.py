"""Several genres a track, sub-genres, "none of my genres", the history, questions and remembered exports."""

import json
import unicodedata

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _rebuild_labels()
    _create_history()
    _extend_journal()
    _create_exports()
    _note_track_changes()
    _create_absent_copies()
    _read_unseen_tags_again()
    _remember_encoders()


def _key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _rebuild_labels() -> None:
    """SQLite cannot change a primary key, so the three tables are made again. A name with ";" becomes its parts."""
    db = op.get_bind()
    names = {id_: name for id_, name in db.exec_driver_sql("SELECT id, name FROM genres ORDER BY id")}  # noqa: C416
    old_former = db.exec_driver_sql("SELECT key, genre_id FROM former_names").all()
    old_labels = db.exec_driver_sql("SELECT track_id, genre_id, origin FROM labels").all()
    for table in "labels", "former_names", "genres":
        op.drop_table(table)

    parts = {id_: [part.strip() for part in name.split(";") if _key(part)] or [name] for id_, name in names.items()}
    rows = {_key(name): (id_, name) for id_, name in names.items() if parts[id_] == [name]}
    last = max(names, default=0)
    for name in (name for found in parts.values() for name in found):
        if _key(name) not in rows:
            rows[_key(name)] = (last := last + 1), name
    new_ids = {id_: list(dict.fromkeys(rows[_key(name)][0] for name in found)) for id_, found in parts.items()}

    genres = op.create_table(
        "genres",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("parent_id", sa.Integer, sa.ForeignKey("genres.id")),
        sqlite_autoincrement=True,
    )
    former_names = op.create_table(
        "former_names",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("genre_id", sa.Integer, sa.ForeignKey("genres.id", ondelete="CASCADE"), nullable=False),
    )
    labels = op.create_table(
        "labels",
        sa.Column("track_id", sa.Integer, sa.ForeignKey("tracks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("genre_id", sa.Integer, sa.ForeignKey("genres.id"), index=True),
        sa.Column("origin", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.bulk_insert(genres, [{"id": id_, "name": name, "key": key} for key, (id_, name) in rows.items()])
    op.bulk_insert(
        former_names, [{"key": key, "genre_id": new_ids[id_][0]} for key, id_ in old_former if key not in rows]
    )
    op.bulk_insert(
        labels,
        [
            {"track_id": track_id, "position": position, "genre_id": new_id, "origin": origin}
            for track_id, id_, origin in old_labels
            for position, new_id in enumerate(new_ids[id_])
        ],
    )
    for table, columns in ("labels", "track_id position genre_id origin"), ("genres", "name parent_id"):
        changed = " OR ".join(f"old.{column} IS NOT new.{column}" for column in columns.split())
        for event, condition in [("insert", "1"), ("delete", "1"), ("update", changed)]:
            op.execute(
                f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} WHEN {condition} "
                "BEGIN UPDATE revisions SET value = value + 1 WHERE name = 'labels'; END"
            )

    op.create_table(
        "past_names",
        sa.Column("genre_id", sa.Integer, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
    )
    op.execute("INSERT INTO past_names SELECT genre_id, key FROM former_names")
    op.create_table(
        "genre_slots",
        sa.Column("slot", sa.Integer, primary_key=True),
        sa.Column("genre_id", sa.Integer, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
    )
    op.create_table(
        "questions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("track_id", sa.Integer, sa.ForeignKey("tracks.id", ondelete="CASCADE"), nullable=False, unique=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("details", sa.Text),
    )


def _create_history() -> None:
    op.create_table(
        "steps",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("time", sa.Float, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("tracks", sa.Integer, nullable=False),
        sa.Column("undone", sa.Boolean, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
    )
    op.create_table(
        "step_changes",
        sa.Column("step_id", sa.Integer, sa.ForeignKey("steps.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("track_id", sa.Integer, primary_key=True),
        sa.Column("before", sa.Text, nullable=False),
        sa.Column("after", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Integer, nullable=False),
    )
    # Earlier runs of tagging keep their numbers in the history.
    op.execute("INSERT INTO counters SELECT 'history', coalesce(max(id), 0) FROM tag_runs")
    op.create_table(
        "preferences",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )


def _extend_journal() -> None:
    op.add_column("tracks", sa.Column("taggable", sa.Boolean))
    op.add_column("tag_runs", sa.Column("time", sa.Float))
    op.add_column("tag_runs", sa.Column("planned", sa.Text))
    op.add_column("tag_writes", sa.Column("old_fields", sa.Text))
    op.add_column("tag_writes", sa.Column("purpose", sa.Text, nullable=False, server_default="own"))
    op.add_column("tag_writes", sa.Column("joined", sa.Boolean))
    op.create_table(
        "plugin_writes",
        sa.Column("track_id", sa.Integer, primary_key=True),
        sa.Column("genre", sa.Text, primary_key=True),
        sa.Column("audio_id", sa.LargeBinary),
    )


def _create_exports() -> None:
    op.create_table("exported_sets", sa.Column("digest", sa.Integer, primary_key=True, autoincrement=False))
    op.create_table(
        "exports",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("destination", sa.LargeBinary, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "server_playlists",
        sa.Column("server", sa.Text, primary_key=True),
        sa.Column("user", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("remote_id", sa.Text),
        sa.Column("draft", sa.Text, nullable=False),
        sa.Column("songs", sa.Text, nullable=False),
        sa.Column("complete", sa.Boolean, nullable=False),
    )


def _create_absent_copies() -> None:
    op.create_table(
        "absent_copies",
        sa.Column("track_id", sa.Integer, primary_key=True),
        sa.Column("path", sa.LargeBinary, nullable=False, index=True),
        sa.Column("audio_id", sa.LargeBinary, nullable=False),
        sa.Column("details", sa.Text, nullable=False),
    )


def _remember_encoders() -> None:
    """Each encoder's analyses get a kind of their own. The one that had reached most tracks stays in use."""
    db = op.get_bind()
    by_model = "SELECT substr(version, 3), count(*) FROM analyses WHERE kind = 'deep' GROUP BY version"
    if not (counts := db.exec_driver_sql(by_model).all()):
        return
    db.exec_driver_sql("UPDATE analyses SET kind = 'deep ' || substr(version, 3) WHERE kind = 'deep'")
    analysed = db.exec_driver_sql("SELECT count(*) FROM analyses WHERE kind = 'sound'").scalar_one()
    model, count = max(counts, key=lambda row: row[1])
    known = [{"kind": f"deep {name}", "architecture": "whisper", "model": name} for name, _ in counts]
    choice = {"on": 2 * count > analysed, "chosen": [f"deep {model}"], "known": known, "setting": [model]}
    db.exec_driver_sql("INSERT INTO preferences (name, value) VALUES ('encoders', ?)", (json.dumps(choice),))


def _read_unseen_tags_again() -> None:
    """Tags in these containers could go unseen. The next scan looks again, without a new analysis."""
    op.execute(
        "UPDATE tracks SET scanned_with = NULL WHERE problem IS NULL AND coalesce(title, artist, file_genre) IS NULL "
        "AND lower(CAST(substr(path, -4) AS TEXT)) IN ('webm', 'weba', '.mka', '.caf', '.w64', '.m4a', '.mp4', "
        "'.3g2', '.3ga')"
    )


def _note_track_changes() -> None:
    op.execute("DELETE FROM derived")  # Its arrays are laid out differently now.
    op.create_table(
        "track_changes",
        sa.Column("track_id", sa.Integer, primary_key=True),
        sa.Column("revision", sa.Integer, nullable=False),
    )
    for table, key, columns, events in [
        ("tracks", "id", "path audio_id missing artist album album_artist track_number compilation", "insert update"),
        ("analyses", "audio_id", "kind audio_id version data", "insert delete update"),
    ]:
        changed = " OR ".join(f"old.{column} IS NOT new.{column}" for column in columns.split())
        for event in events.split():
            row, condition = "old" if event == "delete" else "new", changed if event == "update" else "1"
            op.execute(
                f"CREATE TRIGGER {table}_{event}_noted AFTER {event} ON {table} WHEN {condition} "
                "BEGIN INSERT INTO track_changes SELECT id, value FROM tracks, revisions "
                f"WHERE {key} = {row}.{key} AND name = 'tracks' "
                "ON CONFLICT (track_id) DO UPDATE SET revision = excluded.revision; END"
            )
