"""Open a library file and hand out transactions on it."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from json import dumps
from pathlib import Path
from typing import Any, Self

from sqlalchemy import ColumnElement, Connection, NullPool, QueuePool, Table, create_engine, event, func, select
from sqlalchemy.exc import DBAPIError

from organizer.arguments import path_text, public
from organizer.library.store import schema
from organizer.library.store.errors import BusyError, LibraryError
from organizer.library.store.files import BUSY_SECONDS, connect, is_read_only, unlock_log_files
from organizer.settings import Settings
from organizer.text import fold as fold

APPLICATION_ID = int.from_bytes(b"GnrO")
# The newest migration in db/versions. Knowing it here keeps Alembic off the path of a file that is current.
SCHEMA_REVISION = "0002"
OLDEST_SQLITE = (3, 24)  # It brought ON CONFLICT clauses.

Progress = Callable[[int, int], None]


class Library:
    """One SQLite file, created or migrated as needed. Threads may share an instance, and processes the file."""

    @public
    def __init__(self, path: str | os.PathLike[str], settings: Settings | None = None) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise LibraryError(f"This Python has SQLite {sqlite3.sqlite_version}, and a library needs 3.24 or newer.")
        self.path = Path(os.path.realpath(os.path.expanduser(path_text(path))))
        self.settings = settings or Settings()
        self.cache: dict[Any, Any] = {}
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.read_only = is_read_only(self.path)
        if not self.read_only:
            unlock_log_files(self.path)
        # A read-only connection may not notice another user's writes, so none is kept for the next transaction.
        pool: dict[str, Any] = (
            {"poolclass": NullPool} if self.read_only else {"poolclass": QueuePool, "max_overflow": -1}
        )
        self._engine = create_engine("sqlite://", creator=partial(connect, self.path, self.read_only), **pool)
        event.listen(self._engine, "connect", _configure)
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot of the library. It neither waits for writers nor holds them up."""
        with self._connect() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits unless the block raises. Writers take turns, so keep it short and unnested."""
        # Before 3.51.3, SQLite can lose pages if one connection commits while another starts a checkpoint (its
        # "WAL-reset bug"). Its own locks allow that, so this one covers the checkpoint as well as the transaction.
        busy = LibraryError(f"{self.path} {_CAUSES[sqlite3.SQLITE_BUSY]}")
        with self._locked("write", BUSY_SECONDS, busy), self._connect() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()
            # Move the commit from the write-ahead log into the file, so that a copy of the file alone has it.
            # If the disk is too full for that, the commit stands all the same.
            with suppress(DBAPIError):
                db.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").close()

    def job_lock(self, name: str, *, wait: float = 0) -> AbstractContextManager[None]:
        """Be the only process or thread that does this job, or raise BusyError after `wait` seconds (-1: never)."""
        busy = BusyError(f"Another '{name}' job is running on {self.path}. Try again when it is done.")
        return self._locked(name, wait, busy)

    @contextmanager
    def _locked(self, name: str, wait: float, busy: Exception) -> Iterator[None]:
        from filelock import FileLock, Timeout

        if self.read_only:
            raise LibraryError(f"{self.path} {_CAUSES[sqlite3.SQLITE_READONLY]}")
        # Open to all, or one command run as root would lock the owner out. It holds nothing.
        lock = FileLock(f"{self.path}.{name}.lock", mode=0o666)
        try:
            lock.acquire(timeout=wait, poll_interval=0.005)
        except Timeout:
            raise busy from None
        except OSError as error:
            raise LibraryError(f"{lock.lock_file} cannot be made or locked: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except DBAPIError as error:
            cause = _CAUSES.get(getattr(error.orig, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise LibraryError(f"{self.path} {cause}") from error

    def _bring_up_to_date(self) -> None:
        with self.read() as db:
            revision = self._revision(db)
        if revision != SCHEMA_REVISION:
            if self.read_only:
                raise LibraryError(f"{self.path} is read-only and not in today's format. Use a copy that is writable.")
            # Not through `write`, whose lock file would be litter beside a file that turns out to be refused.
            with self._connect() as db:
                db.exec_driver_sql("BEGIN IMMEDIATE")
                # Another process may have got there first.
                revision = self._revision(db)
                if revision is None:
                    from organizer.library.store.create import create

                    create(db, SCHEMA_REVISION)
                    db.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")
                elif revision != SCHEMA_REVISION:
                    from organizer.library.store.migrate import migrate

                    migrate(db, self.path, revision)
                db.commit()
        # Two first commands may race for this switch, and the loser is refused without waiting.
        with self._connect() as db, suppress(DBAPIError):
            db.exec_driver_sql("PRAGMA journal_mode = WAL").close()

    def _revision(self, db: Connection) -> str | None:
        """The file's schema revision, or None if the file is empty."""
        application = db.exec_driver_sql("PRAGMA application_id").scalar()
        if application == APPLICATION_ID:
            return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
        if application or db.exec_driver_sql("SELECT count(*) FROM sqlite_master").scalar():
            raise LibraryError(f"{self.path} is another program's database, not a library. It was left untouched.")
        return None


_CAUSES = {
    sqlite3.SQLITE_NOTADB: "is not a library, or is damaged. It was left untouched.",
    sqlite3.SQLITE_CORRUPT: "is damaged. It was left untouched; restore it from a backup.",
    sqlite3.SQLITE_FULL: "cannot grow because the disk is full. Everything saved before is intact.",
    sqlite3.SQLITE_IOERR: "could not be read or written. Is the disk full or failing?",
    sqlite3.SQLITE_BUSY: f"has been locked by another program for {BUSY_SECONDS} seconds.",
    sqlite3.SQLITE_READONLY: "or its folder is read-only.",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. It must be a file in a folder that you may write to.",
}


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")


def revisions(db: Connection) -> dict[str, int]:
    """Counters that rise whenever "tracks" (with their analyses), "labels" (with genres) or "ratings" change."""
    return {name: value for name, value in db.execute(select(schema.revisions))}  # noqa: C416


def among(column: ColumnElement[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """`column IN ids` for any number of ids; SQLite limits the number of parameters."""
    return column.in_(select(func.json_each(dumps([int(id_) for id_ in ids])).table_valued("value")))


def insert_many(db: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Whole rows as tuples. For 100,000 of them, SQLAlchemy's handling of each would take longer than SQLite's."""
    if rows:
        db.exec_driver_sql(f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(table.c))})", list(rows))
