"""Build a library of any size for timing, by perturbing the features of real tracks. Its files do not exist.

    python benchmarks/large_library.py SCANNED.db OUT.db --tracks 100000

Every made-up artist is a blend of two real tracks; albums and tracks stray from it as real tracks differ. The artists
fall into 20 genres, of which 70 tracks are labelled. Such a library says nothing about accuracy.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from sqlalchemy import func, insert, select

from organizer.analysis import passes
from organizer.features.packing import pack
from organizer.library.labels import label_tracks
from organizer.library.predict import warm_up
from organizer.library.predict.analysed import load_analysed, read_records
from organizer.library.store import Library, schema

ALBUM, ARTIST, BATCH = 10, 30, 600  # tracks
GENRES, LABELS = 20, 70


def read_real(path: Path) -> np.ndarray:
    with Library(path) as library, library.read() as db:
        return read_records(library, db, load_analysed(library, db).ids)


def perturbed_artist(real: np.ndarray, count: int, random: np.random.Generator) -> tuple[np.ndarray, int]:
    """Records for one artist, and the real track that they mostly come from."""
    main, second = random.integers(len(real), size=2)
    records = np.repeat(real[main : main + 1], count)
    album = np.repeat(random.integers(len(real), size=(2, -(-count // ALBUM))), ALBUM, axis=1)[:, :count]
    track = random.integers(len(real), size=(2, count))
    for field in ("descriptor", "fluctuation", "histogram"):
        a, b, c, d, e, f = (real[field][rows] for rows in (main, second, *album, *track))
        records[field] = 0.75 * a + 0.25 * b + 0.2 * (c - d) + 0.35 * (e - f)
    for field in ("fluctuation", "histogram"):
        records[field] = records[field].clip(0)
    records["signature"][..., 1:20] += random.normal(0, 2, (count, 1, 19)) + random.normal(0, 1.5, (count, 30, 19))
    return records, int(main)


def track_row(id_: int, first: int, audio_id: bytes) -> dict[str, object]:
    place = (id_ - first) % ARTIST
    artist, album, number = f"Band {id_ - place}", f"Record {place // ALBUM + 1}", place % ALBUM + 1
    file = {"path": f"/music/{artist}/{album}/{number:02} Song.mp3".encode(), "size": 7680000, "mtime_ns": 0}
    tags = {"artist": artist, "album": album, "title": f"Song {id_}", "track_number": number}
    return {"id": id_, "audio_id": audio_id, "duration": 240} | file | tags


def add_tracks(library: Library, real: np.ndarray, count: int) -> dict[int, int]:
    """Returns the real track behind each new track id."""
    version, origins = passes.version("sound", library.settings), {}
    with library.read() as db:
        first = (db.scalar(select(func.max(schema.tracks.c.id))) or 0) + 1
    random, end = np.random.default_rng(first), first + count
    for batch in range(first, end, BATCH):
        ids = range(batch, min(batch + BATCH, end))
        artists = [perturbed_artist(real, min(ARTIST, end - start), random) for start in ids[::ARTIST]]
        origins |= {id_: artists[place // ARTIST][1] for place, id_ in enumerate(ids)}
        rows = [track_row(id_, first, random.bytes(16)) | {"scanned_with": version} for id_ in ids]
        stored = [
            {"kind": "sound", "audio_id": row["audio_id"], "version": version, "data": data}
            for row, data in zip(rows, pack(np.concatenate([records for records, _ in artists])), strict=True)
        ]
        with library.write() as db:
            db.execute(insert(schema.tracks), rows)
            db.execute(insert(schema.analyses), stored)
    return origins


def make_library(path: Path, real: np.ndarray, count: int) -> None:
    """As a scan would leave it just before the first build."""
    means = real["descriptor"][:, 0]
    means = np.nan_to_num((means - np.nanmean(means, axis=0)) / (np.nanstd(means, axis=0) + 1e-6))
    genre_of = (means @ means[:GENRES].T / np.linalg.norm(means[:GENRES], axis=1)).argmax(axis=1)
    with Library(path) as library:
        origins = add_tracks(library, real, count)
        chosen = np.random.default_rng(0).permutation(list(origins))[:LABELS].tolist()
        for genre in range(GENRES):
            if ids := [id_ for id_ in chosen if genre_of[origins[id_]] == genre]:
                label_tracks(library, ids, f"Genre {genre + 1}", "track")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scanned", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--tracks", type=int, default=100_000)
    arguments = parser.parse_args()
    make_library(arguments.out, read_real(arguments.scanned), arguments.tracks)
    with Library(arguments.out) as library:
        started, spent = time.perf_counter(), time.process_time()
        warm_up(library)
        print(f"geometry, graph and kernel: {time.perf_counter() - started:.1f} s", end=", ")
        print(f"{time.process_time() - spent:.1f} processor seconds")
    print(f"{arguments.out.stat().st_size / arguments.tracks / 1000:.1f} kB a track")


if __name__ == "__main__":
    main()
