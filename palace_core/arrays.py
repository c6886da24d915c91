"""The array types in signatures, and those that compiled loops are built for."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]  # float64
Ints: TypeAlias = NDArray[Any]  # int64
Bools: TypeAlias = NDArray[Any]


def plain(values: ArrayLike, dtype: type = np.float64) -> Array:
    """A writable, contiguous array, copied only if need be. Any other type would be compiled for anew."""
    array: Array = np.asarray(values, dtype, order="C")
    return array if array.flags.carray else array.copy()
