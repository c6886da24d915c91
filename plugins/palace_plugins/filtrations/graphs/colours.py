"""Weisfeiler-Lehman colours: odd 64-bit hashes that depend on a node's surroundings alone."""

import numpy as np

from palace_core.arrays import Ints
from palace_core.bits import scrambled
from palace_core.compiled import compiled
from palace_core.data import Graphs


def colours(graphs: Graphs, rounds: int, edge_labels: bool = True) -> Ints:
    """(rounds + 1, nodes). Row 0 stands for the label, or the degree where there are no labels."""
    table = np.empty((rounds + 1, graphs.node_offsets[-1]), dtype=np.int64)
    table[0] = graphs.degrees() if graphs.node_labels is None else graphs.node_labels
    bonds = np.zeros(len(graphs.edges), dtype=np.int64)
    if edge_labels and graphs.edge_labels is not None:
        bonds[:] = graphs.edge_labels
    _refine(*graphs.adjacency(), bonds, table)
    return table


@compiled
def _refine(starts: Ints, neighbours: Ints, edges: Ints, bonds: Ints, table: Ints) -> None:
    for node in range(table.shape[1]):
        table[0, node] = scrambled(table[0, node]) | 1
    for done in range(len(table) - 1):
        for node in range(table.shape[1]):
            colour = scrambled(table[done, node])
            for slot in range(starts[node], starts[node + 1]):
                colour += scrambled(table[done, neighbours[slot]] * 3 + scrambled(bonds[edges[slot]]))
            table[done + 1, node] = colour | 1
