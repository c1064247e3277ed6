"""Ordinary files that are not tidy: chapters with links, streamed WAV, odd dates and old code pages."""

import struct

import pytest
from tag_files import (
    PNG,
    ape,
    bare_mp3,
    check_round_trip,
    ffmpeg_tags,
    frame,
    id3v1,
    id3v2,
    info,
    riff_chunk,
    samples,
    taglib_tags,
    undo,
    wave,
    write,
)

from organizer.audio.identity import audio_id
from organizer.audio.tags import TagError, read_tags
from organizer.settings import TagSettings

RUSSIAN, JAPANESE = "Кино".encode("cp1251"), "テスト曲".encode("shift_jis")


@pytest.mark.parametrize("version", [3, 4])
def test_chapters_with_links_and_pictures(tmp_path, version):
    parts = [(b"TIT2", b"\0One"), (b"WXXX", b"\0site\0http://example.org"), (b"APIC", b"\0image/png\0\3\0" + PNG)]
    inside = b"".join(frame(version, name, data) for name, data in [*parts, (b"WOAR", b"http://example.org")])
    frames = frame(version, b"CHAP", b"c\0" + bytes(8) + b"\xff" * 8 + inside)
    frames += frame(version, b"CTOC", b"toc\0\3\1c\0" + inside)
    (path := tmp_path / "a.mp3").write_bytes(id3v2(version, frames) + bare_mp3(path))
    assert frames in check_round_trip(path)


def test_a_change_inside_a_chapter_is_caught(tmp_path, monkeypatch):
    from organizer.audio.tags import id3

    chapter = frame(3, b"CHAP", b"c\0" + bytes(8) + b"\xff" * 8 + frame(3, b"WXXX", b"\0\0http://example.org"))
    (path := tmp_path / "a.mp3").write_bytes(id3v2(3, chapter) + bare_mp3(path))
    monkeypatch.setattr(id3, "edit_tag", lambda *given, edit=id3.edit_tag: edit(*given).replace(b".org", b".net"))
    with pytest.raises(TagError, match="changed other fields"):
        write(path, genre="Dub")


@pytest.mark.parametrize(
    ("outer", "data"),
    [
        (0xFFFFFFFF, 0xFFFFFFFF),
        (0xFFFFFFFE, 0xFFFFFFDA),
        (0xFFFFFFF7, 0xFFFFFFD3),
        (0x80000024, 0x80000000),
        (0x7FFFF024, 0x7FFFF000),
        (36, 0),
        (0, 0),
    ],
)
def test_wav_whose_sizes_were_never_filled_in(tmp_path, outer, data):
    # The sound starts with what could be the name of a chunk.
    head, sound = wave()[:44], b"abcd\x10\0\0\0" + bytes(16) + b"efgh\xff\xff\0\0" + PNG * 20
    original = b"RIFF" + struct.pack("<I", outer) + head[8:40] + struct.pack("<I", data) + sound
    (path := tmp_path / "a.wav").write_bytes(original)
    heard, identity = samples(path), audio_id(str(path))
    staged = write(path, genre="Dub")
    assert path.read_bytes().endswith(original[36:]) and (samples(path), audio_id(str(path))) == (heard, identity)
    assert (ffmpeg_tags(path)["genre"], taglib_tags(path)["GENRE"]) == ("Dub", ["Dub"])
    again = write(path, genre="A longer genre", overwrite=())
    undo(again)
    undo(staged)
    assert path.read_bytes() == original


def test_nothing_goes_into_the_sound_behind_a_size_that_is_too_small(tmp_path):
    (path := tmp_path / "a.wav").write_bytes(original := wave() + b"abcd" + PNG * 20)
    assert check_round_trip(path).endswith(original[36:])


@pytest.mark.parametrize(
    "date", [b"2003-01-30 03:28:45 UTC", b"2003-01-30T03:28", b"2003-01", b"2003-01-30", b"Thu Jan 30 2003", b"30.1.03"]
)
@pytest.mark.parametrize("tag", [b"", riff_chunk(b"id3 ", id3v2(4, bytes(20)))], ids=["v2.3", "v2.4"])
def test_a_date_reads_as_before(tmp_path, date, tag):
    (path := tmp_path / "a.wav").write_bytes(wave(info(INAM=b"Title", ICRD=date), tag))
    assert taglib_tags(path)["DATE"] == [date.decode()]
    check_round_trip(path)


@pytest.mark.parametrize(
    "frames",
    [frame(3, b"TYER", b"\x002003") + frame(3, b"TDAT", b"\x003001"), frame(3, b"TDRC", b"\x0003/12")],
    ids=["in two frames", "no date"],
)
def test_a_new_info_list_leaves_the_date_as_it_was(tmp_path, frames):
    (path := tmp_path / "a.wav").write_bytes(wave(riff_chunk(b"id3 ", id3v2(3, frames))))
    check_round_trip(path)


@pytest.mark.parametrize("title", [JAPANESE, RUSSIAN, "Łódź".encode("cp1250"), "中文".encode("gbk")])
def test_info_in_another_code_page_is_not_carried_over(tmp_path, title):
    (path := tmp_path / "a.wav").write_bytes(wave(info(INAM=title, IART=b"Who")))
    named = ffmpeg_tags(path)
    write(path, genre="Dub")
    tagged = path.read_bytes()
    assert ffmpeg_tags(path) == named | {"genre": "Dub"} and taglib_tags(path) == {"ARTIST": ["Who"], "GENRE": ["Dub"]}
    assert riff_chunk(b"INAM", title + b"\0") in tagged and b"TIT2" not in tagged and b"TPE1" in tagged


@pytest.mark.parametrize("title", ["Café", "Été", "We’re Größe", "¿Qué?"])
def test_western_text_is_carried_over(tmp_path, title):
    for encoding in "cp1252", "utf-8":
        (path := tmp_path / "a.mp3").write_bytes(bare_mp3(path) + id3v1(title.encode(encoding)))
        write(path, genre="Drill")
        assert ffmpeg_tags(path)["title"] == title


def test_id3v1_in_another_code_page_is_neither_garbled_nor_hidden(tmp_path):
    (path := tmp_path / "a.mp3").write_bytes((audio := bare_mp3(path)) + id3v1(RUSSIAN))
    assert check_round_trip(path, "Jazz") == audio + id3v1(RUSSIAN, genre=8)
    with pytest.raises(TagError, match=r"tags\.code_page"):
        write(path, genre="Drill")
    write(path, genre="Drill", settings=TagSettings(code_page="cp1251"))
    assert ffmpeg_tags(path)["title"] == read_tags(str(path)).title == "Кино"
    assert path.read_bytes().endswith(id3v1(RUSSIAN))


def test_another_code_page_beside_a_tag_with_text_is_no_obstacle(tmp_path):
    title = frame(3, b"TIT2", b"\0" + RUSSIAN)
    (path := tmp_path / "a.mp3").write_bytes(id3v2(3, title) + bare_mp3(path) + ape(Title=RUSSIAN) + id3v1(RUSSIAN))
    assert title in check_round_trip(path, "Drill")
    (path := tmp_path / "a.wav").write_bytes(wave(riff_chunk(b"id3 ", id3v2(3, title))))
    assert b"INAM" not in check_round_trip(path, "Drill")
