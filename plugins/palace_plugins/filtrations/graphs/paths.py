"""Functions of shortest paths. Nodes in different components do not see each other."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.bits import ones_in
from palace_core.compiled import compiled
from palace_core.data import Graphs
from palace_core.graph_filtrations import EdgeFiltration, GraphFiltration, NodeFiltration
from palace_plugins.filtrations.graphs.limits import refuse_huge


class AllPairs(GraphFiltration):
    """A function that may pass over all the edges once for every node."""

    releases_gil = True

    def check(self, batch: Graphs) -> None:
        refuse_huge(self, batch)


class Eccentricity(AllPairs, NodeFiltration):
    """The distance to the farthest node of the same component."""

    name = "eccentricity"

    def packed_node_values(self, graphs: Graphs) -> Ints:
        return _distances(graphs)[0]


class Closeness(AllPairs, NodeFiltration):
    """Closeness centrality within the component, times the share of the other nodes that lie in it."""

    name = "closeness"

    def packed_node_values(self, graphs: Graphs) -> Floats:
        _, reached, total = _distances(graphs)
        nodes = np.diff(graphs.node_offsets)
        return reached**2 / np.maximum(total * np.repeat(nodes - 1, nodes), 1)


class Betweenness(AllPairs, NodeFiltration):
    """The share of shortest paths between other nodes that pass through the node."""

    name = "betweenness"

    def packed_node_values(self, graphs: Graphs) -> Floats:
        nodes = np.diff(graphs.node_offsets)
        return _traffic(graphs)[0] / np.repeat(np.maximum((nodes - 1) * (nodes - 2), 1), nodes)


class EdgeBetweenness(AllPairs, EdgeFiltration):
    """The share of shortest paths that use the edge."""

    name = "edge-betweenness"

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        nodes = np.diff(graphs.node_offsets)
        return _traffic(graphs)[1] / np.repeat(nodes * (nodes - 1), np.diff(graphs.edge_offsets))


def _distances(graphs: Graphs) -> tuple[Ints, Ints, Ints]:
    starts, neighbours, _ = graphs.adjacency()
    return graphs.shared("distances", lambda: _search(starts, neighbours, graphs.node_offsets))


def _traffic(graphs: Graphs) -> tuple[Floats, Floats]:
    return graphs.shared("traffic", lambda: _brandes(*graphs.adjacency()))


@compiled
def _search(starts: Ints, neighbours: Ints, offsets: Ints) -> tuple[Ints, Ints, Ints]:
    """Each node's largest distance, the number of other nodes that it reaches, and their total distance.

    64 breadth-first searches run at once, one in each bit of a word.
    """
    count = len(starts) - 1
    farthest, reached, total = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    seen, leaving, arriving = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    frontier, following = np.zeros(count, np.int64), np.zeros(count + 1, np.int64)
    for graph in range(len(offsets) - 1):
        for block in range(offsets[graph], offsets[graph + 1], 64):
            for node in range(offsets[graph], offsets[graph + 1]):
                seen[node] = 0
            size = min(64, offsets[graph + 1] - block)
            for bit in range(size):
                frontier[bit] = block + bit
                seen[block + bit] = leaving[block + bit] = 1 << bit
            distance = 0
            while size:
                distance += 1
                found = 0
                for place in range(size):
                    node = frontier[place]
                    for slot in range(starts[node], starts[node + 1]):
                        other = neighbours[slot]
                        fresh = leaving[node] & ~seen[other]
                        following[found] = other
                        found += (fresh != 0) & (arriving[other] == 0)
                        arriving[other] |= fresh
                for place in range(found):
                    node = frontier[place] = following[place]
                    searches = ones_in(arriving[node])
                    farthest[node] = max(farthest[node], distance)
                    reached[node] += searches
                    total[node] += searches * distance
                    seen[node] |= arriving[node]
                    leaving[node], arriving[node] = arriving[node], 0
                size = found
    return farthest, reached, total


@compiled
def _brandes(starts: Ints, neighbours: Ints, edges: Ints) -> tuple[Floats, Floats]:
    """How many shortest paths pass each node and each edge, over ordered pairs, by Brandes's algorithm."""
    count = len(starts) - 1
    through_nodes, through_edges = np.zeros(count), np.zeros(len(edges) // 2)
    paths, onward = np.zeros(count), np.zeros(count)
    depths, queue = np.zeros(count, np.int64), np.zeros(count + 1, np.int64)
    tails, slots = np.zeros(len(edges) + 1, np.int64), np.zeros(len(edges) + 1, np.int64)
    for source in range(count):
        queue[0], depths[source], paths[source] = source, 1, 1.0
        done, found, n_arcs = 0, 1, 0
        while done < found:
            node = queue[done]
            done += 1
            deeper = depths[node] + 1
            # Written without branches, which the processor could not predict.
            for slot in range(starts[node], starts[node + 1]):
                other = neighbours[slot]
                is_new = depths[other] == 0
                queue[found] = other
                found += is_new
                depths[other] += is_new * deeper
                tails[n_arcs], slots[n_arcs] = node, slot
                n_arcs += depths[other] == deeper
        for arc in range(n_arcs):
            paths[neighbours[slots[arc]]] += paths[tails[arc]]
        for arc in range(n_arcs - 1, -1, -1):
            node, other = tails[arc], neighbours[slots[arc]]
            share = paths[node] / paths[other] * (1 + onward[other])
            onward[node] += share
            through_edges[edges[slots[arc]]] += share
        onward[source] = 0.0
        for place in range(found):
            node = queue[place]
            through_nodes[node] += onward[node]
            depths[node], paths[node], onward[node] = 0, 0.0, 0.0
    return through_nodes, through_edges
