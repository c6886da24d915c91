"""A file for each sample, in a folder for each class."""

import io

import numpy as np

from palace_core.contracts import Layout
from palace_core.data import Dataset
from palace_registry.readers.tree import Tree


class Folders(Layout):
    """A folder or zip with a subfolder of files for each class."""

    name = "folders"

    def read(self, path, options, catalog):
        if not (tree := Tree.at(path)):
            return None
        names = sorted(n for n in tree.sizes() if n.endswith((".csv", ".xyz")))
        if not names:
            return None
        texts = ((tree.read(n), n.endswith(".csv")) for n in names)
        clouds = [
            np.loadtxt(io.BytesIO(t), delimiter="," if c else None, skiprows=int(t[:1].isalpha()), ndmin=2)
            for t, c in texts
        ]
        labels = np.array([n.split("/")[-2] for n in names])
        return Dataset(path.stem, catalog.build("kind", "clouds").pack(clouds), labels, ids=np.array(names))
