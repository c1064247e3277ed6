"""Labels and genres, on a library whose tracks have no files."""

import pytest
from named_tracks import fill, labelled

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags, genres_in_tags
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.labels import label_paths, set_labels, unlabel_paths
from organizer.library.store.genre_table import label_counts


@pytest.fixture
def root(library, tmp_path):
    fill(library, tmp_path / "music")
    return tmp_path / "music"


def test_one_genre_spelled_as_first_typed_and_the_origin_of_each_label(library, root):
    label_paths(library, " Hip-Hop", [root / "Abba/Hits/01.mp3"])
    report = label_paths(library, "hip-hop ", [root / "Abba/Hits"])
    assert (report.added, report.unchanged, report.genres) == (1, 1, {"Hip-Hop": 2})
    assert labelled(library, root, origins=True) == {
        "Abba/Hits/01.mp3": ("Hip-Hop", "track"),
        "Abba/Hits/02.mp3": ("Hip-Hop", "group"),
    }


def test_a_folder_is_not_a_prefix_of_its_neighbours(library, root):
    fill(library, root, ["Abba Teens/01.mp3", "Abba0/01.mp3"])
    assert label_paths(library, "Pop", [root / "Abba"]).added == 3


def test_artists_and_albums(library, root):
    assert label_paths(library, "Pop", artist="abba").added == 3
    assert label_paths(library, "Rock", artist="queen", album="greatest hits").added == 1
    with pytest.raises(OrganizerError, match="Several albums"):
        label_paths(library, "Jazz", album="Greatest Hits")
    with pytest.raises(OrganizerError, match="Did you mean 'Queen'"):
        label_paths(library, "Jazz", artist="Quen")
    assert unlabel_paths(library, album="Live") == 1
    assert unlabel_paths(library, genre="rock") == 1
    with library.read() as db:
        assert label_counts(db) == {"Pop": 2}


@pytest.mark.parametrize("genre", ["", "  ", "a\nb", "a\x1b[31m", "x" * 101, "\udcff"])
def test_what_cannot_be_a_genre(library, root, genre):
    with pytest.raises(OrganizerError, match="The genre"):
        label_paths(library, genre, [root])


def test_one_unknown_path_changes_nothing(library, root):
    with pytest.raises(OrganizerError, match="nope.mp3 is not in the library"):
        label_paths(library, "Pop", [root / "Abba", root / "nope.mp3"])
    assert labelled(library, root) == {}


def test_a_change_can_be_taken_back(library, root):
    label_paths(library, "Rock", [root / "Abba/Live/01.mp3"])
    before = labelled(library, root, origins=True)
    set_labels(library, label_paths(library, "Pop", [root]).previous)
    assert labelled(library, root, origins=True) == before


def test_rename_and_merge(library, root):
    label_paths(library, "pop", [root / "Abba"])
    label_paths(library, "Rock", [root / "Queen"])
    rename_genre(library, "POP", "Pop")
    with pytest.raises(OrganizerError, match="merge them"):
        rename_genre(library, "Pop", "rock")
    with pytest.raises(OrganizerError, match="Did you mean 'Rock'"):
        merge_genres(library, ["Pop", "Rokc"], "Old")
    assert merge_genres(library, ["Pop", "Rock"], "Old") == 4
    assert set(labelled(library, root).values()) == {"Old"}


def test_adopting_tags_with_aliases_and_a_chosen_few(library, root):
    library.settings.labels.aliases = {"rap": "Hip-Hop"}
    assert genres_in_tags(library) == {"Pop": 3, "Disco": 1, "Hip-Hop": 1}
    label_paths(library, "Mine", [root / "Abba/Hits/02.mp3"])
    adopt_tags(library, only=["Pop"])
    assert labelled(library, root, origins=True) == {
        "Abba/Hits/01.mp3": ("Pop", "tags"),
        "Abba/Hits/02.mp3": ("Mine", "track"),
        "Abba/Live/01.mp3": ("Pop", "tags"),
    }
    rename_genre(library, "Pop", "Chart")
    assert adopt_tags(library).genres == {"Chart": 2, "Disco": 1, "Hip-Hop": 1}
