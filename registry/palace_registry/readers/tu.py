"""The TU text format: all of a data set's graphs in a few files called NAME_PART.txt."""

import io

import numpy as np

from palace_core.contracts import Layout
from palace_core.data import Dataset, Graphs, offsets_of
from palace_registry.readers.tree import Tree

PARTS = ("A", "graph_indicator", "graph_labels", "node_labels", "edge_labels", "node_attributes")


def tu_files(tree):
    return {p: n for n in tree.sizes(2) for p in PARTS if n.endswith(f"_{p}.txt")}


def read_tu(tree, options):
    files = tu_files(tree)
    t = {
        p: np.loadtxt(
            io.BytesIO(tree.read(n)), float if p == "node_attributes" else np.int64, delimiter=",", ndmin=2
        )
        for p, n in files.items()
    }
    t |= {p: t[p][:, 0] for p in PARTS[1:5] if p in t}
    offsets = offsets_of(np.bincount(t["graph_indicator"])[1:])
    graphs = Graphs.simplified(
        offsets, t["A"] - 1, t.get("node_labels"), t.get("edge_labels"), t.get("node_attributes")
    )
    return Dataset(tree.path.stem, graphs, t["graph_labels"])


class TULayout(Layout):
    """A folder or zip of TU text files."""

    name = "tu"
    priority = 30

    def read(self, path, options, catalog):
        tree = Tree.at(path)
        return read_tu(tree, options) if tree and "A" in tu_files(tree) else None
