"""Several genres in one file, names that readers mistake, and putting a field back."""

import mutagen
import pytest
from tag_files import (
    CODECS,
    ape,
    bare_mp3,
    check_put_back,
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

from organizer.audio.tags import read_tags
from organizer.settings import TagSettings

BOTH = ["Jazz", "Vöcal"]


@pytest.mark.parametrize("suffix", ["mp3", "flac", "oga", "opus", "m4a", "wma", "wv"])
def test_real_values_where_the_format_has_them_unless_they_are_to_be_joined(tmp_path, suffix):
    path = encoded(tmp_path / f"a.{suffix}", CODECS[suffix], {"title": "Title", "genre": "Old"})
    original, staged = path.read_bytes(), write(path, genre=BOTH)
    assert taglib_tags(path)["GENRE"] == BOTH and read_tags(str(path)).genres == tuple(BOTH) and staged.joined is False
    undo(staged)
    assert path.read_bytes() == original
    assert write(path, genre=BOTH, settings=TagSettings(separator=" / ", always_join=True)).joined
    assert taglib_tags(path)["GENRE"] == ["Jazz / Vöcal"]


def test_a_separator_where_the_format_has_one_value(tmp_path):
    (mp3 := tmp_path / "a.mp3").write_bytes(bare_mp3(mp3) + id3v1())
    (wav := tmp_path / "a.wav").write_bytes(wave())
    for path in mp3, wav:
        assert write(path, genre=BOTH, settings=TagSettings(separator="/")).joined is None
        assert taglib_tags(path)["GENRE"] == ["Jazz/Vöcal"] and ffmpeg_tags(path)["genre"] == "Jazz/Vöcal"
    assert mp3.read_bytes().endswith(id3v1(genre=8))
    # The main genre in ID3v1 is no second opinion.
    write(mp3, genre="Dub", overwrite=())


@pytest.mark.parametrize("version", [2, 3, 4])
@pytest.mark.parametrize("name", ["80s", "2 Step", "(Post) Punk", "(80s) Pop", "1980s", "Post (Punk)"])
def test_names_that_look_like_codes_are_read_as_names(tmp_path, version, name):
    path = tmp_path / "a.mp3"
    path.write_bytes(id3v2(version, frame(version, b"TT2" if version == 2 else b"TIT2", b"\0Title")) + bare_mp3(path))
    write(path, genre=name)
    assert ffmpeg_tags(path)["genre"].strip() == name and read_tags(str(path)).genres == (name,)
    assert {each.strip() for each in [*taglib_tags(path)["GENRE"], *mutagen.File(path)["TCON"].genres]} == {name}
    write(path, genre="Dub", overwrite=())
    assert ffmpeg_tags(path)["genre"] == "Dub" and taglib_tags(path)["GENRE"] == ["Dub"]


@pytest.mark.parametrize("old", [{}, {"genre": "Old"}], ids=["none", "one"])
@pytest.mark.parametrize("suffix", ["mp3", "flac", "opus", "m4a", "wma", "wav", "wv"])
def test_our_fields_come_off_a_file_that_was_saved_by_another_program(tmp_path, suffix, old):
    path = encoded(tmp_path / f"a.{suffix}", CODECS[suffix], {"title": "Title"} | old)
    assert "Jazz" in check_put_back(path, genre=BOTH, mood="Calm")["GENRE"][0]


def test_each_tag_gets_back_its_own_entry_as_it_was_stored(tmp_path):
    path, coded, unreadable = tmp_path / "a.mp3", frame(3, b"TCON", b"\0(17)"), frame(3, b"TCON", b"\x09Dub")
    front = id3v2(3, coded + unreadable + frame(3, b"TIT2", b"\0Title") + bytes(50))
    path.write_bytes(original := front + bare_mp3(path) + ape(Genre=b"Caf\xe9", Note=b"x") + id3v1(genre=8))
    write(path, fields=write(path, genre="Folk").old_fields)
    assert path.read_bytes() == original


def test_a_genre_from_a_lesser_tag_is_not_hidden_once_it_is_put_back(tmp_path):
    (path := tmp_path / "a.mp3").write_bytes(bare_mp3(path) + id3v1(genre=17))
    write(path, fields=write(path, genre="Folk").old_fields)
    assert ffmpeg_tags(path)["genre"] == "Rock" and path.read_bytes().endswith(id3v1(genre=17))


def test_a_field_is_put_back_into_a_tag_of_another_version(tmp_path):
    path = tmp_path / "a.mp3"
    path.write_bytes(id3v2(3, frame(3, b"TCON", b"\0" + b"Long " * 30 + b"name")) + bare_mp3(path))
    staged = write(path, genre="Folk")
    mutagen.File(path).save(v2_version=4)
    write(path, fields=staged.old_fields)
    assert taglib_tags(path)["GENRE"] == ["Long " * 30 + "name"]


def test_what_is_no_genre_in_a_second_tag_does_not_stop_a_write(tmp_path):
    tags = info(IGNR=b"www.example.org"), riff_chunk(b"id3 ", id3v2(3, frame(3, b"TCON", b"\0Dub")))
    (path := tmp_path / "a.wav").write_bytes(wave(*tags))
    write(path, genre="Ska", overwrite=())
    assert ffmpeg_tags(path)["genre"] == "Ska"


def test_wma_attributes_without_their_prefix_keep_no_stale_value(tmp_path):
    path = encoded(tmp_path / "a.wma", "wmav2", {"genre": "Old"})
    audio = mutagen.File(path)
    audio.update({"Genre": "Older", "Mood": "Sad"})
    audio.save()
    staged = write(path, genre="Dub", mood="Calm")
    assert {"genre": "Dub", "wm/mood": "Calm"}.items() <= ffmpeg_tags(path).items() and "mood" not in ffmpeg_tags(path)
    write(path, fields=staged.old_fields, overwrite=())
    assert dict(mutagen.File(path)) == dict(audio)


@pytest.mark.parametrize("name", ["a.wav", "a.mp3"])
def test_ffmpeg_shows_a_genre_once_that_several_tags_hold(tmp_path, name):
    path, tag = tmp_path / name, id3v2(3, frame(3, b"TCON", b"\0Old") + frame(3, b"TXXX", b"\0GENRE\0Old"))
    if name == "a.wav":
        path.write_bytes(wave(info(IGNR=b"Old"), riff_chunk(b"id3 ", tag)))
    else:
        path.write_bytes(tag + tag + bare_mp3(path) + ape(Genre=b"Old") + id3v1(genre=17))
    write(path, genre="Dub")
    assert ffmpeg_tags(path)["genre"] == "Dub"
