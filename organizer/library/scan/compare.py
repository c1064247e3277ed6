"""Compare the sound of a missing track with that of files which may hold it."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sqlalchemy import select

from organizer.analysis.workers import WorkerDied, Workers, usable_cores
from organizer.audio.ids import SHORT_ID, same_audio
from organizer.errors import OrganizerError
from organizer.features import VERSION
from organizer.library.scan.candidates import song, stem
from organizer.library.scan.merge import Pair, former_path
from organizer.library.store import Library
from organizer.library.store.schema import analyses
from organizer.text import fold

# Below this the excerpts are the whole track, and no search can find better ones.
_SEARCHABLE_SECONDS = 36
_AT_ONCE = 1000


class Comparer:
    """Compares the sound of each pair once."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._scores: dict[tuple[int, int], float] = {}

    def same_recordings(self, candidates: Iterable[Pair], limit: float | None = None) -> list[Pair]:
        """Each track in one pair at most: that which is most alike. `limit` is a stricter bound on their unlikeness."""
        by_ids = {(pair.absent.id, pair.present.id): pair for pair in candidates}
        if not by_ids:
            return []
        from organizer.features.sameness import SAME_RECORDING

        unknown = [ids for ids in by_ids if ids not in self._scores]
        for start in range(0, len(unknown), _AT_ONCE):
            some = unknown[start : start + _AT_ONCE]
            self._scores.update(zip(some, _unlikeness(self._library, [by_ids[ids] for ids in some]), strict=True))
        pairs = []
        taken: set[int] = set()
        for ids in sorted(by_ids, key=self._scores.__getitem__):
            if self._scores[ids] <= (limit or SAME_RECORDING) and taken.isdisjoint(ids):
                taken.update(ids)
                pairs.append(by_ids[ids])
        return pairs


def _unlikeness(library: Library, pairs: list[Pair]) -> list[float]:
    from organizer.analysis.recognise import aligned_unlikeness
    from organizer.features.packing import unpack
    from organizer.features.sameness import SAME_RECORDING, unlikeness

    audio_ids = {row.audio_id for pair in pairs for row in (pair.absent, pair.present)}
    query = select(analyses.c.audio_id, analyses.c.data).where(analyses.c.kind == "sound")
    query = query.where(analyses.c.version.startswith(f"{VERSION} "))
    with library.read() as db:
        stored = {id_: data for id_, data in db.execute(query.where(analyses.c.audio_id.in_(audio_ids)))}  # noqa: C416
    descriptors = dict(zip(stored, unpack(list(stored.values()))["descriptor"], strict=True))

    def measure(pair: Pair) -> float:
        old, new = pair.absent, pair.present
        if old.audio_id not in descriptors:
            return SAME_RECORDING if _is_repaired(pair) else float("inf")
        # Ids that only start alike are those of a song and an edit of it.
        if new.audio_id not in descriptors or _is_edit(old.audio_id, new.audio_id):
            return float("inf")
        value = float(unlikeness(descriptors[old.audio_id], descriptors[new.audio_id][None])[0])
        if value <= SAME_RECORDING or not _deserves_search(pair):
            return value
        try:
            return workers.call(aligned_unlikeness, os.fsdecode(new.path), new.duration, descriptors[old.audio_id])
        except (OSError, OrganizerError, RuntimeError, WorkerDied):
            return value

    settings = library.settings.scan
    workers = Workers(settings.workers or usable_cores(), settings.timeout)
    with ThreadPoolExecutor(workers.slots) as threads, closing(workers):
        return list(threads.map(measure, pairs))


def _deserves_search(pair: Pair) -> bool:
    """It takes as long as analysing a dozen tracks, so a label must be at stake and the match be likely."""
    old, new = pair.absent, pair.present
    shorter, longer = sorted([old.duration or 0, new.duration or 0])
    related = stem(old) == stem(new) or song(old) == song(new) or not old.missing
    return bool(old.annotated and related and shorter >= max(_SEARCHABLE_SECONDS, 0.9 * longer))


def _is_edit(one: bytes, other: bytes) -> bool:
    return one[:SHORT_ID] == other[:SHORT_ID] and not same_audio(one, other)


def _is_repaired(pair: Pair) -> bool:
    """A file that could not be decoded was labelled by its name, and a good copy saved over it is the usual cure."""
    old, new = pair.absent, pair.present
    titles_differ = old.title and new.title and fold(old.title) != fold(new.title)
    return old.duration is None and new.path == former_path(old) and not titles_differ
