"""Persistence diagrams that were computed elsewhere."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Filtration, SampleKind
from palace_core.data import Diagrams
from palace_core.errors import PalaceError, SampleError
from palace_plugins.kinds.objects import as_floats, converted, require_finite

UNNAMED = "bars"
"""The name of a diagram given as a bare (bars, 2) array."""
EXTENDED = ("ordinary", "relative", "extended+", "extended-")
"""The four lists of GUDHI's extended persistence."""


class DiagramKind(SampleKind):
    """Persistence diagrams from GUDHI, ripser, giotto-tda or PALACE, or bare (bars, 2) arrays."""

    name = "diagrams"
    filtrations = ("precomputed",)

    def recognises(self, samples: Sequence[Any]) -> bool:
        first = next((sample for sample in samples if not _is_list(sample) or sample), None)
        return isinstance(first, Mapping) or _is_tagged(first) or _is_nested(first)

    def pack(self, samples: Sequence[Any]) -> Diagrams:
        named = converted(named_bars, samples)
        bare = [UNNAMED in parts for parts in named if parts]
        for index, parts in enumerate(named):
            if parts and (UNNAMED in parts) != bare[0]:
                raise SampleError(index, "bare (bars, 2) arrays cannot be mixed with diagrams by dimension")
        # A batch takes its length from its parts, so it needs one even if every diagram is empty.
        packed = Diagrams.of(named if bare else [{UNNAMED: np.empty((0, 2))}] * len(named)).parts
        return Diagrams({name: packed[name] for name in sorted(packed)})

    def signature(self, batch: Diagrams) -> dict[str, Any]:
        # Not the names themselves: GUDHI's lists do not show a dimension that has no bars.
        return {"named diagrams": UNNAMED not in batch.parts} if batch.sizes().any() else {}


class Precomputed(Filtration):
    """The samples' own diagrams, as given."""

    name = "precomputed"
    kinds = ("diagrams",)
    releases_gil = True

    def diagrams(self, batch: Diagrams) -> Diagrams:
        return batch


def named_bars(sample: Any) -> dict[str, Floats]:
    """One sample's checked diagrams by name, without bars of length 0."""
    return {name: _checked(bars, name) for name, bars in _named(sample).items()}


def _named(sample: Any) -> Mapping[str, Any]:
    if isinstance(sample, Mapping):
        if "dgms" in sample:
            return _named(sample["dgms"])
        return {key if isinstance(key, str) else f"H{key}": bars for key, bars in sample.items()}
    if _is_tagged(sample):
        by_dimension = defaultdict(list)
        for entry in sample:
            if not _is_tagged([entry]):
                raise PalaceError(f"expected (dimension, (birth, death)), not {entry!r}")
            by_dimension[f"H{entry[0]}"].append(entry[1])
        return by_dimension
    if _is_nested(sample):
        if len(sample) == len(EXTENDED) and all(_is_tagged(part) or _is_empty_list(part) for part in sample):
            parts = zip(EXTENDED, map(_named, sample), strict=True)
            return {f"{name} {kind}": bars for kind, part in parts for name, bars in part.items()}
        return _named(dict(enumerate(sample)))
    table = as_floats(sample, "bars")
    if table.ndim == 2 and table.shape[1] == 3:
        dimensions = np.unique(table[:, 2])
        if not all(dimension >= 0 and dimension.is_integer() for dimension in dimensions):
            raise PalaceError("three columns must be birth, death and dimension, in that order")
        return {f"H{dimension:.0f}": table[table[:, 2] == dimension, :2] for dimension in dimensions}
    if table.ndim == 3:
        return _named(dict(enumerate(table)))
    return {UNNAMED: table} if table.size else {}


def _checked(given: Any, name: str) -> Floats:
    bars = as_floats(given, "bars")
    if bars.size == 0:
        return np.empty((0, 2))
    if bars.ndim != 2 or bars.shape[1] != 2:
        hint = "; put a single diagram in a list" if bars.ndim < 2 else ""
        raise PalaceError(f"a diagram has shape (bars, 2), not {bars.shape}{hint}")
    require_finite(bars[:, :1], f"the births of {name}")
    require_finite(np.where(bars == np.inf, 0, bars), f"the deaths of {name}, unless +inf,")
    return np.ascontiguousarray(bars[bars[:, 0] != bars[:, 1]])


def _is_list(sample: Any) -> bool:
    return isinstance(sample, list | tuple)


def _is_empty_list(sample: Any) -> bool:
    return _is_list(sample) and not sample


def _is_tagged(sample: Any) -> bool:
    """GUDHI's list of (dimension, (birth, death))."""
    if not (_is_list(sample) and sample and _is_list(sample[0]) and len(sample[0]) == 2):
        return False
    dimension, bar = sample[0]
    return isinstance(dimension, int | np.integer) and (_is_list(bar) or np.ndim(bar) == 1)


def _is_nested(sample: Any) -> bool:
    """A list of diagrams, one a dimension, as against a list of bars or of points."""
    if not (_is_list(sample) and sample):
        return False
    first = sample[0]
    if isinstance(first, np.ndarray):
        return first.ndim == 2 or first.size == 0
    return _is_list(first) and (not first or _is_list(first[0]) or isinstance(first[0], np.ndarray))
