"""Blocks that regress a pair's labels, as ±1, on the kernel under a ridge penalty."""

from collections.abc import Callable, Iterable, Iterator
from typing import ClassVar, TypeVar

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Training
from palace_core.linalg import SINGLE_FROM
from palace_core.parallel import spread
from palace_plugins.classifiers.blocks import KernelBlocks
from palace_plugins.classifiers.leave_out import leave_out
from palace_plugins.classifiers.pairs import class_rows, list_pairs, pair_weights
from palace_plugins.classifiers.penalty import first_guess, kernel_scale, search, shortfall, solvable
from palace_plugins.classifiers.systems import Stack, solve, stacks

Outcome = TypeVar("Outcome")

THIN_FROM = (1200**3, 2400**3)
"""The sums of the pairs' cubed sizes from which the search sees half the rows, and a third."""


class RidgeBlocks(KernelBlocks):
    needs_tuning: ClassVar[bool] = True

    penalty: float | None = None
    """None until it is tuned."""
    scale: float = 1.0

    def fit(self, training: Training) -> Floats:
        self.scale = kernel_scale(training.inputs)
        if training.groups is not None and len(np.unique(training.groups)) == len(training.groups):
            training = Training(training.inputs, training.labels, None, training.seed, training.n_jobs)
        penalty = self.penalty or self._tuned_penalty(_thinned(training))
        self.penalty, scores = solvable(lambda penalty: self._fit_at(training, penalty), penalty)
        return scores

    def train(self, training: Training, since: int = 0) -> None:
        def attempt(penalty: float) -> None:
            def solved(stack: Stack) -> tuple[Stack, Floats]:
                systems = stack.systems(training.inputs, self.scale, penalty)
                return stack, solve(systems, stack.targets, stack.ridge(penalty))

            self._collect(training.labels, self._each_stack(solved, training, since, refined=True), since)

        assert self.penalty is not None
        solvable(attempt, self.penalty)

    def _fit_at(self, training: Training, penalty: float) -> Floats:
        def solved(stack: Stack) -> tuple[Stack, Floats, Floats]:
            solution = leave_out(stack, training, self.scale, penalty)
            return stack, solution.alpha, solution.class_scores(training, self.scale)

        scores = np.full((training.n_classes, len(training.labels)), np.inf)
        coefficients = []
        for stack, alpha, lowest in self._each_stack(solved, training):
            np.minimum(scores, lowest, out=scores)
            coefficients.append((stack, alpha))
        self._collect(training.labels, coefficients, 0)
        return scores.T.copy()

    def _tuned_penalty(self, training: Training) -> float:
        # A class that vanishes with its only group is wrong at any penalty, and least so at the largest.
        groups = np.arange(len(training.labels)) if training.groups is None else training.groups
        learnable = np.array([len(np.unique(groups[rows])) > 1 for rows in class_rows(training.labels)])

        def loss(penalty: float) -> float:
            def total(stack: Stack) -> float:
                counted = (stack.targets != 0) & learnable[training.labels[stack.rows]]
                margins = leave_out(stack, training, self.scale, penalty).own_margins
                return shortfall(margins, stack.weights * counted)

            return sum(self._each_stack(total, training))

        return search(loss, first_guess(training.inputs))

    def _each_stack(
        self, function: Callable[[Stack], Outcome], training: Training, since: int = 0, refined: bool = False
    ) -> Iterator[Outcome]:
        weights = pair_weights(np.bincount(training.labels), self.class_weight)
        work = list(stacks(training.labels, list_pairs(training.n_classes, since), weights))
        # `spread` holds BLAS to one thread, so that single precision rounds alike for any `n_jobs`.
        alone = len(work) == 1 and (refined or work[0].rows.shape[1] < SINGLE_FROM)
        return spread(function, work, 1 if alone else training.n_jobs)

    def _collect(self, labels: Ints, coefficients: Iterable[tuple[Stack, Floats]], since: int) -> None:
        n_classes = labels.max() + 1
        dual, bias = np.zeros((len(labels), n_classes)), np.zeros((n_classes, n_classes))
        for stack, alpha in coefficients:
            used = stack.targets != 0
            dual[stack.rows[used], stack.opponents[used]] = (alpha * stack.targets)[used] / self.scale
            bias[stack.pairs[:, 0], stack.pairs[:, 1]] = alpha.sum(axis=1)
        self.install(labels, dual, bias - bias.T, since)


def _thinned(training: Training) -> Training:
    """Part of each class, where the search would be costly. The best penalty barely depends on the size."""
    sizes = np.bincount(training.labels)[list_pairs(training.n_classes)].sum(axis=1)
    parts = 1 + np.searchsorted(THIN_FROM, (sizes.astype(float) ** 3).sum())
    if parts == 1:
        return training
    random = np.random.default_rng(training.seed)
    rows = np.sort(np.concatenate([random.permutation(own)[::parts] for own in class_rows(training.labels)]))
    groups = None if training.groups is None else training.groups[rows]
    gram = training.inputs[np.ix_(rows, rows)]
    return Training(gram, training.labels[rows], groups, training.seed, training.n_jobs)
