"""Bring short audio ids (see `audio.identity`) up to their full length, as their audio is met again.

A short id cannot tell a copy from a clean edit. Lengthening all at once would open every file of a collection.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, exists, func, insert, literal, select, update

from organizer.analysis.examine import Finding
from organizer.audio.ids import SHORT_ID, same_audio
from organizer.library.store import Library
from organizer.library.store.journal_schema import plugin_writes, tag_writes
from organizer.library.store.schema import analyses, tracks


class Lengthened(NamedTuple):
    short: set[bytes]  # The ids that tracks have for the audio of some findings.
    by_track: dict[int, bytes]  # The full ids of those tracks, if their files are there.


def lengthened(library: Library, findings: Sequence[Finding]) -> Lengthened:
    """This reads files, so call it before the transaction."""
    full = {each.path: each.audio_id for each in findings if each.audio_id and len(each.audio_id) > SHORT_ID}
    known = tracks.c.audio_id.in_({id_[:SHORT_ID] for id_ in full.values()})
    with library.read() as db:
        rows = db.execute(select(*tracks.c["id", "path", "audio_id", "missing"]).where(known)).all()
    by_track = {}
    for row in rows:
        if not row.missing:
            from organizer.audio.identity import audio_id

            with suppress(OSError):
                found = full.get(path := os.fsdecode(row.path)) or audio_id(path)
                if found and same_audio(found, row.audio_id):
                    by_track[row.id] = found
    return Lengthened({row.audio_id for row in rows}, by_track)


def lengthen(db: Connection, longer: Lengthened, findings: Sequence[Finding]) -> None:
    """Store the full ids, and give each the analyses that were made for its short id."""
    if longer.by_track:
        rows = [{"track_id": track_id, "audio_id": id_} for track_id, id_ in longer.by_track.items()]
        db.execute(update(tracks).where(tracks.c.id == bindparam("track_id")), rows)
    spared = {each.audio_id for each in findings if each.audio_id and each.data is None and not each.problem}
    wanted = {id_ for id_ in spared | set(longer.by_track.values()) if len(id_) > SHORT_ID}
    wanted -= set(db.scalars(select(analyses.c.audio_id).where(analyses.c.kind == "sound", _among(wanted))))
    kinds = _kinds(db) if wanted else []
    for id_ in wanted:
        # An earlier batch may have lengthened the short id, so take any that starts with it.
        related = analyses.c.audio_id.between(id_[:SHORT_ID], id_[:SHORT_ID].ljust(len(id_), b"\xff"))
        source = select(analyses.c.kind, literal(id_), analyses.c.version, analyses.c.data)
        source = source.where(analyses.c.kind.in_(kinds), related)
        db.execute(insert(analyses).prefix_with("OR IGNORE").from_select(analyses.c.keys(), source))


def tidy(db: Connection, longer: Lengthened) -> None:
    """After a batch is stored: let go of the short ids that no track has now."""
    if longer.short:
        unused = ~exists().where(tracks.c.audio_id == analyses.c.audio_id)
        db.execute(delete(analyses).where(analyses.c.kind.in_(_kinds(db)), _among(longer.short), unused))
        lengthen_journal(db)


def lengthen_journal(db: Connection) -> None:
    """Give a write its track's full id or, if that track was purged, that of one with the same audio."""
    for table in (tag_writes, plugin_writes):
        short = table.c.audio_id
        own = select(tracks.c.audio_id).where(tracks.c.id == table.c.track_id)
        next_up = select(func.min(tracks.c.audio_id)).where(tracks.c.audio_id >= short)
        found = [each.correlate(table).scalar_subquery() for each in (own, next_up)]
        full = case(*((func.substr(each, 1, SHORT_ID) == short, each) for each in found), else_=short)
        db.execute(update(table).where(func.length(short) == SHORT_ID, full != short).values(audio_id=full))


def _among(ids: set[bytes]) -> Any:
    return analyses.c.audio_id.in_(ids)


def _kinds(db: Connection) -> list[str]:
    """The index of the analyses starts with their kind, so a query must name the kinds to use it."""
    return list(db.scalars(select(analyses.c.kind).distinct()))
