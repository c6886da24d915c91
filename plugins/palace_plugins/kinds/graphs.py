"""Graphs: checking them, and packing them."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import SampleKind
from palace_core.data import Graph, Graphs, offsets_of
from palace_core.errors import PalaceError, PalaceWarning, SampleError
from palace_plugins.kinds.graph_objects import Converter, is_graph
from palace_plugins.kinds.labels import label_codes
from palace_plugins.kinds.objects import as_array, as_floats, converted, require_finite


class GraphKind(SampleKind):
    """Graphs: ours, NetworkX's, PyTorch Geometric's, or adjacency matrices.

    The options name the data to read from NetworkX and PyTorch Geometric graphs, several joined by `+`.
    """

    name = "graphs"
    baseline = "graph-geometry"

    node_label: str = ""
    edge_label: str = ""
    node_attributes: str = ""

    def recognises(self, samples: Sequence[Any]) -> bool:
        return is_graph(next(iter(samples), None))

    def pack(self, samples: Sequence[Any]) -> Graphs:
        converter = Converter(self.node_label, self.edge_label, self.node_attributes)
        graphs = converted(lambda sample: _checked(converter.graph(sample)), samples)
        node_offsets = offsets_of([graph.n_nodes for graph in graphs])
        first_nodes = np.repeat(node_offsets[:-1], [len(graph.edges) for graph in graphs])
        batch = Graphs.simplified(
            node_offsets,
            np.concatenate([graph.edges for graph in graphs]) + first_nodes[:, None],
            _joined({i: graph.node_labels for i, graph in enumerate(graphs)}, "node labels"),
            _joined({i: g.edge_labels for i, g in enumerate(graphs) if len(g.edges)}, "edge labels"),
            _joined({i: graph.node_attributes for i, graph in enumerate(graphs)}, "node attributes"),
        )
        if converter.unread:
            warnings.warn(converter.advice(), PalaceWarning, stacklevel=2)
        return batch

    def signature(self, batch: Graphs) -> dict[str, Any]:
        attributes = 0 if batch.node_attributes is None else batch.node_attributes.shape[1]
        facts = {"node labels": batch.node_labels is not None, "node attributes": attributes}
        # Graphs without edges suit a model with edge labels and one without.
        return facts | {"edge labels": batch.edge_labels is not None} if len(batch.edges) else facts


def _checked(graph: Graph) -> Graph:
    """The graph with arrays of the packed types, which may share the user's memory."""
    if not isinstance(graph.n_nodes, int | np.integer):
        raise PalaceError(f"n_nodes must be an integer, not {graph.n_nodes!r}")
    if graph.n_nodes < 1:
        raise PalaceError("it has no nodes")
    edges = _edges(graph.edges, graph.n_nodes)
    return Graph(
        int(graph.n_nodes),
        edges,
        _labels(graph.node_labels, graph.n_nodes, "node"),
        _labels(graph.edge_labels, len(edges), "edge"),
        _attributes(graph.node_attributes, graph.n_nodes),
    )


def _edges(pairs: Any, n_nodes: int) -> Ints:
    edges = as_array(pairs, "edges")
    if edges.size == 0:
        return np.empty((0, 2), dtype=np.int64)
    if edges.ndim != 2 or edges.shape[1] != 2:
        raise PalaceError(f"edges have shape (edges, 2), not {edges.shape}")
    if edges.dtype.kind not in "iu":
        edges = as_floats(edges, "edges")
        if np.any(edges != np.floor(edges)):
            raise PalaceError("edges must be pairs of whole node numbers")
    if edges.min() < 0 or edges.max() >= n_nodes:
        stray = edges[(edges < 0) | (edges >= n_nodes)][0]
        raise PalaceError(f"an edge names node {stray}, and the nodes are 0 to {n_nodes - 1}")
    return edges.astype(np.int64, copy=False)


def _labels(labels: Any, count: int, owner: str) -> Ints | None:
    if labels is None:
        return None
    codes = label_codes(labels)
    if len(codes) != count:
        raise PalaceError(f"it has {count} {owner}s and {len(codes)} {owner} labels")
    return codes


def _attributes(rows: Any, n_nodes: int) -> Floats | None:
    if rows is None:
        return None
    table = as_floats(rows, "node attributes")
    if table.ndim not in (1, 2) or len(table) != n_nodes:
        raise PalaceError(f"it has {n_nodes} nodes and node attributes of shape {table.shape}")
    table = table[:, None] if table.ndim == 1 else table
    require_finite(table, "node attributes")
    return table if table.size else None


def _joined(columns: dict[int, Array | None], what: str) -> Array | None:
    """One column of all the samples, which must agree on whether there is one and on its width."""

    def amount(column: Array | None) -> str:
        if column is None:
            return f"no {what}"
        return what if column.ndim == 1 else f"{column.shape[1]} {what}"

    expected = amount(next(iter(columns.values()), None))
    for index, column in columns.items():
        if amount(column) != expected:
            raise SampleError(index, f"it has {amount(column)}, and the samples before it have {expected}")
    present = [column for column in columns.values() if column is not None]
    return np.ascontiguousarray(np.concatenate(present)) if present else None
