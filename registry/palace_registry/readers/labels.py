"""Labels, groups and ids from a table's text, as they are written."""

import re
import unicodedata
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from palace_core.arrays import Array
from palace_core.data import ReadOptions
from palace_core.errors import PalaceError, PalaceWarning
from palace_registry.readers import columns
from palace_registry.readers.table import Table, Texts, folded

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+][0-9]{2})?")
_MISSING = re.compile(r"NA|#?N/A|n/a|(?i:nan|null|none)|#[A-Z/0]+[!?]")


def typed(values: Sequence[str]) -> Array:
    """Integers if all are whole numbers, such as 1 or 1.0, and otherwise text. 007 stays 007."""
    numbers = {value: Decimal(value) for value in set(values) if _PLAIN_NUMBER.fullmatch(value)}
    whole = {value: int(n) for value, n in numbers.items() if abs(n) < 2**63 and n == n.to_integral_value()}
    if len(set(whole.values())) < len(set(values)):
        return np.array(values)
    return np.array([whole[value] for value in values], dtype=np.int64)


def gaps(column: Texts) -> Array:
    """Which rows have no value. NA is a name like any other among words, and a gap among numbers."""
    others = [value for value in column.values if value and not _MISSING.fullmatch(value)]
    present = set(
        others if others and all(map(_PLAIN_NUMBER.fullmatch, others)) else filter(None, column.values)
    )
    return np.array([value not in present for value in column.values], dtype=bool)[column.codes]


def require_filled(table: Table, position: int, column: Texts) -> None:
    if (empty := gaps(column)).any():
        row = int(empty.argmax())
        value = column.values[column.codes[row]]
        found = f"{value!r}, among numbers" if value else "empty"
        raise PalaceError(f"{table.cell(row, position)} is {found}")


def require_one_spelling(table: Table, position: int, column: Texts) -> None:
    """`Cat` beside `cat` is far more often a slip than another class. Single letters may differ in case."""
    seen: dict[str, str] = {}
    for value in column.values:
        loose = re.sub(r"(?<=\d)\.0+$|\.$", "", unicodedata.normalize("NFKC", value))
        other = seen.setdefault(loose.casefold() if len(loose) > 1 else loose, value)
        if other != value:
            raise PalaceError(
                f"{table.cell(column.first_row(value), position)} is {value!r}, and "
                f"{table.place(column.first_row(other))} has {other!r}; spell them alike, or rename one"
            )


@dataclass(frozen=True)
class Annotations:
    """Where a table keeps its labels and groups, if it does."""

    table: Table
    label: int | None
    group: int | None
    needed: bool

    @classmethod
    def of(cls, table: Table, options: ReadOptions, taken: Collection[int | None]) -> "Annotations":
        """`taken` are the columns that hold the samples and their ids."""
        label = None
        group = columns.role(table, options.group_column, (), "--group-column", taken)
        if options.labelled:
            label = columns.role(
                table, options.label_column, columns.LABELS, "--label-column", [*taken, group]
            )
        else:
            with suppress(PalaceError):
                label = columns.role(table, options.label_column, columns.LABELS, "", [*taken, group])
        if options.group_column is None and (options.labelled or len(table.matching(columns.GROUPS)) == 1):
            group = columns.role(table, None, columns.GROUPS, "--group-column", [*taken, label])
            if group is not None and options.labelled and not folded(table.names[group]).startswith("group"):
                note = f"samples with the same {table.title(group)} stay in one fold; --group-column none splits them"
                warnings.warn(note, PalaceWarning, stacklevel=2)
        if label is None and options.labelled:
            spent = {*taken, group, *table.matching({*columns.INDICES, *columns.NAMES})}
            free = [column for column in range(len(table.names)) if column not in spent]
            if len(free) != 1:
                raise PalaceError(
                    f"none of {table.listed()} is evidently the label; name it with --label-column"
                )
            label = free[0]
        if label is not None and label in taken:
            raise PalaceError(
                f"column {table.title(label)} cannot be both the label and the sample or its id"
            )
        return cls(table, label, group, options.labelled)

    def positions(self) -> list[int]:
        return [position for position in (self.label, self.group) if position is not None]

    def of_rows(self, texts: Sequence[Texts], rows: Array) -> tuple[Array | None, Array | None]:
        """The labels and groups of some rows, from the columns at `positions`. If not needed, faulty ones are None."""
        found: dict[int | None, Array] = {}
        for position, column in zip(self.positions(), texts, strict=True):
            try:
                if gaps(column)[rows].any():
                    require_filled(self.table, position, column)
                require_one_spelling(self.table, position, column)
            except PalaceError:
                if self.needed:
                    raise
                continue
            found[position] = typed([column.values[code] for code in column.codes[rows].tolist()])
        return found.get(self.label), found.get(self.group)
