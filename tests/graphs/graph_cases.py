"""Graphs for the tests, and independent answers."""

import gudhi
import networkx as nx
import numpy as np
from hypothesis import strategies as st

from palace_core.data import Graphs, offsets_of


def pack(networks):
    """NetworkX graphs on the nodes 0 to n - 1, with `label` and `x` where all nodes or edges have one."""
    offsets = offsets_of([len(network) for network in networks])
    links = [(u + start, v + start) for network, start in zip(networks, offsets) for u, v in network.edges]  # noqa: B905
    nodes = [network.nodes[node] for network in networks for node in range(len(network))]
    edges = [data for network in networks for *_, data in network.edges(data=True)]

    def column(items, key):
        return np.array([item[key] for item in items]) if items and all(key in i for i in items) else None

    links = np.array(links, dtype=np.int64).reshape(-1, 2)
    return Graphs.simplified(
        offsets, links, column(nodes, "label"), column(edges, "label"), column(nodes, "x")
    )


def labelled(network, seed=0):
    rng = np.random.default_rng(seed)
    for _, data in network.nodes(data=True):
        data.update(label=int(rng.integers(3)), x=rng.normal(size=2))
    for *_, data in network.edges(data=True):
        data.update(label=int(rng.integers(2)))
    return network


def shuffled(network, seed=0):
    order = np.random.default_rng(seed).permutation(len(network)).tolist()
    return nx.relabel_nodes(network, dict(enumerate(order)))


def zoo():
    """Degenerate, symmetric, disconnected and random graphs, some larger than one block of searches."""
    networks = [
        nx.empty_graph(1),
        nx.path_graph(2),
        nx.path_graph(70),
        nx.cycle_graph(9),
        nx.star_graph(12),
        nx.complete_graph(6),
        nx.complete_bipartite_graph(3, 5),
        nx.petersen_graph(),
        nx.grid_2d_graph(5, 6),
        nx.barbell_graph(5, 4),
        nx.disjoint_union_all([nx.cycle_graph(4), nx.empty_graph(2), nx.cycle_graph(4), nx.path_graph(3)]),
        nx.barabasi_albert_graph(80, 1, seed=0),
        nx.powerlaw_cluster_graph(40, 3, 0.5, seed=0),
        nx.gnp_random_graph(30, 0.07, seed=1),
        nx.gnp_random_graph(14, 0.6, seed=2),
        nx.empty_graph(3),
    ]
    return [labelled(nx.convert_node_labels_to_integers(one), seed) for seed, one in enumerate(networks)]


@st.composite
def networks(draw, max_nodes=14):
    size = draw(st.integers(1, max_nodes))
    return nx.gnp_random_graph(size, draw(st.floats(0.05, 0.9)), seed=draw(st.integers(0, 10**6)))


def simplex_tree(graph, node_values, edge_values=None):
    tree = gudhi.SimplexTree()
    tree.insert_batch(np.arange(graph.n_nodes)[None], node_values)
    tree.insert_batch(
        graph.edges.T, node_values[graph.edges].max(axis=1) if edge_values is None else edge_values
    )
    return tree


def gudhi_kinds(graph, node_values):
    tree = simplex_tree(graph, node_values)
    tree.extend_filtration()
    ordinary, relative, upward, downward = tree.extended_persistence(min_persistence=1e-9)
    return {
        "Ord0": [bar for _, bar in ordinary],
        "Rel1": [bar for _, bar in relative],
        "Ext0": [bar for dimension, bar in upward + downward if dimension == 0 and bar[1] - bar[0] > 1e-9],
        "Ext1": [bar for dimension, bar in upward + downward if dimension == 1 and bar[0] - bar[1] > 1e-9],
    }


def assert_same_bars(found, expected, message=""):
    def ordered(bars):
        # Along an oblique line, since births that tie but for rounding would sort either way.
        bars = np.reshape(bars, (-1, 2))
        return bars[np.argsort(bars[:, 0] + np.e * np.minimum(bars[:, 1], 1000))]

    np.testing.assert_allclose(ordered(found), ordered(expected), atol=1e-9, rtol=0, err_msg=message)
