"""A support vector machine for each pair of classes, with C chosen by inner cross-validation."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.parallel import cores, spread
from palace_plugins.classifiers.blocks import KernelBlocks
from palace_plugins.classifiers.pairs import inner_folds, list_pairs, pair_weights
from palace_plugins.classifiers.smo import solve_pairs

COSTS = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0)
STEPS_PER_ROW = 30


class SvmBlocks(KernelBlocks):
    needs_tuning: ClassVar[bool] = True

    cost: float | None = None
    """C. None until it is tuned."""
    folds: int = 3

    def fit(self, training: Training) -> Floats:
        labels, folds = training.labels, inner_folds(training, self.folds)
        shares = (folds != np.arange(folds.max() + 1)[:, None]).astype(float)
        best = -1
        for cost, dual, bias in self._path(training, shares, 0):
            scores = np.empty((len(labels), training.n_classes))
            for fold in range(len(shares)):
                blocks = KernelBlocks()
                blocks.install(labels, dual[fold], bias[fold], 0)
                scores[folds == fold] = blocks.scores(training.inputs[folds == fold])
            right = np.count_nonzero(scores.argmax(axis=1) == labels)
            if right > best or self.cost:
                best, chosen, held_out = right, cost, scores
        self.cost = chosen
        self.train(training)
        return held_out

    def train(self, training: Training, since: int = 0) -> None:
        *_, (_, dual, bias) = self._path(training, np.ones((1, len(training.labels))), since)
        self.install(training.labels, dual[0], bias[0], since)

    def _path(self, training: Training, shares: Floats, since: int) -> Iterator[tuple[float, Floats, Floats]]:
        n_classes, labels = training.n_classes, training.labels
        dual, bias = (
            np.zeros((len(shares), len(labels), n_classes)),
            np.zeros((len(shares), n_classes, n_classes)),
        )
        weights = pair_weights(np.bincount(labels), self.class_weight)
        pairs = list_pairs(n_classes, since)
        for cost in [self.cost] if self.cost else COSTS:

            def solve(some: Ints, cost: float = cost) -> None:
                solve_pairs(
                    training.inputs,
                    labels,
                    some,
                    cost * weights,
                    shares,
                    10.0,
                    STEPS_PER_ROW,
                    dual,
                    bias,
                    np.ones(bias.shape, dtype=bool),
                )

            list(
                spread(
                    solve, np.array_split(pairs, min(len(pairs), 4 * cores(training.n_jobs))), training.n_jobs
                )
            )
            yield cost, dual, bias
