"""Whether format, level, sample rate or length decide a genre.

    python benchmarks/formats.py FOLDER

A fifth of the tracks are saved again in another form, and all labels go to tracks left as they were. It prints the
accuracy on that fifth, and how often the new copy is the nearest of all tracks to its original.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import soxr
from trials import MEASURES, load_collection

from organizer.analysis.passes import analyse
from organizer.audio.synth import encode
from organizer.features.layout import RECORD
from organizer.learn.spread import SelfTrainingSample, Spread
from organizer.settings import Settings
from organizer.similarity.measures import Fusion
from organizer.similarity.neighbours import squared_distances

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


def record_as(samples: np.ndarray, suffix: str, rate: int, decibels: float, seconds: int | None) -> np.ndarray:
    if seconds:
        samples = samples[max(0, len(samples) - seconds * RATE) // 2 :][: seconds * RATE]
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/track{suffix}"
        encode(
            path, soxr.resample(samples / np.abs(samples).max(), RATE, rate) * 0.9 * 10 ** (decibels / 20), rate=rate
        )
        return np.frombuffer(analyse(path, "sound", Settings()).data, RECORD)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    collection, paths = load_collection(folder).unrelated(), sorted(folder.iterdir())
    changed = np.arange(0, len(paths), 5)
    samples = [read_whole(paths[row]) for row in changed]
    for name, form in {"as they are": None, **FORMS}.items():
        records = collection.records.copy()
        if form:
            records[changed] = [record_as(one, *form) for one in samples]
        manifold, hits = replace(collection, records=records).manifold(), []
        sample = SelfTrainingSample.of(manifold)
        for seed in range(20):
            rows = np.setdiff1d(collection.draw(6, seed), changed)
            scores = Spread(manifold, sample, rows, collection.truth[rows]).scores(manifold[changed], changed)
            hits.append(scores.final.argmax(axis=1) == collection.truth[changed])
        fusion = Fusion.fit(MEASURES, records, {})
        nearest = squared_distances(fusion.embed(collection.records[changed], {}), fusion.embed(records, {})).argmin(
            axis=1
        )
        print(
            f"{name}: accuracy {np.mean(hits):.1%}, nearest to its original {np.mean(nearest == changed):.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
