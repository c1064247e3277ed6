"""Guesses, suggestions and neighbours on a scanned library."""

import shutil

import numpy as np
import pytest
import soxr

from organizer.audio.synth import RATE, encode, synthesise
from organizer.errors import OrganizerError
from organizer.library.labels import label_paths, label_tracks
from organizer.library.predict import current_verdict, explain, guess_genres, space
from organizer.library.predict.analysed import LibrarySnapshot
from organizer.library.scan import scan
from organizer.library.similar import distances, similar_tracks
from organizer.library.similar.explore import unreached_groups
from organizer.library.status import library_status
from organizer.library.store import Library
from organizer.library.suggest import suggest_tracks
from organizer.library.tracks import TrackFilter, find_track, list_tracks

STYLES = ("ambient", "folk", "techno")


def label(library, music, count=2):
    for style in STYLES:
        label_paths(library, style, [music / f"{style}-{n}.mp3" for n in range(count)])


def wrong(library, method=None):
    return [track.path for track in list_tracks(library, method=method) if f"/{track.genre}-" not in track.path]


@pytest.mark.parametrize("method", ["laprls", "rls", "nn", "svm", "gp", "self-taught"])
def test_every_method_sorts_the_caricatures(scanned, music, method):
    label(scanned, music, 3)
    assert wrong(scanned, method) == []


@pytest.mark.parametrize("measure", ["descriptor", "mfcc-emd", "fluctuation", "histogram"])
def test_every_measure_works_alone(scanned, music, measure):
    seed = find_track(scanned, music / "techno-0.mp3").id
    paths = {track.id: track.path for track in list_tracks(scanned)}
    found = similar_tracks(scanned, seed, 3, measure)
    assert all("techno" in paths[id_] and id_ != seed for id_, _ in found)
    ids = np.array([seed, *(id_ for id_, _ in found)])
    assert distances(scanned, measure, ids)[0, 1:] == pytest.approx([distance for _, distance in found], rel=1e-3)

    scanned.settings.learn.measures = [measure]
    # Ambient and folk are bare tones in random keys, and MFCCs say more about the key. So only techno is guessed.
    for style, count in zip(STYLES, (6, 6, 2), strict=True):
        label_paths(scanned, style, [music / f"{style}-{n}.mp3" for n in range(count)])
    assert list(space.load_space(scanned).fusion.weights) == [measure]
    assert wrong(scanned) == []
    guesses = guess_genres(scanned)
    assert (guesses.best == guesses.genres.index("techno")).sum() == 6


def test_one_genre_guesses_nothing(scanned, music):
    label_paths(scanned, "folk", [music / "folk-0.mp3"])
    guesses = guess_genres(scanned)
    assert (guesses.best == -1).all() and not guesses.confident.any()
    assert "two genres" in guesses.needs


def test_clear_cases_are_confident_and_explained_by_their_own_genre(scanned, music):
    label(scanned, music, 3)
    track = find_track(scanned, music / "folk-5.mp3")
    assert track.confident
    reasons = dict(explain(scanned, track.id))
    assert len(reasons) >= 2 and sum(reasons.values()) == pytest.approx(1)
    assert reasons.keys() <= {find_track(scanned, music / f"folk-{n}.mp3").id for n in range(3)}


def test_the_first_suggestions_cover_the_styles_and_skip_copies(scanned, music):
    shutil.copy(music / "folk-0.mp3", music / "folk-copy.mp3")
    scan(scanned)
    paths = {track.id: track.path for track in list_tracks(scanned)}
    assert {paths[id_].split("/")[-1].split("-")[0] for id_ in suggest_tracks(scanned, 3)} == set(STYLES)
    label(scanned, music, 1)
    assert len(set(suggest_tracks(scanned, 100))) == 15


def test_format_level_and_rate_do_not_decide(scanned, music):
    samples = synthesise("Folk", seed=50, seconds=8)
    encode(music / "folk-a.flac", samples)
    encode(music / "folk-b.mp3", samples * 10 ** (-10 / 20))
    encode(music / "folk-c.wav", soxr.resample(samples, RATE, 8000), rate=8000)
    label(scanned, music)
    scan(scanned)
    assert wrong(scanned) == []
    twins = {find_track(scanned, music / name).id for name in ("folk-b.mp3", "folk-c.wav")}
    assert {id_ for id_, _ in similar_tracks(scanned, find_track(scanned, music / "folk-a.flac").id, 2)} == twins


def test_an_unplugged_disk_changes_no_guess(scanned, music):
    label(scanned, music)
    before = find_track(scanned, music / "folk-5.mp3").confidence
    for path in music.glob("*-[01].mp3"):
        path.unlink()
    scan(scanned)
    assert find_track(scanned, music / "folk-5.mp3").confidence == pytest.approx(before)
    assert len(guess_genres(scanned).track_ids) == len(suggest_tracks(scanned, 100)) == 12


def test_a_large_library_places_new_tracks_without_starting_again(scanned, music, make_track, monkeypatch):
    monkeypatch.setattr("organizer.library.predict.changes.SMALL", 10)
    label(scanned, music)
    before = space.load_space(scanned)
    make_track(music / "folk-new.mp3", "Folk", 77, seconds=8)
    make_track(music / "techno-5.mp3", "Techno", 78, seconds=8)
    scan(scanned)
    after = space.load_space(scanned)
    assert np.array_equal(after.fusion.projections["descriptor"].axes, before.fusion.projections["descriptor"].axes)
    assert len(after.track_ids) > len(before.track_ids) and wrong(scanned) == []

    for seed in range(80, 86):
        make_track(music / f"folk-{seed}.mp3", "Folk", seed, seconds=8)
    scan(scanned)
    assert space.load_space(scanned).vectors.shape[1] > before.vectors.shape[1]


def test_another_process_gets_the_same_guesses_from_what_was_stored(scanned, music, monkeypatch):
    label(scanned, music)
    expected = guess_genres(scanned).confidence
    monkeypatch.setattr(space, "_update", None)
    with Library(scanned.path) as again:
        assert np.array_equal(guess_genres(again).confidence, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names", [["folk-0"], ["folk-0", "folk-0"], ["folk-0", "techno-0"], ["folk-0", "techno-0", "folk-1"]]
)
def test_the_smallest_libraries(library, music, tmp_path, names):
    (tmp_path / "few").mkdir()
    paths = [shutil.copy(music / f"{name}.mp3", tmp_path / "few" / f"{n}.mp3") for n, name in enumerate(names)]
    scan(library, [tmp_path / "few"])
    assert len(suggest_tracks(library, 5)) == len(set(names))
    assert len(similar_tracks(library, find_track(library, paths[0]).id, 5)) == len(names) - 1
    for path, genre in zip(paths, "AB", strict=False):
        label_paths(library, genre, [path])
    assert np.isfinite(guess_genres(library).confidence).all()
    assert [track.genre for track in list_tracks(library)] == list("ABA"[: len(names)])


def test_a_label_can_be_answered_before_newly_scanned_tracks_are_placed(scanned, music, make_track):
    label(scanned, music)
    guess_genres(scanned)
    make_track(music / "rock.mp3", "Rock")
    with Library(scanned.path) as other:
        scan(other)
    label_paths(scanned, "more", [music / "folk-5.mp3"])
    with scanned.read() as db:
        hurried = guess_genres(LibrarySnapshot(scanned, db, same_tracks=True))
    assert (len(hurried.track_ids), len(hurried.genres)) == (18, 4)
    assert len(guess_genres(scanned).track_ids) == 19


def test_lists_sub_genres_and_none_reach_the_tracks(scanned, music):
    for style, given in {
        "ambient": "Electronic > Ambient",
        "techno": "Electronic > Techno; Dance",
        "folk": "-",
    }.items():
        label_paths(scanned, given, [music / f"{style}-{n}.mp3" for n in range(4)])
    found = [{genre.name for genre in find_track(scanned, music / f"{style}-5.mp3").genres} for style in STYLES]
    assert found == [{"Ambient"}, set(), {"Techno", "Dance"}]
    assert library_status(scanned).confident == 4


def test_a_genre_left_out_stops_the_writing_and_is_asked_about(scanned, music):
    for style in STYLES[:2]:
        label_paths(scanned, style, [music / f"{style}-{n}.mp3" for n in range(4)])
    status, techno = library_status(scanned), {find_track(scanned, path).id for path in music.glob("techno-*")}
    assert status.accuracy is None and "unlike anything you labelled" in status.outlook.warning
    assert not any(track.confident for track in list_tracks(scanned) if track.id in techno)
    assert suggest_tracks(scanned, 1)[0] in techno
    assert set(unreached_groups(scanned)[0].track_ids) == techno


def test_only_answers_to_our_questions_count_as_asked(scanned, music):
    label(scanned, music, 1)
    asked = suggest_tracks(scanned, 9)
    assert suggest_tracks(scanned, 9) == asked
    label_tracks(scanned, asked[:2], "folk")
    analysed, _, training, _ = current_verdict(scanned)
    assert sorted(analysed.ids[training.asked]) == sorted(asked[:2])
    # Picking from the list is no fair sample.
    label_tracks(scanned, asked[3::2], "folk")
    assert len(current_verdict(scanned).labels.asked) == 0


def test_a_copy_of_a_labelled_track_teaches_only_once(scanned, music):
    label(scanned, music)
    shutil.copy(music / "folk-0.mp3", music / "folk-copy.mp3")
    scan(scanned)
    label_paths(scanned, "folk", [music / "folk-copy.mp3"])
    assert len(current_verdict(scanned).labels.rows) == 6


def test_the_388_values_feed_the_default_learner_or_are_asked_for(scanned, music):
    label(scanned, music, 3)
    usual = guess_genres(scanned).confidence
    scanned.settings.learn.features = "marsyas"
    with pytest.raises(OrganizerError, match="scan --marsyas"):
        guess_genres(scanned)
    scan(scanned, kinds=["marsyas"])
    assert not np.allclose(guess_genres(scanned).confidence, usual)
    assert all(track.genre == "techno" for track in list_tracks(scanned) if "techno-" in track.path)


def test_a_file_without_a_guess_is_not_among_the_least_sure(scanned, music):
    (music / "broken.mp3").write_bytes(b"not music" * 100)
    scan(scanned)
    label(scanned, music)
    sources = [track.source for track in list_tracks(scanned, TrackFilter(order="least-sure"))]
    assert sources[:12] == ["predicted"] * 12 and None in sources
