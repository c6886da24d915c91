"""Each node and edge function by NetworkX or from its definition, for the tests and the benchmarks."""

import networkx as nx
import numpy as np
from scipy.optimize import linprog


def eigenpairs(network):
    """The normalised Laplacian's eigenvalues, and its eigenvectors squared."""
    laplacian = nx.normalized_laplacian_matrix(network, range(len(network))).toarray()
    eigenvalues, vectors = np.linalg.eigh(laplacian)
    return eigenvalues, vectors**2


def heat_kernel(network, t):
    eigenvalues, squares = eigenpairs(network)
    return squares @ np.exp(-t * eigenvalues)


def lazy_walk(network, steps):
    moves = nx.to_numpy_array(network, range(len(network)))
    moves += np.diag(moves.sum(axis=1) == 0)
    return np.linalg.matrix_power((np.eye(len(moves)) + moves / moves.sum(axis=1)[:, None]) / 2, steps)


def by_component(function):
    def values(network):
        parts = (network.subgraph(nodes) for nodes in nx.connected_components(network))
        return {node: value for part in parts for node, value in function(part, len(network)).items()}

    return values


def eigenvector(component, n_nodes):
    vector = np.linalg.eigh(nx.to_numpy_array(component))[1][:, -1]
    return dict(zip(component, abs(vector) * np.sqrt(len(component) / n_nodes), strict=True))


def link_scores(function):
    return lambda network: {(u, v): score for u, v, score in function(network, network.edges)}


def ollivier_ricci(network):
    """One linear programme for each edge."""
    lengths = dict(nx.all_pairs_shortest_path_length(network, 3))
    curvatures = {}
    for edge in network.edges:
        sources, targets = ([end, *network[end]] for end in edge)
        masses = [[0.5] + [0.5 / network.degree(end)] * network.degree(end) for end in edge]
        costs = [lengths[source][target] for source in sources for target in targets]
        rows, columns = len(sources), len(targets)
        totals = np.vstack([np.repeat(np.eye(rows), columns, axis=1), np.tile(np.eye(columns), rows)])
        curvatures[edge] = 1 - linprog(costs, A_eq=totals, b_eq=masses[0] + masses[1]).fun
    return curvatures


def forman_ricci(g):
    return {(u, v): 4 - g.degree(u) - g.degree(v) + 3 * len(g[u].keys() & g[v].keys()) for u, v in g.edges}


def column(network, key):
    return np.array([network.nodes[node][key] for node in range(len(network))])


def degrees(network):
    return np.array([network.degree(node) for node in range(len(network))])


STRUCTURAL = {
    "degree": nx.degree,
    "degree:log=true": lambda g: np.log(1 + degrees(g)),
    "label-diffusion:degree=2": lambda g: lazy_walk(g, 3) @ (degrees(g) == 2),
    "betweenness": nx.betweenness_centrality,
    "closeness": nx.closeness_centrality,
    "eccentricity": by_component(lambda component, _: nx.eccentricity(component)),
    "eigenvector": by_component(eigenvector),
    "pagerank": lambda g: nx.pagerank(g, tol=1e-15, max_iter=1000),
    "clustering": nx.clustering,
    "core-number": nx.core_number,
    **{f"heat-kernel:{t}": lambda g, t=t: heat_kernel(g, t) for t in (0.1, 1, 10, 100, 10_000)},
    **{f"return-probability:{n}": lambda g, n=n: lazy_walk(g, n).diagonal() for n in (0, 1, 4, 7, 200)},
    "jaccard": link_scores(nx.jaccard_coefficient),
    "adamic-adar": link_scores(nx.adamic_adar_index),
    "resource-allocation": link_scores(nx.resource_allocation_index),
    "edge-betweenness": nx.edge_betweenness_centrality,
    "forman-ricci": forman_ricci,
    "ollivier-ricci": ollivier_ricci,
}
REFERENCES = STRUCTURAL | {
    "node-label": lambda g: column(g, "label"),
    "label-diffusion:label=1,steps=5": lambda g: lazy_walk(g, 5) @ (column(g, "label") == 1),
    "label-diffusion:label=1,degree=2": lambda g: (
        lazy_walk(g, 3) @ ((column(g, "label") == 1) & (degrees(g) == 2))
    ),
    "node-attribute:1": lambda g: column(g, "x")[:, 1],
    "node-attribute:0,steps=2": lambda g: lazy_walk(g, 2) @ column(g, "x")[:, 0],
}
