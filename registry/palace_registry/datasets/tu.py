"""Graph data sets of the TUDataset collection."""

import re
from hashlib import sha256
from pathlib import Path
from typing import Any, ClassVar

from palace_core.catalog import installed
from palace_core.contracts import DatasetSource
from palace_core.data import Dataset, Graphs, ReadOptions
from palace_core.errors import PalaceError
from palace_registry.datasets.download import obtain
from palace_registry.readers.tree import Tree
from palace_registry.readers.tu import read_tu, tu_files

COLLECTION = "TUDataset: Morris et al. 2020, arXiv:2007.08663"


class PinnedTU(DatasetSource):
    """A set whose text files have known hashes."""

    entry: ClassVar[dict[str, Any]]

    @classmethod
    def facts(cls) -> dict[str, Any]:
        stated = {fact: cls.entry[fact] for fact in ("samples", "classes", "mean_nodes", "mean_edges")}
        return {"kind": Graphs.kind, **stated, "credit": f"{cls.entry['credit']}; {COLLECTION}"}

    def fetch(self) -> Path:
        return obtain(self.name, self._verify)

    def load(self) -> Dataset:
        return _read(self.fetch())

    def _verify(self, archive: Path) -> None:
        tree = Tree(archive, zipped=True)
        files, pinned = tu_files(tree), self.entry["sha256"]
        for part in sorted({*files, *pinned}):
            found = sha256(tree.read(files[part])).hexdigest() if part in files else "no such file"
            if found != (expected := pinned.get(part, "no such file")):
                name = f"{self.name}_{part}.txt"
                raise PalaceError(f"{name} is not the published file: expected {expected}, found {found}")


class AnyTU(DatasetSource):
    """Any other TU set, as in tu:DD. Its structure is checked, but it has no known hash."""

    name = "tu"

    set: str = ""

    @classmethod
    def facts(cls) -> dict[str, Any]:
        return {"kind": Graphs.kind, "credit": f"The set's own authors; {COLLECTION}"}

    def fetch(self) -> Path:
        return self._obtained()[0]

    def load(self) -> Dataset:
        return self._obtained()[1]

    def _obtained(self) -> tuple[Path, Dataset]:
        self.require(
            "set", bool(re.fullmatch(r"\w[\w.-]*", self.set, re.ASCII)), "a TU set's name, as in tu:DD"
        )
        for entry in installed().named("dataset", self.set):
            if issubclass(entry.plugin, PinnedTU):
                archive = entry.plugin().fetch()
                return archive, _read(archive)
        checked = []
        return obtain(self.set, lambda archive: checked.append(_read(archive))), checked[-1]


def _read(archive: Path) -> Dataset:
    return read_tu(Tree(archive, zipped=True), ReadOptions())
