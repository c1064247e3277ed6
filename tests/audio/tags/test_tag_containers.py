"""Matroska, WebM, and MP4 as muxers other than iTunes lay it out. FFmpeg is the judge."""

import re
import struct
import zlib

import pytest
from tag_files import atom, encoded, ffmpeg_tags, samples, taglib_tags, undo, write

from organizer.audio.container import open_container
from organizer.audio.identity import audio_id
from organizer.audio.tags import Tags, read_tags

TAGS = {"title": "Tïtle", "artist": "Who", "genre": "Old"}
TAGS_ID = b"\x12\x54\xc3\x67"


def check_all_ways(path, before):
    """Read, write, put the field back, and undo both."""
    original, named, sound, identity = path.read_bytes(), ffmpeg_tags(path), samples(path), audio_id(str(path))
    assert read_tags(str(path)) == before
    staged = write(path, genre=["Drüm & Бass", "Dub"], mood="Calm", overwrite=())
    assert b"Old" not in path.read_bytes() and read_tags(str(path)).genre == "Drüm & Бass; Dub"
    # Older FFmpegs show the first of several values, and newer ones join them.
    assert ffmpeg_tags(path)["genre"] in ("Drüm & Бass", "Drüm & Бass;Dub", "Drüm & Бass; Dub")
    assert ffmpeg_tags(path).items() >= {key: text for key, text in named.items() if "genre" not in key}.items()
    assert (samples(path), audio_id(str(path))) == (sound, identity)
    restored = write(path, fields=staged.old_fields, overwrite=())
    assert read_tags(str(path)) == before and samples(path) == sound
    undo(restored)
    undo(staged)
    assert path.read_bytes() == original


@pytest.mark.parametrize("options", [{}, {"live": "1"}, {"cues_to_front": "1"}], ids=["plain", "live", "cues first"])
@pytest.mark.parametrize("container", ["webm", "matroska"])
def test_matroska(tmp_path, container, options):
    path = encoded(tmp_path / "a.webm", "libopus", TAGS, container, **options)
    check_all_ways(path, Tags("Tïtle", "Who", genres=("Old",)))


@pytest.mark.parametrize("live", ["0", "1"])
def test_matroska_without_tags(tmp_path, live):
    path = encoded(tmp_path / "a.webm", "libopus", container_format="webm", live=live)
    # Its tags become an element that nobody knows.
    path.write_bytes(path.read_bytes().replace(TAGS_ID, b"\x12\x54\xc3\x68"))
    check_all_ways(path, Tags())


def test_matroska_with_a_tag_for_each_genre(tmp_path):
    path = encoded(tmp_path / "a.webm", "libopus", TAGS | {"xenre": "Older"}, "webm")
    path.write_bytes(path.read_bytes().replace(b"XENRE", b"GENRE"))
    check_all_ways(path, Tags("Tïtle", "Who", genres=("Old", "Older")))


@pytest.mark.parametrize("more", [{}, {"xenre": "Old"}])
def test_matroska_with_a_genre_that_is_not_unicode(tmp_path, more):
    path = encoded(tmp_path / "a.webm", "libopus", {"genre": "V#cal"} | more, "webm")
    path.write_bytes(path.read_bytes().replace(b"XENRE", b"GENRE").replace(b"V#cal", b"V\xe9cal"))
    first, *others = read_tags(str(path)).genres
    assert first in ("Vécal", "V\ufffdcal") and others == list(more.values())  # PyAV before 19 drops the byte
    original, staged = path.read_bytes(), write(path, genre="Dub")
    assert read_tags(str(path)).genres == ("Dub",)
    undo(staged)
    assert path.read_bytes() == original


def test_matroska_can_still_be_sought_in(tmp_path):
    path = encoded(tmp_path / "a.mka", "mp2", TAGS, "matroska", seconds=12)

    def sought():
        with open_container(f"file:{path}") as container:
            container.seek(11_000_000)
            return len(container.streams.audio[0].index_entries), bytes(next(container.demux()))

    before = sought()
    # So long that the positions need a third byte.
    write(path, genre="x" * 70_000)
    assert sought() == before and before[0] > 1


def last_element(data, id_):
    """Where the last element with this id starts, where its data does, and where it ends."""
    start = data.rindex(id_)
    width = 9 - data[start + 4].bit_length()
    size = int.from_bytes(data[start + 4 : start + 4 + width]) - (1 << 7 * width)
    return start, start + 4 + width, start + 4 + width + size


def test_matroska_keeps_its_checksums_right(tmp_path):
    write(path := encoded(tmp_path / "a.mka", "libopus", TAGS, "matroska"), genre="A longer genre")
    data = path.read_bytes()
    for id_ in b"\x11\x4d\x9b\x74", TAGS_ID, b"\x1c\x53\xbb\x6b":
        _, start, end = last_element(data, id_)
        assert data[start : start + 6] == b"\xbf\x84" + struct.pack("<I", zlib.crc32(data[start + 6 : end]))


def test_matroska_with_its_tags_last_as_mkvmerge_writes_it(tmp_path):
    data = bytearray(encoded(path := tmp_path / "a.webm", "libopus", TAGS, "webm").read_bytes())
    start, _, end = last_element(data, TAGS_ID)
    _, first, _ = last_element(data, b"\x18\x53\x80\x67")
    index_entry = re.search(re.escape(TAGS_ID + b"\x53\xac\x82"), data).end()
    data[index_entry : index_entry + 2] = (len(data) - first).to_bytes(2)
    data += data[start:end]
    data[start:end] = b"\xec" + (0x4000 + end - start - 3).to_bytes(2) + bytes(end - start - 3)
    data[first - 7 : first] = (len(data) - first).to_bytes(7)
    path.write_bytes(data)
    check_all_ways(path, Tags("Tïtle", "Who", genres=("Old",)))


@pytest.mark.parametrize("container", ["caf", "au"])
def test_tags_that_only_ffmpeg_reads(tmp_path, container):
    path = encoded(tmp_path / "a.caf", "pcm_s16be", TAGS, container)
    assert read_tags(str(path)) == Tags("Tïtle", "Who", genres=("Old",))


@pytest.mark.parametrize("faststart", ["", "+faststart"])
@pytest.mark.parametrize(("container", "flags"), [("mov", ""), ("mp4", "+use_metadata_tags"), ("3gp", "")])
def test_mp4_as_ffmpeg_lays_it_out(tmp_path, container, flags, faststart):
    path = encoded(tmp_path / "a.m4a", "aac", TAGS, container, movflags=flags + faststart or "0")
    check_all_ways(path, Tags("Tïtle", "Who", genres=("Old",)))


def item(name, text):
    return atom(name, atom(b"data", struct.pack(">II", 1, 0) + text))


def handler(kind):
    return atom(b"hdlr", bytes(8) + kind + bytes(13))


ITEMS = atom(b"ilst", item(b"\xa9nam", b"Title") + item(b"\xa9gen", b"Old"))
META = atom(b"meta", bytes(4) + handler(b"mdir") + ITEMS)
KEYS = [atom(b"mdta", b"com.apple.quicktime." + name) for name in (b"title", b"genre")]
KEYED = atom(b"keys", struct.pack(">II", 0, 2) + b"".join(KEYS))
KEYED += atom(b"ilst", item(b"\0\0\0\1", b"Title") + item(b"\0\0\0\2", b"Old"))
LAYOUTS = {
    "meta outside udta": META,
    "meta without a version": atom(b"udta", atom(b"meta", handler(b"mdir") + ITEMS)),
    "second udta": atom(b"udta", atom(b"name", b"x")) + atom(b"udta", META),
    "udta that ends in zeros": atom(b"udta", META + bytes(4)),
    "keys as a phone writes them": atom(b"meta", handler(b"mdta") + KEYED),
    "QuickTime beside iTunes": atom(b"udta", atom(b"\xa9gen", b"\0\3\0\0Old") + META),
    "data atoms right in udta": atom(b"udta", item(b"\xa9nam", b"Title") + item(b"\xa9gen", b"Old")),
}


def with_tags(path, tags):
    data = encoded(path, "aac").read_bytes()
    start = data.index(b"moov") - 4
    path.write_bytes(data[:start] + atom(b"moov", data[start + 8 : data.index(b"udta") - 4] + tags))
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mp4_as_other_muxers_lay_it_out(tmp_path, layout):
    check_all_ways(with_tags(tmp_path / "a.m4a", LAYOUTS[layout]), Tags("Title", genres=("Old",)))


def test_quicktime_without_ftyp(tmp_path):
    path = with_tags(tmp_path / "a.m4a", atom(b"udta", META))
    path.write_bytes(path.read_bytes().replace(b"ftyp", b"free"))
    check_all_ways(path, Tags("Title", genres=("Old",)))


def test_taglib_finds_the_genre_in_a_quicktime_file(tmp_path):
    write(path := encoded(tmp_path / "a.m4a", "aac", TAGS, "mov"), genre="Dub")
    assert taglib_tags(path)["GENRE"] == ["Dub"]
