"""A support vector machine for each pair of classes, with C chosen by inner cross-validation."""

import warnings
from typing import ClassVar

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.errors import PalaceWarning
from palace_core.parallel import cores, spread
from palace_plugins.classifiers.blocks import KernelBlocks
from palace_plugins.classifiers.pairs import inner_folds, list_pairs, pair_weights
from palace_plugins.classifiers.smo import solve_pairs

GROWTH = 10.0
COSTS = tuple(GROWTH**power for power in range(-2, 4))
SLOW_STEPS = 20_000
"""A C that takes more steps and is less accurate than a smaller one ends the search: the next is slower still."""
SEARCH_STEPS, FINAL_STEPS = 500_000, 10_000_000


class SvmBlocks(KernelBlocks):
    needs_tuning: ClassVar[bool] = True

    cost: float | None = None
    """C. None until it is tuned."""
    folds: int = 3

    def fit(self, training: Training) -> Floats:
        folds = inner_folds(training, self.folds)
        machines = _Machines(self, training, folds != np.unique(folds)[:, None])
        best = -1
        for cost in [self.cost] if self.cost else COSTS:
            steps = machines.solve(cost, SEARCH_STEPS)
            scores = machines.held_out_scores()
            right = int(np.sum(scores.argmax(axis=1) == training.labels))
            if right > best:
                best, self.cost, held_out = right, cost, scores
            elif right < best and steps > SLOW_STEPS:
                break
        self.train(training)
        return held_out

    def train(self, training: Training, since: int = 0) -> None:
        assert self.cost is not None
        machines = _Machines(self, training, np.ones((1, len(training.labels))), since)
        if machines.solve(self.cost, FINAL_STEPS) >= FINAL_STEPS:
            message = (
                f"the SVM stopped short of its optimum at C = {self.cost:g}; lower c, or scale the features"
            )
            warnings.warn(message, PalaceWarning, stacklevel=1)
        self.install(training.labels, machines.dual[0], machines.bias[0], since)


class _Machines:
    """The SVMs of every pair, once for each set of rows in `seen`. Each solution is the start of the next."""

    def __init__(self, blocks: SvmBlocks, training: Training, seen: Floats, since: int = 0) -> None:
        n_classes = training.n_classes
        self.training, self.shares = training, seen.astype(float)
        self.weights = pair_weights(np.bincount(training.labels), blocks.class_weight)
        self.pairs = list_pairs(n_classes, since)
        self.dual = np.zeros((*seen.shape, n_classes))
        self.bias = np.zeros((len(seen), n_classes, n_classes))

    def solve(self, cost: float, limit: int) -> int:
        """Returns the most steps that one took."""
        gram, labels, costs = self.training.inputs, self.training.labels, cost * self.weights

        def some(pairs: Ints) -> int:
            return solve_pairs(gram, labels, pairs, costs, self.shares, GROWTH, limit, self.dual, self.bias)

        threads = min(cores(self.training.n_jobs), len(self.pairs))
        return max(spread(some, [self.pairs[start::threads].copy() for start in range(threads)], threads))

    def held_out_scores(self) -> Floats:
        scores, blocks = np.empty(self.dual.shape[1:]), KernelBlocks()
        for shares, dual, bias in zip(self.shares, self.dual, self.bias, strict=True):
            blocks.install(self.training.labels, dual, bias, 0)
            scores[shares == 0] = blocks.scores(self.training.inputs, np.flatnonzero(shares == 0))
        return scores
