import pytest
from bare_library import add_tracks, full_names, label_texts
from tag_library import genre_of

from organizer.genre_names import is_no_genre, spelling_key
from organizer.library import adopt
from organizer.library.adopt import adopt_tags, preview_adoption
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.history import list_history
from organizer.library.labels import label_tracks


def adopted(library, fields, **options):
    ids = add_tracks(library, fields)
    adopt_tags(library, **options)
    found = label_texts(library)
    return [found.get(id_) for id_ in ids]


@pytest.mark.parametrize(
    "spellings",
    [
        ["Hip-Hop", "hip hop", "HipHop", "HIP–HOP", "hip_hop"],
        ["R&B", "RnB", "R and B", "R'n'B", "r & b", "R’n’B"],
        ["Drum & Bass", "Drum'n'Bass", "drum and bass", "Drum N Bass"],
        ["Électronique", "electronique", "E\u0301lectronique"],
        ["Pop/Rock", "pop rock", "Pop-Rock", "POP / ROCK"],
    ],
)
def test_spellings_fold_under_the_commonest(library, spellings):
    assert set(adopted(library, [*spellings[::-1], spellings[0]])) == {spellings[0]}
    assert preview_adoption(library).folded == {spellings[0]: sorted(spellings[1:])}


@pytest.mark.parametrize(
    "pair", [("Rock", "Rocks"), ("70s", "80s"), ("ガレージ", "カレージ"), ("गीत", "गत"), ("Рэй", "Рэи")]
)
def test_other_names_do_not_fold(pair):
    assert spelling_key(pair[0]) != spelling_key(pair[1])


def test_what_is_no_genre():
    junk = ["www.mp3.ru", "https://x.example/a", "Songs.PK", "[DJMaza.Info]", "@channel", "2019", "2003-01-30", "???"]
    assert all(map(is_no_genre, [*junk, "People & Blogs", "Music", "#N/A", "<Unknown>", "misc."]))
    genres = ["80s", "1980s", "2 Step", "Comedy", "World Music", "R.n.B", "I.D.M.", "J-Pop", "Alt.Country", "ロック"]
    assert not any(map(is_no_genre, genres))


def test_junk_is_left_out_and_named_unless_it_is_the_users_own_genre(library):
    label_tracks(library, add_tracks(library, [None]), "1980")
    fields = ["Jazz; www.mp3.ru", "http://site.example/jazz/new", "2019", "2019", "1980", "a\x1b[31m", "x" * 200]
    assert adopted(library, fields) == ["Jazz", None, None, None, "1980", None, None]
    assert preview_adoption(library).left_out == {
        "www.mp3.ru": 1,
        "2019": 2,
        **dict.fromkeys(fields[1:2] + fields[5:], 1),
    }


@pytest.mark.parametrize(
    ("field", "label"),
    [
        ("Jazz; Funk", "Jazz; Funk"),
        ("Jazz, Funk", "Jazz; Funk"),
        ("Jazz/Funk", "Jazz; Funk"),
        ("Jazz / Funk | Soul", "Jazz; Funk; Soul"),
        ("Jazz\\\\Funk", "Jazz; Funk"),
        ("Jazz, jazz,", "Jazz"),
        ("House > Deep House", "Deep House; House"),
        ("Pop/Rock", "Pop/Rock"),
        ("Pop/Rock, Jazz", "Pop/Rock; Jazz"),
        ("Folk, World, & Country", "Folk, World, & Country"),
        ("Rock, Folk, World, & Country", "Rock; Folk, World, & Country"),
        ("Techno (Peak Time / Driving)", "Techno (Peak Time / Driving)"),
    ],
)
def test_several_genres_in_one_field(library, field, label):
    assert adopted(library, [field]) == [label]


def test_the_librarys_names_say_whether_a_compound_is_one_genre(library):
    label_tracks(library, add_tracks(library, [None]), "Ska/Punk; Soul, Deep; Pop")
    fields = ["ska / punk", "Soul, Deep", "Pop/Rock", *["Dub/Roots"] * 3, *["Jazz/Funk"] * 3, "Funk"]
    expected = ["Ska/Punk", "Soul, Deep", "Pop; Rock", *["Dub/Roots"] * 3, *["Jazz; Funk"] * 3, "Funk"]
    assert adopted(library, fields) == expected


def test_the_users_spelling_and_later_renames_hold_for_new_files(library):
    label_tracks(library, add_tracks(library, [None]), "hip hop")
    assert adopted(library, ["Hip-Hop", "Hip-Hop", "Rap", "dnb"]) == ["hip hop", "hip hop", "Rap", "dnb"]
    merge_genres(library, ["Rap"], "Hip Hop")
    rename_genre(library, "dnb", "Drum & Bass")
    assert adopted(library, ["RAP", "D'n'B", "Rap; HipHop"]) == ["Hip Hop", "Drum & Bass", "Hip Hop"]
    assert full_names(library) == {"Hip Hop", "Drum & Bass"}


def test_aliases_may_give_several_genres_or_a_sub_genre(library):
    library.settings.labels.aliases = {"jazz funk": "Jazz; Funk", "Deep": "House > Deep House", "2019": "New"}
    assert adopted(library, ["Jazz-Funk", "deep", "2019", "jazz"]) == ["Jazz; Funk", "Deep House", "New", "Jazz"]
    assert "House > Deep House" in full_names(library)


def test_adopting_again_mends_what_was_adopted_as_it_stood_and_then_changes_nothing(library):
    fields = ["Hip-Hop", "Hip-Hop", "hip hop", "www.mp3.ru", "Jazz, Funk"]
    for id_, field in zip(add_tracks(library, fields), fields, strict=True):
        label_tracks(library, [id_], field, "tags")
    assert preview_adoption(library).new == 2 and adopt_tags(library).step and preview_adoption(library).new == 0
    assert label_texts(library) == {1: "Hip-Hop", 2: "Hip-Hop", 3: "Hip-Hop", 5: "Jazz; Funk"}
    steps = len(list_history(library))
    assert adopt_tags(library).step is None and len(list_history(library)) == steps


def test_beyond_the_limit_the_rarest_genres_are_left_out(library, monkeypatch):
    monkeypatch.setattr(adopt, "MAX_GENRES", 2)
    assert adopted(library, ["Dub", "Dub; Ska", "Ska; Jazz", "Folk"]) == ["Dub", "Dub; Ska", "Ska", None]
    assert preview_adoption(library).too_rare == 2


def test_the_command_says_what_it_folded_and_left_out(library, cli):
    add_tracks(library, ["Hip-Hop", "Hip-Hop", "hiphop", "2019"])
    said = cli("label", "--from-tags").out
    assert "Hip-Hop (3)" in said and "Folded into Hip-Hop: hiphop" in said and "no genre: 2019 (1)" in said


def test_a_name_that_is_used_again_does_not_change_what_its_files_were_adopted_as(shelf):
    library, files = shelf.library, [shelf.add(f"{name}.mp3", name) for name in ("Dance", "House", "Rap")]
    adopt_tags(library)
    rename_genre(library, "House", "Deep House"), rename_genre(library, "Dance", "House")
    merge_genres(library, ["Rap"], "Hip-Hop")
    shelf.add("new.mp3", "Rap", label="Rap")
    assert adopt_tags(library).step is None
    shelf.tag(tidy=True)
    assert list(map(genre_of, files)) == ["House", "Deep House", "Hip-Hop"]
    assert adopt_tags(library).step is None and shelf.tag(tidy=True).changed == 0
