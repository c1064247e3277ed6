"""What the neighbour graph tells: groups that no label reaches, tracks around one track, and a way between two.

NetworkX would need gigabytes for the whole graph of a large library, so each question gets the part that it needs.
"""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import BinaryIO

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sqlalchemy import select

from organizer.errors import OrganizerError
from organizer.library.predict import current_verdict
from organizer.library.predict.analysed import AnalysedTracks, load_analysed
from organizer.library.predict.space import Space, build_lock, space_of
from organizer.library.store import Library, among, derived
from organizer.library.store.schema import labels, tracks
from organizer.library.tracks import Track, TrackFilter, list_tracks
from organizer.similarity.neighbours import squared_distances
from organizer.text import printable

SMALLEST_GROUP = 3
REGION = 2000  # the most nodes that one question hands to NetworkX


@dataclass
class Group:
    track_ids: list[int]  # the most typical first
    artists: list[str]  # the commonest few


def unreached_groups(library: Library) -> list[Group]:
    """The music that the labels do not explain, in groups of alike tracks; the most of it first.

    A group is a community of the graph in which no track has a label, or else those of a community's tracks that
    are probably of no labelled genre. So one label at the edge of a community does not hide it.
    """
    analysed, space = _load(library)
    if len(analysed.ids) < SMALLEST_GROUP:
        return []

    def find_communities() -> tuple[NDArray, NDArray]:
        links = _links(space)
        return _communities(links), np.argsort(-links.sum(axis=1), kind="stable")

    community, by_degree = derived.in_memory(library, "communities", space.stamp, find_communities)
    verdict = current_verdict(library, "laprls").verdict
    unexplained = 1 - verdict.known if verdict and len(verdict.known) == len(community) else np.zeros(len(community))
    with library.read() as db:
        labelled = np.isin(analysed.ids, db.scalars(select(labels.c.track_id)).all())
        unreached = ~np.isin(community, community[labelled]) | (~labelled & (unexplained > 0.5))
        rows = by_degree[(analysed.present & unreached)[by_degree]]
        credited = select(tracks.c.id, tracks.c.artist).where(among(tracks.c.id, analysed.ids[rows].tolist()))
        artists = {row.id: row.artist for row in db.execute(credited)}
    groups = []
    for number in np.argsort(-np.bincount(community[rows], unexplained[rows] + 1e-6), kind="stable"):
        if len(ids := analysed.ids[rows[community[rows] == number]].tolist()) >= SMALLEST_GROUP:
            commonest = Counter(filter(None, map(artists.get, ids))).most_common(3)
            groups.append(Group(ids, [name for name, _ in commonest]))
    return groups


def tracks_around(library: Library, track_id: int, count: int) -> list[int]:
    """The track, then those that a random walk from it visits most: `count` in all, and no two copies."""
    analysed, space = _load(library)
    seed = _row(analysed, track_id)
    region = _region(analysed, [seed], squared_distances(space.vectors[[seed]], space.vectors)[0])
    graph = _subgraph(space, region)
    visits = nx.pagerank(graph, alpha=0.7, personalization={seed: 1}, nstart={seed: 1}, tol=1e-9)
    # Dividing by the degree holds back the tracks that every walk passes. Those out of reach stay in order of distance.
    others = sorted(region[1:], key=lambda row: -visits[row] / (graph.degree(row, "weight") or 1))
    return analysed.ids[[seed, *others][:count]].tolist()


def tracks_between(library: Library, first_id: int, last_id: int, count: int) -> list[int]:
    """A way from one track to another in small steps: `count` tracks, if the library has as many."""
    analysed, space = _load(library)
    first, last = _row(analysed, first_id), _row(analysed, last_id)
    if first == last:
        raise OrganizerError("Choose two different tracks.")
    from_first, from_last = squared_distances(space.vectors[[first, last]], space.vectors)
    region = _region(analysed, [first, last], np.sqrt(from_first) + np.sqrt(from_last))
    graph = _subgraph(space, region)
    # The graph may be in pieces. A chain through all of the region makes sure that there is a way.
    nx.add_path(graph, sorted(region, key=lambda row: from_first[row] - from_last[row]))

    def cost(one: int, other: int, _edge: object = None) -> float:
        """The fourth power of the distance, so that two short steps beat a long one."""
        return float(np.square(space.vectors[one] - space.vectors[other]).sum()) ** 2

    way = nx.bidirectional_dijkstra(graph, first, last, weight=cost)[1]
    while len(way) > max(count, 2):
        del way[min(range(1, len(way) - 1), key=lambda place: cost(way[place - 1], way[place + 1]))]
    spare = np.setdiff1d(region, way)
    while len(way) < count and len(spare):
        place = int(np.argmax([cost(*step) for step in pairwise(way)]))
        best = squared_distances(space.vectors[way[place : place + 2]], space.vectors[spare]).max(axis=0).argmin()
        way.insert(place + 1, int(spare[best]))
        spare = np.delete(spare, best)
    return analysed.ids[way].tolist()


def export_graphml(library: Library, file: BinaryIO) -> tuple[int, int]:
    """Write the graph of the tracks that are not missing. Returns its numbers of nodes and edges."""
    analysed, space = _load(library)
    ids = analysed.ids[analysed.present]
    graph = nx.Graph()
    graph.add_nodes_from(
        (track.id, _attributes(track)) for track in list_tracks(library, TrackFilter(ids=ids.tolist()))
    )
    edges = sparse.triu(_links(space)[analysed.present][:, analysed.present], 1)
    weights = edges.data.astype(float).round(4).tolist()
    graph.add_weighted_edges_from(zip(ids[edges.row].tolist(), ids[edges.col].tolist(), weights, strict=True))
    nx.write_graphml(graph, file, named_key_ids=True, prettyprint=False)
    return len(graph), len(weights)


def _attributes(track: Track) -> dict[str, str | float]:
    names = ["path", "title", "artist", "album", "genre", "source", "confidence", "valence", "arousal"]
    known = {name: value for name in names if (value := getattr(track, name)) is not None}
    # XML has no way to write control characters, nor these two.
    unwritable = dict.fromkeys([0xFFFE, 0xFFFF])
    return {name: printable(v).translate(unwritable) if isinstance(v, str) else v for name, v in known.items()}


def _load(library: Library) -> tuple[AnalysedTracks, Space]:
    with build_lock(library), library.read() as db:
        analysed = load_analysed(library, db)
        if len(analysed.ids) < 2:
            raise OrganizerError("There is no graph until two tracks have been analysed. Run 'organizer scan'.")
        return analysed, space_of(library, db, analysed)


def _row(analysed: AnalysedTracks, track_id: int) -> int:
    if track_id not in analysed.ids[analysed.present]:
        raise OrganizerError("That track is missing or has not been analysed, so it is not in the graph.")
    return int(np.searchsorted(analysed.ids, track_id))


def _links(space: Space) -> sparse.csr_array:
    """The symmetric matrix of edge weights."""
    size, width = space.neighbours.shape
    starts = np.repeat(np.arange(size), width)
    links = sparse.csr_array((space.weights.ravel(), (starts, space.neighbours.ravel())), (size, size))
    return links.maximum(links.T)


def _communities(links: sparse.csr_array) -> NDArray[np.intp]:
    """Louvain's communities. In a large graph, each node is first merged with its strongest tie until few are left."""
    node_of = np.arange(links.shape[0])
    while (size := links.shape[0]) > REGION:
        pull = (links - sparse.diags_array(links.diagonal())) @ sparse.diags_array(1 / (links.sum(axis=1) + 1e-9))
        nodes, tied = np.arange(size), pull.sum(axis=1) > 0
        ties = sparse.coo_array((np.ones(size), (nodes, np.where(tied, pull.argmax(axis=1), nodes))), (size, size))
        count, merged = connected_components(ties)
        if count == size:
            break
        members = sparse.csr_array((np.ones(size), (nodes, merged)))
        links, node_of = members.T @ links @ members, merged[node_of]
    # NetworkX counts a loop twice in a degree.
    graph = nx.from_scipy_sparse_array(sparse.triu(links) - sparse.diags_array(links.diagonal() / 2))
    # Above 1, a small genre is not swallowed by its big neighbour; but a few dozen tracks would fall apart.
    resolution = np.interp(len(node_of), [30, 300], [1, 2])
    community = np.zeros(len(graph), np.intp)
    for number, nodes in enumerate(nx.community.louvain_communities(graph, resolution=resolution, seed=0)):
        community[list(nodes)] = number
    return community[node_of]


def _region(analysed: AnalysedTracks, ends: list[int], remoteness: NDArray) -> list[int]:
    """`ends`, then the least remote rows that are present, with one copy of each recording."""
    order = np.argsort(remoteness, kind="stable")
    order = order[(analysed.present & ~np.isin(analysed.sounds, analysed.sounds[ends]))[order]][:REGION]
    return [*ends, *order[np.sort(np.unique(analysed.sounds[order], return_index=True)[1])].tolist()]


def _subgraph(space: Space, rows: list[int]) -> nx.Graph:
    neighbours, weights = space.neighbours[rows], space.weights[rows]
    inside = np.isin(neighbours, rows) & (weights > 0)
    starts = np.array(rows)[inside.nonzero()[0]]
    graph = nx.empty_graph(rows)
    edges = zip(starts.tolist(), neighbours[inside].tolist(), weights[inside].tolist(), strict=True)
    graph.add_weighted_edges_from(sorted(edges, key=lambda edge: edge[2]))  # of two directions the stronger stays
    return graph
