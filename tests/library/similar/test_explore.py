"""The map's layout and the questions to the neighbour graph, as library calls and as commands."""

import os
import shutil
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from organizer.library.scan import scan
from organizer.library.similar import explore, map_layout
from organizer.library.tracks import list_tracks


def styles(paths):
    return [os.path.basename(path).split("-")[0] for path in paths]


def test_groups_are_those_without_a_label(scanned, music, cli):
    assert {style for group in cli("graph", "groups", "--json").json for style in styles(group["paths"])} == {
        "ambient",
        "folk",
        "techno",
    }
    cli("label", "Folk", *music.glob("folk-*"))
    cli("label", "Ambient", *music.glob("ambient-*"))
    assert {style for group in cli("graph", "groups", "--json").json for style in styles(group["paths"])} == {"techno"}
    assert "techno-" in cli("graph", "groups").out
    cli("label", "Techno", *music.glob("techno-*"))
    assert "No group" in cli("graph", "groups").err


def test_similar_playlist_stays_near_and_has_no_copies(scanned, music, cli, tmp_path):
    shutil.copy(music / "folk-1.mp3", music / "folk-copy.mp3")
    scan(scanned, [music])
    paths = [track["path"] for track in cli("graph", "similar", music / "folk-0.mp3", "-n", 6, "--json").json]
    assert paths[0] == str(music / "folk-0.mp3")
    assert styles(paths) == ["folk"] * 6
    assert not {str(music / "folk-1.mp3"), str(music / "folk-copy.mp3")} <= set(paths)

    cli("graph", "similar", music / "folk-0.mp3", "-n", 6, "--playlist", tmp_path / "near.m3u8")
    lines = [line for line in (tmp_path / "near.m3u8").read_text().splitlines() if not line.startswith("#")]
    assert [str(tmp_path / line) for line in lines] == paths


@pytest.mark.parametrize(("count", "length"), [(2, 2), (7, 7), (100, 18)])
def test_path_leads_from_one_track_to_the_other(scanned, music, cli, count, length):
    ends = [str(music / "folk-0.mp3"), str(music / "techno-0.mp3")]
    paths = [track["path"] for track in cli("graph", "path", *ends, "-n", count, "--json").json]
    assert [paths[0], paths[-1]] == ends
    assert len(set(paths)) == len(paths) == length


def test_graph_commands_name_what_is_wrong(scanned, music, cli):
    assert "different" in cli("graph", "path", music / "folk-0.mp3", music / "folk-0.mp3", code=1).err
    before = (music / "folk-1.mp3").read_bytes()
    assert "exists" in cli("graph", "export", music / "folk-1.mp3", code=1).err
    assert "exists" in cli("graph", "similar", music / "folk-0.mp3", "--playlist", music / "folk-1.mp3", code=1).err
    assert (music / "folk-1.mp3").read_bytes() == before


def test_empty_library_has_no_graph(library, cli):
    assert "organizer scan" in cli("graph", "groups", code=1).err


def test_graphml_reads_back(scanned, music, make_track, cli, tmp_path):
    make_track(music / "odd.mp3", "Folk", 9, title="<a>&\x01")
    (music / "techno-5.mp3").unlink()
    scan(scanned, [music])
    cli("label", "R&B", music / "odd.mp3")
    cli("graph", "export", tmp_path / "library.graphml")
    graph = nx.read_graphml(tmp_path / "library.graphml", node_type=int)
    assert dict(graph.nodes(data="path")) == {track.id: track.path for track in list_tracks(scanned)}
    assert [node["title"] for node in graph.nodes.values() if node.get("genre") == "R&B"] == ["<a>&\\x01"]
    assert min(degree for _, degree in graph.degree) > 0
    assert all(0 < weight <= 1 for *_, weight in graph.edges(data="weight"))


def test_merging_a_large_graph_keeps_its_communities(monkeypatch):
    graph = nx.planted_partition_graph(6, 40, 0.5, 0.005, seed=0)
    weights = {(a, b): 1 if a // 40 == b // 40 else 0.3 for a, b in graph.edges}
    nx.set_edge_attributes(graph, weights, "weight")
    monkeypatch.setattr(explore, "REGION", 100)
    found = explore._communities(sparse.csr_array(nx.to_scipy_sparse_array(graph))).reshape(6, 40)
    assert (found == found[:, :1]).all()
    assert len(set(found[:, 0])) == 6


def clusters(size):
    rng = np.random.default_rng(0)
    kind = np.arange(size) % 3
    vectors = (4 * np.eye(8)[kind] + rng.normal(0, 0.5, (size, 8))).astype(np.float32)
    return SimpleNamespace(stamp=str(size), track_ids=np.arange(size), vectors=vectors), kind


def test_layout_keeps_alike_tracks_together_and_stays_put_as_it_grows(monkeypatch):
    monkeypatch.setattr(map_layout, "LANDMARKS", 90)
    space, kind = clusters(300)
    first = map_layout._update(space, {})
    points = first["points"]
    centres = np.array([points[kind == each].mean(axis=0) for each in range(3)])
    assert (np.linalg.norm(points[:, None] - centres, axis=2).argmin(axis=1) == kind).all()
    assert np.abs(points).max() <= 1
    assert np.allclose(map_layout._update(clusters(330)[0], first)["points"][:300], points, atol=1e-4)


@pytest.mark.parametrize("size", [0, 1, 3, 4])
def test_layout_of_a_tiny_library(size):
    points = map_layout._update(clusters(size)[0], {})["points"]
    assert points.shape == (size, 2)
    assert np.isfinite(points).all()
