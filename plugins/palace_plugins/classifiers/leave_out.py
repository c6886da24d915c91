"""What ridge blocks would say of each training row had they not seen its group, in closed form.

With A the system and alpha its solution, the residuals of a group g that is left out are
(A⁻¹[g, g])⁻¹ alpha[g]. For a single row that is its alpha over its diagonal entry of the inverse.
"""

from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.contracts import Training
from palace_plugins.classifiers.systems import Stack, apply_inverse, inverse_factors, solve


@dataclass(eq=False)
class Solution:
    """A stack's coefficients, and the residual of each of its rows when left out."""

    stack: Stack
    alpha: Floats
    residuals: Floats
    inverses: Floats | None
    """Kept where there are groups."""

    @property
    def own_margins(self) -> Floats:
        """Held-out margins in favour of each row's own class."""
        return 1 - self.stack.targets * self.residuals

    def class_scores(self, training: Training, scale: float) -> Floats:
        """(classes, rows): each class's smallest held-out margin among these blocks."""
        stack, n_rows = self.stack, len(training.labels)
        margins = np.repeat(self.alpha.sum(axis=1)[:, None], n_rows, axis=1)
        if training.groups is not None and self.inverses is not None:
            for pair, inverse in enumerate(self.inverses):
                self._unlearn_groups(margins[pair], pair, inverse, training.inputs, training.groups, scale)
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

    def _unlearn_groups(
        self, margins: Floats, pair: int, inverse: Floats, gram: Floats, groups: Ints, scale: float
    ) -> None:
        """Correct the margins of rows of other classes whose group has rows in this pair."""
        size = np.count_nonzero(self.stack.targets[pair])
        rows = self.stack.rows[pair, :size]
        related = np.isin(groups, groups[rows])
        related[rows] = False
        influence = (gram[np.ix_(related, rows)] / scale + 1) @ inverse[:size, :size]
        margins[related] -= (influence * (groups[related, None] == groups[rows])) @ self.residuals[
            pair, :size
        ]


def leave_out(stack: Stack, training: Training, scale: float, penalty: float) -> Solution:
    factors = inverse_factors(stack.systems(training.inputs, scale, penalty))
    alpha = apply_inverse(factors, stack.targets)
    if training.groups is None:
        return Solution(stack, alpha, alpha / np.einsum("pab,pab->pb", factors, factors), None)
    inverses = factors.swapaxes(1, 2) @ factors
    groups = training.groups[stack.rows]
    within = np.multiply(inverses, np.tril(groups[:, :, None] == groups[:, None, :]), out=factors)
    return Solution(stack, alpha, solve(within, alpha), inverses)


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
