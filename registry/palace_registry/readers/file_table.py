"""A table with a row for each sample's file, and its label and group."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palace_core.catalog import Catalog
from palace_core.data import Dataset, ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.folders import note_skipped
from palace_registry.readers.labels import Annotations, require_filled
from palace_registry.readers.samples import SampleFiles
from palace_registry.readers.table import Table
from palace_registry.readers.tree import Tree


@dataclass
class Listing:
    """`table` is the file `name` in `tree`. The user named the `whole` tree, or else just the table."""

    table: Table
    column: int
    tree: Tree
    name: str
    whole: bool

    def locate(self, row: int, written: str) -> tuple[str, int]:
        """A file's name in the tree, and its size. Its folder or suffix may be left out if just one file fits."""
        written = written.replace("\\", "/")
        name = posixpath.normpath(posixpath.join(posixpath.dirname(self.name), written))
        if not self.tree.zipped and os.path.isfile(path := os.path.join(self.tree.path, name)):
            return name, os.path.getsize(path)
        fits = [name] if name in self.sizes else self._by_ending.get(posixpath.normpath(written), [])
        if len(fits) != 1:
            found = f"fits both {fits[0]} and {fits[1]}" if fits else "is not in the table's folder"
            raise PalaceError(f"{self.table.place(row)}: the file {written!r} {found}")
        return fits[0], self.sizes[fits[0]]

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {name: size for name, size in sorted(self.tree.sizes().items()) if name != self.name}

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.sizes:
            parts = unicodedata.normalize("NFC", name).split("/")
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                for key in {ending, posixpath.splitext(ending)[0]}:
                    names[key].append(name)
        return names


def read_listed_files(listing: Listing, options: ReadOptions, catalog: Catalog) -> Dataset:
    table, column = listing.table, listing.column
    named = columns.role(table, options.id_column, (), "--id-column", ())
    id_column = column if named is None else named
    annotations = Annotations.of(table, options, [column, id_column])
    _, (written, ids, *texts) = table.read(texts=[column, id_column, *annotations.positions()])
    if not len(written.codes):
        raise PalaceError("it lists no files")
    require_filled(table, column, written)
    rows: dict[str, int] = {}
    sizes = []
    for row, code in enumerate(written.codes.tolist()):
        name, size = listing.locate(row, written.values[code])
        if (other := rows.setdefault(name, row)) != row:
            raise PalaceError(f"{table.place(other)} and {table.place(row)} both list {name}")
        sizes.append(size)
    labels, groups = annotations.of_rows(texts, np.arange(len(rows)))
    files = SampleFiles.of(listing.tree, rows, options, catalog)
    if listing.whole:
        note_skipped(
            set(filter(files.reads, listing.sizes.keys() - rows.keys())), f"that {listing.name} does not list"
        )
    return Dataset(listing.name, files.batch(list(rows), sizes), labels, groups, ids.array())
