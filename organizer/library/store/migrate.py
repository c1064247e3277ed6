"""Bring a library file to the current schema with the Alembic migrations in organizer.db."""

import os
import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from organizer.library.store.errors import LibraryError


def migrations() -> Config:
    config = Config()
    config.set_main_option("script_location", str(files("organizer.db")).replace("%", "%%"))
    return config


def migrate(db: Connection, path: Path, revision: str) -> None:
    """Upgrade from `revision` inside the caller's transaction, after a backup."""
    config = migrations()
    if revision not in {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}:
        raise LibraryError(f"{path} was made by a newer version of this program. It was left untouched; upgrade.")
    _back_up(path, Path(f"{path}.{revision}.backup"))
    config.attributes["connection"] = db
    command.upgrade(config, "head")


def _back_up(path: Path, backup: Path) -> None:
    partial = Path(f"{backup}.partial")
    partial.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(partial)) as copy:
            source.backup(copy)
    except sqlite3.Error as error:
        partial.unlink(missing_ok=True)
        raise LibraryError(f"{path} was not upgraded, because its backup failed: {error}.") from error
    os.replace(partial, backup)
