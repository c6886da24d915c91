"""Node functions from what the nodes carry: labels and attributes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import Filtration
from palace_core.data import Graphs
from palace_core.errors import PalaceError
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs.walks import require_steps, smoothed
from palace_plugins.kinds.labels import label_codes


class NodeLabel(NodeFiltration):
    """The node's label, read as a number."""

    name = "node-label"
    releases_gil = True
    tolerance = 0.0

    def check(self, batch: Graphs) -> None:
        self.packed_node_values(batch)

    def packed_node_values(self, graphs: Graphs) -> Ints:
        return _needed(self, graphs.node_labels, "labels")


class LabelDiffusion(NodeFiltration):
    """The indicator of a node label, degree or both, smoothed by a lazy random walk.

    Without `label` or `degree` it stands for the `count` most frequent of what `by` names. Graphs without
    labels have their degrees as pairs.
    """

    name = "label-diffusion"
    releases_gil = True

    label: int | str | None = None
    degree: int | None = None
    steps: int = 3
    count: int = 8
    by: Literal["label", "degree", "pair"] = "label"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_steps(self, self.steps)
        self.require("degree", self.degree is None or self.degree >= 0, "at least 0")
        self.require("count", self.count >= 1, "at least 1")
        self.require("by", self.by in ("label", "degree", "pair"), "label, degree or pair")

    def check(self, batch: Graphs) -> None:
        if self.label is not None or (self.degree is None and self.by == "label"):
            _needed(self, batch.node_labels, "labels")

    def expand(self, training: Graphs) -> Sequence[Filtration]:
        if self.label is not None or self.degree is not None:
            return [self]
        self.check(training)
        columns = {}
        if self.by != "degree" and training.node_labels is not None:
            columns["label"] = training.node_labels
        if self.by != "label":
            columns["degree"] = training.degrees()
        member = self.fresh(count=type(self).count, by=type(self).by)
        rows = _commonest(list(columns.values()), self.count)
        return [member.fresh(**dict(zip(columns, row, strict=True))) for row in rows]

    def packed_node_values(self, graphs: Graphs) -> Floats:
        self.check(graphs)
        self.require("label", self.label is not None or self.degree is not None, "given, outside training")
        marked = np.ones(graphs.node_offsets[-1], dtype=bool)
        if self.label is not None:
            marked &= graphs.node_labels == label_codes([self.label])[0]
        if self.degree is not None:
            marked &= graphs.degrees() == self.degree
        return smoothed(graphs, marked, self.steps)


class NodeAttribute(NodeFiltration):
    """A column of the node attributes, smoothed by `steps` of a lazy random walk; without `index`, each."""

    name = "node-attribute"
    releases_gil = True
    # Measurements such as times or map coordinates differ only in their last digits.
    tolerance = 1e-13

    index: int | None = None
    steps: int = 0
    count: int = 32

    def __post_init__(self) -> None:
        super().__post_init__()
        require_steps(self, self.steps)
        self.require("index", self.index is None or self.index >= 0, "at least 0")
        self.require("count", self.count >= 1, "at least 1")

    def check(self, batch: Graphs) -> None:
        width = _needed(self, batch.node_attributes, "attributes").shape[1]
        self.require("index", (self.index or 0) < width, f"below {width}, the number of node attributes")

    def expand(self, training: Graphs) -> Sequence[Filtration]:
        if self.index is not None:
            return [self]
        attributes = _needed(self, training.node_attributes, "attributes")
        varying = np.flatnonzero((attributes != attributes[:1]).any(axis=0)).tolist() or [0]
        return [self.fresh(index=index, count=type(self).count) for index in varying[: self.count]]

    def packed_node_values(self, graphs: Graphs) -> Floats:
        self.check(graphs)
        self.require("index", self.index is not None, "given, outside training")
        column = _needed(self, graphs.node_attributes, "attributes")[:, self.index]
        return smoothed(graphs, column, self.steps)


def _commonest(columns: list[Ints], count: int) -> list[list[int]]:
    """The most frequent rows of these columns, the smaller first on a tie."""
    values = [np.unique(column) for column in columns]
    shape = [len(distinct) for distinct in values]
    keys = np.ravel_multi_index(tuple(map(np.searchsorted, values, columns)), shape)
    keys, counts = np.unique(keys, return_counts=True)
    codes = np.unravel_index(keys[np.argsort(-counts, kind="stable")[:count]], shape)
    return np.column_stack(list(map(np.take, values, codes))).tolist()


def _needed(filtration: Filtration, values: Array | None, what: str) -> Array:
    if values is None:
        raise PalaceError(
            f"filtration {filtration.name!r} needs node {what}, and these graphs have none; "
            "use one that needs only the edges, such as degree or heat-kernel"
        )
    return values
