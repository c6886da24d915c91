"""Other libraries' graphs as ours. What is read from a graph depends on that graph alone."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.data import Graph
from palace_core.errors import PalaceError
from palace_plugins.kinds.labels import label_codes
from palace_plugins.kinds.objects import (
    as_array,
    as_floats,
    is_networkx,
    is_pyg,
    is_sparse,
)

PYG_EDGES = ("edge_index", "adj_t", "adj")


def is_graph(sample: Any) -> bool:
    """Whether the object can only be a graph. A dense matrix could be a cloud, and so could a bare `pos`."""
    if is_pyg(sample):
        return sample.pos is None or any(key in sample for key in PYG_EDGES)
    return isinstance(sample, Graph) or is_networkx(sample) or is_sparse(sample)


class Converter:
    """Reads the named data of each graph or, where none is named, the data that its library usually has."""

    def __init__(self, node_label: str, edge_label: str, node_attributes: str) -> None:
        self.node_label, self.edge_label, self.node_attributes = (
            keys.split("+") if keys else [] for keys in (node_label, edge_label, node_attributes)
        )
        self.unread: set[str] = set()

    def graph(self, sample: Any) -> Graph:
        """Our form of the graph, not yet checked."""
        if isinstance(sample, Graph):
            return sample
        if is_networkx(sample):
            return self._from_networkx(sample)
        return self._from_pyg(sample) if is_pyg(sample) else self._from_matrix(sample)

    def advice(self) -> str:
        """What to tell a user whose graphs had `unread` data."""
        return (
            f"the graphs' {', '.join(sorted(self.unread))} went unused. Edges have no weights; labels and "
            "attributes are named as in input='graphs:node_label=KEY,edge_label=KEY,node_attributes=KEY+KEY'"
        )

    def _from_matrix(self, sample: Any) -> Graph:
        matrix: Any = sample if is_sparse(sample) else as_floats(sample, "adjacency entries")
        if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
            raise PalaceError(
                f"an adjacency matrix is square, not of shape {matrix.shape}; "
                "give a list of edges as Graph(n_nodes, edges)"
            )
        if is_sparse(matrix):
            entries = matrix.tocoo()
            weights = entries.data[entries.data != 0]
            edges = np.column_stack([entries.row, entries.col])[entries.data != 0]
        else:
            weights, edges = matrix[matrix != 0], np.argwhere(matrix)
        if not np.isfinite(weights).all():
            raise PalaceError("an adjacency matrix must be finite, with 0 where there is no edge")
        if np.any(weights != weights[:1]):
            self.unread.add("edge weights")
        return Graph(matrix.shape[0], edges)

    def _from_networkx(self, graph: Any) -> Graph:
        nodes = dict(graph.nodes(data=True))
        number = {node: position for position, node in enumerate(nodes)}
        directed, multiple = graph.is_directed(), graph.is_multigraph()
        ends: list[int] = []
        edge_data: list[Any] = []
        # Twice as fast as the edge view. Self-loops go here, so that they need no label.
        for node, neighbours in graph.adjacency():
            start = number[node]
            for neighbour, data in neighbours.items():
                end = number[neighbour]
                if start < end or (directed and start != end):
                    for parallel in data.values() if multiple else (data,):
                        ends += start, end
                        edge_data.append(parallel)
        node_data = list(nodes.values())
        node_labels = _columns(node_data, self.node_label, "label", "node")
        attributes = _columns(node_data, self.node_attributes, "attributes", "node")
        edge_labels = _columns(edge_data, self.edge_label, "label", "edge")
        if node_data and not (node_labels or attributes):
            self.unread.update(f"node data {key!r}" for key in node_data[0])
        if edge_data and not edge_labels:
            self.unread.update(f"edge data {key!r}" for key in edge_data[0])
        edges = np.array(ends, dtype=np.int64).reshape(-1, 2)
        return Graph(len(nodes), edges, _joint(node_labels), _joint(edge_labels), _side_by_side(attributes))

    def _from_pyg(self, data: Any) -> Graph:
        fields = data.to_dict()
        if "edge_index" not in fields and any(key in fields for key in PYG_EDGES):
            raise PalaceError("its edges must be in `edge_index`; leave out the ToSparseTensor transform")
        edges = as_array(fields.get("edge_index", ()), "edges").T
        node_labels, attributes, edge_labels = (
            [as_array(_field(fields, key), f"values of {key!r}") for key in keys]
            for keys in (self.node_label, self.node_attributes, self.edge_label)
        )
        if "x" in fields and "x" not in self.node_label + self.node_attributes:
            x = as_array(fields["x"], "values of 'x'")
            columns = node_labels if _holds_categories(x) else attributes
            if not columns:
                columns.append(x)
        if "edge_attr" in fields and not edge_labels and edges.size:
            edge_attr = as_array(fields["edge_attr"], "values of 'edge_attr'")
            if _holds_categories(edge_attr):
                edge_labels.append(edge_attr)
            else:
                self.unread.add("real-valued edge_attr")
        if "edge_weight" in fields:
            self.unread.add("edge weights")
        return Graph(
            data.num_nodes or 0,
            edges,
            _joint([_categories(column) for column in node_labels]),
            _joint([_categories(column) for column in edge_labels]),
            _side_by_side(attributes),
        )


def _columns(records: Sequence[Mapping[str, Any]], keys: list[str], usual: str, owner: str) -> list[Any]:
    """The values of every node or edge under each key."""
    keys = keys or [usual] * any(usual in record for record in records)
    try:
        return [[record[key] for record in records] for key in keys]
    except KeyError as error:
        lacking = sum(error.args[0] not in record for record in records)
        raise PalaceError(f"{lacking} of its {len(records)} {owner}s have no {error}") from None


def _field(fields: Mapping[str, Any], key: str) -> Any:
    if key not in fields:
        raise PalaceError(f"it has no {key!r}, only {', '.join(map(repr, fields))}")
    return fields[key]


def _holds_categories(values: Array) -> bool:
    if values.dtype.kind != "f":
        return True
    return values.ndim == 2 and values.shape[1] > 1 and bool(((values == 0) | (values == 1)).all())


def _categories(values: Array) -> Ints:
    """A code a row. That of a one-hot row is the position of its 1."""
    if values.ndim != 2 or values.shape[1] < 2:
        return label_codes(values)
    codes = values.argmax(axis=1)
    others = ((values != 0).sum(axis=1) != 1) | (values.max(axis=1) != 1)
    if others.any():
        codes[others] = label_codes(values[others])
    return codes


def _joint(columns: list[Any]) -> Any:
    """One label from several."""
    if len(columns) > 1:
        return list(zip(*columns, strict=True))
    return columns[0] if columns else None


def _side_by_side(columns: list[Any]) -> Floats | None:
    return np.column_stack([as_floats(column, "node attributes") for column in columns]) if columns else None
