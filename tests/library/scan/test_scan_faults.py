"""The scan as a process of its own: killed, interrupted, out of disk, and beside other commands."""

import random
import signal
import subprocess
import sys
import time

import pytest
from sqlalchemy import func, select

from organizer.library.labels import label_paths
from organizer.library.scan import scan
from organizer.library.store import revisions
from organizer.library.store.schema import analyses, tracks
from organizer.library.tracks import TrackFilter, list_tracks

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def start(library, *arguments, before="pass", **options):
    """A command that saves after every file, so that there are many points at which to stop it."""
    script = (
        f"from organizer.library import scan; scan.SAVE_FILES = 1; {before}; from organizer.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "--library", library.path, *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def count(library, table, *where):
    with library.read() as db:
        return db.scalar(select(func.count()).select_from(table).where(*where))


def revision(library):
    with library.read() as db:
        return revisions(db)["tracks"]


def wait_until(condition, process):
    while not condition() and process.poll() is None:
        time.sleep(0.002)


def assert_next_scan_finishes(library, music, total):
    scan(library, [music])
    assert len(list_tracks(library, TrackFilter(problem=False))) == count(library, tracks) == total
    assert count(library, analyses) == total
    with library.read() as db:
        assert db.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"


def test_killed_again_and_again_while_files_move_and_arrive(scanned, music, make_track):
    label_paths(scanned, "Folk", sorted(music.glob("folk-*")))
    for path in sorted(music.iterdir()):
        path.rename(path.with_stem(f"{path.stem}-moved"))
    for seed in range(10):
        make_track(music / f"rock-{seed}.mp3", "Rock", seed)
    for changes in [1, *random.Random(0).sample(range(2, 10), 3)]:
        goal = revision(scanned) + changes
        with start(scanned, "scan") as process:
            wait_until(lambda goal=goal: revision(scanned) >= goal, process)
            process.kill()
    assert_next_scan_finishes(scanned, music, 28)
    labelled = [track.path for track in list_tracks(scanned, TrackFilter(source="label"))]
    assert labelled == sorted(map(str, music.glob("folk-*")))


def test_ctrl_c_is_quiet_and_keeps_what_was_done(library, music):
    def default_interrupt():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start(library, "scan", music, "--workers", "1", preexec_fn=default_interrupt) as process:
        wait_until(lambda: count(library, tracks), process)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert count(library, analyses) == count(library, tracks) > 0
    assert_next_scan_finishes(library, music, 18)


def test_ctrl_c_during_a_finaliser_is_not_lost(library, music):
    finaliser = "type('', (), {'__del__': lambda self: signal.default_int_handler(0, None)})"
    work = f"({finaliser}() and None, [time.sleep(0.1) for _ in range(200)])"
    before = f"import signal, time; scan.scan = lambda *_, **__: {work}"
    with start(library, "scan", music, before=f"{before}; signal.signal(2, signal.default_int_handler)") as process:
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_ctrl_c_while_a_connection_is_put_back_is_quiet(library, music):
    interrupt = "lambda *_: signal.default_int_handler(0, None)"
    before = f"import signal, sqlalchemy; sqlalchemy.event.listen(sqlalchemy.Pool, 'reset', {interrupt}, once=True)"
    with start(library, "scan", music, before=before) as process:
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130


def test_a_disk_that_fills_up(scanned, music, make_track):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    for seed in range(20):
        make_track(music / f"rock-{seed}.mp3", "Rock", seed, seconds=3)
    scanned.close()
    limit = scanned.path.stat().st_size
    full = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    with start(scanned, "scan", before=full) as process:
        error = process.communicate()[1]
    assert process.returncode == 1
    assert "disk" in error and "Traceback" not in error
    assert_next_scan_finishes(scanned, music, 38)
    assert len(list_tracks(scanned, TrackFilter(source="label"))) == 1


def test_labelling_and_listing_beside_a_scan(scanned, music, make_track):
    for seed in range(12):
        make_track(music / f"rock-{seed}.mp3", "Rock", seed)
    processes = [start(scanned, "scan"), start(scanned, "list")]
    processes += [start(scanned, "label", name, *music.glob(f"{name}-*")) for name in ("folk", "techno")]
    for process in processes:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert count(scanned, tracks) == 30
    assert len(list_tracks(scanned, TrackFilter(source="label"))) == 12
