"""Several genres a track, sub-genres, "none of my genres", and proposals."""

import shlex

import pytest
from bare_library import add_tracks, full_names, label_texts

from organizer.errors import OrganizerError
from organizer.library.genres import merge_genres, nest_genres, rename_genre
from organizer.library.genres.proposals import propose_changes
from organizer.library.labels import label_tracks, set_labels, unlabel_paths
from organizer.library.tracks import TrackFilter, list_tracks


@pytest.fixture
def label(library):
    """label("Jazz", "Dub") gives each label to a new track."""

    def give(*texts):
        for id_, text in zip(add_tracks(library, [None] * len(texts)), texts, strict=True):
            label_tracks(library, [id_], text)

    return give


def test_a_label_is_a_list_with_the_main_genre_first(library, label, cli):
    label("Jazz; Vocal ;jazz;", "Vocal")
    cli("label", "--add", "House > Deep House", "/music/00001.mp3")
    first = cli("list", "--json").json[0]
    assert (first["genre"], first["source"]) == ("Jazz", "label")
    assert first["genres"] == [
        {"name": name, "parent": parent, "confidence": 1, "confident": True}
        for name, parent in [("Jazz", None), ("Vocal", None), ("Deep House", "House")]
    ]
    assert unlabel_paths(library, genre="vocal") == 2
    assert label_texts(library) == {1: "Jazz; Deep House"}


def test_a_broad_gesture_spares_single_labels_unless_it_adds_or_is_to_replace(library, label, cli):
    label("Dub", "-", "Jazz")
    add_tracks(library, [None])
    assert "Spared 2 tracks" in cli("label", "Jazz", "/music").out
    assert label_texts(library) == {1: "Dub", 2: "-", 3: "Jazz", 4: "Jazz"}
    cli("label", "--add", "Live", "/music")
    assert label_texts(library) == {1: "Dub; Live", 2: "-", 3: "Jazz; Live", 4: "Jazz; Live"}
    assert [track.origin for track in list_tracks(library)] == ["track", "track", "track", "group"]
    cli("label", "--replace", "Ska", "/music")
    assert set(label_texts(library).values()) == {"Ska"}


def test_none_of_my_genres_is_a_label_without_a_genre(library, label, cli):
    label("Dub", "Dub", "–")
    cli("label", "--none", "/music/00001.mp3")
    listed = [(each["genre"], each["source"], each["genres"]) for each in cli("list", "--json").json]
    assert listed[0] == listed[2] == (None, "label", [])
    assert full_names(library) == {"Dub"}
    assert unlabel_paths(library, genre="-") == 2


def test_a_parents_filter_includes_its_children(library, label):
    label("Dance > House > Deep", "Jazz; House", "Dance", "Jazz")
    for genre, ids in [("dance", [1, 2, 3]), ("Hou-sé", [1, 2]), ("House > Deep", [1]), ("Nope", [])]:
        assert [track.id for track in list_tracks(library, TrackFilter(genre=genre))] == ids


def test_nesting_refuses_cycles_and_a_second_parent(library, label, cli):
    label("House > Deep", "Progressive")
    cli("genres", "nest", "House", "Progressive", "Dance")
    assert "which is a sub-genre of Dance" in cli("genres", "nest", "Dance", "Deep", code=1).err
    assert "itself" in cli("genres", "nest", "Deep", "deep", code=1).err
    for text, cause in [
        ("Rock > Progressive", "sub-genre of Dance"),
        ("Deep > Dance", "cannot be"),
        ("A >", "each side"),
    ]:
        with pytest.raises(OrganizerError, match=cause):
            label_tracks(library, [1], text)
    label_tracks(library, [1], "Dance > Deep")
    cli("genres", "nest", "--top", "Progressive")
    assert full_names(library) == {"Dance", "Dance > House", "Dance > House > Deep", "Progressive"}
    assert cli("genres").out.splitlines()[2].startswith("Dance > House > Deep\t1")


def test_a_reports_previous_labels_bring_their_parents_back(library, label):
    label("House > Deep")
    set_labels(library, label_tracks(library, [1], "Jazz").previous)
    assert full_names(library) == {"House", "House > Deep"}


@pytest.mark.parametrize(
    ("sources", "into", "expected"),
    [
        (["B"], "X", {"A", "A > X", "A > X > C", "D"}),
        (["B"], "D", {"A", "D", "D > C"}),
        (["B"], "A", {"A", "A > C", "D"}),
        (["A"], "C", {"C", "C > B", "D"}),
        (["A", "B"], "c", {"c", "D"}),
    ],
)
def test_a_merge_takes_sub_genres_along_and_keeps_the_name_as_typed(library, label, sources, into, expected):
    label("A", "A > B", "B > C", "D")
    merge_genres(library, sources, into)
    assert full_names(library) == expected


def test_a_merge_leaves_no_genre_twice_on_a_track(library, label):
    label("Rap; Soul; hip-hop")
    merge_genres(library, ["Rap"], "Hip-Hop")
    assert label_texts(library) == {1: "Hip-Hop; Soul"}


@pytest.mark.parametrize("name", ["A; B", "A > B", "-"])
def test_a_name_cannot_hold_the_signs_of_a_label(library, label, name):
    label("Jazz")
    with pytest.raises(OrganizerError, match="cannot be one genre's name"):
        rename_genre(library, "Jazz", name)


def test_proposals_come_with_commands_that_work_and_apply_nothing(library, label, cli):
    label(*["Reggae", "Drum & Bass", "House"] * 3, "Reggea", "DnB", "Deep House", "house music", "Bass")
    label("70s Rock", "80s Rock", "Rock", "Rick's", "Anti-Folk", "Folk", "Jazz > Acid Jazz", "R&B")
    before, proposals = full_names(library), propose_changes(library)
    assert {(each.action, each.genre, each.into) for each in proposals} == {
        ("merge", "Reggea", "Reggae"),
        ("merge", "DnB", "Drum & Bass"),
        ("merge", "house music", "House"),
        ("nest", "Deep House", "House"),
        ("nest", "70s Rock", "Rock"),
        ("nest", "80s Rock", "Rock"),
    }
    assert "organizer genres merge DnB 'Drum & Bass'" in cli("genres").err and full_names(library) == before
    for each in proposals:
        cli(*shlex.split(each.command)[1:])
    assert propose_changes(library) == []
    nest_genres(library, "Deep House", None)
    assert len(propose_changes(library)) == 1


def test_two_names_for_one_sound_are_proposed_for_a_merge(library, label, monkeypatch):
    label("Hip-Hop", "Hip-Hop", "Rap", "Trap", "Jazz")
    overlaps = [("Hip-Hop", "Rap", "alike", 0.9), ("Trap", "Hip-Hop", "inside", 0.7), ("Jazz", "Rap", "close", 0.4)]
    monkeypatch.setattr("organizer.library.predict.genre_overlaps", lambda library: overlaps)
    found = [(each.action, each.genre, each.into) for each in propose_changes(library)]
    assert found == [("merge", "Rap", "Hip-Hop"), ("nest", "Trap", "Hip-Hop")]
