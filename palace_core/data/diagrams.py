"""Packed persistence diagrams."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from palace_core.arrays import Floats, Ints
from palace_core.data.batch import Batch, Ragged


class Bars(Ragged):
    """One diagram a sample. `values` is (bars, 2) float64: birth and death, inf for an essential bar."""

    @classmethod
    def empty(cls, count: int) -> Self:
        return cls(np.empty((0, 2)), np.zeros(count + 1, dtype=np.int64))

    @classmethod
    def pool(cls, parts: Sequence["Bars"]) -> Self:
        """For each sample, its bars from all the parts as one diagram."""
        order = np.argsort(np.concatenate([part.owners() for part in parts]), kind="stable")
        values = np.concatenate([part.values for part in parts]).take(order, axis=0)
        return cls(values, np.sum([part.offsets for part in parts], axis=0))


class Diagrams(Batch):
    """Each sample's diagrams by name: `diagrams[i]["H1"]`, or packed, `diagrams.parts["H1"]`."""

    kind = "diagrams"

    def __init__(self, parts: Mapping[str, Bars]) -> None:
        self.parts = dict(parts)

    @classmethod
    def of(cls, samples: Sequence[Mapping[str, ArrayLike]]) -> Self:
        """Pack without checking. A part that a sample lacks is empty there."""
        names = dict.fromkeys(name for sample in samples for name in sample)
        return cls({name: Bars.of([_as_bars(sample.get(name, ())) for sample in samples]) for name in names})

    @classmethod
    def join(cls, chunks: Sequence["Diagrams"], each: Callable[..., Iterable[Bars]] = map) -> Self:
        """One batch after another. `each` maps over the parts."""
        names = dict.fromkeys(name for chunk in chunks for name in chunk.parts)
        parts = each(lambda name: Bars.join([chunk.part(name) for chunk in chunks]), names)
        return cls(dict(zip(names, parts, strict=True)))

    def part(self, name: str) -> Bars:
        return self.parts[name] if name in self.parts else Bars.empty(len(self))

    def __len__(self) -> int:
        return len(next(iter(self.parts.values()), ()))

    def sample(self, index: int) -> dict[str, Floats]:
        return {name: bars.sample(index) for name, bars in self.parts.items()}

    def take(self, rows: Ints) -> Self:
        return type(self)({name: bars.take(rows) for name, bars in self.parts.items()})

    def sizes(self) -> Ints:
        return np.sum([bars.sizes() for bars in self.parts.values()], axis=0)


def _as_bars(bars: ArrayLike) -> Floats:
    array = np.asarray(bars, dtype=np.float64)
    return array if array.size else np.empty((0, 2))
