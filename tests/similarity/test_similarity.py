import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from organizer.similarity import neighbours
from organizer.similarity.emd import by_pyemd, by_simplex, earth_movers
from organizer.similarity.gaps import GapFiller
from organizer.similarity.geometry import fit_blocks, fit_plain
from organizer.similarity.graph import exact_emds, neighbour_graph


def signatures(count, kind):
    random = np.random.default_rng(0)
    shares = {
        "uneven": random.random((count, 30, 1)),
        "tied": np.ones((count, 30, 1)),
        "mostly empty": random.integers(1, 3, (count, 30, 1)) * (np.arange(30)[:, None] % 7 == 0),
    }[kind]
    return np.dstack([shares, random.normal(0, 8, (count, 30, 19)), random.uniform(1, 40, (count, 30, 19))])


def emd_by_definition(p, q):
    mean, variance, other_mean, other_variance = p[:, None, 1:20], p[:, None, 20:], q[:, 1:20], q[:, 20:]
    ratio = variance / other_variance
    cost = (ratio + 1 / ratio + (mean - other_mean) ** 2 * (1 / variance + 1 / other_variance) - 2).sum(axis=2)
    sums = np.vstack([np.kron(np.eye(30), np.ones(30)), np.kron(np.ones(30), np.eye(30))])
    return linprog(cost.ravel(), A_eq=sums, b_eq=np.r_[p[:, 0] / p[:, 0].sum(), q[:, 0] / q[:, 0].sum()]).fun


@pytest.mark.parametrize("kind", ["uneven", "tied", "mostly empty"])
@pytest.mark.parametrize("solver", [by_pyemd, by_simplex])
def test_the_emd_is_that_of_a_linear_programme(kind, solver):
    tracks = signatures(8, kind)
    first, second = np.triu_indices(len(tracks))
    expected = [emd_by_definition(tracks[i], tracks[j]) for i, j in zip(first, second, strict=True)]
    np.testing.assert_allclose(earth_movers(tracks, first, second, solver), expected, rtol=1e-4, atol=1e-3)


def test_shortlisted_emds_land_in_the_right_places():
    tracks, rows, candidates = signatures(9, "uneven"), np.array([7, 2]), np.array([[2, 8], [7, 0]])
    expected = [
        [emd_by_definition(tracks[row], tracks[c]) for c in some] for row, some in zip(rows, candidates, strict=True)
    ]
    np.testing.assert_allclose(exact_emds(rows, candidates, tracks.__getitem__), expected, rtol=1e-4)


def clustered(count):
    random = np.random.default_rng(0)
    return (random.normal(size=(40, 24))[random.integers(40, size=count)] + random.normal(size=(count, 24))).astype(
        "f4"
    )


@pytest.mark.parametrize("chunk", [7, 4096])
def test_small_libraries_get_exact_neighbours(monkeypatch, chunk):
    monkeypatch.setattr(neighbours, "_CHUNK", chunk)
    vectors = clustered(300)
    distances, expected = NearestNeighbors(n_neighbors=8).fit(vectors).kneighbors()
    found, squares = neighbours.nearest(vectors, np.arange(300), 8)
    assert (found == expected).all()
    np.testing.assert_allclose(squares, distances**2, rtol=1e-4)


def share_found(monkeypatch, cell, step=1):
    monkeypatch.setattr(neighbours, "EXACT_PAIRS", 0)
    monkeypatch.setattr(neighbours, "CELL", cell)
    vectors = clustered(3000)
    expected = NearestNeighbors(n_neighbors=8).fit(vectors).kneighbors(return_distance=False)[::step]
    found = neighbours.nearest(vectors, np.arange(0, 3000, step), 8)[0]
    return (found[:, :, None] == expected[:, None]).any(axis=1).mean()


@pytest.mark.parametrize("step", [1, 2], ids=["all tracks", "new tracks"])
def test_large_libraries_get_nearly_all_of_them(monkeypatch, step):
    assert 0.95 < share_found(monkeypatch, 30, step) < 1


def test_searching_the_centres_through_cells_of_their_own_loses_nothing(monkeypatch):
    nested, search = share_found(monkeypatch, 6), neighbours._search

    def flat(rows, others, count, probes=None):
        return search(rows, others, count) if len(others) == 3000 else neighbours._smallest(rows, others, count)

    monkeypatch.setattr(neighbours, "_search", flat)
    assert nested > share_found(monkeypatch, 6) - 0.01 > 0.85


def test_too_few_tracks_leave_edges_of_no_weight():
    rows, weights = neighbour_graph(*neighbours.nearest(clustered(3), np.arange(3), 16))
    assert [sorted(row[weight > 0]) for row, weight in zip(rows, weights, strict=True)] == [[1, 2], [0, 2], [0, 1]]


@pytest.mark.parametrize("shape", [(10, 40), (40, 10)])
def test_a_plain_projection_keeps_distances(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    ratios = pdist(fit_plain(rows, 24)(rows)) / pdist(rows)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-3)


def test_what_varies_within_tracks_counts_for_less():
    random = np.random.default_rng(0)
    means, differences = random.normal(size=(500, 2)), random.normal(size=(500, 2)) * [0.01, 1]
    steady, fickle = np.linalg.norm(fit_blocks(means, differences, [2], per_block=2, size=2).axes, axis=1)
    assert steady > 1.5 * fickle


def test_gaps_are_filled_from_the_values_that_go_with_them():
    random = np.random.default_rng(0)
    whole = random.normal(size=(200, 4)) @ random.normal(size=(4, 300)) + 5
    holed = whole.copy()
    holed[:20, 200:] = np.nan
    assert np.abs(GapFiller.fit(holed)(holed) - whole)[:20, 200:].mean() < 0.1 * whole.std()
