"""Data sets that one table describes: a row for each file, for each molecule, or for each point."""

import re
from dataclasses import replace
from pathlib import Path

from palace_core.catalog import Catalog
from palace_core.contracts import Layout
from palace_core.data import Dataset, ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.delimited import TEXT_SUFFIXES, Delimited
from palace_registry.readers.dialect import is_number
from palace_registry.readers.file_table import Listing, read_listed_files
from palace_registry.readers.long_table import read_long_table
from palace_registry.readers.molecules import read_molecules
from palace_registry.readers.parquet import PARQUET_SUFFIXES, Parquet
from palace_registry.readers.samples import reading
from palace_registry.readers.table import Table, folded
from palace_registry.readers.tree import Tree

TABLE_SUFFIXES = TEXT_SUFFIXES + PARQUET_SUFFIXES
PEEK_BYTES = 2048
_SUFFIX = re.compile(r"\w\.([a-z]{3,8}|CSV|TSV|TXT|XYZ|PLY|OFF|NP[YZ])$")


class Tables(Layout):
    """A CSV or Parquet table: of files and labels, of SMILES, or of points with a column of sample ids."""

    name = "table"
    priority = 10

    def read(self, path: Path, options: ReadOptions, catalog: Catalog) -> Dataset | None:
        if tree := Tree.at(path):
            name = _table_within(tree, options)
        else:
            tree, name = Tree(path.absolute().parent, zipped=False), path.name
        if name is None or not name.lower().endswith(TABLE_SUFFIXES):
            return None
        whole = path.is_dir() or tree.zipped
        content = tree.read(name)
        with reading(tree.shown(name)):
            if (table := _opened(content, name, options)) is None:
                return None
            named = _listed_column(table, options)
            files = named is not None and _lists_files(table, named)
            smiles = columns.role(table, None, columns.SMILES, "--columns", ()) if named is None else named
            if smiles is not None and not files:
                dataset = read_molecules(table, smiles, options)
            elif (listed := named if files else _file_column(table, options)) is not None:
                inner = replace(options, columns=None) if files else options
                dataset = read_listed_files(Listing(table, listed, tree, name, whole), inner, catalog)
            elif (long := read_long_table(table, options, catalog)) is not None:
                dataset = long
            else:
                return None
        dataset.name = tree.title() if whole else path.stem
        return dataset


def _opened(content: bytes, name: str, options: ReadOptions) -> Table | None:
    """None for text without a header that tells of a data set."""
    if name.lower().endswith(PARQUET_SUFFIXES):
        return Parquet(content)
    table = Delimited.of(content, columns.known(options, columns.EVIDENT), numeric=False, comments=False)
    if table.headed:
        return table
    if options.labelled and table.first and not any(table.form.rows[0].numeric):
        raise PalaceError(
            f"none of the names in its first row ({', '.join(table.first)[:120]}) is evident; "
            "name the columns with --columns, --label-column and --id-column"
        )
    return None


def _listed_column(table: Table, options: ReadOptions) -> int | None:
    """The column of words that --columns names. Otherwise it names coordinates, here or in the listed files."""
    named = table.matching([folded(name) for name in _single_column(options)])
    return next((column for column in named if not _all_numbers(table, column)), None)


def _single_column(options: ReadOptions) -> tuple[str, ...]:
    return options.columns if options.columns and len(options.columns) == 1 else ()


def _all_numbers(table: Table, column: int) -> bool:
    return all(map(is_number, table.read(texts=[column])[1][0].values))


def _lists_files(table: Table, column: int) -> bool:
    """As against SMILES, whose dots hardly come in every row and before a file's suffix."""
    values = table.read(texts=[column])[1][0].values
    return folded(table.names[column]) in columns.FILES or all(map(_SUFFIX.search, values))


def _file_column(table: Table, options: ReadOptions) -> int | None:
    """None in a long table too, where it says which file each point came from."""
    if columns.axes(table) or (options.columns and table.matching({folded(options.columns[0])})):
        return None
    return columns.role(table, None, columns.FILES, "--columns", ())


def _table_within(tree: Tree, options: ReadOptions) -> str | None:
    """The one file at the top that lists the others, or a table that is there alone."""
    tables = [name for name in tree.top_files() if name.lower().endswith(TABLE_SUFFIXES)]
    if len(tables) == 1 and len(tree.sizes()) == 1:
        return tables[0]
    listings = [
        name for name in tables if name.lower().endswith(TEXT_SUFFIXES) and _is_listing(tree, name, options)
    ]
    if len(listings) > 1:
        raise PalaceError(
            f"{tree.path} has several tables of files ({', '.join(sorted(listings)[:5])}); name one"
        )
    return listings[0] if listings else None


def _is_listing(tree: Tree, name: str, options: ReadOptions) -> bool:
    hints = ["file", "path", *_single_column(options)]
    start = tree.read(name, PEEK_BYTES).lower()
    if not any(hint.encode().lower() in start for hint in hints):  # spares parsing every sample's file
        return False
    content = tree.read(name)
    with reading(tree.shown(name)):
        table = Delimited.of(content, columns.known(options, columns.EVIDENT), numeric=False, comments=False)
        if len(table.names) == 1 and not any(map(_SUFFIX.search, table.first)):
            return False  # notes under a heading such as "Files"
        return _listed_column(table, options) is not None or _file_column(table, options) is not None
