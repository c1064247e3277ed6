"""Time a push of many tracks to a real Supysonic on loopback, and their export in each format.

python benchmarks/playlists.py --tracks 10000
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from mutagen.id3 import ID3, TALB, TIT2, TPE1

from organizer.audio.synth import encode, synthesise
from organizer.library.labels import label_tracks
from organizer.library.playlists import export_playlists, push_playlists
from organizer.library.playlists.report import Export
from organizer.library.store import Library
from organizer.library.store.schema import tracks
from organizer.settings import PlaylistSettings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from subsonic_servers import PASSWORD, USER, supysonic  # noqa: E402

GENRES = 20


def make_library(library: Library, music: Path, count: int) -> None:
    """Tiny tagged files, all labelled, and indexed without an analysis."""
    encode(seed := music.parent / "seed.mp3", synthesise("Techno", seed=0, seconds=1))
    rows = []
    for number in range(count):
        tags = {"title": f"Song {number}", "artist": f"Band {number // 50}", "album": f"Record {number // 10}"}
        path = music / tags["artist"] / tags["album"] / f"{number % 10:02}.mp3"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(seed.read_bytes())
        id3 = ID3()
        for frame, text in zip((TIT2, TPE1, TALB), tags.values(), strict=True):
            id3.add(frame(text=text))
        id3.save(path)
        rows.append({"path": bytes(path), "size": path.stat().st_size, "mtime_ns": 0, "duration": 1.0} | tags)
    with library.write() as db:
        db.execute(tracks.insert(), rows)
    for genre in range(GENRES):
        label_tracks(library, range(genre + 1, count + 1, GENRES), f"Genre {genre}")


def timed(what: str, export: Callable[[], Export]) -> None:
    wall, processor = time.perf_counter(), time.process_time()
    done = export()
    seconds = f"{time.perf_counter() - wall:6.1f} s, {time.process_time() - processor:5.1f} s of our processor time"
    print(f"{what:14}{done.tracks:8,} tracks {seconds}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tracks", type=int, default=10_000)
    with tempfile.TemporaryDirectory() as scratch, Library(Path(scratch, "library.db")) as library:
        make_library(library, music := Path(scratch, "music"), parser.parse_args().tracks)
        for format in "m3u8", "m3u", "rekordbox", "serato":
            style = PlaylistSettings(format=format)
            timed(format, partial(export_playlists, library, Path(scratch, format), style=style))
        with supysonic(Path(scratch, "server"), music) as address:
            for what in "first push", "second push":
                timed(what, partial(push_playlists, library, address, USER, PASSWORD))


if __name__ == "__main__":
    main()
