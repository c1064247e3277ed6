"""Kills, full disks, vanishing folders and rivals. KILL_ROUNDS asks for a longer run."""

import errno
import itertools
import os
import random
import shutil
import signal
import sys
import threading
from types import SimpleNamespace

import pytest
from tag_files import CODECS, encoded, write
from tag_library import genre_of
from xxhash import xxh3_128

from organizer.audio.tags import TagError, atomic
from organizer.library.labels import read_labels
from organizer.library.store import Library
from organizer.library.store.errors import BusyError
from organizer.library.store.journal_schema import tag_runs
from organizer.library.tagging import batches, plan_tags, write_tags
from organizer.library.tracks import TrackFilter
from organizer.library.undo import undo_last

ROUNDS = int(os.environ.get("KILL_ROUNDS", 12))


@pytest.fixture
def states(shelf, monkeypatch):
    """Six labelled files in three batches, and their contents before and after tagging."""
    monkeypatch.setattr(batches, "_BATCH_FILES", 2)
    for suffix in ("mp3", "flac", "opus", "m4a", "wav", "wma"):
        shelf.index(path := encoded(shelf.folder / f"a.{suffix}", CODECS[suffix], {"genre": "Old"}))
        shelf.label(path, "New")
    old = shelf.contents()
    shelf.tag()
    new = shelf.contents()
    undo_last(shelf.library)
    assert all(old[path] != new[path] for path in old)
    return old, new


def tag(library):
    return write_tags(library, plan_tags(library))


def run_killed(library, job, step):
    """Run the job in a child, which is killed at its nth call or return that touches a file or the library.

    Returns the number of such steps if it got through them all.
    """
    touching = {
        "replace",
        "unlink",
        "fsync",
        "open",
        "writelines",
        "copy_file_range",
        "utime",
        "execute",
        "executemany",
        "commit",
    }
    library.close()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        steps = itertools.count(1)

        def count(frame, event, function):
            if event in ("c_call", "c_return") and function.__name__ in touching and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            with Library(library.path) as own:
                sys.setprofile(count)
                threading.setprofile(count)
                job(own)
            os.write(writing, str(next(steps) - 1).encode())
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading) as pipe:
        said = pipe.read()
    assert bool(said) != os.WIFSIGNALED(os.waitpid(child, 0)[1])
    return int(said or 0)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("undoing", [False, True], ids=["tag", "undo"])
def test_killed_at_any_step(shelf, states, undoing):
    old, new = states
    library, chance = shelf.library, random.Random(0)
    # An earlier run, which finishing an undo must leave alone.
    earlier = shelf.add("earlier.mp3", label="New")
    write_tags(library, plan_tags(library, TrackFilter(paths=[earlier])))
    old[earlier] = new[earlier] = earlier.read_bytes()
    steps = run_killed(library, tag, 0), run_killed(library, undo_last, 0)

    for step in chance.sample(range(1, steps[undoing]), ROUNDS):
        if undoing:
            tag(library)
        assert not run_killed(library, undo_last if undoing else tag, step)
        assert all(path.read_bytes() in (old[path], new[path]) for path in old), step
        if not undoing:
            assert not tag(library).skipped and shelf.contents() == new, step
        # Only an undo that was killed after its very last commit leaves nothing to finish.
        if unfinished_runs(library) > 1:
            assert not undo_last(library).skipped
        assert shelf.contents() == old and unfinished_runs(library) == 1, step
    with library.read() as db:
        assert len(read_labels(db)) == len(old)


def unfinished_runs(library):
    with library.read() as db:
        return len(db.execute(tag_runs.select().where(~tag_runs.c.undone)).all())


def test_an_undo_cut_off_after_its_last_file_does_not_lead_into_the_run_before(shelf, monkeypatch):
    earlier = shelf.add("a.mp3", label="Dub")
    shelf.tag()
    later = shelf.add("b.mp3", label="Dub")
    shelf.tag()
    with monkeypatch.context() as fault, pytest.raises(KeyboardInterrupt):
        fault.setattr("organizer.audio.tags.atomic.sync_folder", interrupt)
        undo_last(shelf.library)
    undo_last(shelf.library)
    assert (genre_of(earlier), genre_of(later)) == ("Dub", None)


def interrupt(*arguments):
    raise KeyboardInterrupt


def test_ctrl_c_leaves_no_copy(shelf, states):
    with pytest.raises(KeyboardInterrupt):
        write_tags(shelf.library, plan_tags(shelf.library), interrupt)
    assert shelf.contents() == states[0]


@pytest.mark.parametrize("undoing", [False, True], ids=["tag", "undo"])
def test_full_disk(shelf, states, monkeypatch, undoing):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    job = undo_last if undoing else tag
    if undoing:
        tag(shelf.library)
    with monkeypatch.context() as fault:
        fault.setattr(os, "fsync", full)
        report = job(shelf.library)
    assert report.failed and "no space" in report.skipped[0].reason and shelf.contents() == states[undoing]
    assert job(shelf.library).changed == 6 and shelf.contents() == states[not undoing]


@pytest.mark.parametrize("files_in", range(1, 7))
@pytest.mark.parametrize("undoing", [False, True], ids=["tag", "undo"])
def test_folder_pulled_away(shelf, states, tmp_path, undoing, files_in):
    def unmount(done, total):
        if done == files_in:
            shelf.folder.rename(tmp_path / "away")
            shelf.folder.mkdir()

    if undoing:
        tag(shelf.library)
        assert undo_last(shelf.library, unmount).failed
    else:
        assert write_tags(shelf.library, plan_tags(shelf.library), unmount).failed
    plan_tags(shelf.library)
    shelf.folder.rmdir()
    (tmp_path / "away").rename(shelf.folder)
    assert not (undo_last if undoing else tag)(shelf.library).skipped and shelf.contents() == states[not undoing]
    for _ in range(2):
        undo_last(shelf.library)
    assert shelf.contents() == states[0]


def test_an_edit_during_our_write_wins(shelf):
    path = shelf.add("a.mp3", label="Dub")
    report = write_tags(shelf.library, plan_tags(shelf.library), lambda done, total: write(path, genre="Mine"))
    assert "changed while" in report.skipped[0].reason and genre_of(path) == "Mine"
    assert list(shelf.contents()) == [path] and not undo_last(shelf.library).found


def test_two_jobs_at_once_write_each_file_once(shelf, states):
    plans, reports = [plan_tags(shelf.library) for _ in range(2)], []
    jobs = [
        threading.Thread(target=lambda plan=plan: reports.append(write_tags(shelf.library, plan))) for plan in plans
    ]
    for job in jobs:
        job.start()
    for job in jobs:
        job.join()
    assert sorted((report.changed, report.skipped) for report in reports) == [(0, []), (6, [])]
    assert shelf.contents() == states[1]


def test_a_preview_does_not_clear_away_the_copies_of_a_running_job(shelf, states):
    def meddle(done, total):
        plan_tags(shelf.library)
        with pytest.raises(BusyError), batches.exclusive(shelf.library, wait=0):
            pass

    assert write_tags(shelf.library, plan_tags(shelf.library), meddle).changed == 6


def refusing(number):
    def refuse(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return refuse


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's calls")
@pytest.mark.parametrize(
    ("call", "number"),
    [("utime", errno.EPERM), ("chmod", errno.EPERM), ("fsync", errno.EINVAL), ("listxattr", errno.ENOTSUP)],
)
def test_calls_that_a_share_refuses(shelf, states, monkeypatch, call, number):
    monkeypatch.setattr(os, call, refusing(number))
    assert tag(shelf.library).changed == 6 and shelf.contents() == states[1]
    assert undo_last(shelf.library).changed == 6 and shelf.contents() == states[0]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's calls")
@pytest.mark.parametrize(("name", "written"), [("security.NTACL", 1), ("user.rating", 0)])
def test_only_the_systems_own_attributes_may_stay_behind(shelf, monkeypatch, name, written):
    path = shelf.add("a.mp3", label="Dub")
    monkeypatch.setattr(os, "listxattr", lambda file: [name] * (file == str(path)))
    monkeypatch.setattr(os, "getxattr", lambda file, name: b"value")
    monkeypatch.setattr(os, "setxattr", refusing(errno.EPERM))
    assert shelf.tag().changed == written and list(shelf.contents()) == [path]


def test_a_copy_has_no_name_that_samba_would_hide(shelf):
    shelf.add("a.mp3", label="Dub")
    names = []
    write_tags(shelf.library, plan_tags(shelf.library), lambda done, total: names.extend(os.listdir(shelf.folder)))
    assert len(names) == 2 and not any(name.startswith(".") for name in names)


def test_a_python_without_the_kernel_copy_writes_the_same(tmp_path, monkeypatch):
    path = encoded(tmp_path / "a.wav", "pcm_s16le", seconds=20)
    write(twin := shutil.copy(path, tmp_path / "b.wav"), genre="Dub")
    monkeypatch.delattr(os, "copy_file_range", raising=False)  # as conda builds it, also on Linux
    write(path, genre="Dub")
    assert path.read_bytes() == twin.read_bytes()


@pytest.mark.skipif(not hasattr(os, "copy_file_range"), reason="this Python lacks the call")
def test_the_kernel_copies_what_it_can_and_a_plain_write_the_rest(tmp_path, monkeypatch):
    def failing_later(*arguments, copy=os.copy_file_range):
        calls.append(arguments)
        return copy(*arguments) if len(calls) == 1 else refusing(errno.EXDEV)()

    calls, path = [], encoded(tmp_path / "a.wav", "pcm_s16le", seconds=20)
    twin = shutil.copy(path, tmp_path / "b.wav")
    write(twin, genre="Dub")
    monkeypatch.setattr(os, "copy_file_range", failing_later)
    staged = write(path, genre="Dub")
    assert len(calls) == 2 and path.read_bytes() == twin.read_bytes()
    assert staged.new_digest == xxh3_128(twin.read_bytes()).digest()


def test_a_copy_that_the_disk_has_changed_is_not_put_in_place(tmp_path, monkeypatch):
    path = encoded(tmp_path / "a.wav", "pcm_s16le", seconds=20)
    original = path.read_bytes()
    monkeypatch.setattr(atomic, "sync_file", lambda descriptor: os.pwrite(descriptor, b"noise", 500_000))
    with pytest.raises(TagError, match="did not read back"):
        write(path, genre="Dub")
    assert path.read_bytes() == original and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("supported", [True, False])
def test_macos_is_asked_to_empty_the_drives_cache(monkeypatch, supported):
    calls = []
    full_sync = (lambda *arguments: calls.append(arguments)) if supported else refusing(errno.ENOTSUP)
    with monkeypatch.context() as mac:
        mac.setitem(sys.modules, "fcntl", SimpleNamespace(F_FULLFSYNC=51, fcntl=full_sync))
        mac.setattr(os, "fsync", calls.append)
        mac.setattr(sys, "platform", "darwin")
        atomic.sync_file(7)
    assert calls == ([(7, 51)] if supported else [7])
