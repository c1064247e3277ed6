import random
from contextlib import suppress

import pytest
from bare_library import add_tracks, full_names, label_texts

from organizer.errors import OrganizerError
from organizer.library.adopt import adopt_tags
from organizer.library.genres import merge_genres, nest_genres, rename_genre
from organizer.library.history import list_history, undo_step
from organizer.library.labels import label_tracks, unlabel_paths, unlabel_tracks
from organizer.library.purge import forget_folders
from organizer.library.ratings import rate_tracks, unrate_tracks
from organizer.library.store import Library, schema, steps
from organizer.library.store.label_table import stored_labels


@pytest.fixture(autouse=True)
def six_tracks(library):
    add_tracks(library, ["a", "B; c", "b", None, None, None])


def everything(library):
    with library.read() as db:
        tables = schema.genres, schema.former_names, schema.labels, schema.ratings
        return [set(map(tuple, db.execute(table.select()))) for table in tables]


def random_change(library, rng):
    names, ids = rng.sample(["a", "A", "b", "c", "d", "e"], 3), rng.sample(range(1, 7), rng.randint(1, 3))
    text = rng.choice([names[0], "; ".join(names[:2]), " > ".join(names[:2]), " > ".join(names), "-"])
    changes = [
        lambda: label_tracks(library, ids, text, rng.choice(["track", "group"]), add=rng.random() < 0.3),
        lambda: label_tracks(library, ids, text, "group", replace=True),
        lambda: unlabel_tracks(library, ids),
        lambda: unlabel_paths(library, genre=names[0]),
        lambda: adopt_tags(library),
        lambda: rename_genre(library, *names[:2]),
        lambda: merge_genres(library, names[: rng.randint(1, 2)], names[2]),
        lambda: nest_genres(library, names[:1], rng.choice([names[1], None])),
        lambda: rate_tracks(library, dict.fromkeys(ids, (rng.random(), 0.0))),
        lambda: unrate_tracks(library, ids),
    ]
    with suppress(OrganizerError):
        rng.choice(changes)()


@pytest.mark.parametrize("seed", range(3))
def test_undoing_in_order_passes_through_every_earlier_state(library, seed):
    rng, states = random.Random(seed), [everything(library)]
    for _ in range(120):
        if rng.random() < 0.25 and len(states) > 1:
            states.pop()
            assert undo_step(library).kept == 0
        else:
            random_change(library, rng)
            if sum(not entry.undone for entry in list_history(library)) == len(states):
                states.append(everything(library))
        assert everything(library) == states[-1]
    assert len(states) > 10
    for state in states[-2::-1]:
        undo_step(library)
        assert everything(library) == state
    assert undo_step(library) is None


@pytest.mark.parametrize("seed", range(2))
def test_undoing_in_any_order_leaves_a_sound_library(library, seed):
    rng, undone = random.Random(seed), 0
    for _ in range(150):
        standing, before = [each.number for each in list_history(library) if not each.undone], everything(library)
        if rng.random() < 0.35 and standing:
            try:
                undone += bool(undo_step(library, rng.choice(standing)))
            except OrganizerError:
                assert everything(library) == before
        else:
            random_change(library, rng)
        labelled = [text.split("; ") for text in label_texts(library).values() if text != "-"]
        assert all(len(set(names)) == len(names) for names in labelled)
        assert {name for names in labelled for name in names} <= {name[-1] for name in full_names(library)}
    assert undone > 20


def test_an_older_step_is_undone_around_newer_ones_and_after_a_restart(library):
    first = label_tracks(library, [1, 2, 3], "House > Deep").step
    second = label_tracks(library, [1, 2, 3], "Jazz").step
    label_tracks(library, [2], "Dub")
    rename_genre(library, "Jazz", "Swing")
    merge_genres(library, ["Swing"], "Dub Jazz")
    with Library(library.path) as again:
        report = undo_step(again, second)
    assert (report.track_ids, report.kept) == ([1, 3], 1)
    assert label_texts(library) == {1: "Deep", 2: "Dub", 3: "Deep"} and "House > Deep" in full_names(library)
    with pytest.raises(OrganizerError, match="already"):
        undo_step(library, second)
    with pytest.raises(OrganizerError, match="no entry 99"):
        undo_step(library, 99)
    assert [entry.undone for entry in list_history(library)] == [False, False, False, True, False]
    assert list_history(library)[-1].number == first


def test_a_step_that_was_undone_under_a_later_one_does_not_come_back_with_that(library):
    label_tracks(library, [1], "Old > Swing")
    wrong, later = (label_tracks(library, [1], name).step for name in ("Jazz", "Rock"))
    rate_tracks(library, {1: (1, 1)})
    assert undo_step(library, wrong).kept == 1 and label_texts(library) == {1: "Rock"}
    undo_step(library, later)
    assert label_texts(library) == {1: "Swing"} and full_names(library) == {"Old", "Old > Swing"}


def test_tracks_that_join_a_step_later_are_undone_with_it(library):
    label_tracks(library, [3], "Dub")
    number = label_tracks(library, [1], "Jazz", "group").step
    with library.write() as db:
        assert steps.extend_step(db, number, dict.fromkeys([1, 2, 3], stored_labels(db)[1]))
    assert label_texts(library) == {1: "Jazz", 2: "Jazz", 3: "Dub"}
    undo_step(library)
    with library.write() as db:
        assert not steps.extend_step(db, number, {4: stored_labels(db)[3]})
    assert label_texts(library) == {3: "Dub"}


def test_a_change_that_changes_nothing_is_no_step(library):
    assert label_tracks(library, [1], "Jazz").step == 1
    assert label_tracks(library, [1], "jazz").step is None
    assert unlabel_tracks(library, [2]).step is None


def test_undo_says_that_it_passes_over_a_purged_track(library, cli):
    label_tracks(library, [1, 2], "Jazz")
    unlabel_tracks(library, [1, 2])
    forget_folders(library, ["/music/00001.mp3"])
    assert "Could not take it back for 1 track purged" in cli("undo", "--labels").out
    assert label_texts(library) == {2: "Jazz"}
    forget_folders(library, ["/music/00002.mp3"], labelled=True)
    said = cli("undo", "--labels").out
    assert "Nothing was left to take back" in said and "2 tracks purged" in said


def test_the_history_is_bounded_in_steps_and_in_tracks_but_keeps_the_latest(library, monkeypatch):
    monkeypatch.setattr(steps, "MOST_STEPS", 3)
    monkeypatch.setattr(steps, "MOST_CHANGES", 5)
    for name in "abcde":
        label_tracks(library, [1], name)
    assert [entry.number for entry in list_history(library)] == [5, 4, 3]
    label_tracks(library, range(1, 7), "f")
    assert [entry.number for entry in list_history(library)] == [6]
    with library.read() as db:
        assert len(db.execute(schema.step_changes.select()).all()) == 6


def test_the_commands(library, cli):
    cli("label", "Jazz", "/music")
    cli("rate", "/music/00001.mp3", "--valence", "1", "--arousal", "0")
    cli("genres", "rename", "Jazz", "JAZZ")
    assert [(each["number"], each["kind"], each["description"]) for each in cli("history", "--json").json] == [
        (3, "genres", "Renamed Jazz to JAZZ."),
        (2, "ratings", "Rated 1 track."),
        (1, "labels", "Labelled 6 tracks as Jazz."),
    ]
    assert [each.track for each in list_history(library)] == [None, "00001.mp3", None]
    cli("undo", "--labels")
    assert set(label_texts(library).values()) == {"Jazz"}
    cli("undo", "1")
    assert label_texts(library) == {}
    assert [line.endswith("(undone)") for line in cli("history").out.splitlines()] == [True, False, True]
