"""Programs that follow the first release's manual still run."""

import inspect
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from organizer.audio.tags import read_tags

HERE = Path(__file__).parent

# Each documented name, with the parameters that it had.
API = """
library.store.Library path settings
library.scan.scan library folders kinds= retry= scheduler= progress= stop=
library.tracks.list_tracks library filter method
library.tracks.find_track library path method
library.tracks.TrackFilter paths ids genre artist album search source confident missing problem order limit offset
library.labels.label_paths library genre paths artist= album=
library.labels.label_tracks library track_ids genre origin
library.labels.unlabel_paths library paths artist= album= genre= origin=
library.labels.unlabel_tracks library track_ids
library.labels.set_labels library wanted
library.label_sheets.import_labels library path only_new= skip_unknown=
library.label_sheets.export_labels library path
library.adopt.genres_in_tags library only
library.adopt.adopt_tags library only
library.genres.list_genres library method
library.genres.rename_genre library old new
library.genres.merge_genres library sources into
library.predict.guess_genres library method
library.predict.explain library track_id count
library.suggest.suggest_tracks library count skip pending
library.similar.similar_tracks library track_id count measure
library.tagging.plan_tags library filter include_unsure= overwrite= mood= automatic= method=
library.tagging.write_tags library plan progress
library.undo.undo_last library progress
library.playlists.export_playlists library folder by= style= method=
library.ratings.rate_tracks library wanted
library.mood.estimate_moods library
library.status.library_status library method
library.purge.purge_missing library paths labelled=
library.purge.forget_folders library paths labelled=
settings.load_settings path
settings.parse_settings values source
learn.laprls.LapRLS ridge smoothing neighbours radius sigma metric
learn.laprls.RLS ridge sigma metric
learn.neighbour.NearestNeighbour metric
learn.gp.GPClassifier kernel likelihood= inference= optimise= sparse_above= inducing= tolerance= random_state=
learn.gp.GPRegressor kernel scale= sparse_above= inducing= random_state=
learn.svm.SVMClassifier Cs max_rows= random_state=
learn.svm.SVMRegressor Cs max_rows= random_state=
learn.self_taught.SelfTaughtClassifier dictionary atoms= random_state=
learn.methods.make_classifier name options standardise= precomputed=
learn.methods.make_regressor name kernel
features.marsyas.describe samples
"""


@pytest.mark.parametrize("line", API.strip().splitlines(), ids=lambda line: line.split()[0])
def test_a_function_is_where_it_was_and_takes_what_it_took(line):
    name, *parameters = line.split()
    module, _, attribute = name.rpartition(".")
    function = getattr(import_module(f"organizer.{module}"), attribute)
    assert function.__module__.startswith(f"organizer.{module}")
    signature = inspect.signature(function)
    in_order = [each for each in parameters if not each.endswith("=")]
    assert list(signature.parameters)[: len(in_order)] == in_order
    signature.bind(*in_order, **{each[:-1]: None for each in parameters if each.endswith("=")})


def test_the_scripts(scanned, music, monkeypatch, capsys):
    monkeypatch.chdir(music.parent)
    Path("config.yaml").write_text("scan:\n  exclude: [Podcasts]\nlabels:\n  aliases: {Rap: Hip-Hop}\n")
    exec((HERE / "scripts_0001.txt").read_text(encoding="utf-8"), names := {})
    assert capsys.readouterr().out.count(".mp3") == 5
    assert read_tags("music/techno-0.mp3").genre == "Techno" and Path("playlists/Folk.m3u8").exists()
    assert names["settings"].learn.method == "gp" and names["probabilities"].shape == (178, 3)


def test_the_commands(scanned, music, make_track, cli, monkeypatch):
    monkeypatch.chdir(music.parent)
    rows = [f"{path.name},{path.name.split('-')[0]}" for path in sorted(music.iterdir())]
    Path("all.csv").write_text("\n".join(["path,genre", *(f"music/{row}" for row in rows)]))
    Path("labels.csv").write_text("path,genre\nmusic/techno-0.mp3,Techno\nmusic/Requiem,Ambient\n")
    table = [f"{a},{b},{'xy'[int(a > 0)]}" for a, b in np.random.default_rng(0).normal(size=(40, 2))]
    Path("features.csv").write_text("\n".join(["a,b,genre", *table]))
    make_track(music / "Requiem" / "1.mp3", "Ambient", 7)
    make_track(music / "mills.mp3", "Techno", 7, artist="Jeff Mills", album="Waveform")
    shutil.copy(make_track(music / "tagged.mp3", "Folk", 7, genre="Jazz"), music / "tagged again.mp3")

    lines = [line for line in (HERE / "commands_0001.txt").read_text().splitlines() if not line.startswith("#")]
    assert len(lines) > 70
    for line in lines:
        print(line)
        outcome = cli(*shlex.split(line))
        assert "--json" not in line or outcome.json is not None
    made = "labels-backup.csv next.csv near.m3u8 library.graphml mpd/Folk.m3u moods.png out/Techno.m3u8 curves"
    assert [name for name in made.split() if not Path(name).exists()] == []
