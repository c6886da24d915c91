"""Graph filtrations, their persistence and the channels. A size is a number of graphs unless it says nodes.

The references come from the tests. POT and GraKeL are further peers where they are installed.
"""

from dataclasses import replace
from functools import partial
from importlib.util import find_spec

import networkx as nx
import numpy as np

from benchmarks.harness import Work, case
from palace_core import compute_diagrams, load_dataset
from palace_core.catalog import installed
from palace_core.data import Clouds
from palace_core.graph_filtrations import NodeFiltration
from palace_core.persistence.graph import Sweeps
from tests.graphs.graph_cases import pack, simplex_tree
from tests.graphs.references import REFERENCES, eigenpairs

SIZES = {"NCI1": 4110, "DD": 1178, "REDDIT-BINARY": 2000, "COX2": 467}
TIMES = (0.1, 1, 10, 100)


def some_graphs(name, count):
    graphs = load_dataset(name).samples
    return graphs[np.random.default_rng(0).permutation(len(graphs))[:count]]


def as_networks(graphs):
    networks = []
    for graph in graphs:
        network = nx.empty_graph(graph.n_nodes)
        network.add_edges_from(graph.edges.tolist())
        for key, values in (("label", graph.node_labels), ("x", graph.node_attributes)):
            if values is not None:
                nx.set_node_attributes(network, dict(enumerate(values.tolist())), key)
        networks.append(network)
    return networks


def transport_curvatures(network):
    """Ollivier-Ricci curvature by POT's network simplex, which is far quicker than a general solver."""
    from ot import emd2

    lengths = dict(nx.all_pairs_shortest_path_length(network, 3))
    balls = {node: [node, *network[node]] for node in network}
    masses = {node: np.array([0.5] + [0.5 / d for _ in range(d)]) for node, d in network.degree}
    return [
        1 - emd2(masses[u], masses[v], np.array([[lengths[a][b] for b in balls[v]] for a in balls[u]], float))
        for u, v in network.edges
    ]


# Where the tests' reference is slower than what a user would write.
PEERS = REFERENCES | {
    "degree": lambda network: dict(network.degree),
    "pagerank": nx.pagerank,
    "node-label": lambda network: nx.get_node_attributes(network, "label"),
}
if find_spec("ot"):
    PEERS["ollivier-ricci"] = transport_curvatures


def values_beside_networkx(spec, graphs):
    filtration, networks = installed().build("filtration", spec), as_networks(graphs)
    values = getattr(
        filtration, f"packed_{'node' if isinstance(filtration, NodeFiltration) else 'edge'}_values"
    )
    peer = "NetworkX"
    if spec == "ollivier-ricci":
        peer += " and POT" if find_spec("ot") else " and SciPy's linprog"
    # A copy of a batch has none of the work that filtrations share.
    return Work(lambda: values(replace(graphs)), {peer: lambda: list(map(PEERS[spec], networks))})


def function_on(name, spec, count):
    return values_beside_networkx(spec, some_graphs(name, count))


def function_on_dense(spec, nodes, count):
    return values_beside_networkx(
        spec, pack([nx.gnp_random_graph(nodes, 0.5, seed) for seed in range(count)])
    )


def function_on_large(spec, nodes):
    return values_beside_networkx(spec, pack([nx.powerlaw_cluster_graph(nodes, 2, 0.3, seed=0)]))


LOCAL = ["degree", "clustering", "core-number", "pagerank", "jaccard", "adamic-adar", "resource-allocation"]
LOCAL += ["forman-ricci"]
GLOBAL = ["heat-kernel:10", "return-probability:4", "eccentricity", "closeness", "betweenness", "eigenvector"]
GLOBAL += ["edge-betweenness"]
for spec in [*LOCAL, *GLOBAL, "ollivier-ricci", "node-label", "label-diffusion:label=1,steps=5"]:
    case(f"graphs: {spec}, NCI1", SIZES["NCI1"], slow=spec == "ollivier-ricci")(
        partial(function_on, "NCI1", spec)
    )
case("graphs: node-attribute, COX2", SIZES["COX2"])(partial(function_on, "COX2", "node-attribute:0,steps=2"))
for spec in LOCAL + GLOBAL:
    case(f"graphs: {spec}, 5 dense graphs of 150 nodes", 5, grows=False)(
        partial(function_on_dense, spec, 150)
    )
    nodes = 50_000 if spec in LOCAL else 1500
    case(f"graphs: {spec}, one graph of {nodes:,} nodes", nodes)(partial(function_on_large, spec))
case("graphs: ollivier-ricci, 5 dense graphs of 50 nodes", 5, grows=False)(
    partial(function_on_dense, "ollivier-ricci", 50)
)
case("graphs: ollivier-ricci, one graph of 1,500 nodes", 1500)(partial(function_on_large, "ollivier-ricci"))


def gudhi_extended(graph, values):
    tree = simplex_tree(graph, values)
    tree.extend_filtration()
    return tree.extended_persistence()


def extended_persistence(graphs):
    values = np.random.default_rng(0).random(graphs.node_offsets[-1])
    each = list(zip(graphs, np.split(values, graphs.node_offsets[1:-1]), strict=True))
    return Work(
        lambda: Sweeps.of_nodes(replace(graphs), values, 1e-9).diagrams("extended"),
        {"GUDHI": lambda: [gudhi_extended(graph, own) for graph, own in each]},
    )


@case("graphs: extended persistence, NCI1", SIZES["NCI1"])
def extended_on_molecules(count):
    return extended_persistence(some_graphs("NCI1", count))


@case("graphs: extended persistence, one graph of 100,000 nodes", 100_000)
def extended_on_large(nodes):
    return extended_persistence(pack([nx.powerlaw_cluster_graph(nodes, 2, 0.3, seed=0)]))


@case("graphs: extended persistence, 20 dense graphs of 150 nodes", 20)
def extended_on_dense(count):
    return extended_persistence(pack([nx.gnp_random_graph(150, 0.5, seed) for seed in range(count)]))


def heat_kernel_diagrams(name, count):
    graphs = some_graphs(name, count)
    networks = as_networks(graphs)

    def peer():
        for graph, network in zip(graphs, networks, strict=True):
            eigenvalues, squares = eigenpairs(network)
            for t in TIMES:
                gudhi_extended(graph, squares @ np.exp(-t * eigenvalues))

    spec = "heat-kernel:t=" + "/".join(map(str, TIMES))
    return Work(lambda: compute_diagrams(graphs, spec, n_jobs=1), {"NetworkX, NumPy and GUDHI": peer})


for name, count in (("NCI1", SIZES["NCI1"]), ("DD", SIZES["DD"]), ("REDDIT-BINARY", 200)):
    title = name if count == SIZES[name] else f"{count} graphs of {name}"
    case(f"graphs: heat-kernel diagrams at four t, {title}", count, slow=name != "NCI1")(
        partial(heat_kernel_diagrams, name)
    )


def channel_gram(spec, batch):
    channel = installed().build("channel", spec)
    described = channel.describe(replace(batch))
    channel.fit(described)
    return channel.gram(described, described)


def weisfeiler_lehman(name, count):
    graphs, peers = some_graphs(name, count), {}
    if find_spec("grakel"):
        from grakel import WeisfeilerLehman, WeisfeilerLehmanOptimalAssignment

        listed = [
            [nx.to_dict_of_lists(network), nx.get_node_attributes(network, "label") or dict(network.degree)]
            for network in as_networks(graphs)
        ]
        peers["GraKeL WL subtree"] = lambda: WeisfeilerLehman(n_iter=4).fit_transform(listed)
        if name == "COX2":  # the same histogram intersection, but it takes many minutes on the larger sets
            peers = {
                "GraKeL WL-OA": lambda: WeisfeilerLehmanOptimalAssignment(n_iter=4).fit_transform(listed)
            }
    return Work(lambda: channel_gram("wl:edge_labels=false", graphs), peers)


for name, count in SIZES.items():
    case(f"graphs: wl Gram matrix, {name}", count, slow=name != "COX2")(partial(weisfeiler_lehman, name))


@case("graphs: graph-geometry Gram matrix, NCI1", SIZES["NCI1"])
def graph_geometry(count):
    return Work(partial(channel_gram, "graph-geometry", some_graphs("NCI1", count)))


@case("clouds: cloud-geometry Gram matrix, 3,000 clouds of 1,000 points", 3000)
def cloud_geometry(count):
    clouds = Clouds.of(list(np.random.default_rng(0).random((count, 1000, 2))))
    return Work(partial(channel_gram, "cloud-geometry", clouds))
