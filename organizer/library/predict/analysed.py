"""Read stored analyses, and know cheaply which tracks have one."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, Select, func, select

from organizer.analysis import passes
from organizer.features.packing import Field, unpack, unpack_field
from organizer.library.predict.changes import SMALL
from organizer.library.store import Library, among, derived, revisions
from organizer.library.store.encoder_choice import read_choice
from organizer.library.store.schema import analyses, track_changes, tracks
from organizer.similarity.measures import Encoded

_CHUNK = 500  # Unpacked, this many records take 17 MB.


@dataclass(frozen=True)
class AnalysedTracks:
    """The analysed tracks, by rising id.

    Missing tracks stay on it, so that unplugging a disk changes no guess and their labels go on teaching.
    """

    stamp: NDArray
    ids: NDArray
    sounds: NDArray  # changes when a track's analyses do, and is the same for copies
    present: NDArray
    deep: NDArray  # whether a track has the analyses of all `encoders`; none has if there are none
    encoders: NDArray  # (encoders, 2): the kind of analysis and the architecture of each that counts
    albums: NDArray
    artists: NDArray
    presumed: NDArray


def _current(library: Library, kind: str) -> ColumnElement[bool]:
    version = passes.version(kind, library.settings)
    # Excerpts and whole tracks give the same quantities, so a change of that setting takes no guess away.
    same = (
        analyses.c.version == version
        if kind.startswith("deep")
        else analyses.c.version.startswith(version.split()[0] + " ")
    )
    return (analyses.c.kind == kind) & same


class LibrarySnapshot(Library):
    """A library whose every read sees the same state, so that a running scan cannot outdate a result half made.

    With `same_tracks` it leaves out what was scanned since the tracks were last loaded: a new track takes far longer
    to place than a label.
    """

    def __init__(self, library: Library, db: Connection, *, same_tracks: bool = False) -> None:
        vars(self).update(vars(library))
        self._db, self.held_analysed = db, derived.last(library, "analysed") if same_tracks else None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        yield self._db


def load_analysed(library: Library, db: Connection) -> AnalysedTracks:
    if isinstance(library, LibrarySnapshot) and library.held_analysed:
        return library.held_analysed
    stamp = derived.digest(
        revisions(db)["tracks"], [passes.version(kind, library.settings) for kind in ("sound", "deep")]
    )

    def unpack_tracks(stored: derived.Arrays) -> AnalysedTracks:
        return AnalysedTracks(*(stored[each.name] for each in fields(AnalysedTracks)))

    return derived.current(library, db, "analysed", stamp, partial(_update, library, db), unpack_tracks)


def _update(library: Library, db: Connection, old: derived.Arrays) -> derived.Arrays:
    """A large library reads only the tracks that have changed since `old`."""
    from organizer.library.predict.related import checksum, relate

    encoders = [(each.kind, each.architecture) for each in read_choice(db).in_use]
    kinds = ["sound", *(kind for kind, _ in encoders)]
    versions = [passes.version(kind, library.settings) for kind in kinds]
    if old.get("recipe") == derived.digest(versions) and len(old["ids"]) > SMALL:
        changed = select(track_changes.c.track_id).where(track_changes.c.revision >= int(old["revision"]))
        found = _read_tracks(library, db, kinds, changed)
        others = db.scalar(select(func.json_group_array(tracks.c.id)).where(tracks.c.id.not_in(changed)))
        kept = np.isin(old["ids"], json.loads(others or "[]"))
        order = np.argsort(np.concatenate([old["ids"][kept], found["ids"]]), kind="stable")
        found = {name: np.concatenate([old[name][kept], values])[order] for name, values in found.items()}
    else:
        found = _read_tracks(library, db, kinds)

    # An encoder counts once it has reached more than half of the tracks.
    reached = found["reached"]
    counted = np.flatnonzero(2 * reached.sum(axis=0) > len(reached))
    marks = np.array([checksum(versions[1 + place]) for place in counted], np.uint64)
    summary = {
        "sounds": found["recordings"] + (reached[:, counted] * marks).sum(axis=1, dtype=np.uint64),
        "deep": reached[:, counted].all(axis=1) & bool(len(counted)),
        "encoders": np.array([encoders[place] for place in counted], str).reshape(-1, 2),
        "recipe": np.array(derived.digest(versions)),
        "revision": np.array(revisions(db)["tracks"]),
    }
    return found | summary | relate(found["credits"])._asdict()


def _read_tracks(library: Library, db: Connection, kinds: list[str], ids: Select | None = None) -> derived.Arrays:
    """The tracks that have the first of these `kinds` of analysis, and which of the other kinds they have."""
    from organizer.library.predict.related import Credits, credit_keys

    query = select(*tracks.c["id", "audio_id", "missing", *Credits._fields]).order_by(tracks.c.id)
    versions = select(analyses.c.audio_id, analyses.c.version)
    if ids is not None:
        query = query.where(tracks.c.id.in_(ids))
        versions = versions.where(analyses.c.audio_id.in_(select(tracks.c.audio_id).where(tracks.c.id.in_(ids))))
    sound, *others = (dict(db.execute(versions.where(_current(library, kind))).all()) for kind in kinds)
    rows = [row for row in db.execute(query) if row[1] in sound]
    recordings = [zlib.crc32(sound[row[1]].encode() + row[1]) << 32 | zlib.crc32(row[1][::-1]) for row in rows]
    reached = [row[1] in each for row in rows for each in others]
    return {
        "ids": np.array([row[0] for row in rows], np.int64),
        "recordings": np.array(recordings, np.uint64),
        "present": np.array([not row[2] for row in rows], bool),
        "reached": np.array(reached, bool).reshape(len(rows), len(others)),
        "credits": credit_keys([Credits(*row[3:]) for row in rows]),
    }


def read_analyses(library: Library, db: Connection, kind: str, ids: NDArray | None = None) -> dict[int, bytes]:
    """By rising track id. Tracks without a current analysis of that kind are left out."""
    # The outer join makes SQLite start from the tracks; left to choose, it walks every analysis for each of them.
    joined = tracks.outerjoin(analyses, (analyses.c.audio_id == tracks.c.audio_id) & _current(library, kind))
    query = select(tracks.c.id, analyses.c.data).select_from(joined).order_by(tracks.c.id)
    rows = db.execute(query if ids is None else query.where(among(tracks.c.id, ids)))
    return {id_: data for id_, data in rows.all() if data}


def _stored(library: Library, db: Connection, ids: NDArray) -> list[bytes]:
    found = read_analyses(library, db, "sound", ids)
    return [found[id_] for id_ in ids.tolist()]


def read_records(library: Library, db: Connection, ids: NDArray) -> NDArray:
    """The fields of `RECORD` for each of `ids`, which must all be analysed."""
    return unpack(_stored(library, db, ids))


def read_measured(library: Library, db: Connection, ids: NDArray) -> dict[str, NDArray]:
    """As `read_records` in half the time, without the second row of the descriptor, which only a fit needs."""
    stored = _stored(library, db, ids)
    names: list[Field] = ["fluctuation", "histogram", "signature"]
    return {"descriptor": unpack_field(stored, "means")[:, None]} | {name: unpack_field(stored, name) for name in names}


def read_deep(library: Library, db: Connection, ids: NDArray) -> list[Encoded]:
    """For each encoder that counts, its analyses of those of `ids` that it has reached."""
    deep = []
    for kind, architecture in load_analysed(library, db).encoders.tolist():
        found = read_analyses(library, db, kind, ids)
        rows = np.flatnonzero(np.isin(ids, list(found)))
        values = [np.frombuffer(found[id_], "<f2").reshape(2, -1) for id_ in ids[rows].tolist()]
        deep.append(Encoded(architecture, rows, np.array(values)))
    return deep


def in_chunks(values: NDArray) -> Iterator[NDArray]:
    """All records at once would be gigabytes."""
    return (values[start : start + _CHUNK] for start in range(0, len(values), _CHUNK))


def read_field(library: Library, db: Connection, ids: NDArray, field: Field) -> NDArray:
    return np.concatenate([unpack_field(_stored(library, db, chunk), field) for chunk in in_chunks(ids)])
