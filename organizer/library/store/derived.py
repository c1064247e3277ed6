"""Keep results that can be computed again, as named sets of arrays inside the library file.

Each has a stamp, which sums up all that it was computed from. A result is stale once the stamp differs.
"""

import io
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, insert, select

from organizer.library.store import Library
from organizer.library.store.errors import LibraryError
from organizer.library.store.schema import derived

Arrays = dict[str, NDArray[Any]]
Result = TypeVar("Result")

_PART_BYTES = 64 << 20  # SQLite refuses a value of a gigabyte


def current(
    library: Library,
    db: Connection,
    name: str,
    stamp: str,
    compute: Callable[[Arrays], Arrays],
    unpack: Callable[[Arrays], Result],
) -> Result:
    """The result with this stamp: from memory, else from the file, else computed and kept in both.

    `compute` gets the stale arrays, if there are any, to build on. `unpack` turns arrays into the result.
    """

    def from_file() -> Result:
        arrays = load(db, name)
        if arrays.get("stamp") != stamp:
            arrays = compute(arrays) | {"stamp": np.array(stamp)}
            save(library, name, arrays)
        return unpack(arrays)

    return in_memory(library, name, stamp, from_file)


def in_memory(library: Library, name: str, stamp: object, compute: Callable[[], Result]) -> Result:
    """As `current`, for a result that is too quick to compute to be worth a place in the file."""
    held = library.cache.get(name)
    if held is None or held[0] != stamp:
        held = library.cache[name] = stamp, compute()
    return held[1]


def last(library: Library, name: str) -> Any:
    """The result that this process used last, stale or not; None if there is none."""
    return library.cache.get(name, (None, None))[1]


def load(db: Connection, name: str) -> Arrays:
    """Empty if nothing is stored under that name."""
    rows = db.execute(select(derived.c.data).where(derived.c.name == name).order_by(derived.c.part))
    stream = io.BytesIO(b"".join(rows.scalars()))
    if not stream.getvalue():
        return {}
    # Bare .npy records, since the checksums of an .npz would double the time to load them.
    return {str(key): np.load(stream) for key in np.load(stream)}


def save(library: Library, name: str, arrays: Mapping[str, Any]) -> None:
    """A library that cannot be written to just computes the result again next time."""
    stream = io.BytesIO()
    for array in (list(arrays), *arrays.values()):
        np.save(stream, array, allow_pickle=False)
    data = stream.getbuffer()
    with suppress(LibraryError), library.write() as db:
        db.execute(delete(derived).where(derived.c.name == name))
        for part, start in enumerate(range(0, len(data), _PART_BYTES)):
            db.execute(insert(derived), {"name": name, "part": part, "data": data[start : start + _PART_BYTES]})
