"""Labels from playlists, each written here as its program writes it."""

import os
import plistlib
import struct
import unicodedata
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

import pytest
from bare_library import full_names, label_texts

from organizer.errors import OrganizerError
from organizer.library.genres import nest_genres, rename_genre
from organizer.library.history import list_history, undo_step
from organizer.library.label_playlists import files, label_from_playlists, preview_playlists
from organizer.library.labels import label_paths, label_tracks
from organizer.library.playlists import export_playlists
from organizer.library.store.schema import folders, tracks

NAMES = ["Zoë/Blue/01 Café.mp3", "Zoë/Blue/02 50% #1 + more?.mp3", "Kit/Red/01 Night.mp3", "Kit/Red/02 Rain.mp3"]
NAMESAKE = "Bo/Red/02 Rain.mp3"
LISTS = {
    ("House", "Deep House"): NAMES[:2],
    ("Drum & Bass",): [*NAMES[1:3], NAMESAKE],
    ("Warm-up",): NAMES[::3],
}


@pytest.fixture
def root(library, tmp_path):
    with library.write() as db:
        db.execute(folders.insert().values(path=bytes(tmp_path / "music")))
        db.execute(tracks.insert(), [{"path": bytes(tmp_path / "music" / n), "size": 1, "mtime_ns": 1} for n in NAMES])
    return tmp_path / "music"


def address(path):
    return "file://localhost/" + quote(path.lstrip("/"), safe="/:#")


def m3u(folder, lists, spell=str):
    for names, paths in lists.items():
        file = folder.joinpath(*names[:-1], f"{names[-1]}.m3u8")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("#EXTM3U\r\n" + "".join(f"#EXTINF:-1,x\r\n{spell(p)}\r\n" for p in paths), "utf-8-sig")
    return folder


def m3u_of_addresses(folder, lists):
    return m3u(folder, lists, lambda path: address(path).replace("localhost", ""))


def serato(folder, lists):
    def record(tag, value):
        data = value.encode("utf-16-be") if isinstance(value, str) else value
        return tag + struct.pack(">I", len(data)) + data

    (crates := folder / "_Serato_/Subcrates").mkdir(parents=True)
    start = record(b"vrsn", "1.0/Serato ScratchLive Crate") + record(
        b"osrt", record(b"tvcn", "#") + record(b"brev", b"\0")
    )
    for names, paths in lists.items():
        rows = (record(b"otrk", record(b"ptrk", path.removeprefix("D:").lstrip("/"))) for path in paths)
        (crates / f"{'%%'.join(names)}.crate").write_bytes(start + b"".join(rows))
    return crates.parent


def rekordbox(folder, lists):
    ids = {path: n for n, path in enumerate({path: 0 for paths in lists.values() for path in paths}, 1)}
    nodes = ""
    for by_address, (names, paths) in enumerate(lists.items()):
        keys = "".join(f'<TRACK Key="{address(path) if by_address % 2 else ids[path]}"/>' for path in paths)
        node = f'<NODE Name={quoteattr(names[-1])} Type="1" KeyType="{by_address % 2}">{keys}</NODE>'
        nodes += "".join(f'<NODE Type="0" Name="{name}">' for name in names[:-1]) + node + "</NODE>" * (len(names) - 1)
    rows = "".join(f'<TRACK TrackID="{n}" Size="7" Location="{address(path)}"/>' for path, n in ids.items())
    (folder / "rekordbox.xml").write_text(
        f'<?xml version="1.0" encoding="UTF-8"?><DJ_PLAYLISTS Version="1.0.0"><PRODUCT Name="rekordbox"/>'
        f'<COLLECTION>{rows}</COLLECTION><PLAYLISTS><NODE Type="0" Name="ROOT">{nodes}</NODE></PLAYLISTS>'
        "</DJ_PLAYLISTS>",
        "utf-8",
    )
    return folder / "rekordbox.xml"


def itunes(folder, lists):
    ids = {path: n for n, path in enumerate({path: 0 for paths in lists.values() for path in paths}, 1)}
    everything = {"Playlist Items": [{"Track ID": n} for n in ids.values()]}
    playlists = [
        {"Name": "Library", "Master": True} | everything,
        {"Name": "Music", "Distinguished Kind": 4} | everything,
    ]
    playlists.append({"Name": "Top 25", "Smart Info": b"\1"} | everything)
    for names, paths in lists.items():
        playlists.append({"Name": names[-1], "Playlist Items": [{"Track ID": ids[path]} for path in paths]})
        if len(names) > 1:
            playlists[-1]["Parent Persistent ID"] = names[0]
            playlists.append({"Name": names[0], "Playlist Persistent ID": names[0], "Folder": True} | everything)
    rows = {str(n): {"Track ID": n, "Location": address(path)} for path, n in ids.items()}
    (folder / "Library.xml").write_bytes(plistlib.dumps({"Tracks": rows, "Playlists": playlists}))
    return folder / "Library.xml"


@pytest.mark.parametrize("start", [None, "D:/My Music", "/Volumes/USB"])
@pytest.mark.parametrize("write", [m3u, m3u_of_addresses, serato, rekordbox, itunes])
def test_each_format_from_each_machine(library, root, tmp_path, write, start):
    def there(name):
        return f"{start}/{unicodedata.normalize('NFD', name)}" if start else str(root / name)

    (tmp_path / "lists").mkdir()
    source = write(tmp_path / "lists", {names: list(map(there, paths)) for names, paths in LISTS.items()})
    before = {file: file.read_bytes() for file in (tmp_path / "lists").rglob("*.*")}
    preview = preview_playlists(library, source, only=["house", "Drum & Bass"])
    assert (preview.tracks, label_texts(library)) == (3, {})
    assert [new for _, new in preview.moved] == [str(root)] * bool(start)

    report = label_from_playlists(library, [source], only=["house", "Drum & Bass"])
    labels = {id_: set(text.split("; ")) for id_, text in label_texts(library).items()}
    assert labels == {1: {"Deep House"}, 2: {"Deep House", "Drum & Bass"}, 3: {"Drum & Bass"}}
    assert full_names(library) == {"House", "House > Deep House", "Drum & Bass"}
    [lost] = [path for each in report.preview.playlists if each.chosen for path in each.not_found]
    assert lost.endswith(NAMESAKE)
    assert before == {file: file.read_bytes() for file in before}


@pytest.mark.parametrize("line", ["../music/{}", "..\\music\\{}", "{}", "../music/Zo%C3%AB/Blue/01%20Caf%C3%A9.mp3"])
def test_relative_paths(library, root, tmp_path, line):
    m3u(tmp_path / "lists", {("Jazz",): [line.format(NAMES[0]), "http://radio.example/stream"]})
    assert label_from_playlists(library, tmp_path / "lists").preview.playlists[0].not_found[0].startswith("http")
    assert label_texts(library) == {1: "Jazz"}


def test_an_m3u_in_a_code_page(library, root, tmp_path):
    with library.write() as db:
        db.execute(tracks.insert().values(path=bytes(root / "Кино.mp3"), size=1, mtime_ns=1))
    (tmp_path / "Jazz.m3u").write_bytes(NAMES[0].encode("cp1252"))
    (tmp_path / "Rock.m3u").write_bytes("Кино.mp3".encode("cp1251"))
    assert "--encoding" in label_from_playlists(library, tmp_path).preview.skipped[0]
    label_from_playlists(library, tmp_path / "Rock.m3u", encoding="cp1251")
    assert label_texts(library) == {1: "Jazz", 5: "Rock"}


def test_it_is_one_step_and_spares_a_tracks_own_label(library, root, tmp_path):
    label_tracks(library, [1], "Mine")
    lists = m3u(tmp_path / "lists", LISTS)
    preview, report = preview_playlists(library, lists), label_from_playlists(library, lists)
    assert (preview.tracks, preview.spared) == (report.tracks, report.spared) == (3, 1)
    assert len(list_history(library)) == 2
    undo_step(library, report.step)
    assert label_texts(library) == {1: "Mine"}
    assert label_from_playlists(library, lists, "Warm-up", replace=True).changed == 1


def test_names_that_collide(library, root, tmp_path):
    lists = {("Rock", "Progressive"): NAMES[:1], ("House", "Progressive"): NAMES[1:2], ("House", "House"): NAMES[1:3]}
    lists |= {("Progressive", "Rock"): NAMES[3:], ("x" * 101,): NAMES}
    report = label_from_playlists(library, m3u(tmp_path / "lists", lists))
    assert label_texts(library) == {
        1: "Progressive (Rock)",
        2: "Progressive (House)",
        3: "House",
        4: "Rock (Progressive)",
    }
    assert "longer than" in report.preview.skipped[0]
    assert label_from_playlists(library, tmp_path / "lists").step is None


def test_a_folder_at_the_top_is_not_put_under_a_playlist_of_its_name(library, root, tmp_path):
    label_from_playlists(
        library, m3u(tmp_path / "lists", {("Disco", "Italo"): NAMES[:1], ("House", "Disco"): NAMES[1:2]})
    )
    assert full_names(library) == {"Disco", "Disco > Italo", "House", "House > Disco (House)"}


def test_a_second_import_keeps_what_the_user_made_of_the_genres(library, root, tmp_path):
    label_from_playlists(library, m3u(tmp_path / "lists", LISTS), ["Deep House", "Drum & Bass"])
    rename_genre(library, "Drum & Bass", "Jungle")
    nest_genres(library, ["Deep House"], "Electronic")
    assert label_from_playlists(library, tmp_path / "lists", ["Deep House", "Drum & Bass"]).step is None


def test_a_smart_playlist_counts_only_by_name(library, root, tmp_path):
    source = itunes(tmp_path, {("Jazz",): [str(root / NAMES[0])]})
    assert label_from_playlists(library, source).genres == {"Jazz": 1}
    assert label_from_playlists(library, source, "Top 25").genres == {"Top 25": 1}
    with pytest.raises(OrganizerError, match="no playlist 'Jaz'. Did you mean 'Jazz'"):
        label_from_playlists(library, source, "Jaz")


@pytest.mark.parametrize("format", ["m3u8", "rekordbox", "serato"])
def test_our_exports_never_come_back(scanned, tmp_path, format):
    label_tracks(scanned, [1, 2], "Mine")
    scanned.settings.playlists.format = format
    export_playlists(scanned, tmp_path / "out")
    preview = preview_playlists(scanned, tmp_path / "out")
    assert preview.labels == {} and "our own exports" in preview.skipped[0]


def test_nor_by_way_of_another_program(scanned, music, tmp_path):
    for style in "folk", "techno":
        label_paths(scanned, style, [music / f"{style}-0.mp3", music / f"{style}-1.mp3"])
    scanned.settings.playlists.confident = False
    export_playlists(scanned, tmp_path / "out")
    lines = (tmp_path / "out/folk.m3u8").read_text(encoding="utf-8").splitlines()
    ours = [os.path.normpath(tmp_path / "out" / line) for line in lines if not line.startswith("#")]
    source = rekordbox(tmp_path, {("folk",): ours, ("Mine",): [str(music / "ambient-0.mp3")]})
    assert label_from_playlists(scanned, source).genres == {"Mine": 1}


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.xml", '<!DOCTYPE DJ_PLAYLISTS [<!ENTITY a "Jazz">]><DJ_PLAYLISTS>&a;</DJ_PLAYLISTS>', "entities"),
        ("a.xml", '<!DOCTYPE plist [<!ENTITY a "Jazz">]><plist/>'.encode("utf-16"), "entities"),
        ("a.xml", "<DJ_PLAYLISTS><PRODUCT/>", "not readable as Rekordbox"),
        ("a.xml", "<plist><dict/></plist>", "not readable as a library of iTunes"),
        ("a.xml", "<<Jazz>>", "not readable as XML"),
        ("a.crate", "not a crate at all", "not a Serato crate"),
        ("a.m3u", b"\0\1\2", "not text"),
        ("a.xml", None, "too large"),
    ],
)
def test_a_bad_file_is_refused_but_stops_no_folder(library, root, tmp_path, name, data, message):
    bad = m3u(tmp_path / "lists", {("Jazz",): NAMES}) / name
    bad.write_bytes(data.encode() if isinstance(data, str) else data or b"")
    if data is None:
        os.truncate(bad, files.MOST_BYTES[".xml"] + 1)
    with pytest.raises(OrganizerError, match=message):
        label_from_playlists(library, [bad.with_name("Jazz.m3u8"), bad])
    assert label_texts(library) == {}
    report = label_from_playlists(library, bad.parent)
    assert report.genres == {"Jazz": 4} and message in report.preview.skipped[0]


@pytest.mark.parametrize("path", [None, 3, "nothing", "library.db", "."])
def test_what_is_no_playlist(library, tmp_path, path):
    with pytest.raises(OrganizerError):
        preview_playlists(library, tmp_path / path if isinstance(path, str) else path)
