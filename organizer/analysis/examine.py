"""What a scan finds out about one file. `inspect` and `listen` run in workers and touch no database."""

import os
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

from organizer.analysis.workers import Runner, WorkerDied
from organizer.audio.ids import SHORT_ID
from organizer.settings import Settings

LONGEST_TAG = 1000


@dataclass
class Finding:
    path: str
    size: int = 0
    mtime_ns: int = 0
    audio_id: bytes | None = None
    tags: dict[str, Any] | None = None  # By column of the tracks table. None if the file could not be inspected.
    data: bytes | None = None  # A new analysis.
    duration: float | None = None
    problem: str | None = None
    settled: bool = False  # Analysed, now or before, or never will be. Otherwise the next scan tries again.
    gone: bool = False


def examine(runner: Runner, path: str, kind: str | None, analysed: Container[bytes], settings: Settings) -> Finding:
    """Inspect a file and, unless its audio is among `analysed` or `kind` is None, analyse it."""
    finding = Finding(path)
    try:
        before = _stamp(path)
        finding.size, finding.mtime_ns = before
        try:
            finding.audio_id, finding.tags = runner.call(inspect, path)
            known = finding.audio_id and (finding.audio_id in analysed or finding.audio_id[:SHORT_ID] in analysed)
            if finding.audio_id is None:
                finding.problem = "empty"
            elif kind and not known:
                finding.data, finding.duration, finding.problem = runner.call(listen, path, kind, settings)
            finding.settled = bool(kind or known)
        except WorkerDied as death:
            finding.problem, finding.settled = str(death), True
        except RuntimeError as error:
            finding.problem = f"unexpected error ({error})"
        # Audio read from one file must never be stored under the identity of another.
        if _stamp(path) != before:
            return Finding(path, problem="it changed while it was being read")
    except OSError as error:
        finding.problem, finding.settled = f"cannot be read ({error.strerror})", False
        finding.data, finding.gone = None, isinstance(error, FileNotFoundError | NotADirectoryError)
    return finding


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def inspect(path: str) -> tuple[bytes | None, dict[str, Any]]:
    from organizer.audio.identity import audio_id
    from organizer.audio.tags import TagError, Tags, read_tags
    from organizer.audio.tags.write import is_taggable

    try:
        tags = read_tags(path)
    except TagError:
        tags = Tags()
    texts = {name: getattr(tags, name) for name in ("title", "artist", "album", "album_artist")}
    texts |= {"file_genre": tags.genre, "file_mood": tags.mood}
    columns = {name: text and text[:LONGEST_TAG].encode(errors="replace").decode() for name, text in texts.items()}
    others = {"track_number": tags.track_number, "compilation": tags.compilation, "taggable": is_taggable(path)}
    return audio_id(path), columns | others


def listen(path: str, kind: str, settings: Settings) -> tuple[bytes | None, float | None, str | None]:
    """The analysis and the duration, or why this file has none."""
    from organizer.analysis.passes import analyse
    from organizer.audio.decode import DecodeError

    try:
        analysis = analyse(path, kind, settings)
    except DecodeError as error:
        return None, None, str(error)
    return analysis.data, analysis.duration, None
