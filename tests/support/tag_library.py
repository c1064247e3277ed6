"""A library of tiny files with guesses that the test chooses, for the rules of tagging and playlists."""

import os

import numpy as np
import pytest
from tag_files import bare_mp3, frame, id3v2

from organizer.audio.identity import audio_id
from organizer.audio.tags import read_tags
from organizer.library.labels import label_tracks
from organizer.library.predict import Guesses
from organizer.library.store.schema import tracks
from organizer.library.tagging import plan_tags, write_tags


class Shelf:
    def __init__(self, library, folder, monkeypatch):
        self.library, self.folder, self.ids, self.guesses = library, folder, {}, {}
        folder.mkdir()
        self._audio = bare_mp3(folder.parent / "bare.mp3")
        monkeypatch.setattr("organizer.library.tracks.current_guesses", lambda *arguments: self._guesses())

    def add(self, name, genre=None, *, label=None, origin="track", guess=None, confidence=0.9, title="Title"):
        """A file with `genre` in its tag. A guess counts as confident from 0.8."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        frames = frame(4, b"TIT2", b"\3" + title.encode()) + (
            frame(4, b"TCON", b"\3" + genre.encode()) if genre else b""
        )
        path.write_bytes(id3v2(4, frames) + self._audio + os.fsencode(name))
        self.index(path)
        if label:
            self.label(path, label, origin)
        if guess:
            self.guess(path, guess, confidence)
        return path

    def index(self, path):
        """What a scan does, without the analysis."""
        tags, status = read_tags(str(path)), path.stat()
        row = {"path": bytes(path), "size": status.st_size, "mtime_ns": status.st_mtime_ns, "missing": False}
        row |= {"audio_id": audio_id(str(path)), "title": tags.title, "file_genre": tags.genre, "file_mood": tags.mood}
        with self.library.write() as db:
            if path in self.ids:
                db.execute(tracks.update().where(tracks.c.id == self.ids[path]).values(row))
            else:
                self.ids[path] = db.scalar(tracks.insert().values(row).returning(tracks.c.id))

    def label(self, path, genre, origin="track"):
        label_tracks(self.library, [self.ids[path]], genre, origin)

    def guess(self, path, genre, confidence=0.9):
        self.guesses[self.ids[path]] = genre, confidence

    def tag(self, **options):
        return write_tags(self.library, plan_tags(self.library, **options))

    def contents(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def _guesses(self):
        ids = sorted(self.guesses)
        names = sorted({genre for genre, _ in self.guesses.values()})
        confidence = np.array([self.guesses[id_][1] for id_ in ids])
        best = np.array([names.index(self.guesses[id_][0]) for id_ in ids], dtype=int)
        return Guesses(
            genres=names,
            track_ids=np.array(ids, dtype=int),
            best=best,
            confidence=confidence,
            confident=confidence >= 0.8,
            probabilities=np.zeros((len(ids), len(names))),
        )


def genre_of(path):
    return read_tags(str(path)).genre


@pytest.fixture
def shelf(library, tmp_path, monkeypatch):
    return Shelf(library, tmp_path / "music", monkeypatch)
