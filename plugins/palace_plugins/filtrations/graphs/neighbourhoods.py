"""Functions of degrees and triangles."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Graphs
from palace_core.graph_filtrations import EdgeFiltration, NodeFiltration
from palace_core.sorting import counting_order


class Degree(NodeFiltration):
    """The number of neighbours; with `log`, ln(1 + that), so that hubs do not dwarf the rest."""

    name = "degree"
    releases_gil = True

    log: bool = False

    def packed_node_values(self, graphs: Graphs) -> Floats | Ints:
        return np.log1p(graphs.degrees()) if self.log else graphs.degrees()


class Clustering(NodeFiltration):
    """The share of pairs of neighbours that are joined."""

    name = "clustering"
    releases_gil = True

    def packed_node_values(self, graphs: Graphs) -> Floats:
        degrees = graphs.degrees()
        joined = np.bincount(graphs.links().ravel(), np.repeat(_triangles(graphs), 2), len(degrees))
        return joined / np.maximum(degrees * (degrees - 1), 1)


class CoreNumber(NodeFiltration):
    """The largest k such that the node lies in a subgraph whose degrees are all at least k."""

    name = "core-number"
    releases_gil = True

    def packed_node_values(self, graphs: Graphs) -> Ints:
        starts, neighbours, _ = graphs.adjacency()
        degrees = np.diff(starts)
        order = counting_order(degrees, int(degrees.max(initial=0)) + 1)
        firsts = np.searchsorted(degrees[order], np.arange(degrees.max(initial=0) + 1))
        return _peeled(starts, neighbours, degrees, order, firsts)


class Jaccard(EdgeFiltration):
    """The common neighbours of an edge's nodes, as a share of the neighbours of either."""

    name = "jaccard"
    releases_gil = True

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        return _triangles(graphs) / (_end_degrees(graphs) - _triangles(graphs))


class AdamicAdar(EdgeFiltration):
    """The sum of 1 / ln(degree) over the common neighbours of an edge's nodes."""

    name = "adamic-adar"
    releases_gil = True

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        return _over_common_neighbours(*graphs.adjacency(), 1 / np.log(np.maximum(graphs.degrees(), 2)))


class ResourceAllocation(EdgeFiltration):
    """The sum of 1 / degree over the common neighbours of an edge's nodes."""

    name = "resource-allocation"
    releases_gil = True

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        return _over_common_neighbours(*graphs.adjacency(), 1 / np.maximum(graphs.degrees(), 1))


class FormanRicci(EdgeFiltration):
    """Forman-Ricci curvature: 4 - the degrees of an edge's nodes + 3 × its triangles."""

    name = "forman-ricci"
    releases_gil = True

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        return 4 - _end_degrees(graphs) + 3 * _triangles(graphs)


def _end_degrees(graphs: Graphs) -> Ints:
    first, second = graphs.degrees()[graphs.links()].T
    return first + second


def _triangles(graphs: Graphs) -> Floats:
    ones = np.ones(graphs.node_offsets[-1])
    return graphs.shared("triangles", lambda: _over_common_neighbours(*graphs.adjacency(), ones))


@compiled
def _over_common_neighbours(starts: Ints, neighbours: Ints, edges: Ints, weights: Floats) -> Floats:
    """For each edge, the total weight of its common neighbours, found from the end of lower degree."""
    sums, marked = np.zeros(len(edges) // 2), np.zeros(len(weights))
    for node in range(len(weights)):
        first, last = starts[node], starts[node + 1]
        for slot in range(first, last):
            marked[neighbours[slot]] = weights[neighbours[slot]]
        for slot in range(first, last):
            other = neighbours[slot]
            excess = last - first - (starts[other + 1] - starts[other])
            if excess > 0 or (excess == 0 and other < node):
                total = 0.0
                for far in range(starts[other], starts[other + 1]):
                    total += marked[neighbours[far]]
                sums[edges[slot]] = total
        for slot in range(first, last):
            marked[neighbours[slot]] = 0.0
    return sums


@compiled
def _peeled(starts: Ints, neighbours: Ints, degrees: Ints, order: Ints, firsts: Ints) -> Ints:
    """Remove the node of least degree again and again, which turns `degrees` into core numbers.

    `order` stays sorted by the remaining degree, and `firsts` says where each degree starts in it.
    """
    places = np.empty(len(order), np.int64)
    for place in range(len(order)):
        places[order[place]] = place
    for place in range(len(order)):
        node = order[place]
        for slot in range(starts[node], starts[node + 1]):
            other = neighbours[slot]
            degree = degrees[other]
            if degree > degrees[node]:
                front = order[firsts[degree]]
                order[places[other]], order[firsts[degree]] = front, other
                places[front], places[other] = places[other], firsts[degree]
                firsts[degree] += 1
                degrees[other] -= 1
    return degrees
