"""Give a file a new genre or mood, or take that back, by way of a checked copy.

Both come in two steps, so that the caller can record the change in between: stage the copy, then `commit` it.
"""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

from organizer.audio.tags import atomic, patch, verify
from organizer.audio.tags.asf import edit_asf
from organizer.audio.tags.carry import Carried, carry_over
from organizer.audio.tags.chunks import HEADERS
from organizer.audio.tags.edit import Edit
from organizer.audio.tags.errors import FileChanged, TagError
from organizer.audio.tags.formats import APE_STREAMS, ID3_STREAMS, OGG_CODECS, Format, identify
from organizer.audio.tags.genre_codes import genre_names, is_code
from organizer.audio.tags.iff import edit_iff
from organizer.audio.tags.layers import Layer, parsing, read_layers
from organizer.audio.tags.mp4 import edit_mp4
from organizer.audio.tags.ogg import edit_ogg
from organizer.audio.tags.read import Tags, read_tags, summarise
from organizer.audio.tags.streams import edit_ape_stream, edit_dsf, edit_id3_stream
from organizer.audio.tags.vorbis import edit_flac

_EDITORS: dict[Format, Callable[[Edit, int, Carried], None]] = {
    **dict.fromkeys(ID3_STREAMS, edit_id3_stream),
    **dict.fromkeys(APE_STREAMS, edit_ape_stream),
    **{format: partial(edit_iff, format) for format in HEADERS},
    **{format: partial(edit_ogg, format) for format in OGG_CODECS.values()},
    Format.FLAC: edit_flac,
    Format.MP4: edit_mp4,
    Format.ASF: edit_asf,
    Format.DSF: edit_dsf,
}


@dataclass(frozen=True)
class Options:
    keep_mtime: bool = False
    break_hard_links: bool = False


@dataclass(frozen=True)
class Staged:
    """A checked copy that waits beside its file."""

    target: str
    temporary: str
    original: os.stat_result
    # The tags of the copy.
    tags: Tags
    old_digest: bytes
    new_digest: bytes
    # Turns the copy back into the file.
    reverse: bytes = b""

    def commit(self) -> os.stat_result:
        status = os.stat(self.temporary)
        atomic.swap_in(self.target, self.original, self.temporary)
        return status


def stage_write(
    target: str,
    temporary: str,
    values: dict[str, str],
    *,
    options: Options,
    overwrite: Collection[str] = (),
    approve: Callable[[os.stat_result, Tags], None] | None = None,
) -> Staged:
    """Stage new `values` for "genre" and "mood". `target` is no symbolic link.

    `approve` sees the file as it is now, and may raise. An old value that it was not shown is replaced only in the
    fields named by `overwrite`.
    """
    _check_values(values)
    with _staging(target, temporary, options) as (source, status):
        before = read_layers(source)
        if approve:
            approve(status, summarise(before))
        format, edit = _edit(source, before, values)
        _check_displaced(edit, summarise(before), overwrite)
        forward, back = patch.plan_steps(source, status.st_size, edit.splices)
        atomic.write_copy(target, status, temporary, patch.build(source, forward), keep_mtime=options.keep_mtime)

        old_digest, reverse = atomic.file_digest(target), patch.pack(back)
        with open(temporary, "rb") as copy:
            if atomic.digest_of(patch.build(copy, patch.unpack(reverse))) != old_digest:
                raise TagError("the copy did not read back as written")
            after = read_layers(copy)
        with parsing():
            verify.check_tags(before, after, values)
            if verify.audio_digest(target, format) != verify.audio_digest(temporary, format):
                raise TagError("writing would have changed the audio as FFmpeg reads it")
        return Staged(target, temporary, status, summarise(after), old_digest, atomic.file_digest(temporary), reverse)


def stage_undo(
    target: str, temporary: str, reverse: bytes, *, written: bytes, original: bytes, options: Options
) -> Staged:
    """Stage the file as it was before a write. `written` and `original` are the digests from that write."""
    with _staging(target, temporary, options) as (source, status):
        if atomic.file_digest(target) != written:
            raise FileChanged("changed since we wrote it")
        blocks = patch.build(source, patch.unpack(reverse))
        atomic.write_copy(target, status, temporary, blocks, keep_mtime=options.keep_mtime)
        if atomic.file_digest(temporary) != original:
            raise TagError("the copy did not read back as the original")
        return Staged(target, temporary, status, read_tags(temporary), written, original)


@contextmanager
def _staging(target: str, temporary: str, options: Options) -> Iterator[tuple[BinaryIO, os.stat_result]]:
    status = os.stat(target)
    atomic.check_replaceable(target, status, break_links=options.break_hard_links)
    try:
        with open(target, "rb") as source:
            yield source, status
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _check_values(values: dict[str, str]) -> None:
    if "genre" in values and is_code(values["genre"]):
        raise TagError(f"players would take the genre {values['genre']!r} for the code of another; rename it")


def _edit(source: BinaryIO, layers: list[Layer], values: dict[str, str]) -> tuple[Format, Edit]:
    edit = Edit(source, values)
    with parsing():
        format, start = identify(source)
        if format is None:
            raise TagError("not a format whose tags we can write")
        _EDITORS[format](edit, start, carry_over(layers, values))
    return format, edit


def _check_displaced(edit: Edit, known: Tags, overwrite: Collection[str]) -> None:
    """Refuse to drop a value that the reader, and so the preview, did not show. Unreadable is not absent."""
    for field, text in edit.displaced:
        if field in overwrite:
            continue
        if text is None:
            raise TagError(f"has a {field} that cannot be read (--overwrite would replace it)")
        shown = {name.casefold() for name in (known.genres if field == "genre" else (known.mood or "").split("; "))}
        if hidden := [name for name in genre_names(text.split("\0")) if name.casefold() not in shown]:
            raise TagError(f"has the {field} {hidden[0]!r} in a second tag (--overwrite would replace it)")
