"""Simple undirected graphs, alone and packed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.data.batch import Batch, gather, offsets_of
from palace_core.sorting import counting_order


@dataclass(eq=False)
class Graph:
    """A graph on the nodes 0 to `n_nodes` - 1. Labels are categories; attributes are rows of numbers."""

    n_nodes: int
    edges: Ints
    node_labels: Array | None = None
    edge_labels: Array | None = None
    node_attributes: Floats | None = None

    def degrees(self) -> Ints:
        return np.bincount(np.asarray(self.edges, dtype=np.int64).ravel(), minlength=self.n_nodes)


@dataclass(eq=False, repr=False)
class Graphs(Batch):
    """Graphs end to end. `edges` is (edges, 2) int64 in each graph's own numbering: u < v, sorted, unique.

    Labels are int64, one a node or edge; `node_attributes` is (nodes, attributes) float64.
    """

    node_offsets: Ints
    edge_offsets: Ints
    edges: Ints
    node_labels: Ints | None = None
    edge_labels: Ints | None = None
    node_attributes: Floats | None = None

    kind = "graphs"

    @classmethod
    def simplified(
        cls,
        node_offsets: Ints,
        links: Ints,
        node_labels: Ints | None = None,
        link_labels: Ints | None = None,
        node_attributes: Floats | None = None,
    ) -> Self:
        """Pack `links` between nodes numbered across all graphs, dropping self-loops and repeats.

        An edge listed with several labels keeps the smallest, whatever the order of the list.
        """
        low, high = np.minimum(links[:, 0], links[:, 1]), np.maximum(links[:, 0], links[:, 1])
        keys = low * node_offsets[-1] + high
        order = np.argsort(keys, kind="stable") if link_labels is None else np.lexsort((link_labels, keys))
        order = order[(np.diff(keys[order], prepend=-1) != 0) & (low != high)[order]]
        edge_offsets = np.searchsorted(low[order], node_offsets)
        first_nodes = np.repeat(node_offsets[:-1], np.diff(edge_offsets))
        edges = np.column_stack([low[order] - first_nodes, high[order] - first_nodes])
        return cls(node_offsets, edge_offsets, edges, node_labels, _at(link_labels, order), node_attributes)

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def sample(self, index: int) -> Graph:
        nodes = slice(*self.node_offsets[index : index + 2])
        edges = slice(*self.edge_offsets[index : index + 2])
        return Graph(
            int(nodes.stop - nodes.start),
            self.edges[edges],
            _at(self.node_labels, nodes),
            _at(self.edge_labels, edges),
            _at(self.node_attributes, nodes),
        )

    def take(self, rows: Ints) -> Self:
        nodes, node_offsets = gather(self.node_offsets, rows)
        edges, edge_offsets = gather(self.edge_offsets, rows)
        return type(self)(
            node_offsets,
            edge_offsets,
            self.edges.take(edges, axis=0),
            _at(self.node_labels, nodes),
            _at(self.edge_labels, edges),
            _at(self.node_attributes, nodes),
        )

    def sizes(self) -> Ints:
        return np.diff(self.node_offsets + self.edge_offsets)

    def links(self) -> Ints:
        """The edges, with nodes numbered across all graphs. Callers share the array."""

        def build() -> Ints:
            first_nodes = np.repeat(self.node_offsets[:-1], np.diff(self.edge_offsets))
            return np.add(self.edges, first_nodes[:, None], order="C")

        return self.shared("links", build)

    def degrees(self) -> Ints:
        return np.bincount(self.links().ravel(), minlength=self.node_offsets[-1])

    def adjacency(self) -> tuple[Ints, Ints, Ints]:
        """Neighbour lists across all graphs: each node's offset, the sorted neighbours, and their edges."""

        def build() -> tuple[Ints, Ints, Ints]:
            ends = self.links().ravel()
            order = counting_order(ends, int(self.node_offsets[-1]))
            return offsets_of(self.degrees()), ends.take(order ^ 1), order >> 1

        return self.shared("adjacency", build)


def _at(values: Array | None, index: Ints | slice) -> Array | None:
    return None if values is None else values[index]
