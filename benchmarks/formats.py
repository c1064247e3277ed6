"""Whether format, level, sample rate or length decide a genre.

    python benchmarks/formats.py FOLDER

A fifth of the tracks are saved again in another form, and all labels go to tracks left as they were. It prints the
accuracy on that fifth.
"""

import argparse
import tempfile
from pathlib import Path

import av
import numpy as np
import soxr
from trials import load_collection

from organizer.analysis.passes import analyse
from organizer.audio.synth import encode
from organizer.learn.learner import Learner
from organizer.learn.training import TrainingLabels
from organizer.settings import Settings

RATE = 44100
FORMS = {  # suffix, sample rate, gain in dB, seconds
    "FLAC": (".flac", RATE, 0, None),
    "MP3, 64 kbit/s mono, 10 dB quieter": (".mp3", RATE, -10, None),
    "16 kHz": (".wav", 16000, 0, None),
    "11 kHz": (".wav", 11025, 0, None),
    "8 kHz": (".wav", 8000, 0, None),
    "10 seconds": (".wav", RATE, 0, 10),
}


def read_whole(path: Path) -> np.ndarray:
    with av.open(path) as container:
        resampler = av.AudioResampler("flt", "mono", RATE)
        return np.hstack(
            [out.to_ndarray()[0] for frame in container.decode(audio=0) for out in resampler.resample(frame)]
        )


def record_as(samples: np.ndarray, suffix: str, rate: int, decibels: float, seconds: int | None) -> bytes:
    if seconds:
        samples = samples[max(0, len(samples) - seconds * RATE) // 2 :][: seconds * RATE]
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/track{suffix}"
        encode(
            path, soxr.resample(samples / np.abs(samples).max(), RATE, rate) * 0.9 * 10 ** (decibels / 20), rate=rate
        )
        return analyse(path, "sound", Settings()).data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    collection = load_collection(folder)
    changed = np.arange(0, len(collection.ids), 5)
    samples = {row: read_whole(folder / collection.column("path")[row]) for row in changed}
    for name, form in {"as they are": None, **FORMS}.items():
        records = {row: record_as(one, *form) for row, one in samples.items()} if form else {}
        learner, hits = Learner(collection.learner(analysed_as=records).sounds.unrelated()), []
        for seed in range(20):
            rows = np.setdiff1d(collection.draw(6, seed), changed)
            best = learner.guess(TrainingLabels(rows, collection.truth[rows])).best
            hits.append(best[changed] == collection.truth[changed])
        print(f"{name}: accuracy {np.mean(hits):.1%}", flush=True)


if __name__ == "__main__":
    main()
