"""Which paths from elsewhere are taken for which tracks. The library is /m, and its tracks have no files."""

import os

import pytest

from organizer.errors import OrganizerError
from organizer.library.lookup.locate import Entry, Locator
from organizer.library.store.schema import folders, tracks

SYMPHONY = [f"Symphony 5/{name}.flac" for name in ("1 Allegro", "2 Andante", "3 Scherzo", "4 Finale")]
DISC = [f"CD1/{n:02}.mp3" for n in range(1, 11)]
SINGLES = [f"{name}.mp3" for name in ("Sunrise", "Night", "Rain")]


def under(folder, names):
    return [f"{folder}/{name}" for name in names]


def locate(library, stored, entries, roots=("/m",), base="/lists"):
    """The stored path of each entry's first track, or None."""
    rows = [{"path": row} if isinstance(row, str) else row for row in stored]
    with library.write() as db:
        db.execute(folders.insert(), [{"path": os.fsencode(root)} for root in roots])
        for row in rows:
            db.execute(tracks.insert().values({"size": 1, "mtime_ns": 1} | row | {"path": os.fsencode(row["path"])}))
        found = Locator(db).find_all([Entry(each, base) if isinstance(each, str) else each for each in entries])
    return [None if isinstance(each, OrganizerError) else rows[each.ids[0] - 1]["path"] for each in found]


@pytest.mark.parametrize(
    ("stored", "old", "new", "names"),
    [
        ([], "D:\\Music", "/m", under("Ana/Blue", DISC[:1])),
        ([], "/Volumes/USB", "/m", SINGLES),
        ([], "/old/My Music", "/m", ["track-01.mp3", "track-02.mp3"]),
        ([], "/old", "/m", ["Coltrane/Naima.flac"]),
        ([], "/old", "/m", ["Ambient/01.mp3", "Folk/01.mp3"]),
        ([], "/old", "/m", [f"{n}.mp3" for n in range(50)]),
        (["/m/Pop/x.mp3"], "/old", "/m/from the laptop", ["House/Sunrise.mp3", "Techno/Night.mp3"]),
        (under("/m/Bo/Live", DISC), "/old", "/m", under("Ana/Blue", DISC)),
        (["/m/Best/Rain.mp3"], "/old", "/m", SINGLES),
    ],
)
def test_a_collection_that_moved_is_found(library, stored, old, new, names):
    assert locate(library, stored + under(new, names), under(old, names)) == under(new, names)


def test_the_name_of_the_scanned_folder_is_evidence(library):
    assert locate(library, ["/new/music/01.mp3"], ["/old/music/01.mp3"], ["/new/music"]) == ["/new/music/01.mp3"]


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("Bo/Live", "/m/Ana/Blue", DISC[:1]),
        ("/old/Bo/Live", "/m/Ana/Blue", DISC),
        ("/m/Bo/Live", "/m/Ana/Blue", DISC),
        ("/old/Bo/Live", "/m", DISC),
        ("/old/Bo", "/m", ["Greatest Hits/01 Intro.mp3"]),
        ("/old/Karajan", "/m/Kleiber", SYMPHONY),
        ("/old/Covers", "/m", SINGLES[:1]),
        ("/old/Covers", "/m/Singles", SINGLES),
        (".", "/m/Ana/Blue", DISC),
    ],
)
def test_a_namesake_is_never_taken(library, old, new, names):
    assert locate(library, under(new, names), under(old, names)) == [None] * len(names)


@pytest.mark.parametrize("old", ["/m", "D:/Music", "."])
def test_the_other_paths_tell_where_the_collection_is(library, old):
    names = under("Ana/Blue", SINGLES)
    entries = [*under(old, names[:2]), f"{old}/Karaoke/{names[2]}"]
    assert locate(library, under("/m", names), entries) == [*under("/m", names[:2]), None]


def test_an_artist_in_the_path_tells_two_recordings_apart(library):
    names = under("Beethoven", SYMPHONY)
    stored = [{"path": path, "artist": "Kleiber"} for path in under("/m/Kleiber", names)]
    assert locate(library, stored, under("/old/Karajan", names)) == [None] * 4


def test_two_copies_of_a_moved_collection_are_ambiguous(library):
    stored = under("/a", SINGLES) + under("/b", SINGLES)
    assert locate(library, stored, under("/old", SINGLES), ["/a", "/b"]) == [None] * 3


def test_two_disks_and_a_folder_follow_their_moves(library):
    first, second = under("Ana/Blue", SINGLES), under("Bo/Red", SINGLES)
    entries = [*under("D:/x", first), *under("E:/", second), "D:/x/Ana"]
    stored = under("/a", first) + under("/b", second)
    assert locate(library, stored, entries, ["/a", "/b"]) == [*stored, stored[0]]


def test_a_sheet_of_bare_names(library):
    stored = [f"/m/{n}/{name}" for n, name in enumerate(SINGLES)] + ["/m/other/Rain.mp3"]
    assert locate(library, stored, SINGLES) == [*stored[:2], None]


def test_a_list_among_the_music_means_the_files_beside_it(library):
    stored = ["/m/Sunrise.mp3", "/m/Bo/Night.mp3", "/m/Ana/Blue/Rain.mp3"]
    assert locate(library, stored, [*SINGLES[:2], "Blue/Rain.mp3"], base="/m/Bo") == [None, stored[1], None]


def test_a_folder_of_lists_is_not_among_the_music(library):
    assert locate(library, ["/m/01.mp3"], ["01.mp3"], base="/m/Playlists") == ["/m/01.mp3"]


def test_an_unscanned_file_beside_the_list_is_not_a_scanned_one_of_its_name(library, tmp_path):
    (tmp_path / "Rain.mp3").write_bytes(b"another song")
    (tmp_path / "Night.mp3").write_bytes(b"1")
    assert locate(library, under("/m", SINGLES), SINGLES[1:], base=str(tmp_path)) == ["/m/Night.mp3", None]


def test_durations_and_sizes_count(library):
    stored = [{"path": path, "duration": 200} for path in under("/m", SINGLES)] + [{"path": "/m/a/Dub.mp3", "size": 9}]
    entries = [Entry(path, "/", seconds=s) for path, s in zip(under("/old", SINGLES), (200, 201, 300), strict=True)]
    entries += [Entry("/x/Dub.mp3", "/", size=9), Entry("/y/Dub.mp3", "/", size=8)]
    assert locate(library, stored, entries) == [*under("/m", SINGLES[:2]), None, "/m/a/Dub.mp3", None]


def test_audio_ids_outrank_paths(library):
    song, edit, other, gone = b"s" * 16 + b"1", b"s" * 16 + b"2", b"o" * 17, b"g" * 16
    stored = [{"path": f"/m/{n}.mp3", "audio_id": id_} for n, id_ in enumerate([song, edit, other])]
    rows = [("0", other), ("x", other[:16]), ("1", edit[:16]), ("x", edit[:16]), ("x", edit), ("2", gone), ("2", b"")]
    found = locate(library, stored, [Entry(f"/m/{name}.mp3", "/", id_.hex()) for name, id_ in rows])
    assert found == ["/m/2.mp3", "/m/2.mp3", "/m/1.mp3", None, "/m/1.mp3", None, "/m/2.mp3"]
