"""Digits and colours stay with their genres."""

import pytest
from bare_library import add_tracks

from organizer.errors import OrganizerError
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.genres.slots import set_digit, slotted_genres
from organizer.library.history import undo_step
from organizer.library.labels import Label, label_tracks, set_labels, unlabel_tracks


def slots(library):
    return {genre.name: genre.slot for genre in slotted_genres(library)}


@pytest.fixture
def three(library):
    add_tracks(library, [None] * 30)
    for id_, name in enumerate(["Rock", "Dub", "Folk"], 1):
        label_tracks(library, [id_], name)
    assert slots(library) == {"Rock": 0, "Dub": 1, "Folk": 2}
    return library


def test_slots_survive_renames_merges_and_their_undoing(three):
    rename_genre(three, "Rock", "Stone")
    label_tracks(three, range(10, 20), "Folk")
    merge_genres(three, ["Dub"], "Folk")
    label_tracks(three, [4], "Jazz")
    assert slots(three) == {"Stone": 0, "Folk": 2, "Jazz": 3}
    for _ in range(4):
        undo_step(three)
        slots(three)
    assert slots(three) == {"Rock": 0, "Dub": 1, "Folk": 2}


def test_a_genre_that_is_typed_again_has_its_old_slot(three):
    unlabel_tracks(three, [1])
    assert slots(three) == {"Dub": 1, "Folk": 2}
    label_tracks(three, [5], "rock")
    assert slots(three)["rock"] == 0


def test_the_commonest_get_the_digits_and_an_empty_one_is_reused_last(three):
    unlabel_tracks(three, [2])
    many = {id_: Label((f"Style {min(id_, 19)}",), "tags") for id_ in range(10, 22)}
    set_labels(three, many)
    found = slots(three)
    assert [found[f"Style {n}"] for n in (19, 10, 15, 16, 17, 18)] == [3, 4, 9, 1, 10, 11]
    assert (found["Rock"], found["Folk"]) == (0, 2)


def test_the_user_may_choose_a_digit(three):
    rock, _, folk = (genre.id for genre in slotted_genres(three))
    set_digit(three, folk, 0)
    assert slots(three) == {"Folk": 0, "Dub": 1, "Rock": 2}
    set_digit(three, rock, None)
    assert slots(three) == {"Folk": 0, "Dub": 1, "Rock": 10}
    with pytest.raises(OrganizerError, match="no longer"):
        set_digit(three, 99, 1)
