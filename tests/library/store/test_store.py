import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.resources import files

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, insert, select, update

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
