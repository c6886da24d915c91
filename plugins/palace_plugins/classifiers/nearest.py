"""The analytic block: an input is more like the class that has the nearer sample. Nothing is trained."""

from typing import ClassVar, Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_plugins.classifiers.blocks import Blocks, unfitted
from palace_plugins.classifiers.pairs import class_rows

STEP_ROWS = 256


class NearestBlocks(Blocks):
    """A margin is the difference of two squared distances, over the variance of the first classes' rows."""

    eliminates_from: ClassVar[float] = np.inf  # one pass over the samples serves every block

    samples: Floats = unfitted()
    """Each row's features, if the inputs are features, less `centre`; then its squared norm times -1/2."""
    centre: Floats = unfitted()
    scale: float = 1.0

    def fit(self, training: Training) -> Floats:
        self.train(training)
        every = np.arange(len(self.labels))
        closeness = self._closeness(
            training.inputs, every, every if training.groups is None else training.groups
        )
        # A class that goes with the group is farther than any other.
        present = np.isfinite(closeness)
        farthest = closeness.min(axis=1, keepdims=True, where=present, initial=0)
        return _leads(np.where(present, closeness, farthest - 1))

    def train(self, training: Training, since: int = 0) -> None:
        inputs = training.inputs
        if not since and not self.on_kernel:
            self.centre = inputs.mean(axis=0)
        features = inputs[:, :0] if self.on_kernel else inputs - self.centre
        norms = inputs.diagonal() if self.on_kernel else np.square(features).sum(axis=1)
        samples = np.column_stack([features, -norms / 2])
        if since:
            samples[: len(self.samples)] = self.samples
        else:
            self.scale = max(float(norms.mean() - (inputs.mean() if self.on_kernel else 0)), 0) or 1.0
        self.labels, self.samples = training.labels, samples
        self.n_classes, self.width = training.n_classes, inputs.shape[1]

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        closeness = self._closeness(inputs, rows)
        return closeness[:, :, None] - closeness[:, None, :] + np.diag(np.full(self.n_classes, np.inf))

    def scores(self, inputs: Floats, rows: Ints | None = None) -> Floats:
        return _leads(self._closeness(inputs, np.arange(len(inputs)) if rows is None else rows))

    def without(self, label: int) -> Self:
        smaller = self._renumbered(label)
        smaller.samples = self.samples[self.labels != label]
        return smaller

    def _closeness(self, inputs: Floats, rows: Ints, groups: Ints | None = None) -> Floats:
        """(rows, classes): a row's squared norm, less its squared distance to the class outside its group."""
        closeness, members = np.empty((self.n_classes, len(rows))), class_rows(self.labels)
        for start in range(0, len(rows), STEP_ROWS):
            some = rows[start : start + STEP_ROWS]
            columns = inputs[some].T
            if not self.on_kernel:
                columns = np.vstack([columns - self.centre[:, None], np.ones(len(some))])
            for label, own in enumerate(members):
                halves = columns[own] + self.samples[own] if self.on_kernel else self.samples[own] @ columns
                if groups is not None:
                    halves[groups[own, None] == groups[some]] = -np.inf
                closeness[label, start : start + STEP_ROWS] = halves.max(axis=0)
        return closeness.T * (2 / self.scale)


def _leads(closeness: Floats) -> Floats:
    """How far each class is ahead of the best other."""
    second, best = np.sort(closeness, axis=1)[:, -2:].T[:, :, None]
    return closeness - np.where(closeness == best, second, best)
