"""Alembic migrations of the library file."""
