"""Finding tracks by typed names, and a track's album and artist, on a library whose tracks have no files."""

import os

import pytest
from sqlalchemy import select

from organizer.library.lookup.albums import album_tracks, artist_tracks
from organizer.library.lookup.names import with_album, with_artist, with_artist_part, with_words
from organizer.library.store.schema import folders, tracks


def track(path, artist=None, album=None, track_number=None, **more):
    return {"path": os.fsencode(f"/m/{path}"), "artist": artist, "album": album, "track_number": track_number} | more


def add(library, rows):
    with library.write() as db:
        db.execute(folders.insert().prefix_with("OR IGNORE").values(path=b"/m"))
        return [db.execute(tracks.insert().values(size=1, mtime_ns=1, **row)).lastrowid for row in rows]


def found(library, condition, typed):
    with library.read() as db:
        return list(db.scalars(select(tracks.c.id).where(condition(db, typed)).order_by(tracks.c.id)))


@pytest.mark.parametrize(
    "credit",
    [
        *(f"Mara Voss{guest}" for guest in (" feat. Kit", " Ft Kit", " (feat. Kit)", " [featuring Kit & Bo]")),
        *(f"Mara Voss{guest}" for guest in (" feat.Kit", " (with Kit)", "; Kit", " / Kit", " vs. Kit", " & Kit")),
        "Kit feat. Bo, Mara Voss",
        "Kit x Māra  VOSS",
    ],
)
def test_an_artist_is_found_in_any_credit(library, credit):
    shared, kit, _ = add(library, [track("a", credit), track("b", "Kit"), track("c", "Mara Vossler")])
    assert found(library, with_artist, "mara voss") == found(library, with_artist, credit) == [shared]
    assert found(library, with_artist, "Kit") == [shared, kit]


@pytest.mark.parametrize(
    ("band", "other"),
    [("Earth, Wind & Fire", "Earth"), ("AC/DC", "DC"), ("Sleeping with Sirens", "Sirens"), ("Little Feat", "Little")],
)
def test_a_part_of_a_bands_name_is_not_that_band(library, band, other):
    ids = add(library, [track("a", band), track("b", other)])
    assert found(library, with_artist, other) == ids[1:]
    assert found(library, with_artist_part, other[:-1].upper()) == ids


@pytest.mark.parametrize("typed", ["we're", "WE’RE here", "zoe", "Zoe\u0308", '"live" 1-2', "bjork", "caf"])
def test_plain_typing_finds_typographic_text(library, typed):
    fancy = track("caf\udce9", "Zoë", "“Live” 1–2", title="We’re Here", album_artist="Björk")
    plain = track("Cafe", "Zoe", '"Live" 1-2', title="We're Here", album_artist="Bjork")
    ids = add(library, [fancy, plain, track("é"), track("e")])
    assert found(library, with_words, typed) == ids[:2]
    assert found(library, with_album, '"live" 1-2') == found(library, with_artist, "zoe") == ids[:2]


def test_typed_signs_are_no_wildcards(library):
    ids = add(library, [track("100% a_b"), track("100 axb")])
    assert found(library, with_words, "100%") == found(library, with_words, "a_b") == ids[:1]
    assert found(library, with_words, " ") == ids
    assert found(library, with_words, "\0") == found(library, with_artist, "\ud800") == []
    assert found(library, with_words, " ".join(map(chr, range(0x4E00, 0x4E00 + 5000)))) == []


def disc(folder, artists, album, **more):
    return [track(f"{folder}/{artist}{n}.mp3", artist, album, n, **more) for n, artist in enumerate(artists, 1)]


VARIOUS = {"album_artist": "Various Artists"}
ALBUMS = {
    "guests": [disc("A/Blue", ["A", "A feat. B", "A & C"], "Blue"), disc("B/Blue", "BBB", "Blue")],
    "compilations": [disc("One", "ABC", "Hits", **VARIOUS), disc("Two", "DEF", "Hits", **VARIOUS)],
    "unmarked compilations": [disc("One", "ABC", "Hits"), disc("Two", "DEF", "Hits"), disc("A", "AAA", "Hits")],
    "a compilation filed by artist": [
        [track(f"{artist}/Hits/x.mp3", artist, "Hits", 5 * n, compilation=True) for n, artist in enumerate("ABC", 1)],
        disc("D/Hits", "DDD", "Hits"),
    ],
    "disc folders": [disc("Box/CD1", "ABC", "Box") + disc("Box/Disc 2", "DEF", "Box"), disc("Other", "GG", "Box")],
    "discs in the title": [disc("W1", "AA", "Wall (Disc 1)") + disc("W2", "AA", "Wall CD2"), disc("W", "AA", "Walls")],
    "discs in one folder": [disc("Box", "ABC", "Box") + disc("Box", "DEF", "Box")],
    "namesakes in one folder": [disc("Downloads", "AAA", "Hits"), disc("Downloads", "BBB", "Hits")],
    "namesakes among downloads": [
        *([track(f"D/{artist}.mp3", artist, "Hits", n)] for artist, n in zip("ABC", (2, 7, 11), strict=True)),
        [track("D/x.mp3", "A", "Blue"), track("D/y.mp3", "A & B", "Blue")],
    ],
    "unnumbered namesakes": [[track(f"D/{artist}{n}.mp3", artist, "Hits") for n in "xy"] for artist in "AB"],
    "no tags": [[track(f"X/CD{d}/{n}.mp3") for d in "12" for n in "ab"], [track("Y/a.mp3"), track("Y/b.mp3")]],
    "one file without tags": [[*disc("A", "AA", "Blue"), track("A/bonus.mp3")]],
    "a pile": [[track(f"Downloads/song {n}.mp3", None, "Unknown Album")] for n in range(41)],
    "singles": [[track("a.mp3")], [track("b.mp3")], [track("S/a.mp3", "A")], [track("S/b.mp3", "B")]],
}


@pytest.mark.parametrize("case", ALBUMS)
def test_each_track_leads_to_its_whole_album(library, case):
    albums = [add(library, rows) for rows in ALBUMS[case]]
    with library.read() as db:
        for ids in albums:
            assert [sorted(album_tracks(db, id_)) for id_ in ids] == [ids] * len(ids)


def test_an_artists_tracks(library):
    own = [track("a", "Zoë feat. Kit"), track("b", "Zoe", "Hits", **VARIOUS), track("c", "Bo", album_artist="Zoe")]
    others = [track("d", "Kit feat. Zoe"), track("e", "Zoe", missing=True), *disc("f", ["Unknown Artist"] * 2, "X")]
    ids = add(library, own + others)
    with library.read() as db:
        assert artist_tracks(db, ids[0]) == artist_tracks(db, ids[1]) == ids[:3]
        assert artist_tracks(db, ids[-1]) == ids[-1:]
        assert artist_tracks(db, 99) == album_tracks(db, 99) == []
