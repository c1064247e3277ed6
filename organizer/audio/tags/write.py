"""Give a file a new genre or mood, or take that back, by way of a checked copy.

Both come in two steps, so that the caller can record the change in between: stage the copy, then `commit` it.
"""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO, NamedTuple, Self

from organizer.audio.tags import atomic, patch, verify
from organizer.audio.tags.asf import edit_asf
from organizer.audio.tags.carry import Carried, carry_over
from organizer.audio.tags.chunks import HEADERS
from organizer.audio.tags.edit import Edit, Entries, Values
from organizer.audio.tags.errors import FileChanged, ReadsDifferently, TagError, UnseenValue
from organizer.audio.tags.formats import APE_STREAMS, ID3_STREAMS, OGG_CODECS, Format, identify
from organizer.audio.tags.genre_codes import genre_names, is_code, single_genres
from organizer.audio.tags.iff import edit_iff
from organizer.audio.tags.layers import in_code_page, parsing, read_layers
from organizer.audio.tags.matroska import edit_matroska
from organizer.audio.tags.mp4 import edit_mp4
from organizer.audio.tags.ogg import edit_ogg
from organizer.audio.tags.read import Tags, read_tags, summarise
from organizer.audio.tags.streams import edit_ape_stream, edit_dsf, edit_id3_stream
from organizer.audio.tags.vorbis import edit_flac
from organizer.genre_names import is_no_genre
from organizer.settings import TagSettings

_EDITORS: dict[Format, Callable[[Edit, int, Carried], None]] = {
    **dict.fromkeys(ID3_STREAMS, edit_id3_stream),
    **dict.fromkeys(APE_STREAMS, edit_ape_stream),
    **{format: partial(edit_iff, format) for format in HEADERS},
    **{format: partial(edit_ogg, format) for format in OGG_CODECS.values()},
    Format.FLAC: edit_flac,
    Format.MP4: edit_mp4,
    Format.ASF: edit_asf,
    Format.DSF: edit_dsf,
    Format.MATROSKA: edit_matroska,
}


class Rollback(NamedTuple):
    """The way back through a series of writes, for a file that is still as the last one left it."""

    written: bytes
    original: bytes
    # Their reverse patches, the last first.
    patches: list[bytes]


class Fields(NamedTuple):
    """What to give the genre, the mood or both."""

    values: Values
    # If they are being put back: their entries as they were stored. `values` serves for any other tag.
    entries: Entries = {}

    def to_json(self) -> str:
        stored = {
            name: {tag: [b64encode(raw).decode() for raw in raws] for tag, raws in self.entries.get(name, {}).items()}
            for name in self.values
        }
        return json.dumps({name: [texts, stored[name]] for name, texts in self.values.items()}, separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str) -> Self:
        found = json.loads(text).items()
        entries = {name: {tag: list(map(b64decode, raws)) for tag, raws in tags.items()} for name, (_, tags) in found}
        return cls({name: texts for name, (texts, _) in found}, entries)

    def only(self, names: Collection[str]) -> "Fields":
        entries = {name: tags for name, tags in self.entries.items() if name in names}
        return Fields({name: texts for name, texts in self.values.items() if name in names}, entries)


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
    # Takes back only our change, in a file that others have changed since.
    old_fields: Fields = Fields({})
    # See `Edit.joined`.
    joined: bool | None = None

    def commit(self) -> os.stat_result:
        status = os.stat(self.temporary)
        atomic.swap_in(self.target, self.original, self.temporary)
        return status


def stage_write(
    target: str,
    temporary: str,
    fields: Fields,
    *,
    settings: TagSettings,
    overwrite: Collection[str] = (),
    approve: Callable[[os.stat_result, Tags], None] | None = None,
    rollback: Rollback | None = None,
) -> Staged:
    """Stage new fields. `target` is no symbolic link.

    `approve` sees the file as it is now, and may raise. An old value that it was not shown is replaced only in the
    fields named by `overwrite`. If the `rollback` fits, it gives the fields their values, and the file its old bytes.
    """
    stage = partial(
        _stage, target, temporary, settings=settings, overwrite=overwrite, approve=approve, rollback=rollback
    )
    if any(fields.entries.values()):
        # The tag that showed the old value may have been removed since. The value then goes into the main one.
        with suppress(ReadsDifferently):
            return stage(fields)
    return stage(fields._replace(entries={name: {} for name in fields.entries}))


def _stage(
    target: str,
    temporary: str,
    fields: Fields,
    *,
    settings: TagSettings,
    overwrite: Collection[str],
    approve: Callable[[os.stat_result, Tags], None] | None,
    rollback: Rollback | None,
) -> Staged:
    with _staging(target, temporary, settings) as (source, status):
        shown = summarise(layers := read_layers(source))
        if approve:
            approve(status, shown)
        before = in_code_page(layers, settings.code_page)
        format, edit = _edit(source, fields, settings, carry_over(before, fields.values))
        _check_displaced(edit, shown, overwrite)
        if rollback and patch.checksum(source, like=rollback.written) != rollback.written:
            rollback = None
        splices = patch.as_splices(source, map(patch.unpack, rollback.patches)) if rollback else edit.splices
        forward, back = patch.plan_steps(source, status.st_size, splices)
        fill = partial(patch.write, source, forward)
        atomic.write_copy(target, status, temporary, fill, keep_mtime=settings.keep_mtime)

        old_digest, reverse = patch.checksum(source), patch.pack(back)
        with open(temporary, "rb") as copy:
            new_digest, undone_digest = patch.both_checksums(copy, patch.unpack(reverse))
            if undone_digest != old_digest:
                raise TagError("the copy did not read back as written")
            after = read_layers(copy)
        if not rollback:
            verify.check_copy(target, temporary, format, edit, before, in_code_page(after, settings.code_page))
        elif patch.file_checksum(temporary, like=rollback.original) != rollback.original:
            raise TagError("the copy did not read back as the original")
        old_fields = _old_fields(edit, shown)
        return Staged(
            target, temporary, status, summarise(after), old_digest, new_digest, reverse, old_fields, edit.joined
        )


def rehearse_write(target: str, fields: Fields, *, settings: TagSettings, overwrite: Collection[str]) -> set[str]:
    """Raise what `stage_write` would before it copies anything. Returns what the user should know beforehand."""
    with open(target, "rb") as source:
        layers = read_layers(source)
        edit = _edit(source, fields, settings, carry_over(in_code_page(layers, settings.code_page), fields.values))[1]
    _check_displaced(edit, summarise(layers), overwrite)
    return edit.notes


def is_taggable(path: str) -> bool:
    """Whether nothing in the file stands in the way of any genre or mood, so that a preview need not open it."""
    try:
        rehearse_write(path, Fields({"genre": ["Trial"], "mood": ["Trial"]}), settings=TagSettings(), overwrite=())
    except TagError:
        return False
    return True


def stage_undo(
    target: str, temporary: str, reverse: bytes, *, written: bytes, original: bytes, settings: TagSettings
) -> Staged:
    """Stage the file as it was before a write. `written` and `original` are the digests from that write."""
    with _staging(target, temporary, settings) as (source, status):
        if patch.checksum(source, like=written) != written:
            raise FileChanged("changed since we wrote it")
        fill = partial(patch.write, source, patch.unpack(reverse))
        atomic.write_copy(target, status, temporary, fill, keep_mtime=settings.keep_mtime)
        if patch.file_checksum(temporary, like=original) != original:
            raise TagError("the copy did not read back as the original")
        return Staged(target, temporary, status, read_tags(temporary), written, original)


@contextmanager
def _staging(target: str, temporary: str, settings: TagSettings) -> Iterator[tuple[BinaryIO, os.stat_result]]:
    status = os.stat(target)
    atomic.check_replaceable(target, status, break_links=settings.break_hard_links)
    try:
        with open(target, "rb") as source:
            yield source, status
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def _edit(source: BinaryIO, fields: Fields, settings: TagSettings, carried: Carried) -> tuple[Format, Edit]:
    if "genre" not in fields.entries and (code := next(filter(is_code, fields.values.get("genre", ())), None)):
        raise TagError(f"players would take the genre {code!r} for the code of another; rename it")
    edit = Edit(source, fields.values, settings.separator, settings.always_join, fields.entries)
    with parsing():
        format, start = identify(source)
        if format is None:
            raise TagError("not a format whose tags we can write")
        if format is Format.AC3 and not start:
            raise TagError("bare AC-3 has no place for tags")
        _EDITORS[format](edit, start, carried)
    return format, edit


def _check_displaced(edit: Edit, known: Tags, overwrite: Collection[str]) -> None:
    """Refuse to drop a value that the reader, and so the preview, did not show. Unreadable is not absent."""
    for _, name, text in edit.displaced:
        if name is None or name in overwrite:
            continue
        if text is None:
            raise UnseenValue(name, f"a {name} that cannot be read")
        shown = {each.casefold() for each in single_genres(known.texts(name), edit.separator)}
        real = [each for each in genre_names(text.split("\0")) if not is_no_genre(each)]
        if hidden := [each for each in single_genres(real, edit.separator) if each.casefold() not in shown]:
            raise UnseenValue(name, f"the {name} {hidden[0]!r} in a second tag")


def _old_fields(edit: Edit, shown: Tags) -> Fields:
    values = {name: shown.texts(name) for name in edit.values}
    # Where the file had no value at all, the tags without an entry need no mention.
    entries = {
        name: {tag: raws for tag, raws in tags.items() if raws or values[name]}
        for name, tags in edit.old_entries.items()
    }
    return Fields(values, {name: entries.get(name, {}) for name in values})
