"""Find the files of playlists below the paths that the user named, and hand each to its reader. None is changed."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.parsers import expat

from organizer.errors import OrganizerError, describe_os_error
from organizer.library.label_playlists.itunes import read_itunes
from organizer.library.label_playlists.m3u import read_m3u
from organizer.library.label_playlists.playlist import Playlist, PlaylistError
from organizer.library.label_playlists.rekordbox import read_rekordbox
from organizer.library.label_playlists.serato import read_crate
from organizer.library.playlists.own import is_own_export
from organizer.library.store import Library

# With 100,000 tracks, iTunes' XML has about 150 MB and an M3U file 20 MB.
MOST_BYTES = {".xml": 250_000_000, ".m3u": 50_000_000, ".m3u8": 50_000_000, ".crate": 50_000_000}
_PROLOG_BYTES = 65_536
_KINDS = "M3U, M3U8, a Serato crate, or the XML of Rekordbox, iTunes or Music"
_XML_READERS = {"DJ_PLAYLISTS": read_rekordbox, "plist": read_itunes}


def read_playlists(library: Library, paths: Sequence[str], encoding: str | None) -> tuple[list[Playlist], list[str]]:
    """The playlists, and a sentence for each file that was passed over.

    A bad file that was named itself raises PlaylistError. In a folder it does not stop the others.
    """
    playlists, skipped = [], []
    seen: set[str] = set()
    for given in (Path(os.path.abspath(os.path.expanduser(path))) for path in paths):
        if not given.exists():
            raise OrganizerError(f"There is no file or folder {given}.")
        for file in _files_in(given) if given.is_dir() else [given]:
            if (real := os.path.realpath(file)) in seen:
                continue
            seen.add(real)
            try:
                _check(file)
                if is_own_export(library, file):
                    skipped.append(f"{file} is one of our own exports.")
                    continue
                found = _read(file, file.relative_to(given).parts[:-1], encoding)
                if found is None and file == given:
                    raise PlaylistError(f"{file} is not {_KINDS}.")
                playlists += found or []
            except (PlaylistError, OSError) as error:
                if file == given:
                    raise
                skipped.append(describe_os_error(error) if isinstance(error, OSError) else str(error))
    if not playlists and not skipped:
        raise OrganizerError(f"There is no playlist in {', '.join(paths)}. It could be {_KINDS}.")
    return playlists, skipped


def _files_in(top: Path) -> Iterator[Path]:
    for folder, inside, names in os.walk(top):
        # Hidden folders, bins and Serato's backup hold playlists as they once were.
        inside[:] = sorted(name for name in inside if name[0] not in ".@#$" and name != "_Serato_Backup")
        files = (Path(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (file for file in files if file.suffix.lower() in MOST_BYTES)


def _check(file: Path) -> None:
    limit = MOST_BYTES.get(file.suffix.lower())
    if limit is None or not file.is_file():
        raise PlaylistError(f"{file} is not {_KINDS}.")
    if file.stat().st_size > limit:
        raise PlaylistError(f"{file} is too large. Such a file may have {limit // 10**6} MB.")
    if not os.access(file, os.R_OK):
        raise PlaylistError(f"{file} may not be read.")


def _read(file: Path, folders: tuple[str, ...], encoding: str | None) -> list[Playlist] | None:
    """None for XML of another kind."""
    match file.suffix.lower():
        case ".crate":
            return [read_crate(file)]
        case ".xml":
            reader = _XML_READERS.get(_root_element(file))
            return reader(file) if reader else None
        case _:
            return [read_m3u(file, folders, encoding)]


def _root_element(file: Path) -> str:
    """Entities, which can swell a small file to gigabytes, are declared before it. These programs use none."""

    def refuse(*_: object) -> None:
        raise PlaylistError(f"{file} declares XML entities, which no export of playlists does. It was not read.")

    elements: list[str] = []
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = refuse
    parser.StartElementHandler = lambda name, _: elements.append(name)
    with file.open("rb") as stream:
        try:
            parser.Parse(stream.read(_PROLOG_BYTES))
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise PlaylistError(f"{file} is not readable as XML ({error}).") from None
    return elements[0] if elements else ""
