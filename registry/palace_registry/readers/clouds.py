"""A point cloud as a text table."""

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Reader
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.delimited import TEXT_SUFFIXES, Delimited
from palace_registry.readers.parquet import PARQUET_SUFFIXES, Parquet
from palace_registry.readers.table import Table

SPATIAL_SUFFIXES = (".xyz", ".pts")
"""Their first three numbers are the position; colours, normals or intensity may follow."""
OTHER_KINDS = {"graphs": {"source", "target"}, "diagrams": {"birth", "death"}}


class TextCloud(Reader):
    """A row for each point, separated by commas, semicolons, tabs or spaces."""

    name = "cloud-text"
    suffixes = TEXT_SUFFIXES + SPATIAL_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        table = _settle_numbered_header(Delimited.of(content, columns.known(options, columns.AXES)), options)
        return _cloud(table, options, name.lower().endswith(SPATIAL_SUFFIXES))


class ParquetCloud(Reader):
    """A Parquet table with a row for each point."""

    name = "cloud-parquet"
    suffixes = PARQUET_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        return _cloud(Parquet(content), options, False)


def _cloud(table: Table, options: ReadOptions, spatial: bool) -> Floats:
    for kind, names in OTHER_KINDS.items():
        if not (options.input or options.columns) and len(table.matching(names)) == len(names):
            raise PalaceError(f"its columns {table.listed()} are not coordinates; give --input {kind}")
    used = columns.coordinates(table, options)
    points, _ = table.read(used)
    if options.columns:
        return points
    if not columns.axes(table):
        columns.refuse_counter(table, used, points)
    return plausible(points[:, :3] if spatial and not table.headed else points, options)


def plausible(points: Floats, options: ReadOptions) -> Floats:
    """Refuse an array that is far more likely to be something else, unless the user said that it is a cloud."""
    if options.input or points.ndim != 2:
        return points
    rows, width = points.shape
    if rows in (2, 3) and width > 10:
        raise PalaceError(
            f"it has {rows} rows of {width} numbers, and a cloud has a row for each point; transpose it, "
            "or give --input clouds if it is right"
        )
    if rows == width > 3 and not points.diagonal().any() and np.allclose(points, points.T):
        raise PalaceError("it is a symmetric matrix; give --input distances, graphs or clouds")
    return points


def _settle_numbered_header(table: Delimited, options: ReadOptions) -> Delimited:
    """pandas names an array's columns 0,1,..., which reads like a point."""
    if table.headed or len(table.first) < 2 or table.first != [str(name) for name in range(len(table.first))]:
        return table
    headed = table.with_header()
    if options.columns:
        return headed if "0" in options.columns else table
    if headed.first and all("." in cell for cell in headed.first):
        names, numbers = ",".join(table.first)[:40], ",".join(table.names)[:40]
        raise PalaceError(
            f"{table.place(0)} could be a point or the header that pandas writes; "
            f"give --columns {names} for a header, or --columns {numbers} for a point"
        )
    return table
