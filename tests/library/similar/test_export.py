"""Feature vectors and distances as .npz."""

import os

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from organizer.errors import OrganizerError
from organizer.library.predict.analysed import read_field
from organizer.library.scan import scan
from organizer.library.similar import distances, export, similar_tracks
from organizer.similarity.emd import by_simplex, earth_movers


def test_the_file_loads_without_pickle_and_its_rows_belong_together(cli, scanned, music, tmp_path):
    odd = (music / "folk-5.mp3").rename(music / os.fsdecode(b"caf\xe9\n.mp3"))
    (music / "techno-5.mp3").unlink()
    scan(scanned)
    cli("label", "Folk; Vocal", odd)
    cli("label", "--none", music / "ambient-0.mp3")
    assert "17 tracks" in cli("export", "--out", tmp_path / "all.npz", "--measure", "fused").out
    saved = np.load(tmp_path / "all.npz", allow_pickle=False)
    assert sorted(saved["paths"]) == sorted(map(str, music.iterdir()))
    labels = {path: label for path, label in zip(saved["paths"], saved["labels"], strict=True) if label}
    assert labels == {str(odd): "Folk; Vocal", str(music / "ambient-0.mp3"): "-"}
    np.testing.assert_allclose(saved["distances"], cdist(saved["features"], saved["features"]), atol=1e-5)
    nearest = saved["paths"][saved["distances"][list(saved["paths"]).index(str(odd))].argsort()[1:4]]
    assert all("folk-" in path for path in nearest)


def test_the_emd_matrix_of_chosen_tracks_has_every_pair(scanned, music, tmp_path):
    chosen = export.TrackFilter(paths=[*music.glob("[ft]*.mp3")])
    assert export.export_features(scanned, tmp_path / "some.NPZ", chosen, measure="mfcc-emd") == 12
    saved = np.load(tmp_path / "some.NPZ")
    with scanned.read() as db:
        signatures = read_field(scanned, db, saved["ids"], "signature")
    expected = earth_movers(signatures, *np.indices((12, 12)).reshape(2, -1), by_simplex).reshape(12, 12)
    np.testing.assert_allclose(saved["distances"], expected, rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("library.db", {}, "ends in .npz"),
        ("absent/a.npz", {}, "no folder"),
        ("a.npz", {"measure": "mfcc"}, "no measure 'mfcc'"),
        ("a.npz", {"measure": "deep"}, "scan --deep"),
        ("a.npz", {"features": "marsyas"}, "scan --marsyas"),
        ("a.npz", {"measure": "mfcc-emd"}, "may have 17 tracks, not 18"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(scanned, tmp_path, monkeypatch, name, options, message):
    monkeypatch.setattr(export, "MAX_EMD_TRACKS", 17)
    with pytest.raises(OrganizerError, match=message):
        export.export_features(scanned, tmp_path / name, **options)
    assert not list(tmp_path.glob("*.npz"))


@pytest.mark.parametrize("arguments", [(99, 3), ("1", 3), (1, -1), (1, "3"), (1, 3, "emd")], ids=repr)
def test_slips_in_asking_for_similar_tracks(scanned, arguments):
    with pytest.raises(OrganizerError):
        similar_tracks(scanned, *arguments)


def test_distances_to_an_unknown_track_are_not_those_to_its_neighbour(scanned):
    with pytest.raises(OrganizerError, match="id 0"):
        distances(scanned, "fused", [0, 1])
