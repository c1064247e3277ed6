"""Keep results that can be computed again, as named sets of arrays inside the library file."""

import io
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, insert, select

from organizer.library.schema import derived
from organizer.library.store import Library, LibraryError

Arrays = dict[str, NDArray[Any]]

_PART_BYTES = 64 << 20  # SQLite refuses a value of a gigabyte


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
