"""Alembic's entry point. organizer.library.migrate supplies the connection and owns the transaction."""

from alembic import context

from organizer.library import journal_schema  # noqa: F401  (adds its tables to the metadata)
from organizer.library.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata, render_as_batch=True)
context.run_migrations()
