"""Time `organizer scan` over a large unchanged collection against a bare scandir and stat, each as a new process.

    python benchmarks/rescan.py [--files 100000]

The files are empty and their rows are written straight into the library, since a rescan never looks inside a file.
That it opens none is checked with an audit hook.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from organizer.analysis import passes
from organizer.library.store import Library
from organizer.library.store.schema import folders, tracks

BARE_WALK = """
import os, sys
folders = [sys.argv[1]]
while folders:
    for entry in os.scandir(folders.pop()):
        folders.append(entry.path) if entry.is_dir() else entry.stat()
"""

WATCHED_SCAN = """
import sys
def watch(event, arguments):
    if event == "subprocess.Popen" or event == "open" and str(arguments[0]).endswith(".mp3"):
        sys.exit(f"{event}: {arguments[0]}")
sys.addaudithook(watch)
from organizer.cli import main
main()
"""


def build(library: Library, music: Path, count: int) -> None:
    """Twelve tracks an album and four albums an artist."""
    version, rows = passes.version("sound", library.settings), []
    for number in range(count):
        artist, album, title = f"Artist {number // 48}", f"Album {number // 12}", f"Title of track {number}"
        path = music / artist / album / f"{number % 12 + 1:02} {title}.mp3"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        stamp = {"path": bytes(path), "size": 0, "mtime_ns": path.stat().st_mtime_ns, "scanned_with": version}
        rows.append(stamp | {"audio_id": os.urandom(16), "artist": artist, "album": album, "title": title})
    with library.write() as db:
        db.execute(folders.insert().values(path=bytes(music)))
        db.execute(tracks.insert(), rows)


def seconds(*arguments: str | Path) -> tuple[float, float]:
    """Wall and processor time of a Python process."""
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=100_000)
    count = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        music = Path(scratch, "music").resolve()
        with Library(Path(scratch, "library.db")) as library:
            build(library, music, count)
        scan = ["--library", library.path, "scan"]
        seconds("-c", WATCHED_SCAN, *scan)
        rounds = [(seconds("-c", BARE_WALK, music), seconds("-m", "organizer", *scan)) for _ in range(5)]
    bare, ours = (min(times) for times in zip(*rounds, strict=True))
    print(f"{count:,} files, none opened; best of five")
    for name, (wall, processor) in [("bare walk", bare), ("organizer scan", ours)]:
        print(f"{name:<16}{wall:6.2f} s wall {processor:6.2f} s processor")
    print(f"{'ratio':<16}{ours[0] / bare[0]:6.2f}        {ours[1] / bare[1]:6.2f}")


if __name__ == "__main__":
    main()
