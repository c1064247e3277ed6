"""Put an export's files into a folder. Only files that we made, and that nobody has edited, are replaced or removed."""

import hashlib
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sqlalchemy.dialects.sqlite import insert

from organizer.library.playlists.names import Namer
from organizer.library.playlists.report import Export
from organizer.library.store import Library
from organizer.library.store.export_schema import playlists
from organizer.text import fold

# One name for every export, so that the next one takes over a file that was left half written.
_TEMPORARY = ".organizer-playlist.tmp"

# From a file's path and content to further digests by which it is known as ours.
Fingerprints = Callable[[str, bytes], list[bytes]]


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


class Folder:
    """The files of one export: `add` each, then `save`. Hold the library's "playlists" lock meanwhile.

    `kind` tells exports that share a folder apart. It is the format and what the playlists are by, as in "m3u genre".
    """

    def __init__(self, library: Library, report: Export, kind: str, fingerprints: Fingerprints | None = None) -> None:
        self.library, self.report, self.path, self.kind = library, report, report.folder, kind
        self._fingerprints = fingerprints or (lambda path, content: [])
        self._new: dict[str, bytes] = {}
        # Some file systems hand back a name with its accents decomposed.
        names = (
            {unicodedata.normalize("NFC", name) for name in os.listdir(self.path)}
            if os.path.isdir(self.path)
            else set()
        )

        # Whatever folder they were recorded in, since it may have moved.
        format, _, by = kind.partition(" ")
        known: dict[str, set[bytes]] = defaultdict(set)
        self._claimed = set()  # The names of our other exports to here.
        with library.read() as db:
            for row in db.execute(playlists.select()):
                # Libraries from before exports were remembered have no format in the kind.
                if row.kind == kind or (row.kind == by and row.name.endswith(f".{format}")):
                    known[row.name].add(row.digest)
                elif row.folder == os.fsencode(self.path):
                    self._claimed.add(row.name)
        # The digests of the files that are as we left them.
        self.ours = {name: found for name in names & known.keys() if (found := self._digests_at(name)) & known[name]}
        self._namer = Namer(names - self.ours.keys())

    def add(self, stem: str, suffix: str, content: bytes) -> str:
        """Returns the file's name, which has a number if another file is in the way."""

        def is_from_earlier_library(name: str) -> bool:
            return name not in self._claimed and digest(content) in self._digests_at(name)

        name = self._namer.take(stem, suffix, is_from_earlier_library)
        self._new[name] = content
        return name

    def save(self) -> None:
        """Write what was added, and remove the other files of this export."""
        self.report.spared = [name for name in self._namer.spared if name not in self._claimed]
        stale, wanted = sorted(self.ours.keys() - self._new.keys()), set(map(fold, self._new))
        # "rock" must make way for "Rock" first, as the two may be one file. The others go once all the new are there.
        for name in stale:
            if fold(name) in wanted:
                os.unlink(os.path.join(self.path, name))
        rows = self.write(self._new)
        self.report.removed = [name for name in stale if fold(name) not in wanted]
        for name in self.report.removed:
            os.unlink(os.path.join(self.path, name))
        self.report.changed |= bool(stale)
        with self.library.write() as db:
            db.execute(playlists.delete().filter_by(folder=os.fsencode(self.path), kind=self.kind))
            if rows:
                db.execute(insert(playlists).on_conflict_do_nothing(), rows)

    def write(self, contents: dict[str, bytes]) -> list[dict[str, object]]:
        """Write files under exactly these names, each wholly or not at all. Returns the rows that record them."""
        if not contents:
            return []
        digests = {name: self._digests(name, content) for name, content in contents.items()}
        place = {"folder": os.fsencode(self.path), "kind": self.kind}
        rows: list[dict[str, object]] = [
            {"name": name, "digest": each, **place} for name in contents for each in digests[name]
        ]
        os.makedirs(self.path, exist_ok=True)
        # On record first, so that whichever version a kill leaves is known as ours.
        with self.library.write() as db:
            db.execute(insert(playlists).on_conflict_do_nothing(), rows)
        for name, content in contents.items():
            # An unchanged playlist keeps its time, so that servers do not import it again.
            if not digests[name] & (self.ours.get(name) or self._digests_at(name)):
                self._replace(name, content)
        return rows

    def _replace(self, name: str, content: bytes) -> None:
        temporary, path = Path(self.path, _TEMPORARY), os.path.join(self.path, name)
        try:
            temporary.unlink(missing_ok=True)
            with open(temporary, "xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            os.replace(temporary, path)
        except OSError as error:
            error.filename = path  # The temporary name would mean nothing to the user.
            raise
        finally:
            with suppress(OSError):
                temporary.unlink()
        self.report.changed = True

    def _digests(self, name: str, content: bytes) -> set[bytes]:
        return {digest(content), *self._fingerprints(os.path.join(self.path, name), content)}

    def _digests_at(self, name: str) -> set[bytes]:
        path = Path(self.path, name)
        return self._digests(name, path.read_bytes()) if path.is_file() and not path.is_symlink() else set()
