"""Comparing whatever plugins take and give."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

ROUNDING = 1e-6
"""Arrays agree when they differ by at most this share of their largest finite entry."""


def frozen(value: Any) -> Any:
    """A copy made of lists, dictionaries, arrays and scalars, which later changes do not reach."""
    if isinstance(value, np.ndarray):
        return frozen(value.tolist()) if value.dtype.hasobject else value.copy()
    if isinstance(value, float | np.number):
        return np.array(value)
    if isinstance(value, Mapping):
        return {key: frozen(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [frozen(item) for item in value]
    if hasattr(value, "__array__"):
        return frozen(np.asarray(value))
    if hasattr(value, "__dict__"):
        return {key: frozen(item) for key, item in vars(value).items() if not _is_cache(value, key)}
    return value


def _is_cache(owner: Any, attribute: str) -> bool:
    """Reading a batch or a NetworkX graph may fill these."""
    cached = isinstance(getattr(type(owner), attribute, None), cached_property)
    return cached or attribute == "_shared" or attribute.startswith("__")


def agree(first: Any, second: Any, tolerance: float = 0) -> bool:
    """Whether two `frozen` values are equal."""
    if type(first) is not type(second):
        return False
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(agree(first[k], second[k], tolerance) for k in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(agree, first, second, [tolerance] * len(first)))
    if not isinstance(first, np.ndarray):
        return bool(first == second)
    if first.shape != second.shape or first.dtype.kind != "f":
        return np.array_equal(first, second)
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=tolerance * scale, equal_nan=True)


def take(samples: Any, rows: list[int]) -> Any:
    """Some rows of an array or a batch, or of each block in a tuple."""
    if isinstance(samples, tuple):
        return tuple(take(block, rows) for block in samples)
    return [samples[row] for row in rows] if isinstance(samples, list) else samples[np.array(rows)]


def count(samples: Any) -> int:
    return len(samples[0] if isinstance(samples, tuple) else samples)
