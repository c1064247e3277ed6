"""The folders that scans start from. There may be thousands, after `organizer scan ~/Music/*`."""

import os
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import delete, exists, func, insert, select

from organizer.errors import OrganizerError
from organizer.library.lookup.paths import AnyPath, at_or_under, enclosing, known_folders, spellings
from organizer.library.store import Library
from organizer.library.store.preferences import read_preference, write_preference
from organizer.library.store.schema import absent_copies, folders, tracks

_UNPLUGGED, _UNREADABLE = "unplugged folders", "unreadable paths"


def choose_roots(library: Library, given: Iterable[AnyPath]) -> tuple[list[str], list[str]]:
    """The folders to walk, by default all the known ones, and the known ones left out. New ones are remembered."""
    with library.read() as db:
        known, unplugged = set(known_folders(db)), set(read_preference(db, _UNPLUGGED) or ())
    roots = {_spell(folder, known) for folder in given} or known | set(filter(os.path.isdir, unplugged))
    if not roots:
        raise OrganizerError("No folder is known yet. Name one: organizer scan ~/Music")
    if new := roots - known:
        with library.write() as db:
            db.execute(insert(folders), [{"path": os.fsencode(root)} for root in new])
            if unplugged & new:
                write_preference(db, _UNPLUGGED, sorted(unplugged - new))
    # A known folder inside these may be one that the settings exclude, and would then seem to be gone.
    roots = roots | {folder for folder in known if enclosing(folder, roots)}
    return sorted(roots), sorted(known - roots)


def outermost(roots: Collection[str]) -> list[str]:
    every = set(roots)
    return [root for root in roots if enclosing(os.path.dirname(root), every) in (None, root)]


def count_missing(library: Library, roots: Collection[str]) -> int:
    count = select(func.count()).where(tracks.c.missing)
    with library.read() as db:
        return sum(db.execute(count.where(at_or_under(root))).scalar_one() for root in outermost(roots))


def forget_vacated(library: Library, roots: Iterable[str]) -> list[str]:
    """Forget the folders that are gone and have no tracks left, as after a move, and return them.

    One whose tracks went on as their copies may be on a disk that is only unplugged, and is scanned when it is back.
    """
    absent = [root for root in roots if not os.path.lexists(root)]
    if not absent:
        return []
    with library.write() as db:
        vacated = [root for root in absent if not db.scalar(select(exists().where(at_or_under(root))))]
        for root in vacated:
            db.execute(delete(folders).where(folders.c.path == os.fsencode(root)))
            if db.scalar(select(exists().where(at_or_under(root, absent_copies.c.path)))):
                write_preference(db, _UNPLUGGED, sorted({root, *(read_preference(db, _UNPLUGGED) or ())}))
    return vacated


def remember_unreadable(library: Library, roots: Collection[str], found: Mapping[str, str]) -> None:
    """What a walk of these folders could not list, with the causes."""
    walked = set(roots)
    with library.read() as db:
        before = read_preference(db, _UNREADABLE) or {}
    after = {path: cause for path, cause in before.items() if not enclosing(path, walked)} | dict(found)
    if after != before:
        with library.write() as db:
            write_preference(db, _UNREADABLE, after)


def list_unreadable(library: Library) -> dict[str, str]:
    """The cause for each file that could not be analysed and each folder that could not be listed, in any scan."""
    with library.read() as db:
        known = set(known_folders(db))
        unlisted = read_preference(db, _UNREADABLE) or {}
        rows = db.execute(select(*tracks.c["path", "problem"]).where(~tracks.c.missing, tracks.c.problem.is_not(None)))
        found = {os.fsdecode(path): problem for path, problem in rows}
    return dict(sorted((found | {path: cause for path, cause in unlisted.items() if enclosing(path, known)}).items()))


def _spell(folder: AnyPath, known: set[str]) -> str:
    """A folder as the library already spells it, if it lies in a known one, and else without links."""
    names = list(spellings(folder))
    root = next((name for name in reversed(names) if enclosing(name, known)), names[-1])
    if not os.path.isdir(root) and root not in known:
        raise OrganizerError(f"{folder} is not a folder." if os.path.exists(root) else f"There is no folder {folder}.")
    return root
