"""A layer of blocks, one for each pair of classes, and the blocks that are sums over a kernel's rows."""

from copy import copy
from dataclasses import field
from typing import Any, ClassVar, Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.contracts import Training
from palace_core.record import Record
from palace_plugins.classifiers.pairs import ClassWeight, by_class

LANES = 32


def unfitted() -> Any:
    """A field that holds an array once the blocks are trained."""
    return field(default_factory=lambda: np.zeros((0, 0)))


class Blocks(Record):
    """Block (i, j) gives an input a *margin*, which is at least 0 when it is more like class i.

    Training rebinds fields and never writes into their arrays, so a shallow copy leaves the original as it is.
    """

    needs_tuning: ClassVar[bool] = False
    """Whether `train` needs a `fit` before it."""
    eliminates_from: ClassVar[float] = 20
    """The number of classes from which 2(N - 1) chosen blocks cost less to evaluate than all at once."""
    chunk_margins: ClassVar[int] = 2**17

    full: bool = False
    """Whether (j, i) is a block of its own, and not the inverted output of (i, j)."""
    class_weight: ClassWeight = None
    on_kernel: bool = True
    """Whether an input is a kernel against the training rows, and not a vector of features."""
    n_classes: int = 0
    width: int = 0
    """The columns of an input: features, or training rows."""
    labels: Ints = unfitted()
    """The training rows' classes."""

    def fit(self, training: Training) -> Floats:
        """Tune and train every block. Returns the training rows' held-out class scores."""
        raise NotImplementedError

    def train(self, training: Training, since: int = 0) -> None:
        """Train the blocks of the classes from `since` on, as tuned, and keep the others."""
        raise NotImplementedError

    def evaluate(self, inputs: Floats, first: Ints, second: Ints) -> Floats:
        """The margins of the blocks that two (samples, any) arrays name for each sample."""
        raise NotImplementedError

    def without(self, label: int) -> Self:
        """The same blocks, less those of one class."""
        raise NotImplementedError

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        """[sample, i, j] is the margin in favour of i, for these rows of `inputs`. The diagonal is infinite."""
        raise NotImplementedError

    def chunks(self, rows: Ints) -> list[Ints]:
        """Parts whose margins take little memory."""
        step = LANES * max(1, self.chunk_margins // (LANES * self.n_classes**2))
        return np.split(rows, range(step, len(rows), step))

    def scores(self, inputs: Floats, rows: Ints | None = None) -> Floats:
        """Each class's smallest margin."""
        chunks = self.chunks(np.arange(len(inputs)) if rows is None else rows)
        return np.concatenate([self.margins(inputs, chunk).min(axis=2) for chunk in chunks])

    def _renumbered(self, gone: int) -> Self:
        """A copy with the bookkeeping of one class fewer, for `without` to complete."""
        smaller = copy(self)
        smaller.labels = (self.labels - (self.labels > gone))[self.labels != gone]
        smaller.n_classes, smaller.width = (
            self.n_classes - 1,
            len(smaller.labels) if self.on_kernel else self.width,
        )
        return smaller


class KernelBlocks(Blocks):
    """The margin of (i, j) is `bias[i, j]`, plus kernel x dual over class i, minus the same over class j."""

    dual: Floats = unfitted()
    """[row, j] is the row's coefficient in its pair with class j, positive in favour of its own class."""
    bias: Floats = unfitted()

    def install(self, labels: Ints, dual: Floats, bias: Floats, since: int) -> None:
        """Take over newly trained blocks, filling in those among the first `since` classes."""
        if since:
            dual[: len(self.dual), :since] = self.dual
            bias[:since, :since] = self.bias
        self.labels, self.dual, self.bias = labels.astype(np.int64), dual, bias
        self.width, self.n_classes = dual.shape

    def evaluate(self, inputs: Floats, first: Ints, second: Ints) -> Floats:
        margins = self.bias[first, second]
        _add_kernel_sums(margins, inputs, first, second, self.dual, *self._support())
        return margins

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        margins = np.empty((len(rows), self.n_classes, self.n_classes))
        _all_margins(margins, inputs, rows, self.dual, self.bias, *self._support())
        return margins

    def without(self, label: int) -> Self:
        smaller, classes = self._renumbered(label), np.arange(self.n_classes) != label
        smaller.dual = self.dual[np.ix_(self.labels != label, classes)]
        smaller.bias = self.bias[np.ix_(classes, classes)]
        return smaller

    def _support(self) -> tuple[Ints, Ints]:
        """`by_class`, for the rows that have a coefficient. An SVM's are often few."""
        rows = np.flatnonzero(self.dual.any(axis=1))
        order, starts = by_class(self.labels[rows], self.n_classes)
        return rows[order], starts


@compiled
def _add_kernel_sums(
    margins: Floats, gram: Floats, first: Ints, second: Ints, dual: Floats, order: Ints, starts: Ints
) -> None:
    # A fixed order of summation: a margin is the same to the last bit in any batch, beside any other blocks.
    for sample in range(margins.shape[0]):
        for block in range(margins.shape[1]):
            i, j = first[sample, block], second[sample, block]
            favour = against = 0.0
            for place in range(starts[i], starts[i + 1]):
                favour += gram[sample, order[place]] * dual[order[place], j]
            for place in range(starts[j], starts[j + 1]):
                against += gram[sample, order[place]] * dual[order[place], i]
            margins[sample, block] += favour - against


@compiled
def _all_margins(
    margins: Floats, gram: Floats, rows: Ints, dual: Floats, bias: Floats, order: Ints, starts: Ints
) -> None:
    # The sums of `_add_kernel_sums` in the same order, vectorised across samples.
    n_classes = len(bias)
    columns, sums = np.zeros((len(order), LANES)), np.empty((n_classes, n_classes, LANES))
    for start in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - start)
        for place in range(len(order)):
            for lane in range(count):
                columns[place, lane] = gram[np.uint64(rows[start + lane]), np.uint64(order[place])]
        for i in range(n_classes):
            for j in range(n_classes):
                total = sums[i, j]
                for lane in range(len(total)):
                    total[lane] = 0.0
                for place in range(starts[i], starts[i + 1]):
                    coefficient = dual[order[place], j]
                    if coefficient != 0:
                        for lane in range(len(total)):
                            total[lane] += columns[place, lane] * coefficient
        for i in range(n_classes):
            for lane in range(count):
                for j in range(n_classes):
                    margins[start + lane, i, j] = bias[i, j] + (sums[i, j, lane] - sums[j, i, lane])
                margins[start + lane, i, i] = np.inf
