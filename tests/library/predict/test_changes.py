"""A large library computes again only what a change touches, and gets what a whole computation would give."""

import numpy as np
import pytest
from sqlalchemy import delete, event, select, update

from organizer.learn import weights
from organizer.learn.manifold import FeatureMap
from organizer.learn.training import TrainingLabels
from organizer.library.predict import analysed, changes, kernel
from organizer.library.predict.analysed import load_analysed
from organizer.library.predict.kernel import StoredLearner, sounds_of
from organizer.library.predict.space import load_space
from organizer.library.scan import scan
from organizer.library.store import derived
from organizer.library.store.schema import analyses, tracks


def edit(library, statement):
    with library.write() as db:
        db.execute(statement)


def credit(library, ids, artist, album):
    edit(library, update(tracks).where(tracks.c.id.in_(ids)).values(artist=artist, album=album))


@pytest.fixture
def large(scanned, monkeypatch):
    monkeypatch.setattr(changes, "SMALL", 10)
    monkeypatch.setattr(analysed, "SMALL", 10)
    monkeypatch.setattr(changes, "DRIFT", 0.9)
    for first in range(1, 13, 2):
        credit(scanned, [first, first + 1], f"Artist {(first - 1) // 4}", f"Album {first}")
    return scanned


def manifold_of(library):
    with library.read() as db:
        learner = StoredLearner(library, db, load_analysed(library, db))
        return learner.kernel(TrainingLabels(np.arange(2), np.arange(2))).manifold


SEVENTH = select(tracks.c.audio_id).filter_by(id=7).scalar_subquery()
EDITS = {
    "a new track": lambda library, add: add("new.mp3", artist="Artist 1", album="Album 5"),
    "a new artist": lambda library, add: add("new.mp3", artist="Artist 9"),
    "a purged track": lambda library, add: edit(library, delete(tracks).where(tracks.c.id <= 4)),
    "another album": lambda library, add: credit(library, [2], "Artist 0", "Album 3"),
    "another artist": lambda library, add: credit(library, [1, 2], "Artist 2", "Album 1"),
    "a missing track": lambda library, add: edit(library, update(tracks).filter_by(id=7).values(missing=True)),
    "a lost analysis": lambda library, add: edit(library, delete(analyses).filter_by(audio_id=SEVENTH)),
    "another analysis": lambda library, add: edit(
        library, update(analyses).filter_by(audio_id=SEVENTH).values(version=analyses.c.version + " again")
    ),
    "no artist": lambda library, add: credit(library, [5], None, None),
}


@pytest.mark.parametrize("change", EDITS)
def test_changed_artists_get_the_features_that_the_first_fit_gives_them(large, music, make_track, change):
    def add(name, **tags):
        make_track(music / name, "Folk", 77, **tags)
        scan(large)

    manifold_of(large)
    with large.read() as db:
        first_fit = FeatureMap.from_arrays(stored := derived.load(db, "kernel"))
    EDITS[change](large, add)
    updated = manifold_of(large)
    with large.read() as db:
        assert derived.load(db, "kernel")["drift"] in ([0] if change == "a missing track" else range(1, 9))
        sounds = sounds_of(large, db, found := load_analysed(large, db))
        for name, values in analysed._update(large, db, {}).items():
            np.testing.assert_array_equal(getattr(found, name, values), values)
    expected = first_fit(sounds.vectors, sounds.groups)
    bound = 127 * stored["steps"]
    np.testing.assert_allclose(updated.features[:], expected.features.clip(-bound, bound), atol=0.01)
    for name, values in vars(expected.groups).items():
        np.testing.assert_allclose(getattr(updated.groups, name), values, atol=1e-5)


def test_weights_that_come_back_from_the_file_do_not_start_the_kernel_again(large, monkeypatch):
    monkeypatch.setattr(kernel, "SMALL", 10)
    monkeypatch.setattr(weights, "FEWEST_LABELS", 2)
    monkeypatch.setattr(weights, "adapt_weights", lambda *_: {"histogram": 3})
    manifold_of(large)
    credit(large, [18], "Artist 9", None)
    manifold_of(large)
    with large.read() as db:
        assert derived.load(db, "kernel")["drift"] == 1


def test_a_purged_track_is_nobodys_neighbour(large):
    before = load_space(large)
    edit(large, delete(tracks).where(tracks.c.id == 3))
    after = load_space(large)
    assert after.fusion_stamp == before.fusion_stamp
    assert np.array_equal(after.vectors, np.delete(before.vectors, 2, axis=0))

    def candidates(space, id_):
        row = np.searchsorted(space.track_ids, id_)
        return set(space.track_ids[space.candidates[row][np.isfinite(space.squares[row])]])

    assert all(candidates(after, id_) == candidates(before, id_) - {3} for id_ in after.track_ids)


def test_arrays_come_back_whole_and_without_the_parser_that_fails_among_threads(library, monkeypatch):
    arrays = {
        "text": np.array("a\nб"),
        "none": np.zeros((0, 3), np.float16),
        "columns first": np.arange(10).reshape(2, 5).T,
        "records": np.array([([1, 10], True)], [("point", "f4", 2), ("sure", bool)]),
    }
    derived.save(library, "x", arrays)
    with monkeypatch.context() as patch, library.read() as db:
        patch.delattr("ast.parse")
        loaded = derived.load(db, "x")
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)
        assert loaded[name].flags.writeable


def test_a_result_that_cannot_be_read_is_computed_again(large):
    before = load_space(large).vectors
    edit(large, derived.derived.update().values(data=b"\x93 damaged\n"))
    large.cache.clear()
    np.testing.assert_array_equal(load_space(large).vectors, before)


def test_only_the_parts_that_differ_are_written(library, monkeypatch):
    monkeypatch.setattr(derived, "_PART_BYTES", 80)
    records = np.zeros(3, [("a", "f4", 2), ("b", "U3")])
    derived.save(library, "x", {"rows": np.arange(95), "gone": 1, "records": records})
    derived.save(library, "x y", {"rows": np.arange(3)})
    written = []
    event.listen(library._engine, "after_cursor_execute", lambda _, cursor, *__: written.append(cursor.rowcount))
    derived.save(library, "x", {"rows": np.arange(97), "records": records})
    assert sum(count for count in written if count > 0) == 2  # The last ten rows, and the array that is gone.
    derived.save(library, "x", {"rows": np.arange(25), "records": records})
    with library.read() as db:
        loaded = derived.load(db, "x")
        assert derived.load(db, "x y")["rows"].tolist() == [0, 1, 2]
    assert loaded.keys() == {"rows", "records"}
    assert loaded["rows"].tolist() == list(range(25)) and np.array_equal(loaded["records"], records)
