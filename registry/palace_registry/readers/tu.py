"""The TU text format: all of a data set's graphs in a few files called NAME_PART.txt."""

from pathlib import Path

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.catalog import Catalog
from palace_core.contracts import Layout
from palace_core.data import Dataset, Graphs, ReadOptions, offsets_of
from palace_core.errors import PalaceError
from palace_registry.readers.delimited import Delimited
from palace_registry.readers.samples import reading
from palace_registry.readers.tree import Tree

PARTS = ("A", "graph_indicator", "graph_labels", "node_labels", "edge_labels", "node_attributes")
_MIX = 0x1F3D5B79A4C6E2D1
"""Odd and large, so that a row of labels becomes one number that another row is unlikely to share."""


class TULayout(Layout):
    """A folder or zip of TU text files."""

    name = "tu"
    priority = 20

    def read(self, path: Path, options: ReadOptions, catalog: Catalog) -> Dataset | None:
        tree = Tree.at(path)
        if tree is None and path.name.endswith(tuple(f"_{part}.txt" for part in PARTS[1:])):
            raise PalaceError(f"{path} is one file of a TU data set; give its folder")
        return read_tu(tree, options) if tree and tu_files(tree) else None


def tu_files(tree: Tree) -> dict[str, str]:
    """The file of each part that is there. Empty if this is no TU data set."""
    names = tree.sizes(2)
    # Not by NAME_A.txt, which a cloud could be called.
    endings = ("_graph_indicator.txt", "_graph_labels.txt")
    stems = sorted(
        {name.removesuffix(ending) for name in names for ending in endings if name.endswith(ending)}
    )
    if len(stems) > 1:
        raise PalaceError(
            f"{tree.path} holds several TU data sets ({', '.join(stems[:5])}); give the folder of one"
        )
    return {part: name for stem in stems for part in PARTS if (name := f"{stem}_{part}.txt") in names}


def read_tu(tree: Tree, options: ReadOptions) -> Dataset:
    parts = _Parts(tree, tu_files(tree))
    for part in PARTS[: 2 + options.labelled]:
        if part not in parts.files:
            raise PalaceError(f"{tree.path.name} is not a whole TU data set: it has no NAME_{part}.txt")
    owners = parts.whole("graph_indicator", width=1)[:, 0] - 1
    parts.within("graph_indicator", owners, len(owners), "graph")
    sizes = np.bincount(owners)
    if not len(sizes) or not sizes.all():
        raise parts.fault("graph_indicator", f"graph {sizes.argmin() + 1 if len(sizes) else 1} has no nodes")
    links = parts.whole("A", width=2) - 1
    parts.within("A", links, len(owners), "node")
    if (apart := owners[links[:, 0]] != owners[links[:, 1]]).any():
        raise parts.fault("A", f"row {apart.argmax() + 1} joins nodes of different graphs")
    nodes: slice | Ints = slice(None)
    if (np.diff(owners) < 0).any():
        nodes = np.argsort(owners, kind="stable")
        links = np.argsort(nodes)[links]
    node_labels, edge_labels = (
        parts.labels("node_labels", len(owners)),
        parts.labels("edge_labels", len(links)),
    )
    attributes = None
    if options.attributes and "node_attributes" in parts.files:
        attributes = np.ascontiguousarray(parts.numbers("node_attributes", rows=len(owners))[nodes])
    node_labels = None if node_labels is None else node_labels[nodes]
    graphs = Graphs.simplified(offsets_of(sizes), links, node_labels, edge_labels, attributes)
    labels = parts.whole("graph_labels", len(sizes), 1)[:, 0] if "graph_labels" in parts.files else None
    name = parts.files["A"].rpartition("/")[2].removesuffix("_A.txt")
    return Dataset(name, graphs, labels, ids=np.arange(1, len(sizes) + 1))


class _Parts:
    """A set's files as arrays, checked so that a fault names its file."""

    def __init__(self, tree: Tree, files: dict[str, str]) -> None:
        self.tree, self.files = tree, files

    def fault(self, part: str, problem: str) -> PalaceError:
        return PalaceError(f"{self.tree.shown(self.files[part])}: {problem}")

    def numbers(self, part: str, rows: int | None = None, width: int | None = None) -> Floats:
        content = self.tree.read(self.files[part])
        with reading(self.tree.shown(self.files[part])):
            table = Delimited.of(content, lambda cell: False, numeric=False)
            values = table.read(range(len(table.names)))[0] if table.names else np.empty((0, width or 1))
        if rows not in (None, len(values)):
            raise self.fault(part, f"it has {len(values)} rows, and the other files call for {rows}")
        if width not in (None, values.shape[1]):
            raise self.fault(part, f"it has {values.shape[1]} values a row, not {width}")
        return values

    def whole(self, part: str, rows: int | None = None, width: int | None = None) -> Ints:
        values = self.numbers(part, rows, width)
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if (wrong := whole != values).any():
            row, column = np.argwhere(wrong)[0]
            raise self.fault(part, f"row {row + 1} has {values[row, column]:g}, not a whole number")
        return whole

    def labels(self, part: str, rows: int) -> Ints | None:
        if part not in self.files:
            return None
        first, *others = self.whole(part, rows).T
        for column in others:
            first = first * _MIX + column
        return np.ascontiguousarray(first)

    def within(self, part: str, numbers: Ints, count: int, what: str) -> None:
        if numbers.size and not 0 <= numbers.min() <= numbers.max() < count:
            place = tuple(np.argwhere((numbers < 0) | (numbers >= count))[0])
            problem = f"row {place[0] + 1} names {what} {numbers[place] + 1}"
            raise self.fault(part, f"{problem}; they count from 1, and there are {count} nodes")
