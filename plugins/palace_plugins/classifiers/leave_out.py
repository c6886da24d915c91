"""What ridge blocks would say of each training row had they not seen its group, in closed form.

With A the system and alpha its solution, the residuals of a group g that is left out are
(A⁻¹[g, g])⁻¹ alpha[g]. For a single row that is its alpha over its diagonal entry of the inverse.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Array, Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.contracts import Training
from palace_plugins.classifiers.systems import Stack, solve, solve_and_invert


@dataclass(eq=False)
class Solution:
    """A stack's coefficients, and the residual of each of its rows when left out."""

    stack: Stack
    alpha: Floats
    residuals: Floats
    factors: Array
    """Each system's W, where A⁻¹ = WᵀW."""

    @property
    def own_margins(self) -> Floats:
        """Held-out margins in favour of each row's own class."""
        return 1 - self.stack.targets * self.residuals

    def class_scores(self, training: Training, scale: float) -> Floats:
        """(classes, rows): each class's smallest held-out margin among these blocks."""
        stack, n_rows = self.stack, len(training.labels)
        margins = np.repeat(self.alpha.sum(axis=1)[:, None], n_rows, axis=1)
        if training.groups is not None:
            for pair in range(len(margins)):
                self._unlearn_groups(margins[pair], pair, training.inputs, training.groups, scale)
        scores = np.full((training.n_classes, n_rows), np.inf)
        held_out = stack.targets - self.residuals
        _lower_scores(
            scores,
            margins,
            training.inputs,
            stack.pairs,
            stack.rows,
            stack.targets,
            self.alpha / scale,
            held_out,
        )
        return scores

    def _unlearn_groups(self, margins: Floats, pair: int, gram: Floats, groups: Ints, scale: float) -> None:
        """Correct the margins of rows of other classes whose group has rows in this pair."""
        size = np.count_nonzero(self.stack.targets[pair])
        rows, factor = self.stack.rows[pair, :size], self.factors[pair, :size, :size]
        related = np.isin(groups, groups[rows])
        related[rows] = False
        if related.any():
            shared, which = np.unique(groups[related], return_inverse=True)
            # Leaving group g out lowers alpha by A⁻¹[:, g] times its residuals.
            changes = (((shared[:, None] == groups[rows]) * self.residuals[pair, :size]) @ factor.T) @ factor
            margins[related] -= np.einsum("ra,ra->r", gram[np.ix_(related, rows)] / scale + 1, changes[which])


def leave_out(stack: Stack, training: Training, scale: float, penalty: float) -> Solution:
    systems = stack.systems(training.inputs, scale, penalty)
    alpha, factors = solve_and_invert(systems, stack.targets, stack.ridge(penalty))
    residuals = alpha / np.einsum("pab,pab->pb", factors, factors)
    if training.groups is not None:
        for pairs, slots in _groups_by_size(stack, training.groups):
            columns = plain(factors[pairs, :, slots])
            within = np.tril(columns @ columns.swapaxes(1, 2))
            residuals[pairs, slots] = solve(within, alpha[pairs, slots])
    return Solution(stack, alpha, residuals, factors)


def _groups_by_size(stack: Stack, groups: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each size above 1, the (groups, size) pairs and slots of the groups that have so many rows in a pair."""
    pairs, slots = np.nonzero(stack.targets)
    keys = pairs + len(stack.pairs) * groups[stack.rows[pairs, slots]]
    _, units, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order = np.argsort(units, kind="stable")
    for size in np.unique(sizes[sizes > 1]):
        members = order[sizes[units[order]] == size].reshape(-1, size)
        yield pairs[members], slots[members]


@compiled
def _lower_scores(
    scores: Floats,
    margins: Floats,
    gram: Floats,
    pairs: Ints,
    rows: Ints,
    targets: Floats,
    alpha: Floats,
    held_out: Floats,
) -> None:
    n_classes, n_rows = scores.shape
    for pair in range(rows.shape[0]):
        if n_classes > 2:  # otherwise every row is in the pair
            for slot in range(rows.shape[1]):
                source, coefficient = rows[pair, slot], alpha[pair, slot]
                for row in range(n_rows):
                    margins[pair, row] += coefficient * gram[source, row]
        for slot in range(rows.shape[1]):
            if targets[pair, slot] != 0:
                margins[pair, rows[pair, slot]] = held_out[pair, slot]
        first, second = pairs[pair, 0], pairs[pair, 1]
        for row in range(n_rows):
            scores[first, row] = min(scores[first, row], margins[pair, row])
            scores[second, row] = min(scores[second, row], -margins[pair, row])
