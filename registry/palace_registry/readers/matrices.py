"""Persistence diagrams and distance matrices as text tables."""

from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Reader
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError
from palace_registry.readers import columns
from palace_registry.readers.delimited import TEXT_SUFFIXES, Delimited

BIRTHS, DEATHS = ("birth", "births"), ("death", "deaths")
DIMENSIONS = ("dimension", "dim", "degree", "homologydimension", "homology")


class TextDiagram(Reader):
    """A row for each bar: birth, death and perhaps dimension. GUDHI's .pers files too."""

    name = "diagram-text"
    kind = "diagrams"
    suffixes = (*TEXT_SUFFIXES, ".pers")

    def read(self, content: bytes, name: str, options: ReadOptions) -> Any:
        table = Delimited.of(content, columns.known(options, BIRTHS + DEATHS + DIMENSIONS))
        if not table.names:
            return {}
        used = columns.chosen(table, options) or _named(table) or _by_position(table, name)
        if len(used) not in (2, 3):
            raise PalaceError("--columns names birth, death and perhaps dimension, in that order")
        if len(used) == 2 or not table.holds_text(used[2]):
            return table.read(used, infinite=True)[0]
        bars, (parts,) = table.read(used[:2], used[2:], infinite=True)
        return {
            part.upper() if len(part) == 2 else part: bars[parts.codes == i]
            for i, part in enumerate(parts.values)
        }


def _named(table: Delimited) -> list[int]:
    birth, death, dimension = (table.matching(names)[:1] for names in (BIRTHS, DEATHS, DIMENSIONS))
    if not (birth or death or dimension):
        return []
    if not (birth and death):
        raise PalaceError(f"its columns {table.listed()} lack birth or death; name them with --columns")
    if not dimension and (
        others := set(range(len(table.names))) - {*birth, *death, *table.matching(columns.INDICES)}
    ):
        raise PalaceError(
            f"{table.listed(sorted(others))} may hold the dimension; name the columns with --columns"
        )
    return birth + death + dimension


def _by_position(table: Delimited, name: str) -> list[int]:
    free = [column for column in range(len(table.names)) if table.names[column]]
    if len(free) == 2:
        return free
    if name.lower().endswith(".pers") and len(free) in (3, 4):  # [field] dimension birth death
        return [free[-2], free[-1], free[-3]]
    if len(free) == 3:
        values, _ = table.read(free, infinite=True)
        orders = [o for o in ([1, 2, 0], [0, 1, 2]) if np.isin(values[:, o[2]], range(10)).all()]
        if len(orders) > 1:
            orders = [o for o in orders if (values[:, o[0]] <= values[:, o[1]]).all()]
        if len(orders) == 1:
            return [free[position] for position in orders[0]]
    raise PalaceError("which columns are birth, death and dimension is not evident; name them with --columns")


class TextDistances(Reader):
    """A square table of distances, with or without the points' names above and beside it."""

    name = "distances-text"
    kind = "distances"
    suffixes = TEXT_SUFFIXES

    def read(self, content: bytes, name: str, options: ReadOptions) -> Floats:
        table = Delimited.of(content, columns.known(options, ()))
        if not table.headed and table.first[:1] == [""] and all(map(str.isdecimal, table.first[1:])):
            table = table.with_header()  # points that are named by numbers
        if not table.first:
            raise PalaceError("it has no distances")
        named = table.names[0] == "" or table.holds_text(0)
        matrix, _ = table.read(range(named, len(table.names)))
        rows, width = matrix.shape
        if table.headed and width == rows + 1:
            return matrix[:, 1:]
        if rows == width + 1 and (np.diff(matrix[0]) == 1).all() and not matrix[1:].diagonal().any():
            return matrix[1:]
        return matrix
