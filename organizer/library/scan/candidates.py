"""Which files may hold the recording of a missing track, and so are worth comparing with it.

Any missing track is compared with the files of its own name, whatever their ending. One with a label or rating is also
compared with files that are as long and have its tags, and with those nearest in length: in every scan if it was saved
over, and else in the scan that finds it missing.
"""

import os
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Row

from organizer.library.scan.merge import Pair, former_path
from organizer.text import fold

# Encoders and rippers add or drop some silence at the ends.
_SAME_LENGTH_SECONDS = 3.0
_STRANGERS_SECONDS = 0.5  # For files that only their length brings together.
# A track is compared with so many longer and so many shorter files, which bounds the cost of a scan.
_STRANGERS_EACH_WAY, _RETURNED_EACH_WAY = 10, 100
_SEP = os.fsencode(os.sep)


def is_aside(row: Row[Any]) -> bool:
    return former_path(row) != row.path


def stem(row: Row[Any]) -> bytes:
    return os.path.splitext(former_path(row))[0]


def song(row: Row[Any]) -> tuple[Any, ...]:
    """What a converter keeps: the tags, or else the names of the file and its folder."""
    return (row.title, row.artist, row.album) if row.title and row.artist else tuple(stem(row).split(_SEP)[-2:])


def by_name_or_tags(gone: Sequence[Row[Any]], present: Sequence[Row[Any]]) -> Iterator[Pair]:
    """The pairs that a name or the tags bring together."""
    by_stem, by_song = defaultdict(list), defaultdict(list)
    for row in present:
        by_stem[stem(row)].append(row)
    for row in _by_length(present):
        by_song[song(row)].append(row)
    for old in gone:
        others = []
        if old.annotated and old.duration:
            suffix = os.path.splitext(old.path)[1]
            converted = (row for row in by_song[song(old)] if is_aside(old) or not row.path.endswith(suffix))
            others = [row for row in converted if abs(row.duration - old.duration) <= _SAME_LENGTH_SECONDS]
        yield from (Pair(old, row, overwritten=is_aside(old)) for row in by_stem[stem(old)] + others)


def _by_length(present: Sequence[Row[Any]]) -> list[Row[Any]]:
    """The files that are free to take a label."""
    return sorted((row for row in present if row.duration and not row.annotated), key=lambda row: row.duration)


def _nearest(by_length: list[Row[Any]], old: Row[Any], seconds: float, each_way: int) -> list[Row[Any]]:
    at = bisect(by_length, old.duration, key=lambda row: row.duration)
    near = by_length[max(at - each_way, 0) : at + each_way]
    return [row for row in near if abs(row.duration - old.duration) <= seconds]


def returned(set_aside: Sequence[Row[Any]], present: Sequence[Row[Any]]) -> Iterator[Pair]:
    """A song that was saved over may come back under any name and title."""
    by_length = _by_length(present)
    for old in (row for row in set_aside if row.annotated and row.duration):
        near = _nearest(by_length, old, _SAME_LENGTH_SECONDS, _RETURNED_EACH_WAY)
        yield from (Pair(old, row, overwritten=True) for row in near)


def as_long(gone: Sequence[Row[Any]], present: Sequence[Row[Any]]) -> Iterator[Pair]:
    """Not those with another title: a clean edit or an instrumental may be as long, and sound much the same."""
    by_length, by_title = _by_length(present), defaultdict(list)
    for row in by_length:
        by_title[fold(row.title or "")].append(row)
    for old in (row for row in gone if row.duration):
        for rows in [by_title[fold(old.title)], by_title[""]] if old.title else [by_length]:
            yield from (Pair(old, row) for row in _nearest(rows, old, _STRANGERS_SECONDS, _STRANGERS_EACH_WAY))
