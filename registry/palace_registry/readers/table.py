"""Tables, whatever their format: named columns, read as numbers or as text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from palace_core.arrays import Array, Bools, Floats, Ints
from palace_core.errors import PalaceError

SHOWN_COLUMNS = 12
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


class Texts(NamedTuple):
    """A column of text: row i holds `values[codes[i]]`. The values differ, and are in order of appearance."""

    values: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Iterable[str]) -> "Texts":
        seen: dict[str, int] = {}
        codes = np.fromiter((seen.setdefault(cell, len(seen)) for cell in cells), np.int64)
        return cls(list(seen), codes)

    def cleaned(self) -> "Texts":
        """Without the spaces around a value, and with one spelling of each accent."""
        merged = Texts.of(unicodedata.normalize("NFC", value.strip()) for value in self.values)
        return Texts(merged.values, merged.codes[self.codes])

    def holds(self, value: str) -> Bools:
        """Which rows have this value."""
        return self.codes == (self.values.index(value) if value in self.values else -1)

    def first_row(self, value: str) -> int:
        return int(self.holds(value).argmax())

    def array(self) -> Array:
        return np.array(self.values)[self.codes]


class Table:
    """`names` are the header's, or "1", "2" and so on if it is not `headed`."""

    names: list[str]
    headed: bool

    def read(
        self, numbers: Sequence[int] = (), texts: Sequence[int] = (), infinite: bool = False
    ) -> tuple[Floats, list[Texts]]:
        """Some columns as one (rows, columns) array, with no NaN, and others as text."""
        values, columns = self._read(list(numbers), list(texts))
        valid = ~np.isnan(values) if infinite else np.isfinite(values)
        if not valid.all():
            row, column = np.argwhere(~valid)[0]
            value = "missing or NaN" if np.isnan(values[row, column]) else "infinite"
            raise PalaceError(f"{self.cell(row, numbers[column])} is {value}")
        columns = [column.cleaned() for column in columns]
        for position, column in zip(texts, columns, strict=True):
            if garbled := next(filter(_CONTROL.search, column.values), None):
                cell = self.cell(column.first_row(garbled), position)
                raise PalaceError(f"{cell} holds a line break or control character: {garbled[:60]!r}")
        return values, columns

    def _read(self, numbers: list[int], texts: list[int]) -> tuple[Floats, list[Texts]]:
        raise NotImplementedError

    def place(self, row: int) -> str:
        """Where a user finds a row, as in "line 7"."""
        raise NotImplementedError

    def holds_text(self, column: int) -> bool:
        """Whether the column starts with words, as against numbers, however damaged."""
        raise NotImplementedError

    def cell(self, row: int, column: int) -> str:
        return f"{self.place(int(row))}, column {self.title(column)}"

    def title(self, column: int) -> str:
        return repr(self.names[column][:40]) if self.headed and self.names[column] else str(column + 1)

    def listed(self, columns: Iterable[int] | None = None) -> str:
        titles = [self.title(column) for column in (range(len(self.names)) if columns is None else columns)]
        return ", ".join(titles[:SHOWN_COLUMNS] + ["..."] * (len(titles) > SHOWN_COLUMNS))

    def matching(self, names: Iterable[str]) -> list[int]:
        """The columns that have one of these `folded` names."""
        return [column for column, name in enumerate(self.names) if self.headed and folded(name) in names]

    def find(self, name: str) -> int:
        """The column that a user named, loosely or by its number from 1."""
        found = [c for c, known in enumerate(self.names) if known == name] or self.matching({folded(name)})
        if len(found) > 1:
            raise PalaceError(
                f"columns {found[0] + 1} and {found[1] + 1} are both called {name!r}; give a number"
            )
        if not found and not (name.isdecimal() and 1 <= int(name) <= len(self.names)):
            raise PalaceError(f"it has no column {name!r}; its columns are {self.listed()}")
        return found[0] if found else int(name) - 1


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A column's name without case, punctuation and a unit in brackets."""
    return re.sub(
        r"(?<=\w)\s*[(\[][^()\[\]]*[)\]]$|[\W_]", "", unicodedata.normalize("NFKC", name).casefold()
    )


def arrow_values(column: Any, dtype: type) -> Array:
    """An Arrow column of numbers, none null. Its own `to_numpy` would import pandas, which is slow."""
    size = np.dtype(dtype).itemsize
    chunks: list[Array] = [
        np.frombuffer(c.buffers()[1], dtype, len(c), c.offset * size) for c in column if len(c)
    ]
    return chunks[0] if len(chunks) == 1 else np.concatenate([np.empty(0, dtype), *chunks])


def arrow_texts(column: Any) -> Texts:
    """A dictionary-encoded Arrow column, none null."""
    chunks = column.unify_dictionaries().chunks
    values = chunks[0].dictionary.to_pylist() if chunks else []
    return Texts(values, arrow_values([chunk.indices for chunk in chunks], np.int32))
