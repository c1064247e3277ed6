"""Keep results that can be computed again, as named sets of arrays inside the library file.

Each has a stamp, which sums up all that it was computed from. A result is stale once the stamp differs.
An array is stored as NAME/KEY, in parts that each hold some of its rows: a line of JSON with type and shape, then the
bytes. They are not .npy files, since NumPy reads those with `ast`, which before Python 3.11.8 can fail among threads.
"""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from organizer.library.store import Library
from organizer.library.store.errors import LibraryError
from organizer.library.store.schema import derived

Arrays = dict[str, NDArray[Any]]
Result = TypeVar("Result")

# Raise this with any change to how the vectors, the graph, the kernel or the guesses are computed or stored.
RECIPE = 5

_PART_BYTES = 1 << 20  # Small enough to rewrite for one new track, and large enough that their number costs nothing.


def digest(*parts: object) -> str:
    """A stamp for a result that was computed from these."""
    hashed = hashlib.blake2b(digest_size=16)
    for part in (RECIPE, *parts):
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return hashed.hexdigest()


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
    """Empty if nothing is stored under that name, or what is there cannot be read."""
    rows = db.execute(select(derived.c.name, derived.c.data).where(_under(name)).order_by(*derived.primary_key))
    arrays = {}
    for path, group in groupby(rows, itemgetter(0)):
        try:
            parts = [_unpack(data) for _, data in group]
        except ValueError:
            return {}
        arrays[path.removeprefix(f"{name}/")] = np.concatenate(parts) if len(parts) > 1 else parts[0].copy()
    return arrays


def save(library: Library, name: str, arrays: Mapping[str, Any]) -> None:
    """Write the parts that differ from those in the file: after a new album, only the last of each array.

    A library that cannot be written to just computes the result again next time.
    """
    parts = {f"{name}/{key}": _split(np.asarray(array)) for key, array in arrays.items()}
    upsert = insert(derived)
    upsert = upsert.on_conflict_do_update(
        derived.primary_key, set_={"data": upsert.excluded.data}, where=derived.c.data != upsert.excluded.data
    )
    with suppress(LibraryError), library.write() as db:
        db.execute(delete(derived).where(_under(name), derived.c.name.not_in(parts)))
        for path, pieces in parts.items():
            db.execute(delete(derived).where(derived.c.name == path, derived.c.part >= len(pieces)))
            for number, piece in enumerate(pieces):
                db.execute(upsert, {"name": path, "part": number, "data": _pack(piece)})


def _under(name: str) -> ColumnElement[bool]:
    """A range, unlike LIKE, uses the index. "0" is the character after "/"."""
    return derived.c.name.between(f"{name}/", f"{name}0")


def _pack(array: NDArray) -> bytes:
    return json.dumps([dtype_to_descr(array.dtype), array.shape]).encode() + b"\n" + array.tobytes()


def _unpack(data: bytes) -> NDArray:
    """A read-only view."""
    start = data.index(b"\n") + 1
    description, shape = json.loads(data[:start])
    return np.frombuffer(data, descr_to_dtype(description), offset=start).reshape(shape)


def _split(array: NDArray) -> list[NDArray]:
    if array.nbytes <= _PART_BYTES:
        return [array]
    rows = max(1, _PART_BYTES * len(array) // array.nbytes)
    return [array[start : start + rows] for start in range(0, len(array), rows)]
