"""Refusing, before any work, a graph on which a function would take many minutes."""

import numpy as np

from palace_core.contracts import Filtration
from palace_core.data import Graphs
from palace_core.errors import SampleError

MAX_NODES_TIMES_EDGES = 1e11


def refuse_huge(filtration: Filtration, graphs: Graphs) -> None:
    """For functions that may visit every edge from every node."""
    nodes, edges = np.diff(graphs.node_offsets), np.diff(graphs.edge_offsets)
    for index in np.flatnonzero(nodes * edges > MAX_NODES_TIMES_EDGES).tolist():
        raise SampleError(
            index,
            f"{nodes[index]:,} nodes and {edges[index]:,} edges are too many for {filtration.name!r}, whose "
            f"limit on their product is {MAX_NODES_TIMES_EDGES:.0e}; use a local filtration, such as "
            "degree, core-number, pagerank or return-probability:steps=4",
        )
