from organizer.library import predict, tracks
from organizer.library.labels import label_paths
from organizer.library.store import Library
from organizer.library.tracks import list_tracks


def test_a_large_library_keeps_its_guesses_until_something_changes(scanned, music, monkeypatch):
    for style in "ambient", "folk", "techno":
        label_paths(scanned, f"{style}; Live" if style == "folk" else style, sorted(music.glob(f"{style}-*"))[:3])
    computed, calls, real = list_tracks(scanned), [], predict.guess_genres
    monkeypatch.setattr(tracks, "_LARGE", 0)
    monkeypatch.setattr(predict, "guess_genres", lambda *arguments: calls.append(1) or real(*arguments))

    def in_a_new_process(method=None):
        with Library(scanned.path) as library:
            return list_tracks(library, method=method)

    assert in_a_new_process() == in_a_new_process() == computed and len(calls) == 1
    label_paths(scanned, "folk", [music / "techno-5.mp3"])
    assert in_a_new_process() == in_a_new_process() != computed and len(calls) == 2
    in_a_new_process("rls")
    assert len(calls) == 3
