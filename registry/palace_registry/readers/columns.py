"""Which column holds what, where a user has not said. Names are compared `folded`."""

import re
import warnings
from collections.abc import Collection, Sequence
from functools import lru_cache

import numpy as np

from palace_core.arrays import Floats
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError, PalaceWarning
from palace_registry.readers.dialect import Known
from palace_registry.readers.table import Table, folded

AXES = ("x", "y", "z")
LABELS = ("label", "labels", "class", "classlabel", "classname", "target", "category")
GROUPS = ("group", "groups", "groupid", "patient", "patientid", "subject", "subjectid", "donor", "donorid")
SAMPLES = ("sampleid", "sample", "samplename", "cloudid", "cloud", "id")
FILES = ("file", "filename", "filepath", "path", "files")
SMILES = ("smiles", "canonicalsmiles", "isomericsmiles", "smile")
NAMES = ("id", "name", "molid", "moleculeid", "compoundid", "sampleid", "sample")
INDICES = (
    "",
    "index",
    "idx",
    "unnamed0",
    "indexlevel0",
    "row",
    "num",
    "no",
    "point",
    "pointid",
    "cellid",
    "id",
)
"""A row's own number."""
EVIDENT = frozenset({*AXES, *LABELS, *GROUPS, *SAMPLES, *FILES, *SMILES})


def known(options: ReadOptions, names: Collection[str]) -> Known:
    """Whether a cell is one of `names` or was named by the user, and so shows where the header is."""
    given = (*(options.columns or ()), options.label_column, options.group_column, options.id_column)
    wanted = {folded(name) for name in given if name and not name.isdecimal()}
    return lambda cell: folded(cell) in names or folded(cell) in wanted


def chosen(table: Table, options: ReadOptions) -> list[int]:
    """The columns of --columns."""
    columns = [table.find(name) for name in options.columns or ()]
    if len(set(columns)) < len(columns):
        raise PalaceError("--columns names a column twice")
    return columns


def role(
    table: Table, given: str | None, names: Sequence[str], flag: str, taken: Collection[int | None]
) -> int | None:
    """The column that the user named, or else the one that has a usual name."""
    if given is not None:
        if given.lower() == "none" and not table.matching({"none"}):
            return None
        return table.find(given)
    found = [column for column in table.matching(names) if column not in taken]
    if len(found) > 1:
        raise PalaceError(f"columns {table.listed(found)} could each be meant; name one with {flag}")
    return found[0] if found else None


def axes(table: Table) -> list[int]:
    """The columns x, y and perhaps z, also within longer names such as `Centroid X µm`."""
    if not table.headed:
        return []
    for axis_of in (folded, _axis_within):
        names = [axis_of(name) for name in table.names]
        if "x" in names and "y" in names:
            found = [column for axis in AXES for column, name in enumerate(names) if name == axis]
            if len(found) > len({names[column] for column in found}):
                raise PalaceError(
                    f"columns {table.listed(found)} could be the coordinates; name them with --columns"
                )
            return found
    return []


@lru_cache(maxsize=4096)
def _axis_within(name: str) -> str:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return next((word.lower() for word in words if word.lower() in AXES), "")


def coordinates(table: Table, options: ReadOptions, taken: Collection[int | None] = ()) -> list[int]:
    """--columns; or x, y and z; or every column of numbers that has no other role."""
    if options.columns:
        return chosen(table, options)
    others = table.matching({*INDICES, *LABELS, *GROUPS, *SAMPLES})
    free = [column for column in range(len(table.names)) if column not in taken and column not in others]
    columns = axes(table) or [column for column in free if not table.holds_text(column)]
    if table.headed and (unread := sorted(set(free) - set(columns))):
        note = f"read {table.listed(columns)} as coordinates, and not {table.listed(unread)}"
        warnings.warn(f"{note}; --columns and --id-column change that", PalaceWarning, stacklevel=2)
    if not columns:
        raise PalaceError("it has no column of coordinates" if table.names else "it is empty")
    return columns


def refuse_counter(table: Table, columns: Sequence[int], points: Floats) -> None:
    """A column that counts the rows is an index or a time axis, and only the user knows which."""
    if len(points) < 3:
        return
    for position in np.flatnonzero(points[1] - points[0] == 1).tolist():
        values = points[:, position]
        # A few whole-number points may count up by chance.
        likely = len(values) > 5 or (position == 0 and values[0] in (0, 1) and len(columns) > 2)
        if likely and values[0].is_integer() and (np.diff(values) == 1).all():
            rest = ",".join(table.names[column] for column in columns if column != columns[position])
            raise PalaceError(
                f"column {table.title(columns[position])} counts the rows, so it may be an index; "
                f"name the coordinates, as in --columns {rest[:80]}"
            )
