"""Open the library's file, and keep the two files of SQLite's write-ahead log from locking its owner out.

SQLite makes `-wal` and `-shm` with the library's own permissions, even to read, and a reader cannot remove them.
"""

import os
import shutil
import sqlite3
from pathlib import Path
from typing import Any
from weakref import WeakSet

from organizer.library.store.errors import LibraryError

BUSY_SECONDS = 60


def is_read_only(path: Path) -> bool:
    return path.is_file() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


class _Connection(sqlite3.Connection):
    """A half-read cursor, as a traceback keeps one, outlasts a rollback and pins the connection to its old snapshot.

    The pool rolls back each connection that it takes back, so the next user would read stale rows and fail to write.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()

    def cursor(self, factory: Any = sqlite3.Cursor) -> Any:
        self._cursors.add(cursor := super().cursor(factory))
        return cursor

    def rollback(self) -> None:
        for cursor in list(self._cursors):
            cursor.close()
        self._cursors.clear()
        super().rollback()


def connect(path: Path, read_only: bool) -> sqlite3.Connection:
    options = ""
    if read_only:
        # Without a log nobody is writing, and "immutable" reads the file without making one.
        options = "?mode=ro" if os.path.exists(f"{path}-wal") else "?immutable=1"
    address = path.as_uri() + options
    return _Connection(address, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def unlock_log_files(path: Path) -> None:
    """Give them the library's permissions again, if another program read it while it was read-only."""
    for log in f"{path}-wal", f"{path}-shm":
        if path.exists() and not os.access(log, os.W_OK):
            try:
                shutil.copymode(path, log)
            except FileNotFoundError:
                continue
            except PermissionError:
                raise LibraryError(
                    f"{log} belongs to another user. Make it yours with chown; do not delete it."
                ) from None
