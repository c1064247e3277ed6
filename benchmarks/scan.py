"""Processor time of `organizer scan` against bliss and musly, side by side on the same files.

    python -m venv peers && peers/bin/pip install bliss-audio pymusly
    python benchmarks/scan.py FOLDER... --peers peers/bin/python

Every figure is the user and system time of a whole command with its children, start-up included. musly decodes
through the ffmpeg program. The peers are slow, so --peer-tracks can give them only the first files. Needs Unix.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PEERS = {
    "bliss": "import sys, bliss_audio\nfor path in sys.argv[1:]: bliss_audio.Song(path).analysis",
    "musly": (
        "import sys, pymusly\nbox = pymusly.MuslyJukebox()\n"
        "for path in sys.argv[1:]: box.track_from_audiofile(path, 30, -48)"
    ),
}


class Cost(NamedTuple):
    processor: float
    wall: float
    megabytes: float  # of the largest process


def run(*command: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[:4]} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, megabytes)


def scan(folder: Path, *options: str, workers: int = 0) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.yaml")
        config.write_text(f"scan: {{workers: {workers}}}")
        organizer = (sys.executable, "-m", "organizer", "--library", Path(scratch, "library.db"), "--config", config)
        return run(*organizer, "scan", folder, *options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--peers", help="a Python that has bliss-audio and pymusly")
    parser.add_argument("--only", nargs="+", choices=PEERS, default=PEERS, help="bliss crashes on some processors")
    parser.add_argument("--peer-tracks", type=int)
    parser.add_argument("--cores", action="store_true", help="also time one worker against all")
    parser.add_argument("--deep", action="store_true", help="also time scan --deep")
    parser.add_argument("--model", help="the encoder for --deep")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        ours = scan(folder)
        each = ours.processor / len(files)
        print(f"{folder.name}, {len(files)} files: {each:.3f} s a track, largest process {ours.megabytes:.0f} MB")
        for name in arguments.only if arguments.peers else ():
            some = files[: arguments.peer_tracks]
            theirs = run(arguments.peers, "-c", PEERS[name], *some).processor / len(some)
            print(f"  {name}: {theirs:.3f} s a track, {theirs / each:.1f} times ours")
        if arguments.cores:
            print(f"  all cores: {scan(folder, workers=1).wall / ours.wall:.2f} times as fast as one worker")
        if arguments.deep:
            model = ["--model", arguments.model] if arguments.model else []
            print(f"  with --deep: {scan(folder, '--deep', *model).processor / len(files):.3f} s a track")


if __name__ == "__main__":
    main()
