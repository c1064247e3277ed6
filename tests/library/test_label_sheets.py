"""Sheets of labels and of ratings, on a library whose tracks have no files."""

import pytest
from named_tracks import CAFE, fill, labelled
from sqlalchemy import select, update

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags
from organizer.library.genres import merge_genres, nest_genres, rename_genre
from organizer.library.label_sheets import export_labels, import_labels
from organizer.library.labels import label_paths, unlabel_paths
from organizer.library.purge import forget_folders
from organizer.library.rating_sheets import export_ratings, import_ratings
from organizer.library.ratings import rate_tracks
from organizer.library.store import Library
from organizer.library.store.genre_table import GenreTree
from organizer.library.store.schema import sheet_rows, tracks


@pytest.fixture
def root(library, tmp_path):
    fill(library, tmp_path / "music")
    return tmp_path / "music"


def sheet(folder, *rows):
    folder.mkdir(exist_ok=True)
    (folder / "labels.csv").write_text("\n".join(["path,genre", *rows]), encoding="utf-8")
    return folder / "labels.csv"


def parents(library):
    with library.read() as db:
        return GenreTree(db).parents()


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
        ('Queen,"Rock\nAbba,Pop', "a quotation mark is left open"),
        ('Queen,"Rock\nAbba,Pop"', "The genre .* holds a line break"),
        ("Queen,House >", "'House >' needs a name"),
        ("Queen,Pop > Rock > Pop > Rock;Rock > Pop", "Pop cannot be a sub-genre"),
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
    label_paths(library, "Opera", [root / "Queen"], replace=True)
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


def test_an_inner_folder_wins_even_if_it_holds_all_the_tracks(library, root, tmp_path):
    for rows in ("Queen/Hits,Glam", "Queen,Rock"), ("Queen,Rock", "Queen/Hits,Glam"):
        import_labels(library, sheet(tmp_path, *rows))
        assert labelled(library, root) == {"Queen/Hits/01.mp3": "Glam"}
    with pytest.raises(OrganizerError, match="contradicts row 2"):
        import_labels(library, sheet(tmp_path, "Queen,Rock", "Queen/,Pop"))


def test_a_folders_row_spares_a_tracks_own_label_unless_told(library, root, tmp_path):
    label_paths(library, "Mine", [root / "Queen/Hits/01.mp3"])
    assert import_labels(library, sheet(tmp_path, "Queen,Rock")).spared == 1
    assert import_labels(library, sheet(tmp_path, "Queen,Rock"), replace=True).changed == 1


@pytest.mark.parametrize(
    "cell",
    ["#N/A", "#NV", "#REF!", "#NAME?", "#DIV/0!", "#¡VALOR!", "#ЗНАЧ!", "Err:502", "####"]
    + ["???", "?", "???-??", "0", "NaN", "NULL", "n/a", "FALSE", "Jazz; #N/A"],
)
def test_a_spreadsheets_leftover_is_no_genre(library, root, tmp_path, cell):
    with pytest.raises(OrganizerError, match="row 3: '.*' is no genre"):
        import_labels(library, sheet(tmp_path, "Abba,Pop", f"Queen,{cell}"))


@pytest.mark.parametrize("cell", ["80s", "2020", "Other", "#1 Hits", "#chill", "Oi!", "C#", "🔥", "R&B"])
def test_an_odd_genre_is_no_leftover(library, root, tmp_path, cell):
    assert import_labels(library, sheet(tmp_path, f"Queen,{cell}")).genres == {cell: 1}


@pytest.mark.parametrize(
    "text",
    [
        "path,genre\nQueen,Jazz; Vocal\nAbba/Hits,House > Deep House\nAbba/Live,-",
        'path;genre\nQueen;"Jazz; Vocal"\nAbba/Hits;House>Deep House\nAbba/Live;\'-',
        "path;genre\nQueen;Jazz; Vocal\nAbba/Hits;House > Deep House;\nAbba/Live;–",
    ],
)
def test_every_kind_of_label_goes_in_and_comes_out(library, root, tmp_path, text):
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    import_labels(library, tmp_path / "in.csv")
    assert set(labelled(library, root).values()) == {"Jazz; Vocal", "Deep House", "-"}
    assert export_labels(library, tmp_path / "out.csv") == 4
    with Library(tmp_path / "other.db") as other:
        fill(other, root)
        import_labels(other, tmp_path / "out.csv")
        assert labelled(other, root, origins=True) == labelled(library, root, origins=True)
        assert parents(other) == parents(library) == {"Jazz": None, "Vocal": None, "House": None, "Deep House": "House"}


def test_a_repeated_sheet_follows_what_the_user_made_of_its_genres(library, root, tmp_path):
    rows = sheet(tmp_path, "Abba,House > Deep; Vocal", "Queen,-")
    import_labels(library, rows, only_new=True)
    label_paths(library, "Electronic", [root / "Queen"])
    nest_genres(library, ["Deep"], "Electronic")
    merge_genres(library, ["Vocal"], "Song")
    fill(library, root, ["Abba/new.mp3"])
    assert import_labels(library, rows, only_new=True).genres == {"Deep": 1, "Song": 1}
    assert parents(library) == {"Deep": "Electronic", "Electronic": None, "Song": None}


def test_rows_that_were_remembered_as_typed_are_not_new(library, root, tmp_path):
    with library.write() as db:
        db.execute(sheet_rows.insert().values(path=bytes(tmp_path / "Queen"), track_id=4, genre_key="jazz;vocal"))
    assert import_labels(library, sheet(tmp_path, "Queen,Jazz;Vocal"), only_new=True).tracks == 0


@pytest.mark.parametrize(
    ("name", "encoding"), [("Кино/Звезда.mp3", "cp1251"), ("Leoš Janáček.mp3", "cp1250"), ("Vinař.mp3", "cp1250")]
)
def test_a_misread_path_is_not_passed_over(library, root, tmp_path, name, encoding):
    fill(library, root, [name])
    (tmp_path / "in.csv").write_bytes(f"path,genre,valence,arousal\nQueen,Rock,0,0\n{name},Folk,1,1".encode(encoding))
    for read in import_labels, import_ratings:
        with pytest.raises(OrganizerError, match="row 3: .*--encoding"):
            read(library, tmp_path / "in.csv", skip_unknown=True)
    assert import_ratings(library, tmp_path / "in.csv", encoding=encoding) == (2, [])
    assert import_labels(library, tmp_path / "in.csv", encoding=encoding).genres == {"Rock": 1, "Folk": 1}


def test_a_western_sheet_may_have_unknown_rows(library, root, tmp_path):
    (tmp_path / "in.csv").write_bytes("path,genre\nCafé.mp3,Variété\nZoë.mp3,Pop".encode("cp1252"))
    assert import_labels(library, tmp_path / "in.csv", skip_unknown=True).unknown_rows == [3]


@pytest.mark.parametrize(("export", "read"), [(export_labels, import_labels), (export_ratings, import_ratings)])
def test_an_export_replaces_only_an_export(library, root, tmp_path, export, read):
    label_paths(library, "Pop", [root])
    rate_tracks(library, {1: (0.5, 0.5)})
    out = tmp_path / "out.csv"
    export(library, out)
    ours = out.read_bytes()
    edited = ours.replace(b"Pop", b"Ska").replace(b"0.5", b"0.25")
    export_other = export_ratings if export is export_labels else export_labels
    export_other(library, tmp_path / "other.csv")

    def is_replaced(name, data, source=library):
        (tmp_path / name).write_bytes(data)
        try:
            export(source, tmp_path / name)
        except OrganizerError as error:
            assert "left as it is" in str(error) and (tmp_path / name).read_bytes() == data
            return False
        return True

    assert is_replaced("out.csv", ours) and is_replaced("older.csv", ours) and is_replaced("empty.csv", b"")
    assert not is_replaced("mine.csv", b"path,genre,valence,arousal\nQueen,Rock,0,0\n")
    assert not is_replaced("longer.csv", ours + b"Queen,1\r\n")
    assert not is_replaced("other.csv", (tmp_path / "other.csv").read_bytes())
    with Library(tmp_path / "empty.db") as empty:
        assert not is_replaced("out.csv", ours, empty)
    assert not is_replaced("out.csv", edited)
    read(library, out)
    assert is_replaced("out.csv", edited)


@pytest.mark.parametrize("function", [import_labels, import_ratings, export_labels, export_ratings])
@pytest.mark.parametrize("path", [None, "no/such/folder.csv", "."])
def test_a_wrong_path_is_explained(library, function, path):
    with pytest.raises(OrganizerError):
        function(library, path)


def test_the_backup_of_a_lost_library_is_kept_when_a_new_one_exports_over_it(library, root, tmp_path):
    label_paths(library, "Pop", [root])
    export_labels(library, backup := tmp_path / "backup.csv")
    content = backup.read_bytes()
    with Library(tmp_path / "new.db") as new:
        fill(new, root)
        label_paths(new, "Rock", [root / "Queen"])
        assert export_labels(new, backup) == export_labels(new, backup) == 1
    assert [path.read_bytes() for path in tmp_path.glob("backup.earlier-*.csv")] == [content]
