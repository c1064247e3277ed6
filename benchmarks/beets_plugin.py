"""Time the preview of `beet organizer` against `beet ls`, on a made-up library whose files are empty.

python benchmarks/beets_plugin.py SCANNED.db --tracks 10000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

from beets.library import Item
from beets.library import Library as BeetsLibrary
from sqlalchemy import bindparam, select, update

from organizer.library.store import Library
from organizer.library.store.schema import tracks

HERE = Path(__file__).parent


def make_files(library: Library, home: Path) -> None:
    """Give each track a file that looks unchanged, and an item in beets."""
    with library.read() as db:
        rows = db.execute(select(*tracks.c["id", "path", "artist", "album", "title"])).all()
    beets, moved = BeetsLibrary(home / "beets.db", str(home / "music")), []
    with beets.transaction():
        for _, album in groupby(rows, lambda row: (row.artist, row.album)):
            items = []
            for row in album:
                path = home / os.fsdecode(row.path).lstrip("/")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
                moved.append({"track": row.id, "path": bytes(path), "size": 0, "mtime_ns": path.stat().st_mtime_ns})
                items.append(Item(path=bytes(path), artist=row.artist, album=row.album, title=row.title))
            beets.add_album(items)
    with library.write() as db:
        db.execute(update(tracks).where(tracks.c.id == bindparam("track")), moved)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scanned")
    parser.add_argument("--tracks", default="10000")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        build = [sys.executable, HERE / "large_library.py", arguments.scanned, home / "ours.db"]
        subprocess.run([*build, "--tracks", arguments.tracks], check=True, stdout=subprocess.DEVNULL)
        with Library(home / "ours.db") as library:
            make_files(library, home)
        (home / "config.yaml").write_text(
            f"plugins: [organizer]\npluginpath: [{HERE.parent / 'organizer/beetsplug'}]\n"
            f"library: {home / 'beets.db'}\ndirectory: {home / 'music'}\n"
        )
        environment = os.environ | {"BEETSDIR": str(home), "ORGANIZER_LIBRARY": str(home / "ours.db")}
        for command in ["ls"], ["organizer"], ["organizer"], ["organizer", "id:1..10"]:
            started = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "beets", *command], env=environment, check=True, capture_output=True, text=True
            )
            seconds, lines = time.perf_counter() - started, len(done.stdout.splitlines())
            print(f"beet {' '.join(command)}: {seconds:.1f} s, {lines} lines")


if __name__ == "__main__":
    main()
