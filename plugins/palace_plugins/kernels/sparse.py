"""Distances need no dense product of the columns that seldom leave one value, as for rarely hit landmarks."""

from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.data import offsets_of
from palace_core.sorting import counting_order

DENSITY = 0.2
"""Below this share of rows, a column's pairs cost less one by one than in a matrix product."""
PROBED_ROWS = 256
FEWEST_ROWS, FEWEST_PRODUCTS = 128, 10**9
LEAST_SHARE = 0.2
"""With less work than these, or a smaller share of sparse columns, splitting does not pay."""


@dataclass(eq=False)
class Split:
    """Vectors as their dense columns, and the entries of the others that differ from the column's floor."""

    dense: Floats
    starts: Ints
    columns: Ints
    values: Floats
    norms: Floats
    """Squared, of the entries."""

    @classmethod
    def of(cls, vectors: Floats, dense: Ints, sparse: Ints, floors: Floats) -> "Split":
        vectors, counts = plain(vectors), np.empty(len(vectors), np.int64)
        kept = np.empty((len(vectors), len(dense)))
        _count(vectors, dense, sparse, floors, kept, counts)
        starts = offsets_of(counts)
        columns, values = np.empty(starts[-1] + 1, np.int64), np.empty(starts[-1] + 1)
        norms = np.zeros(len(vectors))
        _collect(vectors, sparse, floors, columns, values, norms)
        return cls(kept, starts, columns[:-1], values[:-1], norms)


class SparseProducts:
    """The sparse columns' part of the inner products of `left` and `right`."""

    def __init__(self, left: Split, right: Split, n_columns: int) -> None:
        self.left, self.right = left, right
        self._starts = offsets_of(np.bincount(right.columns, minlength=n_columns))
        by_column = counting_order(right.columns, n_columns)
        rows = np.repeat(np.arange(len(right.dense), dtype=np.uint32), np.diff(right.starts))
        self._rows, self._values = rows.take(by_column), right.values.take(by_column)

    @classmethod
    def where_it_pays(cls, left: Floats, right: Floats) -> "SparseProducts | None":
        if min(len(left), len(right)) < FEWEST_ROWS or len(left) * right.size < FEWEST_PRODUCTS:
            return None
        probed = right[:: len(right) // PROBED_ROWS + 1]
        floors = probed.min(axis=0)
        is_sparse = (probed != floors).mean(axis=0) < DENSITY
        if is_sparse.mean() < LEAST_SHARE:
            return None
        layout = np.flatnonzero(~is_sparse), np.flatnonzero(is_sparse), plain(floors[is_sparse])
        split = Split.of(right, *layout)
        return cls(split if left is right else Split.of(left, *layout), split, int(is_sparse.sum()))

    def add(self, products: Floats, first: int, width: int) -> None:
        """To `width` columns of `products`, whose rows are those of `left` from `first` on."""
        left = self.left.starts[first:], self.left.columns, self.left.values
        _add(products, width, *left, self._starts, self._rows, self._values)


@compiled
def _count(vectors: Floats, dense: Ints, sparse: Ints, floors: Floats, kept: Floats, counts: Ints) -> None:
    for row in range(len(vectors)):
        for column in range(len(dense)):
            kept[row, column] = vectors[row, np.uint64(dense[column])]
        count = 0
        for column in range(len(sparse)):
            count += vectors[row, np.uint64(sparse[column])] != floors[column]
        counts[row] = count


@compiled
def _collect(
    vectors: Floats, sparse: Ints, floors: Floats, columns: Ints, values: Floats, norms: Floats
) -> None:
    count = np.uint64(0)
    for row in range(len(vectors)):
        first = count
        for column in range(len(sparse)):  # written blindly, which spares a mispredicted branch
            value = vectors[row, np.uint64(sparse[column])]
            columns[count], values[count] = column, value - floors[column]
            count += np.uint64(value != floors[column])
        for entry in range(first, count):
            norms[row] += values[entry] ** 2


@compiled
def _add(
    products: Floats,
    width: int,
    starts: Ints,
    columns: Ints,
    values: Floats,
    column_starts: Ints,
    rows: Ints,
    others: Floats,
) -> None:
    for row in range(len(products)):
        line = products[row]
        for entry in range(starts[row], starts[row + 1]):
            column, value = columns[entry], values[entry]
            for other in range(np.uint64(column_starts[column]), np.uint64(column_starts[column + 1])):
                if rows[other] >= width:
                    break
                line[rows[other]] += value * others[other]
