"""Time and memory of the commands and of the Python API, on made-up libraries of several sizes.

    python benchmarks/commands.py SCANNED.db --tracks 1000 100000
    python benchmarks/commands.py SCANNED.db --tracks 1000000 --growth

Times are processor seconds. Each command is a new process; the functions are called in one that has guessed before.
--growth keeps to the first build, a listing and a new album. A library takes 10 kB a track in the temporary folder.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from large_library import ARTIST, GENRES, add_tracks, make_library, read_real
from scan import Cost
from sqlalchemy import select, update

from organizer.library.adopt import preview_adoption
from organizer.library.genres import list_genres
from organizer.library.genres.proposals import propose_changes
from organizer.library.history import list_history, undo_step
from organizer.library.labels import label_tracks
from organizer.library.playlists import export_playlists
from organizer.library.predict import guess_genres
from organizer.library.ratings import rate_tracks
from organizer.library.similar import similar_tracks
from organizer.library.similar.export import export_features
from organizer.library.status import library_status
from organizer.library.store import Library, among
from organizer.library.store.schema import tracks
from organizer.library.suggest import suggest_tracks
from organizer.library.tracks import TrackFilter, list_tracks
from organizer.sheets import write_sheet

BUILD = """import sys
from organizer.library.predict import warm_up
from organizer.library.store import Library, among
warm_up(Library(sys.argv[1]))"""

Timings = Iterator[tuple[str, Cost]]


def python(*arguments: object) -> Cost:
    """By way of a small process, since a child's peak memory starts at that of its parent."""
    launch = "import sys; from scan import run; print(*run(sys.executable, *sys.argv[1:]))"
    command = [sys.executable, "-c", launch, *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command, cwd=Path(__file__).parent).split()))


def organizer(path: Path, *arguments: object) -> Cost:
    return python("-m", "organizer", "--library", path, *arguments)


def growth(path: Path, real: np.ndarray) -> Timings:
    yield "first build", python("-c", BUILD, path)
    yield "list -n 20", organizer(path, "list", "-n", 20)
    with Library(path) as library:
        add_tracks(library, real, 10)
    yield "list -n 20, after adding an album", organizer(path, "list", "-n", 20)


def commands(path: Path) -> Timings:
    folder, song = path.parent, "/music/Band 31/Record 1/0{} Song.mp3".format
    (folder / "Genre 2.m3u8").write_text("\n".join(map(song, range(4, 10))))
    for name, *arguments in [
        ("status", "status"),
        ("label", "label", "Genre 1", song(1)),
        ("label --add", "label", "--add", "Genre 2", song(1)),
        ("label --playlists", "label", "--playlists", folder / "Genre 2.m3u8"),
        ("history", "history"),
        ("undo --labels", "undo", "--labels"),
        ("list --json", "list", "--json"),
        ("suggest", "suggest"),
        ("similar", "similar", song(2)),
        ("graph groups", "graph", "groups"),
        ("playlists", "playlists", folder / "m3u", "--all"),
        ("playlists --format rekordbox", "playlists", folder / "rekordbox", "--all", "--format", "rekordbox"),
        ("playlists --format serato", "playlists", folder / "serato", "--all", "--format", "serato"),
        ("export", "export", "--out", folder / "all.npz"),
        ("evaluate --method default", "evaluate", "--method", "default", "--folds", 5),
    ]:
        yield name, organizer(path, *arguments)
    with Library(path) as library:
        rate_tracks(library, {id_: (id_ % 3 - 1, id_ % 2) for id_ in range(1, 800, 20)})
    yield "list -n 20, after 40 ratings", organizer(path, "list", "-n", 20)


def functions(path: Path) -> Timings:
    with Library(path) as library:
        list_tracks(library, TrackFilter(limit=1))
        similar_tracks(library, 1, 10)
        calls: dict[str, Callable[[], object]] = {
            "label_tracks": lambda: label_tracks(library, [50], "Genre 1; Genre 3", "track"),
            "guess_genres, after that label": lambda: guess_genres(library),
            "list_tracks, all": lambda: list_tracks(library),
            "library_status": lambda: library_status(library),
            "list_genres": lambda: list_genres(library),
            "propose_changes": lambda: propose_changes(library),
            "suggest_tracks": lambda: suggest_tracks(library, 10),
            "similar_tracks": lambda: similar_tracks(library, 2, 10),
            "export_playlists": lambda: export_playlists(library, path.parent / "from Python"),
            "export_features": lambda: export_features(library, path.parent / "all.npz"),
            "preview_adoption": lambda: preview_adoption(library),
            "list_history": lambda: list_history(library),
            "undo_step": lambda: undo_step(library),
        }
        for name, call in calls.items():
            started, spent = time.perf_counter(), time.process_time()
            call()
            yield name, Cost(time.process_time() - spent, time.perf_counter() - started, 0)


def many_labels(path: Path, guessed: dict[int, str]) -> Timings:
    yield "label --from-tags, 70% of the tracks", organizer(path, "label", "--from-tags")
    yield "list --doubtful, after that", organizer(path, "list", "--doubtful")
    yield "genres, with proposals", organizer(path, "genres")
    yield "undo --labels, of that", organizer(path, "undo", "--labels")

    with Library(path) as library, library.read() as db:
        files = db.execute(select(tracks.c.id, tracks.c.path).where(tracks.c.id % 2 == 0)).all()
    rows = (
        [file.decode(), f"{guessed[id_]} > {guessed[id_]}.{id_ // ARTIST % (300 // GENRES)}"] for id_, file in files
    )
    write_sheet(sheet := path.with_name("labels.csv"), ["path", "genre"], rows)
    yield "label --csv, half of the tracks in 300 sub-genres", organizer(path, "label", "--csv", sheet)
    organizer(path, "list", "-n", 1)  # So many labels weigh the measures anew.
    organizer(path, "label", "Genre 1", files[0].path.decode())
    yield "list -n 20, after one more label", organizer(path, "list", "-n", 20)


def tag_as_guessed(path: Path) -> dict[int, str]:
    """Give 70% of the tracks their guessed genre as a tag, in three spellings. Returns every track's."""
    with Library(path) as library:
        guesses = guess_genres(library)
        with library.write() as db:
            for code, genre in enumerate(guesses.genres):
                ids = guesses.track_ids[(guesses.best == code) & (guesses.track_ids % 10 < 7)]
                for start, spelling in enumerate([genre, genre.lower(), genre.replace(" ", "-")]):
                    db.execute(update(tracks).where(among(tracks.c.id, ids[start::3])).values(file_genre=spelling))
    return {id_: guesses.genres[code] for id_, code in zip(guesses.track_ids.tolist(), guesses.best, strict=True)}


def report(timings: Timings) -> None:
    for name, cost in timings:
        print(f"  {name}: {cost.processor:.2f} s" + f", {cost.megabytes:.0f} MB" * bool(cost.megabytes), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scanned", type=Path)
    parser.add_argument("--tracks", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--growth", action="store_true")
    arguments = parser.parse_args()
    real = read_real(arguments.scanned)
    for count in arguments.tracks:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{count:,} tracks", flush=True)
            make_library(path := Path(scratch, "library.db"), real, count)
            report(growth(path, real))
            print(f"  library file: {path.stat().st_size / count / 1000:.2f} kB a track")
            if not arguments.growth:
                report(commands(path))
                guessed = tag_as_guessed(path)
                report(functions(path))
                report(many_labels(path, guessed))


if __name__ == "__main__":
    main()
