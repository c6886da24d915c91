"""The analytic block: an input is more like the class that has the nearer sample. Nothing is trained."""

from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_plugins.classifiers.blocks import Blocks, unfitted
from palace_plugins.classifiers.pairs import by_class

STEP_ROWS = 256


class NearestBlocks(Blocks):
    """A margin is the difference of two squared distances in the kernel's space, in units of `scale`."""

    eliminates_from: ClassVar[float] = np.inf  # one pass over the samples serves every block

    labels: Ints = unfitted()
    norms: Floats = unfitted()
    scale: float = 1.0

    def fit(self, training: Training) -> Floats:
        self.train(training)
        groups = np.arange(self.width) if training.groups is None else training.groups
        scores = []
        for rows in np.split(np.arange(self.width), range(STEP_ROWS, self.width, STEP_ROWS)):
            closeness = self._closeness(
                np.where(groups[rows, None] == groups, -np.inf, training.inputs[rows])
            )
            # A class that goes with the group is farther than any other.
            present = np.isfinite(closeness)
            farthest = closeness.min(axis=1, keepdims=True, where=present, initial=0)
            scores.append(_leads(np.where(present, closeness, farthest - 1)))
        return np.concatenate(scores)

    def train(self, training: Training, since: int = 0) -> None:
        norms = training.inputs.diagonal().copy()
        if since:
            norms[: self.width] = self.norms
        else:
            self.scale = max(float(norms.mean() - training.inputs.mean()), 0) or 1.0
        self.labels, self.norms, self.n_classes, self.width = (
            training.labels,
            norms,
            training.n_classes,
            len(norms),
        )

    def margins(self, inputs: Floats, rows: Ints) -> Floats:
        closeness = self._closeness(inputs[rows])
        return closeness[:, :, None] - closeness[:, None, :] + np.diag(np.full(self.n_classes, np.inf))

    def scores(self, inputs: Floats, rows: Ints | None = None) -> Floats:
        return _leads(self._closeness(inputs if rows is None else inputs[rows]))

    def without(self, label: int) -> Self:
        stays = self.labels != label
        return replace(  # type: ignore[type-var]
            self,
            n_classes=self.n_classes - 1,
            width=int(stays.sum()),
            labels=(self.labels - (self.labels > label))[stays],
            norms=self.norms[stays],
        )

    def _closeness(self, gram: Floats) -> Floats:
        """The input's squared norm, less its squared distance to each class."""
        order, starts = by_class(self.labels)
        halves = gram.take(order, axis=1)
        halves -= self.norms[order] / 2
        return np.maximum.reduceat(halves, starts[:-1], axis=1) * (2 / self.scale)


def _leads(closeness: Floats) -> Floats:
    """How far each class is ahead of the best other."""
    second, best = np.sort(closeness, axis=1)[:, -2:].T[:, :, None]
    return closeness - np.where(closeness == best, second, best)
