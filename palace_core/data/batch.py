"""Sequences of samples that can be cut into chunks cheaply."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from palace_core.arrays import Array, Ints
from palace_core.record import Record

Shared = TypeVar("Shared")


def offsets_of(sizes: ArrayLike) -> Ints:
    """Where each of several packed items starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def gather(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The positions of the packed values of `rows`, and the offsets that they have once taken."""
    starts = offsets[rows]
    sizes = offsets[rows + 1] - starts
    taken = offsets_of(sizes)
    return np.repeat(starts - taken[:-1], sizes) + np.arange(taken[-1]), taken


class Batch(Sequence[Any]):
    """Valid samples of one kind. An integer index gives a sample; a slice, mask or array gives a batch."""

    kind: str

    def __len__(self) -> int:
        raise NotImplementedError

    def sample(self, index: int) -> Any:
        raise NotImplementedError

    def take(self, rows: Ints) -> Self:
        """The samples at these non-negative positions."""
        raise NotImplementedError

    def load(self) -> "Batch":
        """These samples in memory."""
        return self

    def sizes(self) -> Ints:
        """Each sample's rough size (points, or nodes plus edges), by which work is cut into chunks."""
        return np.full(len(self), 1000)

    def shared(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Compute once what several filtrations need of this chunk, such as its triangulations."""
        memo = vars(self).setdefault("_shared", {})
        if key not in memo:
            memo[key] = compute()
        return memo[key]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self.sample(range(len(self))[index])
        return self.take(np.arange(len(self))[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self.sample, range(len(self)))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)}>"


class Ragged(Batch, Record):
    """Arrays of different lengths, end to end: item i is `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Ints

    @classmethod
    def of(cls, items: Sequence[Array]) -> Self:
        """Pack one or more arrays, without checking them."""
        return cls(np.concatenate(items), offsets_of([len(item) for item in items]))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """One batch after another."""
        sizes = np.concatenate([part.sizes() for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sample(self, index: int) -> Array:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, rows: Ints) -> Self:
        positions, offsets = gather(self.offsets, rows)
        return type(self)(self.values.take(positions, axis=0), offsets)

    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def owners(self) -> Ints:
        """For each packed value, the item that it belongs to."""
        return np.repeat(np.arange(len(self)), self.sizes())

    def where(self, keep: Array) -> Self:
        """The same items, with only the packed values that the mask keeps."""
        return type(self)(self.values[keep], offsets_of(keep)[self.offsets])


class Listed(Batch):
    """Samples of any kind, as a list. It serves a plugin's kind that has no packed form."""

    def __init__(self, kind: str, samples: Sequence[Any]) -> None:
        self.kind = kind
        self.samples = list(samples)

    def __len__(self) -> int:
        return len(self.samples)

    def sample(self, index: int) -> Any:
        return self.samples[index]

    def take(self, rows: Ints) -> Self:
        return type(self)(self.kind, [self.samples[row] for row in rows])


class Lazy(Batch):
    """Samples that are read or generated a chunk at a time, by whichever worker needs them.

    `read` turns some of `keys` (file names, seeds) into a valid batch. It has to be picklable.
    """

    TYPICAL_SIZE: ClassVar[int] = 1000

    def __init__(self, kind: str, keys: Array, read: Callable[[Array], Batch], sizes: Ints | None = None):
        self.kind = kind
        self.keys = keys
        self.read = read
        self.estimates = np.full(len(keys), self.TYPICAL_SIZE) if sizes is None else sizes

    def __len__(self) -> int:
        return len(self.keys)

    def sample(self, index: int) -> Any:
        return self.read(self.keys[index : index + 1]).sample(0)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.kind, self.keys[rows], self.read, self.estimates[rows])

    def load(self) -> Batch:
        return self.read(self.keys)

    def sizes(self) -> Ints:
        return self.estimates
