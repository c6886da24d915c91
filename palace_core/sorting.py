"""Sorting small whole numbers in linear time."""

import numpy as np

from palace_core.arrays import Ints
from palace_core.compiled import compiled


@compiled
def counting_order(levels: Ints, n_levels: int) -> Ints:
    """The stable order of numbers from 0 to `n_levels` - 1."""
    starts = np.empty(n_levels + 1, np.int64)
    for level in range(n_levels + 1):
        starts[level] = 0
    for level in levels:
        starts[level + 1] += 1
    for level in range(n_levels):
        starts[level + 1] += starts[level]
    order = np.empty(len(levels), np.int64)
    for item in range(len(levels)):
        order[starts[levels[item]]] = item
        starts[levels[item]] += 1
    return order
