import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, event, insert, select, update

from organizer.library import store
from organizer.library.store import Library, migrate, revisions, schema
from organizer.library.store.errors import BusyError, LibraryError


def add_genre(library, name):
    with library.write() as db:
        db.execute(insert(schema.genres).values(name=name, key=name))


def genre_names(path):
    with closing(sqlite3.connect(path)) as db:
        return [name for (name,) in db.execute("SELECT name FROM genres")]


def test_the_migrations_lead_to_the_schema_and_to_what_a_new_library_has(library):
    def extras(db):
        triggers = db.exec_driver_sql("SELECT sql FROM sqlite_master WHERE type = 'trigger' ORDER BY name").all()
        return triggers, revisions(db), MigrationContext.configure(db).get_current_revision()

    config, engine = migrate.migrations(), create_engine("sqlite://")
    with engine.begin() as migrated, library.read() as new:
        config.attributes["connection"] = migrated
        command.upgrade(config, "head")
        context = MigrationContext.configure(migrated, opts={"compare_server_default": True})
        assert compare_metadata(context, schema.metadata) == []
        assert extras(migrated) == extras(new)
    engine.dispose()


def test_a_new_or_current_file_opens_without_alembic(tmp_path):
    script = "import sys; from organizer.library.store import Library; Library('a'); Library('a'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "sqlalchemy" in modules
    assert "alembic" not in modules


def test_a_copy_of_the_file_alone_is_whole_while_the_library_is_open(library, tmp_path):
    add_genre(library, "Jazz")
    assert genre_names(shutil.copy(library.path, tmp_path / "copy.db")) == ["Jazz"]


def test_a_failed_block_writes_nothing(library):
    with pytest.raises(ZeroDivisionError), library.write() as db:
        db.execute(insert(schema.genres).values(name="Jazz", key="jazz"))
        raise ZeroDivisionError
    assert genre_names(library.path) == []


def test_a_reader_keeps_its_snapshot_and_does_not_hold_up_a_writer(library):
    with library.read() as db:
        before = revisions(db)
        add_genre(library, "Jazz")
        assert revisions(db) == before


def test_only_changes_that_matter_raise_a_revision(library):
    with library.write() as db:
        db.execute(insert(schema.tracks).values(path=b"/a", size=1, mtime_ns=1, artist="A"))
        before = revisions(db)
        db.execute(update(schema.tracks).values(size=2, mtime_ns=2, file_genre="Pop", artist="A"))
        assert revisions(db) == before
        db.execute(update(schema.tracks).values(artist="B"))
        assert revisions(db) == before | {"tracks": before["tracks"] + 1}


def test_many_first_commands_at_once(tmp_path):
    def first_command(number):
        with Library(tmp_path / "new.db") as library:
            add_genre(library, str(number))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(first_command, range(6)))
    assert len(genre_names(tmp_path / "new.db")) == 6


def test_one_job_of_a_kind_at_a_time(library):
    with library.job_lock("scan"), library.job_lock("tags"), pytest.raises(BusyError), library.job_lock("scan"):
        pass
    with library.job_lock("scan"):
        pass


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def foreign(path):
    run_sql(path, "CREATE TABLE items (id)")


def newer(path):
    Library(path).close()
    run_sql(path, "UPDATE alembic_version SET version_num = '9999'")


def cut_short(path):
    Library(path).close()
    path.write_bytes(path.read_bytes()[:10000])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (foreign, "another program's database"),
        (newer, "newer version"),
        (cut_short, "damaged"),
        (lambda path: path.write_text("path,genre\n" * 100), "not a library"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_untouched(tmp_path, make, message):
    path = tmp_path / "library.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(LibraryError, match=message):
        Library(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_comes_after_a_backup_and_is_all_or_nothing(library, tmp_path, monkeypatch, fails):
    add_genre(library, "Jazz")
    library.close()
    scripts = shutil.copytree(files("organizer.db"), tmp_path / "migrations")
    (scripts / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision = 'next'\ndown_revision = {store.SCHEMA_REVISION!r}\n"
        f"def upgrade():\n    op.execute(\"UPDATE genres SET name = 'Swing'\")\n    assert {not fails}\n"
    )
    backup = f"{library.path}.{store.SCHEMA_REVISION}.backup"
    monkeypatch.setattr(migrate, "files", lambda package: scripts)
    monkeypatch.setattr(store, "SCHEMA_REVISION", "next")
    if fails:
        with pytest.raises(AssertionError):
            Library(library.path)
    else:
        Library(library.path).close()
    assert genre_names(library.path) == ["Jazz" if fails else "Swing"]
    assert genre_names(backup) == ["Jazz"]


def test_a_full_disk_is_named_and_loses_nothing(library):
    add_genre(library, "Jazz")
    with pytest.raises(LibraryError, match="disk is full"), library.write() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        db.execute(insert(schema.derived).values(name="big", part=0, data=bytes(1_000_000)))
    with library.read() as db:
        assert db.scalars(select(schema.genres.c.name)).all() == ["Jazz"]


AS_A_USER = """
import os, sqlite3, sys, filelock, pytest
from organizer.library.store import Library, schema
from organizer.library.store.errors import LibraryError

def add(name):
    with Library("library.db") as library, library.write() as db:
        db.execute(schema.genres.insert().values(name=name, key=name))

def names():
    with Library("library.db") as library, library.read() as db:
        return [row.name for row in db.execute(schema.genres.select())]

os.chdir(sys.argv[1])
add("Jazz"), names()
if os.getuid() == 0:  # Root may write to anything. Its lock file stays root's.
    os.chown(".", 65534, 65534), os.chown("library.db", 65534, 65534), os.setuid(65534)
for locked in "library.db", ".":
    os.chmod(locked, 0o500)
    assert names() == ["Jazz"] and not os.path.exists("library.db-shm")
    with pytest.raises(LibraryError, match="read-only"):
        add("Dub")
    os.chmod(locked, 0o700)
os.chmod("library.db", 0o400)
other = sqlite3.connect("library.db")
other.execute("SELECT * FROM genres").fetchall(), other.close()
assert not os.access("library.db-shm", os.W_OK)
os.chmod("library.db", 0o600)
add("Dub")
print(names())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_a_library_can_be_read_while_read_only_and_written_again_afterwards():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        assert subprocess.check_output([sys.executable, "-c", AS_A_USER, folder], text=True) == "['Jazz', 'Dub']\n"


def test_no_writer_can_start_during_a_checkpoint(library):
    held = []

    @event.listens_for(library._engine, "before_cursor_execute")
    def probe(connection, cursor, statement, *rest):
        if "wal_checkpoint" in statement:
            with pytest.raises(BusyError), library.job_lock("write"):
                pass
            held.append(statement)

    add_genre(library, "Jazz")
    assert len(held) == 1


def test_an_old_sqlite_is_refused_by_name_and_a_usable_one_gets_no_newer_syntax(tmp_path, monkeypatch):
    sources = [path.read_text(encoding="utf-8") for path in Path(store.__file__).parents[2].rglob("*.py")]
    assert len(sources) > 100
    assert not [text[:80] for text in sources if re.search(r"\.returning\(|RETURNING |nulls_(last|first)", text)]
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(LibraryError, match="3.24 or newer"):
        Library(tmp_path / "library.db")


def test_a_path_with_the_signs_of_an_address_is_a_path(tmp_path):
    with Library(path := tmp_path / "a?b#c%41 é.db") as library:
        add_genre(library, "Jazz")
    assert genre_names(path) == ["Jazz"]


@pytest.mark.parametrize("transaction", ["read", "write"])
def test_a_half_read_query_does_not_hold_a_later_transaction_in_the_past(library, transaction):
    with getattr(library, transaction)() as db:
        unfinished = db.execute(select(schema.revisions))
        unfinished.fetchone()
    with Library(library.path) as other, other.write() as db:
        db.execute(schema.folders.insert().values(path=b"/music"))
    with library.read() as db:
        assert db.scalar(select(schema.folders.c.path)) == b"/music"
    with library.write() as db:
        assert db.execute(schema.folders.delete()).rowcount == 1
