"""Files that are a bare stream between tags (MP3, AAC, Monkey's Audio, WavPack and others), and DSF."""

import re
import struct

from organizer.audio.tags import ape, id3
from organizer.audio.tags.carry import Carried
from organizer.audio.tags.edit import Edit, Entry
from organizer.audio.tags.errors import TagError
from organizer.audio.tags.formats import id3_size, leading_id3
from organizer.audio.tags.genre_codes import NAMES, NO_CODE, code_of
from organizer.audio.tags.trailers import find_trailers

_FRAME_SYNC = re.compile(rb"\xff[\xe0-\xff]")
_JUNK_SEARCHED = 1 << 16


def edit_id3_stream(edit: Edit, start: int, carried: Carried) -> None:
    # Players look past junk, and would no longer find what stands behind it.
    junk = _FRAME_SYNC.split(edit.read(start, min(start + _JUNK_SEARCHED, edit.length)), maxsplit=1)[0]
    if b"fLaC" in junk or (not start and re.search(rb"ID3[\2-\4]\0", junk)):
        raise TagError("tags behind stray bytes at the start of the file cannot be preserved")
    if start:
        edit_leading_id3(edit, None if _fits_id3v1_alone(edit, start, carried) else carried)
    elif not _fits_id3v1_alone(edit, start, carried):
        tag = id3.edit_tag(edit, id3.EMPTY_TAG, carried)
        edit.replace(0, 0, tag.removeprefix(id3.EMPTY_TAG))
    edit_trailers(edit, start)


def _fits_id3v1_alone(edit: Edit, start: int, carried: Carried) -> bool:
    """ID3v2 would hide an ID3v1 tag whose text it cannot take over. A genre with a number needs no ID3v2."""
    numbered = edit.values.keys() == {"genre"} and list(edit.values["genre"]) in ([], *([name] for name in NAMES))
    return (
        carried.left_behind == "id3v1"
        and numbered
        and not (start and id3.parse_tag(edit.read(0, id3_size(edit.read(0, 10)))).has_text)
    )


def edit_ape_stream(edit: Edit, start: int, carried: Carried) -> None:
    trailers = find_trailers(edit.file, start)
    if not any(trailer.kind == "ape" for trailer in trailers):
        at = trailers[0].start if trailers else edit.length
        edit.replace(at, at, ape.edit_tag(edit, ape.EMPTY_TAG, carried))
    edit_trailers(edit, start, carried)


def edit_leading_id3(edit: Edit, carried: Carried | None = None) -> None:
    for start, end in leading_id3(edit.file):
        edit.replace(start, end, id3.edit_tag(edit, edit.read(start, end), None if start else carried))


def edit_trailers(edit: Edit, floor: int, carried: Carried | None = None) -> None:
    """Leave no stale genre behind the audio."""
    for kind, start, end in find_trailers(edit.file, floor):
        if kind == "ape":
            edit.replace(start, end, ape.edit_tag(edit, edit.read(start, end), carried))
        elif kind == "id3":
            edit.replace(start, end, id3.edit_tag(edit, edit.read(start, end), None))
        elif kind == "id3v1" and "genre" in edit.values:
            old = edit.read(end - 1, end)
            entries = [Entry(old, "genre", str(old[0]))]
            # It has room for the main genre only, also where the others are joined.
            new = edit.renew(kind, entries, lambda field, _: [bytes([code_of(edit.values[field][0])])], main=False)
            edit.overwrite(end - 1, new[0] if new else bytes([NO_CODE]))


def edit_dsf(edit: Edit, start: int, carried: Carried) -> None:
    """The header holds the file's size, and the position of an ID3v2 tag behind the audio."""
    if start:
        raise TagError("a DSF file with an ID3 tag in front cannot be preserved")
    size, at = struct.unpack("<QQ", edit.read(12, 28))
    if at in (0, edit.length):
        at = edit.length
        edit.replace(at, at, id3.edit_tag(edit, id3.EMPTY_TAG, carried))
    elif tag_size := id3_size(edit.read(at, at + 10)):
        edit.replace(at, at + tag_size, id3.edit_tag(edit, edit.read(at, at + tag_size), carried))
    else:
        raise TagError("the DSF header points to a tag that is not there")
    edit.overwrite(12, struct.pack("<QQ", size + edit.growth, at))
