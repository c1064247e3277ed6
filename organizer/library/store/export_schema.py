"""The tables that record the playlists we exported, and how. Every change here needs a migration."""

from sqlalchemy import Boolean, Column, Integer, LargeBinary, Table, Text

from organizer.library.store.schema import metadata

# A file counts as our playlist only while it has this name and this SHA-256.
playlists = Table(
    "playlists",
    metadata,
    Column("folder", LargeBinary, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("digest", LargeBinary, primary_key=True),
    # Which export wrote it, such as "m3u genre"; see playlists/folder.py.
    Column("kind", Text, nullable=False),
)

# The exports that `run` refreshes.
exports = Table(
    "exports",
    metadata,
    Column("id", Integer, primary_key=True),
    # A folder, or a server's address.
    Column("destination", LargeBinary, nullable=False),
    # As JSON, and never with a password.
    Column("options", Text, nullable=False),
    sqlite_autoincrement=True,
)

# The playlists that we made on a server. No other is ever touched.
server_playlists = Table(
    "server_playlists",
    metadata,
    Column("server", Text, primary_key=True),
    Column("user", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    # NULL while it is being made.
    Column("remote_id", Text),
    # The name by which it is first made, and then the one that the server last showed.
    Column("draft", Text, nullable=False),
    # As JSON: the ids of its songs. While it is not complete, all those that it may hold.
    Column("songs", Text, nullable=False),
    Column("complete", Boolean, nullable=False),
)


# 63 bits of a digest of the tracks of each playlist that we ever exported with a guess in it.
exported_sets = Table(
    "exported_sets",
    metadata,
    Column("digest", Integer, primary_key=True, autoincrement=False),
)
