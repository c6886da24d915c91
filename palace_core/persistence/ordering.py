"""The order of a few thousand values, by sorting keys that carry their index: several times as fast as argsort.

The index takes the last 14 bits of a value, so values within 4e-12 of each other, relatively, may swap.
That is less than the noise below which bars are dropped.
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled

INDEX_MASK = 2**14 - 1
MAGNITUDE_MASK = 2**63 - 1


@compiled
def fill_keys(values: Floats, keys: Ints) -> None:
    for index in range(len(values)):
        bits = np.float64(values[index]).view(np.int64)
        keys[index] = (bits ^ bits >> 63 & MAGNITUDE_MASK) & ~INDEX_MASK | index


def sort_keys(keys: Ints, values: Floats) -> Ints:
    if len(keys) > INDEX_MASK:
        return values.argsort()
    keys.sort()
    return keys


@compiled
def order_in(keys: Ints) -> Ints:
    """Turn sorted keys, in place, into the indices of the values in ascending order."""
    for rank in range(len(keys) if len(keys) <= INDEX_MASK else 0):
        keys[rank] &= INDEX_MASK
    return keys


def ascending(values: Floats) -> Ints:
    keys = np.empty(len(values), np.int64)
    fill_keys(values, keys)
    return order_in(sort_keys(keys, values))
