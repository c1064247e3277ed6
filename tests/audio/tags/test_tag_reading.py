import base64

import pytest
from mutagen.flac import Picture
from tag_files import CODECS, PNG, ape, bare_mp3, encoded, frame, id3v1, id3v2, info, wave

from organizer.audio.tags import TagError, Tags, read_cover, read_tags
from organizer.audio.tags.genre_codes import genre_names


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["(17)"], ("Rock",)),
        (["17"], ("Rock",)),
        (["(17)Indie"], ("Rock", "Indie")),
        (["(17)Rock"], ("Rock",)),
        (["(17)(8)", "Dub"], ("Rock", "Jazz", "Dub")),
        (["80s", "2 Step", "1990", "(2020) Hits"], ("80s", "2 Step", "1990", "(2020) Hits")),
        (["((live))"], ("(live))",)),
        (["Other", "unknown", " ", "(12)", "255", "200"], ()),
    ],
)
def test_codes_become_names_and_names_stay(values, names):
    assert genre_names(values) == names


@pytest.mark.parametrize("suffix", ["mp3", "flac", "oga", "opus", "m4a", "wma", "wav", "wv"])
def test_reads_what_ffmpeg_wrote(tmp_path, suffix):
    tags = {"title": "Tïtle", "artist": "Who", "album": "What", "genre": "80s", "track": "3/12"}
    found = read_tags(str(encoded(tmp_path / f"a.{suffix}", CODECS[suffix], tags)))
    assert found == Tags("Tïtle", "Who", "What", track_number=3, genres=("80s",))


def test_each_field_comes_from_the_best_tag_that_has_it(tmp_path):
    path = tmp_path / "a.mp3"
    front = id3v2(3, frame(3, b"TIT2", b"\0Front") + frame(3, b"TCON", b"\0Other") + frame(3, b"TCMP", b"\x001"))
    path.write_bytes(front + bare_mp3(path) + ape(Title=b"Ape", Artist=b"Ape", Mood=b"Calm") + id3v1(genre=8))
    assert read_tags(str(path)) == Tags("Front", "Ape", "Album", None, 7, ("Jazz",), "Calm", True)


def test_several_genres_and_old_frame_names(tmp_path):
    path = tmp_path / "a.mp3"
    path.write_bytes(id3v2(2, frame(2, b"TCO", b"\0(17)\0Dub") + frame(2, b"TP2", b"\0Various")) + bare_mp3(path))
    assert read_tags(str(path)) == Tags(album_artist="Various", genres=("Rock", "Dub"))
    assert read_tags(str(path)).genre == "Rock; Dub"


def test_windows_text_in_riff_info_and_apev1(tmp_path):
    (tmp_path / "a.wav").write_bytes(wave(info(INAM=b"Caf\xe9")))
    (tmp_path / "a.mp3").write_bytes(bare_mp3(tmp_path / "a.mp3") + ape(1000, Title=b"Caf\xe9"))
    assert [read_tags(str(tmp_path / name)).title for name in ("a.wav", "a.mp3")] == ["Café", "Café"]


def test_content_decides_the_format(tmp_path):
    path = encoded(tmp_path / "a.flac", "flac", {"genre": "Dub"})
    (tmp_path / "a.mp3").write_bytes(id3v2(3, frame(3, b"TCON", b"\0Stale")) + path.read_bytes())
    assert read_tags(str(tmp_path / "a.mp3")).genres == ("Dub",)


def test_no_tags_is_not_the_same_as_damaged_tags(tmp_path):
    path = tmp_path / "a.mp3"
    path.write_bytes(b"not music")
    assert read_tags(str(path)) == Tags()
    path.write_bytes(id3v2(3, frame(3, b"TCON", b"\0Dub") + bytes(100))[:50])
    with pytest.raises(TagError, match="damaged"):
        read_tags(str(path))
    with pytest.raises(FileNotFoundError):
        read_tags(str(tmp_path / "gone.mp3"))


def test_the_front_cover_wins_and_its_type_comes_from_its_content(tmp_path):
    path = tmp_path / "a.mp3"
    back, front = b"\0image/jpeg\0\4back\0\xff\xd8\xff", b"\0text/html\0\3\0" + PNG
    path.write_bytes(id3v2(3, frame(3, b"APIC", back) + frame(3, b"APIC", front)) + bare_mp3(path))
    assert read_cover(str(path)) == (PNG, "image/png")
    path.write_bytes(id3v2(3, frame(3, b"APIC", b"\0image/png\0\3\0<script>")) + bare_mp3(path))
    assert read_cover(str(path)) is None


def test_cover_in_a_vorbis_comment(tmp_path):
    picture = Picture()
    picture.data = PNG
    path = encoded(
        tmp_path / "a.opus", "libopus", {"METADATA_BLOCK_PICTURE": base64.b64encode(picture.write()).decode()}
    )
    assert read_cover(str(path)) == (PNG, "image/png")
