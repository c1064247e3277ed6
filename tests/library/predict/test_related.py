import pytest

from organizer.library.predict.related import Credits, credit_keys, relate


def track(path="/music/a.mp3", artist=None, album=None, album_artist=None, number=None, compilation=False):
    return Credits(path.encode(), artist, album, album_artist, number, compilation)


def related(*tracks):
    """For the first two: whether they share an album, and an artist. A track elsewhere makes it a library."""
    found = relate(credit_keys([*tracks, track("/elsewhere/z.mp3")]))
    return tuple(bool(numbers[0] == numbers[1] >= 0) for numbers in (found.albums, found.artists))


def test_an_album_in_two_folders_spelled_two_ways():
    assert related(track("/a/CD1/1.mp3", "Björk", "Post"), track("/a/CD2/1.mp3", "BJÖRK ", "post")) == (True, True)


def test_guests_do_not_part_an_artists_tracks():
    assert related(track(artist="Ana feat. Bo", album="One"), track(artist="Ana", album="Two")) == (False, True)
    assert related(track("/a", "Ana", "One", "Ana"), track("/b", "Ana & Bo", "One", "Ana")) == (True, True)


def test_two_albums_called_greatest_hits():
    assert related(track(artist="Ana", album="Greatest Hits"), track(artist="Bo", album="Greatest Hits")) == (
        False,
        False,
    )


@pytest.mark.parametrize(
    "name",
    ["Various Artists", "VA", "V.A.", "Unknown Artist", "<unknown>", "[Unknown]", "Artiste inconnu", "", " ", None],
)
def test_names_that_name_nobody(name):
    assert related(track("/a/x.mp3", name), track("/b/y.mp3", name)) == (False, False)
    assert related(track("/a/x", "Ana", "Hits", name), track("/a/y", "Bo", "Hits", name)) == (False, False)


@pytest.mark.parametrize("name", ["No Doubt", "New Order", "Unknown Mortal Orchestra", "Van Halen", "!!!", "311"])
def test_names_that_only_look_so(name):
    assert related(track(artist=name), track(artist=name)) == (False, True)


def test_a_numbered_folder_is_an_album_and_a_small_one_may_be():
    numbered = [track(f"/music/rip/{n:02} - song.mp3") for n in range(1, 9)]
    named = [track(f"/music/some/song {letter}.mp3") for letter in "abcdef"]
    found = relate(credit_keys(numbered + named))
    assert found.albums.tolist() == [0] * 8 + [1] * 6
    assert found.presumed.tolist() == [False] * 8 + [True] * 6


def test_folders_that_are_no_album():
    assert related(*(track(f"/downloads/{n:04}.mp3") for n in range(1, 3001))) == (False, False)
    assert related(*(track(f"/mix/0{n}.mp3", "Various Artists") for n in range(1, 9))) == (False, False)
    assert related(*(track(f"/mix/0{n}.mp3", album=f"Album by {n}") for n in range(1, 9))) == (False, False)
