"""Alembic's entry point. organizer.library.store.migrate supplies the connection and owns the transaction."""

from alembic import context

from organizer.library.store import create  # noqa: F401  (brings every table into the metadata)
from organizer.library.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
