"""Labels, genres and label sheets, on a library whose tracks have no files."""

import os
import unicodedata

import pytest
from sqlalchemy import select, update

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags, genres_in_tags
from organizer.library.genres import merge_genres, rename_genre
from organizer.library.label_sheets import export_labels, import_labels
from organizer.library.labels import label_paths, read_labels, set_labels, unlabel_paths
from organizer.library.purge import forget_folders
from organizer.library.store import Library
from organizer.library.store.genre_table import label_counts
from organizer.library.store.schema import folders, tracks

CAFE = unicodedata.normalize("NFD", "Café.mp3")
TRACKS = {
    "Abba/Hits/01.mp3": {"artist": "ABBA", "album": "Greatest Hits", "file_genre": "Pop"},
    "Abba/Hits/02.mp3": {"artist": "ABBA", "album": "Greatest Hits", "file_genre": "pop"},
    "Abba/Live/01.mp3": {"artist": "Abba", "album": "Live", "file_genre": "Disco; Pop"},
    "Queen/Hits/01.mp3": {"artist": "Queen", "album": "Greatest Hits", "file_genre": "Rap"},
    CAFE: {},
}


def fill(library, root, names=TRACKS):
    with library.write() as db:
        db.execute(folders.insert().prefix_with("OR IGNORE").values(path=bytes(root)))
        for name in names:
            row = {"path": bytes(root / name), "size": 1, "mtime_ns": 1, "audio_id": os.fsencode(name)}
            db.execute(tracks.insert().values(row | TRACKS.get(name, {})))


@pytest.fixture
def root(library, tmp_path):
    fill(library, tmp_path / "music")
    return tmp_path / "music"


def labelled(library, root, origins=False):
    with library.read() as db:
        paths = dict(db.execute(select(tracks.c.id, tracks.c.path)).all())
        found = read_labels(db)
    names = {id_: os.path.relpath(os.fsdecode(paths[id_]), root).replace(os.sep, "/") for id_ in found}
    return {names[id_]: (label.text, label.origin) if origins else label.text for id_, label in found.items()}


def sheet(folder, *rows):
    folder.mkdir(exist_ok=True)
    (folder / "labels.csv").write_text("\n".join(["path,genre", *rows]), encoding="utf-8")
    return folder / "labels.csv"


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
    assert adopt_tags(library).genres == {"Chart": 1, "Disco": 1, "Hip-Hop": 1}


@pytest.mark.parametrize(
    "path",
    [
        "{root}/Abba/Live/01.mp3",
        "music/Abba/Live/01.mp3",
        "Abba/Live/01.mp3",
        ".\\abba\\live\\01.MP3",
        "D:\\Old Music\\Abba\\Live\\01.mp3",
        "/old/place/Abba/Live/01.mp3",
        "Abba/Live/",
    ],
)
def test_paths_as_people_write_them(library, root, tmp_path, path):
    import_labels(library, sheet(tmp_path, f"{path.format(root=root)},Pop", "Café.mp3,Jazz"))
    assert labelled(library, root) == {"Abba/Live/01.mp3": "Pop", CAFE: "Jazz"}


def test_a_tracks_row_outranks_its_folders_in_any_order(library, root, tmp_path):
    report = import_labels(library, sheet(tmp_path, "Abba/Hits/02.mp3,C", "Abba/Hits,B", "Queen,", "Abba,A"))
    assert labelled(library, root) == {"Abba/Hits/02.mp3": "C", "Abba/Hits/01.mp3": "B", "Abba/Live/01.mp3": "A"}
    assert report.blank_rows == [4]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("nope.mp3,Pop", "nope.mp3 is not in the library"),
        ("Other/Album/02.mp3,Pop", "Other/Album/02.mp3 is not in the library"),
        ("01.mp3,Pop", "01.mp3 could be .* or "),
        ("Abba/Live/01.mp3,Jazz", "it contradicts row 2"),
        (",Pop", "the path is empty"),
        ("Queen;Rock", "it has no cell for the genre"),
        ('Queen,"Rock\nAbba,Pop', "The genre .* holds a line break"),
    ],
)
def test_a_bad_row_is_named_and_nothing_changes(library, root, tmp_path, row, message):
    with pytest.raises(OrganizerError, match=f"row 3: {message}"):
        import_labels(library, sheet(tmp_path, "Abba/Live/01.mp3,Pop", row))
    assert labelled(library, root) == {}


def test_a_file_that_was_never_scanned_is_not_taken_for_its_namesake(library, root, tmp_path):
    (tmp_path / "Live").mkdir()
    (tmp_path / "Live/01.mp3").touch()
    with pytest.raises(OrganizerError, match="Add its folder"):
        import_labels(library, sheet(tmp_path, "Live/01.mp3,Pop"))
    assert import_labels(library, tmp_path / "labels.csv", skip_unknown=True).unknown_rows == [2]


def test_a_repeated_sheet_applies_only_what_is_new(library, root, tmp_path):
    def run(*rows):
        return import_labels(library, sheet(tmp_path, *rows), only_new=True).genres

    assert run("Abba/Hits,Pop", "Queen/Hits/01.mp3,Rock", "Café.mp3,Jazz") == {"Pop": 2, "Rock": 1, "Jazz": 1}
    label_paths(library, "Opera", [root / "Queen"])
    unlabel_paths(library, [root / "Abba/Hits/02.mp3"])
    rename_genre(library, "Pop", "Chart")
    move(library, root / CAFE, root / "moved.mp3")
    assert run("Abba/Hits,Pop", "Queen/Hits/01.mp3,Rock", "Café.mp3,Jazz") == {}
    fill(library, root, ["Abba/Hits/03.mp3"])
    assert run("Abba/Hits,Pop", "Queen/Hits/01.mp3,Glam") == {"Chart": 1, "Glam": 1}
    assert run("Abba/Hits,Pop", "Queen/Hits/01.mp3,Rock") == {"Rock": 1}


def move(library, old, new):
    with library.write() as db:
        db.execute(update(tracks).filter_by(path=bytes(old)).values(path=bytes(new)))


def test_an_old_row_never_fails_wherever_its_file_has_gone(library, root, tmp_path):
    rows = sheet(tmp_path, "Abba/Hits,Pop", "Café.mp3,Jazz", "Abba/Live,Pop", "Abba/Live/01.mp3,Disco")
    import_labels(library, rows, only_new=True)
    move(library, root / CAFE, root / "Abba/Hits/03.mp3")
    move(library, root / "Abba/Live/01.mp3", root / "a/Abba/Live/01.mp3")
    fill(library, root, ["b/Abba/Live/01.mp3"])
    before = labelled(library, root)
    assert [import_labels(library, rows, only_new=True).genres for _ in range(2)] == [{}, {}]
    assert labelled(library, root) == before


def test_an_old_row_labels_a_track_that_was_purged_and_is_back(library, root, tmp_path):
    rows = sheet(tmp_path, "Queen/Hits/01.mp3,Rock")
    import_labels(library, rows, only_new=True)
    forget_folders(library, [root], labelled=True)
    import_labels(library, rows, only_new=True)
    fill(library, root)
    assert import_labels(library, rows, only_new=True).genres == {"Rock": 1}


def test_an_export_comes_back_whole_after_every_file_was_renamed(library, root, tmp_path):
    label_paths(library, "=1+1", [root / "Abba/Hits"])
    label_paths(library, "Électro, Dub", [root / CAFE])
    adopt_tags(library)
    assert export_labels(library, tmp_path / "out.csv") == 5
    assert "'=1+1" in (tmp_path / "out.csv").read_text(encoding="utf-8")
    with Library(tmp_path / "other.db") as other:
        fill(other, tmp_path / "new")
        with other.write() as db:
            for id_, path in db.execute(select(tracks.c.id, tracks.c.path)).all():
                db.execute(update(tracks).filter_by(id=id_).values(path=path + b".x"))
        import_labels(other, tmp_path / "out.csv")
        back = labelled(other, tmp_path / "new", origins=True)
    assert back == {f"{name}.x": label for name, label in labelled(library, root, origins=True).items()}
