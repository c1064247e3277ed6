"""ID3 and its neighbours in an MP3 file."""

import re
import zlib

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
    syncsafe,
    taglib_tags,
    undo,
    write,
)

from organizer.audio.tags import TagError, read_cover, read_tags


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    return bare_mp3(tmp_path_factory.mktemp("bare") / "a.mp3")


@pytest.fixture
def mp3(tmp_path, audio):
    def make(front=b"", back=b""):
        (tmp_path / "a.mp3").write_bytes(front + audio + back)
        return tmp_path / "a.mp3"

    return make


def awkward_frames(version):
    if version == 2:
        return [frame(2, b"TT2", b"\0Title"), frame(2, b"XYZ", b"?"), frame(2, b"PIC", b"\0PNG\3\0" + PNG)]
    cues = b"\0application/octet-stream\0\0Serato Markers2\0"
    return [
        frame(version, b"TIT2", b"\0Title"),
        frame(version, b"TYER", b"\x001999"),
        frame(version, b"GEOB", cues + b"one"),
        frame(version, b"GEOB", cues + b"two"),
        frame(version, b"XYZW", b"\xff\0\xff\xfb"),
        frame(version, b"TPE3", b"\x09 no such encoding"),
        frame(version, b"APIC", b"\0image/png\0\3\0" + PNG),
        frame(version, b"CHAP", b"c\0" + bytes(8) + b"\xff" * 8 + frame(version, b"TIT2", b"\0Chapter")),
    ]


@pytest.mark.parametrize("padding", [0, 500])
@pytest.mark.parametrize("version", [2, 3, 4])
def test_version_and_all_other_frames_stay(mp3, audio, version, padding):
    first, *others = awkward_frames(version)
    old = frame(version, b"TCO" if version == 2 else b"TCON", b"\0(17)")
    path = mp3(id3v2(version, first + old + b"".join(others) + old + bytes(padding)))
    tagged = check_round_trip(path)
    assert tagged[3] == version and first + b"".join(others) in tagged and tagged.endswith(audio)
    assert b"(17)" not in tagged
    if padding:
        assert len(tagged) == path.stat().st_size


def test_unsynchronised_tag(mp3):
    frames = re.sub(rb"\xff(?=[\0\xe0-\xff])", b"\xff\0", b"".join(awkward_frames(3)))
    path = mp3(id3v2(3, frames + bytes(9), flags=0x80))
    assert frames in check_round_trip(path, "Dub")
    tags, named = taglib_tags(path), ffmpeg_tags(path)
    write(path, genre="ÿ☃")
    assert taglib_tags(path) == tags | {"GENRE": ["ÿ☃"]} and ffmpeg_tags(path).items() >= named.items()


def test_v24_with_the_frame_sizes_of_v23(mp3):
    frames = frame(3, b"APIC", b"\0image/png\0\3\0" + PNG) + frame(3, b"TIT2", b"\0Title")
    assert frames in check_round_trip(mp3(id3v2(4, frames + frame(3, b"TCON", b"\0Old") + bytes(20))))


def test_footer(mp3, audio):
    tagged = check_round_trip(mp3(id3v2(4, frame(4, b"TIT2", b"\0Title"), flags=0x10)), "Dub")
    assert tagged.removesuffix(audio)[-10:] == b"3DI" + tagged[3:10]


def test_extended_header_gets_a_new_checksum(mp3):
    title, genre = frame(3, b"TIT2", b"\0Title"), frame(3, b"TCON", b"\0Dub")

    def tag(frames, padding):
        extended = b"\0\0\0\x0a\x80\0" + padding.to_bytes(4) + zlib.crc32(frames).to_bytes(4)
        return id3v2(3, extended + frames + bytes(padding), flags=0x40)

    write(path := mp3(tag(title, 50)), genre="Dub")
    assert path.read_bytes().startswith(tag(genre + title, 50 - len(genre)))


def test_extended_header_of_v24(mp3):
    title, genre = frame(4, b"TIT2", b"\3Title"), frame(4, b"TCON", b"\3Dub")

    def tag(frames):
        frames = frames.ljust(100, b"\0")
        checksum = zlib.crc32(frames)
        return id3v2(4, syncsafe(12) + b"\1\x20\5" + bytes([checksum >> 28]) + syncsafe(checksum) + frames, flags=0x40)

    write(path := mp3(tag(title)), genre="Dub")
    assert path.read_bytes().startswith(tag(genre + title))


@pytest.mark.parametrize("junk", [b"\0\0left over", b"APIC\0\1\0\0\0\0cut short"])
def test_junk_behind_the_frames_stays(mp3, audio, junk):
    assert check_round_trip(mp3(id3v2(3, frame(3, b"TIT2", b"\0Title") + junk))).endswith(junk + audio)


def test_stacked_and_appended_tags_keep_no_stale_genre(mp3):
    stale = frame(4, b"TCON", b"\0Stale")
    path = mp3(id3v2(4, frame(4, b"TIT2", b"\0Title")) + id3v2(4, stale), id3v2(4, stale, flags=0x10))
    write(path, genre="Dub")
    assert b"Stale" not in path.read_bytes() and path.read_bytes().count(b"TCON") == 3


@pytest.mark.parametrize(
    "genre",
    [frame(3, b"TCON", b"\x09Dub"), frame(3, b"TCON", b"\1\xff\xfe\0\xd8a\0"), frame(3, b"TCON", b"\1secret", 0x40)],
)
def test_an_unreadable_genre_is_not_an_absent_one(mp3, genre):
    path = mp3(id3v2(3, genre))
    original = path.read_bytes()
    with pytest.raises(TagError, match="genre that cannot be read"):
        write(path, genre="Folk", overwrite=())
    staged = write(path, genre="Folk")
    assert taglib_tags(path) == {"GENRE": ["Folk"]}
    undo(staged)
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        (id3v2(2, bytes(20), flags=0x40), "compressed ID3v2.2"),
        (id3v2(5, bytes(20)), "ID3v2.5"),
        (id3v2(3, b"TIT2\0\1\0\0\0\0" + frame(3, b"TCON", b"\0Dub")), "may hide its genre"),
    ],
)
def test_a_layout_that_cannot_be_preserved_is_refused_by_name(mp3, tag, cause):
    path = mp3(tag)
    original = path.read_bytes()
    with pytest.raises(TagError, match=cause):
        write(path, genre="Folk")
    assert path.read_bytes() == original and list(path.parent.iterdir()) == [path]


def test_a_genre_that_players_would_take_for_a_code_is_refused(mp3):
    with pytest.raises(TagError, match="code of another"):
        write(mp3(), genre="80")


@pytest.mark.parametrize("front", [b"", id3v2(2, bytes(30)), id3v2(4, bytes(300))], ids=["none", "v2.2", "v2.4"])
@pytest.mark.parametrize(("genre", "code"), [("Jazz", 8), ("Drill", 255)])
def test_id3v1_is_carried_over_and_only_its_genre_byte_changes(mp3, front, genre, code):
    assert check_round_trip(mp3(front, id3v1(genre=17)), genre).endswith(id3v1(genre=code))


@pytest.mark.parametrize(
    "frames",
    [
        frame(3, b"APIC", b"\0image/png\0\3\0" + PNG),
        frame(3, b"PRIV", b"WM/Provider\0AMG"),
        frame(3, b"TIT2", b"\0") + frame(3, b"TPE1", b"\0\0"),
        frame(3, b"T\xffT2", b"\0Lost") + frame(3, b"TPE1", b"\0Artist"),
    ],
    ids=["cover", "private", "empty", "damaged"],
)
def test_a_genre_does_not_hide_id3v1_behind_a_tag_that_readers_passed_over(mp3, frames):
    path = mp3(id3v2(3, frames + bytes(99)), id3v1())
    write(path, genre="Dub")
    assert (ffmpeg_tags(path)["title"], taglib_tags(path)["TITLE"][0]) == ("Title", "Title")
    assert frames in path.read_bytes() and path.read_bytes().count(b"APIC") <= 1


def test_a_tag_behind_stray_bytes_is_not_hidden_by_a_new_one(mp3):
    with pytest.raises(TagError, match="stray bytes"):
        write(mp3(bytes(30) + id3v2(3, frame(3, b"TIT2", b"\0Title"))), genre="Dub")


def test_a_mood_alone_does_not_hide_the_genre_in_id3v1(mp3):
    write(path := mp3(back=id3v1(genre=17)), mood="Calm")
    assert taglib_tags(path)["GENRE"] == ["Rock"] and path.read_bytes().endswith(id3v1(genre=17))


def test_apev2_is_carried_over(mp3):
    items = {"Title": "Tïtle ☃".encode(), "Artist": b"A\0B", "Year": b"2004-05-06", "Track": b"3/9", "Odd": b"x"}
    check_round_trip(mp3(back=ape(**items)))


def test_a_cover_in_apev2_is_carried_over(mp3):
    binary = ape(**{"Cover Art (Front)": b"a.png\0" + PNG}).replace(b"\0\0\0\0Cover", b"\2\0\0\0Cover")
    write(path := mp3(back=binary), genre="Dub")
    assert path.read_bytes().count(PNG) == 2 and read_cover(str(path)) == (PNG, "image/png")


@pytest.mark.parametrize("version", [1000, 2000])
def test_ape_beside_id3_keeps_its_items_and_no_stale_genre(mp3, version):
    lyrics = b"LYRICSBEGININD0000200000021LYRICS200"
    path = mp3(id3v2(3, frame(3, b"TIT2", b"\0Title")), ape(version, Genre=b"Stale", Note=b"\xe9") + lyrics + id3v1())
    assert check_round_trip(path, "Drill").endswith(ape(version, GENRE=b"Drill", Note=b"\xe9") + lyrics + id3v1())


def test_ape_with_only_replay_gain_is_left_alone(mp3):
    gain = ape(MP3GAIN_UNDO=b"+1,+1,N")
    assert check_round_trip(mp3(id3v2(3, frame(3, b"TIT2", b"\0Title")), gain)).endswith(gain)


@pytest.mark.parametrize(("version", "tmoo", "txxx"), [(2, 0, 1), (3, 1, 1), (4, 1, 0)])
def test_mood_frames(mp3, version, tmoo, txxx):
    path = mp3(id3v2(version, frame(version, b"TXX" if version == 2 else b"TXXX", b"\0MOOD\0Stale")))
    write(path, mood="Calm")
    tagged = path.read_bytes()
    assert (tagged.count(b"TMOO"), tagged.count(b"mood\0Calm"), tagged.count(b"Stale")) == (tmoo, txxx, 0)
    assert read_tags(str(path)).mood == "Calm"
