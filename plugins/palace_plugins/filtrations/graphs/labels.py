"""Node functions from what the nodes carry: labels and attributes."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import Filtration
from palace_core.data import Graphs
from palace_core.errors import PalaceError
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs.walks import require_steps, smoothed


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
    """A node label's indicator, smoothed by a lazy random walk; without `label`, each frequent label's."""

    name = "label-diffusion"
    releases_gil = True

    label: int | None = None
    steps: int = 3
    count: int = 8

    def __post_init__(self) -> None:
        super().__post_init__()
        require_steps(self, self.steps)
        self.require("count", self.count >= 1, "at least 1")

    def check(self, batch: Graphs) -> None:
        _needed(self, batch.node_labels, "labels")

    def expand(self, training: Graphs) -> Sequence[Filtration]:
        if self.label is not None:
            return [self]
        labels, counts = np.unique(_needed(self, training.node_labels, "labels"), return_counts=True)
        frequent = labels[np.argsort(-counts, kind="stable")[: self.count]]
        return [self.fresh(label=int(label), count=type(self).count) for label in frequent]

    def packed_node_values(self, graphs: Graphs) -> Floats:
        labels = _needed(self, graphs.node_labels, "labels")
        self.require("label", self.label is not None, "given, outside training")
        return smoothed(graphs, labels == self.label, self.steps)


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


def _needed(filtration: Filtration, values: Array | None, what: str) -> Array:
    if values is None:
        raise PalaceError(
            f"filtration {filtration.name!r} needs node {what}, and these graphs have none; "
            "use one that needs only the edges, such as degree or heat-kernel"
        )
    return values
