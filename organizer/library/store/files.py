"""Open the library's file, and keep the two files of SQLite's write-ahead log from locking its owner out.

SQLite makes `-wal` and `-shm` with the library's own permissions, even to read, and a reader cannot remove them.
"""

import os
import shutil
import sqlite3
from pathlib import Path

from organizer.library.store.errors import LibraryError

BUSY_SECONDS = 60


def is_read_only(path: Path) -> bool:
    return path.is_file() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def connect(path: Path, read_only: bool) -> sqlite3.Connection:
    options = ""
    if read_only:
        # Without a log nobody is writing, and "immutable" reads the file without making one.
        options = "?mode=ro" if os.path.exists(f"{path}-wal") else "?immutable=1"
    return sqlite3.connect(
        path.as_uri() + options, uri=True, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
    )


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
