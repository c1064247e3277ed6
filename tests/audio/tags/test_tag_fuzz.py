"""On any input, our own tag code preserves every other byte or refuses. FUZZ_ROUNDS asks for a longer run."""

import io
import os
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tag_files import (
    CODECS,
    PNG,
    ape,
    bare_mp3,
    dsf,
    encoded,
    frame,
    id3v1,
    id3v2,
    info,
    riff_chunk,
    taglib_tags,
    undo,
    wave,
    write,
)

from organizer.audio.tags import TagError, id3, patch, read_cover, read_tags
from organizer.audio.tags.carry import NOTHING
from organizer.audio.tags.edit import Edit, Splice

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 25))
MARK = b"must survive"


@given(
    version=st.sampled_from([2, 3, 4]),
    frames=st.lists(st.tuples(st.sampled_from([b"TCON", b"GEOB", b"TIT2", b"XXXX"]), st.binary(max_size=300))),
    padding=st.integers(0, 40),
)
def test_id3_is_the_new_frame_then_all_the_others(version, frames, padding):
    width = 3 if version == 2 else 4
    built = [(name, frame(version, name[:width], data)) for name, data in frames]
    tag = id3v2(version, b"".join(data for _, data in built) + bytes(padding))
    new = id3.edit_tag(Edit(io.BytesIO(), {"genre": ["Dub"]}), tag, NOTHING)
    genre = frame(version, b"TCON"[:width], b"\3Dub" if version == 4 else b"\0Dub")
    expected = genre + b"".join(data for name, data in built if name != b"TCON")
    assert new in [
        id3v2(version, expected.ljust(size, b"\0")) for size in (len(tag) - 10, len(expected) + id3.NEW_PADDING)
    ]


@given(st.lists(st.tuples(st.binary(max_size=80), st.binary(max_size=80), st.binary(max_size=9), st.booleans())))
def test_a_patch_leads_there_and_back(parts):
    old, new, splices = b"", b"", []
    for kept, replaced, added, is_table in parts:
        data = replaced[::-1] if is_table else added + replaced[3:]
        splices.append(Splice(len(old + kept), len(old + kept + replaced), data, is_table))
        old, new = old + kept + replaced, new + kept + data
    forward, back = patch.plan_steps(io.BytesIO(old), len(old), splices)
    assert b"".join(patch.build(io.BytesIO(old), forward)) == new
    assert b"".join(patch.build(io.BytesIO(new), patch.unpack(patch.pack(back)))) == old
    for patches, result in ([back], old), ([back, forward], new):
        steps, _ = patch.plan_steps(io.BytesIO(new), len(new), patch.as_splices(io.BytesIO(new), patches))
        assert b"".join(patch.build(io.BytesIO(new), steps)) == result


def seed_file(path, kind):
    frames = frame(3, b"TCON", b"\0Old") + frame(3, b"PRIV", b"\0" + MARK) + frame(3, b"APIC", b"\0\0\3\0" + PNG[:20])
    if kind == "mp3":
        return id3v2(3, frames + bytes(20)) + bare_mp3(path) + ape(Genre=b"Old", Note=MARK) + id3v1()
    if kind == "wav":
        return wave(info(IGNR=b"Old", ICMT=MARK), riff_chunk(b"id3 ", id3v2(3, frames)))
    if kind == "dsf":
        return dsf()[:20] + len(dsf()).to_bytes(8, "little") + dsf()[28:] + id3v2(3, frames)
    return encoded(
        path, (CODECS | {"webm": "libopus", "mov": "aac"})[kind], {"genre": "Old", "comment": MARK.decode()}
    ).read_bytes()


def mutate(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        near_tags = chance.choice([0, data.find(b"Old"), len(data)]) + chance.randint(-200, 200)
        at = near_tags % len(data)
        data[at : at + chance.choice([0, 1, 1, 1, 1, 4])] = chance.choice([b"", b"\0", b"\xff", chance.randbytes(1)])
    return bytes(data[: chance.choice([None] * 9 + [chance.randrange(len(data))])])


@pytest.mark.parametrize(
    "kind", ["mp3", "wav", "dsf", "flac", "oga", "opus", "m4a", "wma", "aiff", "wv", "webm", "mov"]
)
def test_a_damaged_file_is_preserved_or_refused(tmp_path, kind):
    path, chance = tmp_path / f"a.{kind}", random.Random(kind)
    seed, written = seed_file(path, kind), 0
    for _ in range(ROUNDS):
        path.write_bytes(damaged := mutate(seed, chance))
        shown = other_fields(path)
        try:
            read_cover(str(path))
            staged = write(path, genre="Drüm & Бass", mood="Calm")
        except TagError:
            pass
        else:
            written += 1
            assert read_tags(str(path)).genre == "Drüm & Бass"
            assert MARK in path.read_bytes() or MARK not in damaged or swallowed_by_genre(staged)
            assert other_fields(path).items() >= shown.items()
            undo(staged)
        assert path.read_bytes() == damaged and list(tmp_path.iterdir()) == [path]
    assert written


def other_fields(path):
    """What TagLib shows, less the fields that it cannot decode."""
    try:
        tags = taglib_tags(path)
    except (OSError, UnicodeDecodeError):
        return {}
    return {key: texts for key, texts in tags.items() if key not in ("GENRE", "MOOD") and any(texts)}


def swallowed_by_genre(staged):
    """A damaged size can make the next field part of the genre, which undo then holds."""
    return any(MARK in step.literal for step in patch.unpack(staged.reverse))
