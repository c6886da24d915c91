"""Telling other libraries' objects apart without importing the libraries, and reading their numbers."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from palace_core.arrays import Array, Floats
from palace_core.errors import PalaceError, SampleError

Converted = TypeVar("Converted")

LARGEST = 1e50
"""Filtrations multiply up to six coordinates, which has to stay finite."""


def is_instance(sample: Any, module: str, *classes: str) -> bool:
    """Nothing can be an instance of a class whose module has not been imported."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(sample, tuple(getattr(loaded, name, ()) for name in classes))


def is_networkx(sample: Any) -> bool:
    return is_instance(sample, "networkx", "Graph")


def is_pyg(sample: Any) -> bool:
    return is_instance(sample, "torch_geometric.data", "Data")


def is_sparse(sample: Any) -> bool:
    return is_instance(sample, "scipy.sparse", "spmatrix", "sparray")


def converted(convert: Callable[[Any], Converted], samples: Iterable[Any]) -> list[Converted]:
    """Convert each sample, so that a refusal names it."""
    outcomes = []
    for index, sample in enumerate(samples):
        try:
            if is_instance(sample, "torch_geometric.data", "Batch"):
                raise PalaceError("it is a batch of several samples; split it with to_data_list()")
            outcomes.append(convert(sample))
        except PalaceError as error:
            raise SampleError(index, str(error)) from None
    if not outcomes:
        raise PalaceError("there are no samples")
    return outcomes


def as_array(values: Any, what: str) -> Array:
    """An array, tensor, data frame or nested list as an array, which may share its memory."""
    if type(values) is np.ndarray:
        return values
    if is_instance(values, "torch", "Tensor"):
        return values.numpy(force=True)
    if is_instance(values, "numpy.ma", "MaskedArray") and np.ma.is_masked(values):
        raise PalaceError(f"some {what} are masked; remove or fill them")
    try:
        return np.asarray(values)
    except ValueError:
        raise PalaceError(f"the {what} are in rows of different lengths") from None


def as_floats(values: Any, what: str) -> Floats:
    """Real numbers as a float64 array, which may share their memory."""
    array = as_array(values, what)
    if array.dtype.kind in "biuf":
        return array.astype(np.float64, copy=False)
    if array.ndim == 0 and array.dtype == object:
        raise PalaceError(f"expected an array of {what}, not a {type(values).__name__}")
    for position, value in enumerate(array.flat):
        if not isinstance(value, int | float | np.integer | np.floating):
            columns = getattr(values, "columns", None)
            place = "" if columns is None else f" in column {list(columns)[position % len(columns)]!r}"
            raise PalaceError(f"{what} must be real numbers, and {str(value)[:40]!r}{place} is not")
    return array.astype(np.float64)


def require_finite(rows: Floats, what: str) -> None:
    """Refuse a table with a NaN, infinite or absurdly large number, by its row."""
    if rows.size and not np.abs(rows).max() <= LARGEST:
        row, column = np.argwhere(~(np.abs(rows) <= LARGEST))[0]
        limit = f"at most {LARGEST:g} in size" if np.isfinite(rows[row, column]) else "finite"
        value = str(rows[row, column]).replace("nan", "NaN")
        raise PalaceError(f"{what} must be {limit}, and row {row} has {value}")
