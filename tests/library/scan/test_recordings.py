"""A label, a rating and the journal stay with their recording, whatever happens to its files."""

import os
import shutil
import wave

import numpy as np
import pytest
from sqlalchemy import func, select

from organizer.audio.synth import RATE, STYLES, encode, synthesise
from organizer.library.history import undo_step
from organizer.library.labels import label_paths, unlabel_paths
from organizer.library.lookup.paths import known_folders
from organizer.library.purge import purge_missing
from organizer.library.ratings import rate_tracks
from organizer.library.scan import compare, scan
from organizer.library.scan.roots import list_unreadable
from organizer.library.store.journal_schema import plugin_writes, tag_writes
from organizer.library.store.label_table import stored_labels, stored_ratings
from organizer.library.store.schema import analyses, questions, sheet_rows, tracks
from organizer.library.tracks import TrackFilter, find_track, list_tracks


@pytest.fixture(autouse=True)
def without_guesses(monkeypatch, library):
    """Nothing here needs the graph."""
    monkeypatch.setattr("organizer.library.predict.warm_up", lambda library: None)
    library.settings.scan.workers = 1


def labelled(library, root, **conditions):
    found = list_tracks(library, TrackFilter(source="label", **conditions))
    return {os.path.relpath(track.path, root): (track.genre, track.origin) for track in found}


def count(library, table):
    with library.read() as db:
        return db.scalar(select(func.count()).select_from(table))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def shorten_ids(library):
    """As the first release stored them."""
    with library.write() as db:
        for table in (tracks, analyses, tag_writes):
            db.execute(table.update().values(audio_id=func.substr(table.c.audio_id, 1, 16)))


def test_another_song_does_not_take_the_label_and_the_first_gets_it_back(scanned, music, make_track):
    path = music / "folk-0.mp3"
    label_paths(scanned, "Folk; Vocal", [path])
    before = find_track(scanned, path).id
    rate_tracks(scanned, {before: (0.5, -0.5)})
    make_track(path, "Folk", 40, seconds=8, title="Folk 0")
    assert scan(scanned).replaced == 1
    assert labelled(scanned, music) == {}
    label_paths(scanned, "Other", [path])

    encode(path, synthesise("Folk", seed=0, seconds=8)[500:] / 3, tags={"title": "Track 1"})
    assert scan(scanned).replaced == 1
    assert (find_track(scanned, path).id, labelled(scanned, music)) == (before, {"folk-0.mp3": ("Folk", "track")})
    with scanned.read() as db:
        assert (len(stored_labels(db)[before].genre_ids), stored_ratings(db)) == (2, {before: (0.5, -0.5)})

    make_track(music / "elsewhere.flac", "Folk", 40, seconds=8)
    assert scan(scanned).missing == 0
    assert labelled(scanned, music)["elsewhere.flac"] == ("Other", "track")


def test_a_collection_encoded_again_in_place_is_not_compared_all_with_all(scanned, music, monkeypatch):
    label_paths(scanned, "Mine", [music])
    for file in music.iterdir():
        style, seed = file.stem.split("-")
        encode(file, synthesise(style.title(), seed=int(seed), seconds=8) * 0.9)
    compared, unlikeness = [], compare._unlikeness
    monkeypatch.setattr(compare, "_unlikeness", lambda *given: compared.extend(given[1]) or unlikeness(*given))
    assert scan(scanned).replaced == 0
    assert len(labelled(scanned, music)) == 18 <= len(compared) < 2 * 18


def test_converted_files_keep_their_labels(scanned, music, make_track):
    label_paths(scanned, "Folk", [music / f"folk-{n}.mp3" for n in range(3)])
    for seed, new_seed in [(0, 0), (1, 41)]:
        (music / f"folk-{seed}.mp3").unlink()
        make_track(music / f"folk-{seed}.opus", "Folk", new_seed, seconds=8)
    (music / "folk-2.mp3").rename(music / "folk-2 (old).mp3")
    encode(music / "folk-2.mp3", synthesise("Folk", seed=2, seconds=8) / 2)
    assert scan(scanned).missing == 1
    assert labelled(scanned, music).keys() == {"folk-0.opus", "folk-2.mp3", "folk-2 (old).mp3"}


@pytest.mark.parametrize("scan_between", [False, True])
@pytest.mark.parametrize("target", ["a/1.opus", "converted/Song.opus"])
def test_a_converted_file_takes_over_whenever_the_original_goes(library, tmp_path, make_track, target, scan_between):
    music, tags = tmp_path / "music", {"title": "Song", "artist": "Ana"}
    original = make_track(music / "a/1.flac", "Folk", **tags)
    scan(library, [music])
    label_paths(library, "Folk", [original])
    make_track(music / target, "Folk", **tags)
    make_track(music / "live/1.mp3", "Folk", seed=1, **tags)
    if scan_between:
        scan(library)
    original.unlink()
    assert scan(library).missing == 0
    assert labelled(library, music) == {os.path.normpath(target): ("Folk", "track")}


@pytest.mark.parametrize(
    ("target", "seed", "tags", "follows"),
    [
        ("b/other.mp3", 0, {"title": "Folk 0"}, True),
        ("b/other.opus", 0, {}, True),
        ("b/other.flac", 0, {"title": "Folk 0 (clean)"}, False),
        ("b/other.mp3", 40, {"title": "Folk 0"}, False),
        ("b/other.opus", 40, {}, False),
    ],
)
def test_only_the_sound_leads_a_label_to_a_file_of_another_name(scanned, music, target, seed, tags, follows):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    (music / "folk-0.mp3").unlink()
    (music / "b").mkdir()
    encode(music / target, synthesise("Folk", seed=seed, seconds=8) * 0.8, tags=tags)
    assert scan(scanned).missing == (not follows)
    assert labelled(scanned, music) == ({os.path.normpath(target): ("Folk", "track")} if follows else {})


def test_a_long_track_is_recognised_although_its_excerpts_fall_elsewhere(library, tmp_path):
    """Silence takes no room in FLAC, so the quick seek lands seconds from where it does in WAV."""
    passages = [synthesise(STYLES[n % 4], seed=n, seconds=3) for n in range(30)]
    samples = np.concatenate([np.zeros(5 * RATE, np.float32), *passages])
    (music := tmp_path / "music").mkdir()
    encode(music / "a.wav", samples)
    scan(library, [music])
    label_paths(library, "Medley", [music / "a.wav"])
    (music / "a.wav").unlink()
    encode(music / "a.flac", samples)
    scan(library)
    assert labelled(library, music) == {"a.flac": ("Medley", "track")}


@pytest.mark.parametrize("short_ids", [False, True])
def test_a_clean_edit_is_no_copy(library, tmp_path, short_ids):
    def save(name, samples):
        with wave.open(str(music / name), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes((samples * 32767).astype("<i2").tobytes())

    (music := tmp_path / "music").mkdir()
    save("song.wav", samples := synthesise("Rock", seed=0, seconds=32))
    scan(library, [music])
    label_paths(library, "Rock", [music / "song.wav"])
    if short_ids:
        shorten_ids(library)
    save("copy.wav", samples)
    samples[11 * RATE : 13 * RATE] = 0
    save("clean.wav", samples)
    scan(library)
    assert labelled(library, music) == {"song.wav": ("Rock", "track"), "copy.wav": ("Rock", "copy")}
    with library.read() as db:
        ids = set(db.scalars(select(tracks.c.audio_id)))
        assert len(ids) == 2 and ids == set(db.scalars(select(analyses.c.audio_id)))
    save("song.wav", samples)
    assert scan(library).replaced == 1


@pytest.mark.parametrize("purged", [False, True])
def test_tracks_with_short_ids_move_without_a_new_analysis_and_keep_their_journal(scanned, music, cli, purged):
    original = contents(music)
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    cli("tag", "--write")
    shorten_ids(scanned)
    moved = music.rename(music.with_name("moved"))
    if purged:
        scan(scanned)
        purge_missing(scanned, labelled=True)
    report = scan(scanned, [moved])
    assert (report.moved, report.analysed["sound"], count(scanned, analyses)) == (0 if purged else 18, 18 * purged, 18)
    cli("undo")
    assert contents(moved) == original


@pytest.mark.parametrize("whole_library", [True, False], ids=["scan", "scan NEW"])
@pytest.mark.parametrize("tag_both", [False, True])
def test_a_copy_to_a_new_disk_ends_as_a_move(scanned, music, tmp_path, cli, whole_library, tag_both):
    original, ids = contents(music), {track.id for track in list_tracks(scanned)}
    label_paths(scanned, "Folk; Vocal", [music / "folk-0.mp3"])
    first = find_track(scanned, music / "folk-0.mp3").id
    rate_tracks(scanned, {first: (1, 1)})
    cli("tag", "--write")
    new = shutil.copytree(music, tmp_path / "new")
    scan(scanned, [new])
    label_paths(scanned, "Techno", [music / "techno-0.mp3"])
    label_paths(scanned, "Rock", [new / "ambient-0.mp3"])
    if tag_both:
        label_paths(scanned, "Jazz", [music / "folk-0.mp3", new / "folk-0.mp3"])
        cli("tag", "--write", music / "folk-0.mp3", new / "folk-0.mp3")
    label_paths(scanned, "Ambient", [new / "ambient-0.mp3"])
    copy = find_track(scanned, new / "folk-0.mp3").id
    with scanned.write() as db:
        db.execute(questions.insert().values(track_id=copy, kind="check"))
        db.execute(sheet_rows.insert().values(path=b"sheet", track_id=copy, genre_key="folk"))
        db.execute(plugin_writes.insert().values(track_id=copy, genre="Folk"))
    shutil.rmtree(music)

    assert scan(scanned, [] if whole_library else [new]).moved == 18
    assert {track.id for track in list_tracks(scanned)} == ids and count(scanned, tracks) == 18
    genres = {"folk-0.mp3": "Jazz" if tag_both else "Folk", "techno-0.mp3": "Techno", "ambient-0.mp3": "Ambient"}
    assert labelled(scanned, new) == {name: (genre, "track") for name, genre in genres.items()}
    assert scan(scanned).unreadable == {}
    with scanned.read() as db:
        assert (stored_ratings(db), known_folders(db)) == ({first: (1, 1)}, [str(new)])
        assert [db.scalar(select(each.c.track_id)) for each in (questions, sheet_rows, plugin_writes)] == [first] * 3
    undo_step(scanned)
    assert find_track(scanned, new / "ambient-0.mp3").genre == "Rock"
    for _ in range(1 + tag_both):
        cli("undo")
    assert contents(new) == original


@pytest.mark.parametrize("unplugged", ["music", "backup"])
def test_an_unplugged_disk_loses_nothing(scanned, music, tmp_path, cli, unplugged):
    original = contents(music)
    backup = shutil.copytree(music, tmp_path / "backup")
    scan(scanned, [backup])
    label_paths(scanned, "Both", [music / "folk-0.mp3", backup / "folk-0.mp3"])
    label_paths(scanned, "Mine", [music / "folk-1.mp3", music / "folk-2.mp3"])
    label_paths(scanned, "Only here", [backup / "folk-1.mp3"])
    rate_tracks(
        scanned, {find_track(scanned, each / "folk-3.mp3").id: (n, 0) for n, each in enumerate([music, backup])}
    )
    cli("tag", "--write", *(each / f"folk-{n}.mp3" for each in (music, backup) for n in range(3)))
    before = labelled(scanned, tmp_path)

    away = (tmp_path / unplugged).rename(tmp_path / "away")
    scan(scanned)
    label_paths(scanned, "Both", [next(tmp_path.glob("[mb]*/folk-0.mp3"))])  # A step drops the genres without labels.
    away.rename(tmp_path / unplugged)
    report = scan(scanned)

    assert (report.files, report.missing, report.analysed.get("sound", 0)) == (36, 0, 0)
    assert labelled(scanned, tmp_path).items() >= before.items()
    with scanned.read() as db:
        ratings = stored_ratings(db)
    assert [ratings[find_track(scanned, each / "folk-3.mp3").id] for each in (music, backup)] == [(0, 0), (1, 0)]
    cli("undo")
    assert contents(music) == contents(backup) == original


def test_a_copy_takes_one_whole_label_and_does_not_get_back_one_that_was_removed(scanned, music):
    shutil.copy(music / "folk-0.mp3", music / "b.mp3")
    scan(scanned)
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    label_paths(scanned, "Rock; Vocal", [music / "b.mp3"])
    shutil.copy(music / "folk-0.mp3", music / "c.mp3")
    scan(scanned)
    with scanned.read() as db:
        assert len(stored_labels(db)[find_track(scanned, music / "c.mp3").id].genre_ids) == 1
    unlabel_paths(scanned, [music / "c.mp3", music / "folk-0.mp3"])
    (music / "b.mp3").unlink()
    scan(scanned)
    assert labelled(scanned, music) == {}


def test_a_folders_label_spares_a_copy_of_a_track_that_was_labelled_singly(scanned, music):
    label_paths(scanned, "Rock", [music])
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    (copies := music / "copies").mkdir()
    for name in "folk-0.mp3", "folk-1.mp3":
        shutil.copy(music / name, copies)
    scan(scanned)
    label_paths(scanned, "Folk", [copies])
    assert label_paths(scanned, "Jazz", [copies]).spared == 1
    assert labelled(scanned, copies, paths=[copies]) == {
        "folk-0.mp3": ("Folk", "copy"),
        "folk-1.mp3": ("Jazz", "group"),
    }
    assert label_paths(scanned, "Jazz", [copies], replace=True).changed == 1


def test_a_track_that_becomes_skipped_keeps_its_label(scanned, music):
    label_paths(scanned, "Folk", [music / "folk-0.mp3"])
    (music / ".ndignore").write_text("folk-*")
    assert scan(scanned).missing == 6
    assert purge_missing(scanned).kept == 1
    (music / ".ndignore").unlink()
    scan(scanned)
    assert labelled(scanned, music) == {"folk-0.mp3": ("Folk", "track")}


def test_what_earlier_scans_could_not_read_stays_listed(scanned, music, tmp_path):
    (music / "text.mp3").write_text("not music\n" * 500)
    (other := tmp_path / "other").mkdir()
    (other / ".nomedia").touch()
    scan(scanned, [music, other])
    assert scan(scanned, [music]).problems == {}
    assert list(list_unreadable(scanned)) == [str(music / "text.mp3"), str(other)]
    (other / ".nomedia").unlink()
    scan(scanned)
    assert list(list_unreadable(scanned)) == [str(music / "text.mp3")]
