"""Time the preview, playlists, writing and undo on libraries of several sizes.

    python benchmarks/tagging.py [--tracks 1000 10000 100000] [--write 2000] [--files FOLDER]

The libraries are tiny synthetic MP3s, all labelled, so the figures hold no time for learning and next to none for
copying. With --files, copies of that folder's own music are tagged and restored too, to give the cost per real file,
beside that of beets' `mediafile` if it is installed. That edits a file in place, and checks nothing.
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from organizer.audio.synth import encode, synthesise
from organizer.audio.tags import read_tags
from organizer.audio.tags.write import is_taggable
from organizer.library.labels import label_tracks
from organizer.library.playlists import export_playlists
from organizer.library.store import Library
from organizer.library.store.schema import tracks
from organizer.library.tagging import plan_tags, write_tags
from organizer.library.undo import undo_last

Result = TypeVar("Result")


def timed(name: str, count: int, job: Callable[[], Result]) -> Result:
    wall, processor = time.perf_counter(), time.process_time()
    result = job()
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    each = 1000 * processor / count
    print(f"{name:<10}{count:>8,} files{wall:>9.2f} s{processor:>9.2f} s processor{each:>8.3f} ms each")
    return result


def index(library: Library, files: list[Path]) -> None:
    rows = []
    for file in files:
        status, tags = file.stat(), read_tags(str(file))
        row = {"path": bytes(file), "size": status.st_size, "mtime_ns": status.st_mtime_ns, "missing": False}
        row["taggable"] = is_taggable(str(file))
        rows.append(row | {"audio_id": os.urandom(16), "file_genre": tags.genre, "file_mood": tags.mood})
    with library.write() as db:
        db.execute(tracks.insert(), rows)
    # One genre, since two would start the learner.
    label_tracks(library, range(1, len(files) + 1), "Benchmark")


def measure(folder: Path, files: list[Path], most_writes: int) -> None:
    with Library(folder / "library.db") as library:
        index(library, files)
        plan = timed("preview", len(files), lambda: plan_tags(library))
        timed("playlists", len(files), lambda: export_playlists(library, folder / "playlists"))
        del plan.changes[most_writes:]
        size = library.path.stat().st_size
        changed = timed("write", len(plan.changes), lambda: write_tags(library, plan)).changed
        print(f"journal   {(library.path.stat().st_size - size) / changed:>8,.0f} bytes a file")
        timed("preview", len(files), lambda: plan_tags(library))
        timed("undo", changed, lambda: undo_last(library))
    print()


def with_mediafile(files: list[Path]) -> None:
    from mediafile import MediaFile

    for file in map(MediaFile, files):
        file.genre = "Benchmark"
        file.save()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tracks", type=int, nargs="*", default=[1000, 10_000, 100_000])
    parser.add_argument("--write", type=int, default=2000, help="the most files to tag in each library")
    parser.add_argument("--files", type=Path, help="a folder with nothing but music; it is not changed")
    arguments = parser.parse_args()

    for count in arguments.tracks:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            encode(folder / "model.mp3", synthesise("Techno", seed=0, seconds=1)[:5000], tags={"title": "Title"})
            files = [folder / f"album {number // 12}" / f"{number}.mp3" for number in range(count)]
            for file in files:
                file.parent.mkdir(exist_ok=True)
                shutil.copyfile(folder / "model.mp3", file)
            measure(folder, files, arguments.write)
    if arguments.files:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary).resolve()
            shutil.copytree(arguments.files, folder / "music", copy_function=shutil.copyfile)
            files = sorted(file for file in (folder / "music").rglob("*") if file.is_file())
            measure(folder, files, arguments.write)
            if find_spec("mediafile"):
                with_mediafile(files[:1])  # Its import is no part of the cost.
                timed("mediafile", len(files) - 1, lambda: with_mediafile(files[1:]))


if __name__ == "__main__":
    main()
