"""Lay out a new library as the migrations would, without the fifth of a second that importing Alembic takes."""

from sqlalchemy import Connection

from organizer.library.store import export_schema, journal_schema, schema

# Importing each part adds its tables to the one metadata.
SCHEMA_PARTS = (schema, journal_schema, export_schema)


def create(db: Connection, revision: str) -> None:
    schema.metadata.create_all(db, checkfirst=False)
    counters = dict.fromkeys(counter for counter, _ in schema.WATCHED.values())
    db.execute(schema.revisions.insert(), [{"name": counter, "value": 0} for counter in counters])
    db.execute(schema.counters.insert().values(name="history", value=0))
    for table, (counter, columns) in schema.WATCHED.items():
        changed = " OR ".join(f"old.{column} IS NOT new.{column}" for column in columns.split())
        for event, condition in [("insert", "1"), ("delete", "1"), ("update", changed)]:
            db.exec_driver_sql(
                f"CREATE TRIGGER {table}_{event} AFTER {event} ON {table} WHEN {condition} "
                f"BEGIN UPDATE revisions SET value = value + 1 WHERE name = '{counter}'; END"
            )
            if counter == "tracks" and (table, event) != ("tracks", "delete"):
                row, key = "old" if event == "delete" else "new", "id" if table == "tracks" else "audio_id"
                db.exec_driver_sql(
                    f"CREATE TRIGGER {table}_{event}_noted AFTER {event} ON {table} WHEN {condition} "
                    "BEGIN INSERT INTO track_changes SELECT id, value FROM tracks, revisions "
                    f"WHERE {key} = {row}.{key} AND name = 'tracks' "
                    "ON CONFLICT (track_id) DO UPDATE SET revision = excluded.revision; END"
                )
    db.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
    db.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (revision,))
