"""Eigenvector centrality, a component at a time."""

import math

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Graphs, offsets_of
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs.paths import AllPairs

RESIDUAL = 1e-14


class Eigenvector(AllPairs, NodeFiltration):
    """Eigenvector centrality. Each component has its own, whose squares add up to its share of the nodes."""

    name = "eigenvector"

    def packed_node_values(self, graphs: Graphs) -> Floats:
        from scipy.sparse import csr_matrix
        from scipy.sparse.csgraph import connected_components

        starts, neighbours, _ = graphs.adjacency()
        nodes, count = np.diff(graphs.node_offsets), len(starts) - 1
        matrix = csr_matrix((np.ones(len(neighbours)), neighbours, starts), shape=(count, count))
        components = connected_components(matrix, directed=False)[1]
        members, sizes = np.argsort(components, kind="stable"), np.bincount(components)
        vectors = _leading_vectors(starts, neighbours, members, offsets_of(sizes))
        return np.abs(vectors) * np.sqrt(sizes[components] / np.repeat(nodes, nodes))


@compiled
def _leading_vectors(starts: Ints, neighbours: Ints, members: Ints, offsets: Ints) -> Floats:
    """Each component's unit eigenvector of the largest eigenvalue.

    Conjugate gradients climb the Rayleigh quotient. They start from a constant vector, so that nodes which
    are alike stay equal even where the two largest eigenvalues nearly agree.
    """
    vector, image = np.zeros(len(members)), np.zeros(len(members))
    direction, residual = np.zeros(len(members)), np.zeros(len(members))
    for component in range(len(offsets) - 1):
        nodes = members[offsets[component] : offsets[component + 1]]
        for node in nodes:
            vector[node] = 1 / math.sqrt(len(nodes))
        last_norm = np.inf
        for _ in range(1000 + 20 * len(nodes)):
            length = 0.0
            for node in nodes:
                length += vector[node] ** 2
            quotient = _multiply(starts, neighbours, nodes, vector, image) / length
            norm, overlap, along = 0.0, 0.0, 0.0
            for node in nodes:
                slope = image[node] - quotient * vector[node]
                norm += slope * slope
                overlap += slope * residual[node]
                along += direction[node] * vector[node]
                residual[node] = slope
            if norm <= (RESIDUAL * quotient) ** 2 * math.sqrt(len(nodes)):
                break
            memory, last_norm = max((norm - overlap) / last_norm, 0.0), norm
            size, rise = 0.0, 0.0
            for node in nodes:
                direction[node] = residual[node] + memory * (direction[node] - along * vector[node])
                size += direction[node] ** 2
                rise += direction[node] * residual[node]
            curvature = _multiply(starts, neighbours, nodes, direction, image) / size
            # The best turn in the plane of the vector and the direction.
            angle = math.atan2(2 * rise / math.sqrt(size), quotient - curvature) / 2
            kept, added = math.cos(angle) / math.sqrt(length), math.sin(angle) / math.sqrt(size)
            for node in nodes:
                vector[node] = kept * vector[node] + added * direction[node]
    return vector


@compiled
def _multiply(starts: Ints, neighbours: Ints, nodes: Ints, vector: Floats, image: Floats) -> float:
    """Set `image` to the adjacency matrix times `vector` on these nodes, and return their inner product."""
    product = 0.0
    for node in nodes:
        total = 0.0
        for slot in range(starts[node], starts[node + 1]):
            total += vector[neighbours[slot]]
        image[node] = total
        product += total * vector[node]
    return product
