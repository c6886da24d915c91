"""Node functions from what the nodes carry: labels and attributes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.contracts import Filtration
from palace_core.data import Graphs
from palace_core.errors import PalaceError
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs.colours import colours
from palace_plugins.filtrations.graphs.walks import require_steps, smoothed
from palace_plugins.kinds.labels import label_codes

TRAITS = ("label", "degree", "neighbourhood")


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
    """The indicator of a node label, degree or neighbourhood, smoothed by a lazy random walk.

    With none of the three given, it stands for the `count` most frequent of what `by` names. A pair is a label
    and a degree, or the degree alone where there are no labels. A neighbourhood is a node's Weisfeiler-Lehman
    colour after one round.
    """

    name = "label-diffusion"
    releases_gil = True

    label: int | str | None = None
    degree: int | None = None
    neighbourhood: int | None = None
    steps: int = 3
    count: int = 8
    by: Literal["label", "degree", "pair", "neighbourhood"] = "label"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_steps(self, self.steps)
        self.require("degree", self.degree is None or self.degree >= 0, "at least 0")
        self.require("count", self.count >= 1, "at least 1")
        self.require("by", self.by in (*TRAITS, "pair"), "label, degree, pair or neighbourhood")

    def check(self, batch: Graphs) -> None:
        if "label" in (self._given() or [self.by]):
            self._trait(batch, "label")

    def expand(self, training: Graphs) -> Sequence[Filtration]:
        if self._given():
            return [self]
        pair = ["degree"] if training.node_labels is None else ["label", "degree"]
        traits = pair if self.by == "pair" else [self.by]
        member = self.fresh(count=type(self).count, by=type(self).by)
        rows = _commonest([self._trait(training, trait) for trait in traits], self.count)
        return [member.fresh(**dict(zip(traits, row, strict=True))) for row in rows]

    def packed_node_values(self, graphs: Graphs) -> Floats:
        given = self._given()
        self.require("label", bool(given), "given, outside training")
        matches = [self._trait(graphs, trait) == label_codes([value])[0] for trait, value in given.items()]
        return smoothed(graphs, np.logical_and.reduce(matches), self.steps)

    def _given(self) -> dict[str, int | str]:
        return {trait: getattr(self, trait) for trait in TRAITS if getattr(self, trait) is not None}

    def _trait(self, graphs: Graphs, trait: str) -> Ints:
        if trait == "neighbourhood":
            return graphs.shared(trait, lambda: colours(graphs, rounds=1)[1])
        return _needed(self, graphs.node_labels, "labels") if trait == "label" else graphs.degrees()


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
