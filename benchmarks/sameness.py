"""How well the sound tells a new encoding of a song from another song. Needs the ffmpeg program.

    python benchmarks/sameness.py FOLDER [--tracks 14]

Some tracks are encoded again in nine ways and compared with their originals; then all tracks are compared with each
other. It prints the worst of each kind. A collection may hold one recording twice, so the closest pairs are named.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from organizer.analysis.passes import analyse
from organizer.features.packing import unpack
from organizer.features.sameness import SAME_RECORDING, unlikeness
from organizer.settings import Settings

FORMS = {
    "64 kbit/s.mp3": "-b:a 64k",
    "32 kbit/s, mono, 22 kHz.mp3": "-ac 1 -ar 22050 -b:a 32k",
    "96 kbit/s, 9 dB quieter.m4a": "-b:a 96k -af volume=-9dB",
    "48 kbit/s.opus": "-b:a 48k",
    "quality 0, 0.3 s later.ogg": "-q:a 0 -af adelay=300:all=1",
    "first second cut.flac": "-ss 1",
    "2 s later.wav": "-af adelay=2000:all=1",
    "16 kHz.wav": "-ar 16000",
    "6 dB louder, limited.wav": "-af volume=6dB,alimiter",
}


def descriptor(path: Path) -> np.ndarray:
    return unpack([analyse(str(path), "sound", Settings()).data])["descriptor"][0]


def encoded_again(path: Path, suffix: str, options: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, f"copy{suffix}")
        subprocess.run(["ffmpeg", "-v", "error", "-i", path, "-vn", *options.split(), copy], check=True)
        return descriptor(copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tracks", type=int, default=14)
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.iterdir())
    originals = np.array([descriptor(path) for path in paths])
    chosen = np.random.default_rng(0).permutation(len(paths))[: arguments.tracks]
    print(f"One recording up to {SAME_RECORDING}")
    for name, options in FORMS.items():
        found = [unlikeness(originals[i], encoded_again(paths[i], Path(name).suffix, options)[None]) for i in chosen]
        print(f"{np.max(found):5.2f}  {name}", flush=True)
    rows = (unlikeness(originals[i], originals[:i]) for i in range(1, len(paths)))
    for value, i, j in sorted((each, i, j) for i, row in enumerate(rows, 1) for j, each in enumerate(row))[:10]:
        print(f"{value:5.2f}  {paths[i].name} and {paths[j].name}")


if __name__ == "__main__":
    main()
