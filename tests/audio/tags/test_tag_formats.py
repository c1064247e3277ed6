"""Writing to every format but MP3, judged by TagLib and FFmpeg."""

import base64
import io
import random
import struct

import mutagen
import pytest
from mutagen.flac import FLAC, Picture
from mutagen.mp4 import MP4, MP4Cover
from mutagen.ogg import OggPage
from tag_files import (
    CODECS,
    PNG,
    atom,
    check_round_trip,
    dsf,
    encoded,
    ffmpeg_tags,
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

from organizer.audio.identity import audio_id
from organizer.audio.tags import TagError, read_tags
from organizer.audio.tags.edit import Entry

TAGS = {"title": "Tïtle", "artist": "Who", "genre": "Old", "comment": "Note"}


@pytest.mark.parametrize("tags", [{}, TAGS], ids=["untagged", "tagged"])
@pytest.mark.parametrize("suffix", CODECS)
def test_only_the_genre_changes(tmp_path, suffix, tags):
    check_round_trip(encoded(tmp_path / f"a.{suffix}", CODECS[suffix], tags))


@pytest.mark.parametrize("suffix", [*CODECS, "tta"])
def test_writes_stack_and_come_off_in_turn(tmp_path, suffix):
    path = encoded(tmp_path / f"a.{suffix}", CODECS.get(suffix, suffix), TAGS)
    identity, versions = audio_id(str(path)), []
    for values in [{"genre": "A very long name " * 20 + "!"}, {"mood": "Calm"}, {"genre": "Dub", "mood": "Sad"}]:
        versions.append((path.read_bytes(), write(path, **values)))
    tags = taglib_tags(path)
    assert (tags["GENRE"], set(tags.get("MOOD", ["Sad"])), read_tags(str(path)).mood) == (["Dub"], {"Sad"}, "Sad")
    assert audio_id(str(path)) == identity
    for before, staged in reversed(versions):
        undo(staged)
        assert path.read_bytes() == before


def test_dsf(tmp_path):
    (path := tmp_path / "a.dsf").write_bytes(dsf())
    path.write_bytes(check_round_trip(path))
    tagged = check_round_trip(path, "A longer genre than the first")
    assert struct.unpack("<QQ", tagged[12:28]) == (len(tagged), len(dsf()))


def test_a_format_without_tags_is_refused(tmp_path):
    path = encoded(tmp_path / "a.mp3", "pcm_s16le", container_format="caf")
    with pytest.raises(TagError, match="not a format"):
        write(path, genre="Dub")


def test_wav_gets_both_tags_and_neither_hides_the_other(tmp_path):
    path = tmp_path / "a.wav"
    for tag in (
        info(INAM=b"Title", IART=b"Who", IGNR=b"Old"),
        riff_chunk(b"ID3 ", id3v2(3, frame(3, b"TIT2", b"\0Odd!"))),
    ):
        path.write_bytes(wave(tag, riff_chunk(b"cue ", b"cue")))
        tagged = check_round_trip(path, "Dub")
        assert riff_chunk(b"IGNR", b"Dub\0") in tagged and frame(3, b"TCON", b"\0Dub") in tagged
        assert riff_chunk(b"cue ", b"cue") in tagged and b"Old" not in tagged
        assert struct.unpack("<I", tagged[4:8])[0] == len(tagged) - 8


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-100], lambda data: data + b"\1junk", lambda data: data[:4] + bytes(4) + data[8:]],
    ids=["cut short", "junk behind", "no outer size"],
)
def test_wav_as_recorders_leave_it(tmp_path, damage):
    (path := tmp_path / "a.wav").write_bytes(damage(wave()))
    check_round_trip(path)


def test_rf64(tmp_path):
    path = encoded(tmp_path / "a.wav", "pcm_s16le", TAGS, rf64="always")
    write(path, genre="Dub")
    assert ffmpeg_tags(path)["genre"] == "Dub"
    assert struct.unpack("<Q", path.read_bytes()[20:28])[0] == path.stat().st_size - 8


def test_flac_keeps_its_id3_prefix(tmp_path):
    path = encoded(tmp_path / "a.flac", "flac", TAGS)
    prefix = id3v2(3, frame(3, b"TIT2", b"\0Prefix"))
    path.write_bytes(prefix + path.read_bytes())
    assert check_round_trip(path).startswith(prefix + b"fLaC")


def test_flac_with_only_id3_has_its_fields_carried_over(tmp_path):
    data = encoded(path := tmp_path / "a.flac", "flac").read_bytes()
    only_stream_info = b"fLaC\x80" + data[5:42] + data[data.index(b"\xff\xf8", 42) :]
    path.write_bytes(id3v2(3, frame(3, b"TIT2", b"\0Prefix")) + only_stream_info)
    check_round_trip(path)


def test_flac_keeps_comments_that_are_not_utf8_and_its_audio_stays_in_place(tmp_path):
    path = encoded(tmp_path / "a.flac", "flac", {"title": "Cafe", "keyless": "x"})
    path.write_bytes(path.read_bytes().replace(b"Cafe", b"Caf\xe9").replace(b"keyless=", b"keyless "))
    size = path.stat().st_size
    write(path, genre="Dub")
    assert b"title=Caf\xe9" in path.read_bytes() and b"keyless x" in path.read_bytes() and path.stat().st_size == size


def test_wavpack_with_only_id3v1(tmp_path):
    data = encoded(path := tmp_path / "a.wv", "wavpack").read_bytes()
    path.write_bytes(data[: data.index(b"APETAGEX")] + id3v1())
    before = taglib_tags(path)
    write(path, genre="Drill")
    assert taglib_tags(path) == before | {"GENRE": ["Drill"]} and path.read_bytes().endswith(id3v1())


def ogg_pages(data):
    file, pages = io.BytesIO(data), []
    while file.tell() < len(data):
        pages.append(OggPage(file))
    assert b"".join(page.write() for page in pages) == data, "a checksum is wrong"
    assert [page.sequence for page in pages] == list(range(len(pages)))
    return pages


@pytest.mark.parametrize(
    ("old", "new", "pages"),
    [("a", "b" * 600, 1), ("a" * 600, "b", 0), ("a" * 70_000, "b", 0)],
    ids=["grows", "shrinks", "collapses"],
)
def test_ogg_comments_that_get_a_new_page_only_if_they_must(tmp_path, old, new, pages):
    path = encoded(tmp_path / "a.opus", "libopus", {"genre": old, "filler": "x" * (255 * 255 - 400)})
    assert len(ogg_pages(check_round_trip(path, new))) == len(ogg_pages(path.read_bytes())) + pages


@pytest.mark.parametrize(
    ("codec", "suffix"), [("libopus", "opus"), ("flac", "flac"), ("aac", "m4a"), ("libmp3lame", "mp3")]
)
def test_undo_stores_no_cover_art(tmp_path, codec, suffix):
    path = encoded(tmp_path / f"a.{suffix}", codec, TAGS)
    picture = Picture()
    picture.data = PNG + random.Random(0).randbytes(500_000)
    file = mutagen.File(path)
    if isinstance(file, FLAC):
        file.add_picture(picture)
    elif isinstance(file, MP4):
        file["covr"] = [MP4Cover(picture.data)]
    elif suffix == "mp3":
        file.tags.add(mutagen.id3.APIC(data=picture.data))
    else:
        file["metadata_block_picture"] = base64.b64encode(picture.write()).decode()
    file.save()
    assert len(write(path, genre="Dub and more").reverse) < (2500 if suffix == "opus" else 200)


@pytest.mark.parametrize("flags", ["faststart", "frag_every_frame", "frag_every_frame+empty_moov+default_base_moof"])
def test_mp4_whose_audio_has_to_move(tmp_path, flags):
    check_round_trip(encoded(tmp_path / "a.m4a", "aac", TAGS, movflags=flags))


def test_mp4_ends_up_with_one_genre(tmp_path):
    file = MP4(path := encoded(tmp_path / "a.m4a", "aac"))
    file["----:com.apple.iTunes:GENRE"], file["tmpo"] = [b"Stale"], [18]
    file.save()
    size = path.stat().st_size
    path.write_bytes(path.read_bytes().replace(b"tmpo", b"gnre"))
    assert read_tags(str(path)).genres == ("Rock",)
    write(path, genre="Dub")
    tagged = path.read_bytes()
    assert b"gnre" not in tagged and b"Stale" not in tagged and len(tagged) == size
    assert taglib_tags(path)["GENRE"] == ["Dub"]


def test_mp4_without_user_data(tmp_path):
    path = encoded(tmp_path / "a.m4a", "aac", movflags="faststart")
    path.write_bytes(path.read_bytes().replace(b"udta", b"skip"))
    assert atom(b"data", b"\0\0\0\1\0\0\0\0Dub") in check_round_trip(path, "Dub")


def test_asf_with_a_second_genre_in_its_metadata_library(tmp_path):
    file = mutagen.File(path := encoded(tmp_path / "a.wma", "wmav2", TAGS))
    file["WM/Genre"] = ["One", "Two"]
    file.save()
    check_round_trip(path)


def test_a_faulty_editor_is_caught_before_the_file_is_touched(tmp_path, monkeypatch):
    path = encoded(tmp_path / "a.m4a", "aac", TAGS, movflags="faststart")
    original = path.read_bytes()
    with monkeypatch.context() as fault:
        fault.setattr("organizer.audio.tags.mp4._shift_positions", lambda *arguments: None)
        with pytest.raises(TagError, match="changed the audio"):
            write(path, genre="A longer genre")
    monkeypatch.setattr(
        "organizer.audio.tags.mp4._itunes_entry",
        lambda edit, item: Entry(b"", "genre" if item.name in (b"\xa9gen", b"\xa9cmt") else None, ""),
    )
    with pytest.raises(TagError, match="changed other fields"):
        write(path, genre="Dub")
    assert path.read_bytes() == original and list(tmp_path.iterdir()) == [path]
