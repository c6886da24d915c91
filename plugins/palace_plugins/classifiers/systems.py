"""The linear systems of many ridge blocks, stacked, so that thousands of tiny pairs cost no Python each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from palace_core import linalg
from palace_core.arrays import Array, Floats, Ints
from palace_core.compiled import compiled
from palace_plugins.classifiers.pairs import by_class

STACK_FLOATS = 2**18
LAPACK_FROM = 56
"""The size from which a call to LAPACK repays its overhead."""


@dataclass(eq=False)
class Stack:
    """Pairs of about the same size. Arrays are (pairs, size), padded at the end with a target of 0."""

    pairs: Ints
    rows: Ints
    targets: Floats
    """+1 for the pair's first class and -1 for its second."""
    weights: Floats

    @property
    def opponents(self) -> Ints:
        return np.where(self.targets > 0, self.pairs[:, 1:], self.pairs[:, :1])

    def ridge(self, penalty: float) -> float:
        """The least that `systems` adds to the diagonal."""
        return penalty / float(self.weights.max())

    def systems(self, gram: Floats, scale: float, penalty: float) -> Floats:
        """The lower triangles of gram / scale + 1 + penalty / weights, with the identity as padding."""
        systems = np.empty((*self.rows.shape, self.rows.shape[1]))
        by_columns = systems.shape[1] >= linalg.SINGLE_FROM  # which LAPACK then factorises a fifth faster
        _gather(systems, gram, self.rows, self.targets, 1 / scale, penalty / self.weights, by_columns)
        return systems.swapaxes(1, 2) if by_columns else systems


def stacks(labels: Ints, pairs: Ints, weights: Floats) -> Iterator[Stack]:
    order, starts = by_class(labels)
    counts = np.diff(starts)
    pairs = pairs[np.argsort(-counts[pairs].sum(axis=1), kind="stable")]
    while len(pairs):
        size = int(counts[pairs[0]].sum())
        taken, pairs = np.split(pairs, [max(1, STACK_FLOATS // max(size * size, len(labels)))])
        first, second, slot = taken[:, :1], taken[:, 1:], np.arange(size)
        in_first, used = slot < counts[first], slot < counts[first] + counts[second]
        places = np.where(in_first, starts[first], starts[second] - counts[first]) + slot
        yield Stack(
            taken,
            order[places * used],
            np.where(in_first, 1.0, -1.0) * used,
            np.where(in_first, weights[first, second], weights[second, first]),
        )


def solve(systems: Floats, rhs: Floats, ridge: float = 0.0) -> Floats:
    """Each system's solution. The systems may be overwritten, and `ridge` is at most their eigenvalues."""
    if systems.shape[1] < LAPACK_FROM:
        return solve_and_invert(systems, rhs)[0]
    return np.array([linalg.factor_and_solve(a, b, ridge)[1] for a, b in zip(systems, rhs, strict=True)])


def solve_and_invert(systems: Floats, rhs: Floats, ridge: float = 0.0) -> tuple[Floats, Array]:
    """The same and, for each system A that is zero above its diagonal, the triangle W with A⁻¹ = WᵀW."""
    if systems.shape[1] < LAPACK_FROM:
        if not _invert_small(systems):
            raise np.linalg.LinAlgError("a matrix is not positive definite")
        return ((systems @ rhs[:, :, None]).swapaxes(1, 2) @ systems)[:, 0], systems
    solved = [linalg.factor_and_solve(a, b, ridge) for a, b in zip(systems, rhs, strict=True)]
    factors = [linalg.invert_lower(factor) for factor, _ in solved]
    return np.array([x for _, x in solved]), factors[0][None] if len(factors) == 1 else np.array(factors)


@compiled
def _gather(
    systems: Floats, gram: Floats, rows: Ints, targets: Floats, factor: float, ridge: Floats, upper: bool
) -> None:
    for pair in range(rows.shape[0]):
        own, used = rows[pair], 0
        for a in range(len(own)):
            used += targets[pair, a] != 0
        for a in range(len(own)):
            line, kernel = systems[pair, a], gram[own[a]]
            for b in range(len(own)):
                line[b] = 0.0
            start, stop = (a, used) if upper else (0, a + 1)
            for b in range(np.uint64(start), np.uint64(stop if a < used else 0)):
                line[b] = kernel[np.uint64(own[b])] * factor + 1.0
            line[a] += ridge[pair, a] if a < used else 1.0


@compiled
def _invert_small(systems: Floats) -> bool:
    # Row a of the Cholesky factor is W times row a of the system, over the rows of W that are finished.
    size = systems.shape[1]
    factor_row = np.empty(size)
    for pair in range(systems.shape[0]):
        for a in range(size):
            pivot = systems[pair, a, a]
            for b in range(a):
                entry = 0.0
                for c in range(b + 1):
                    entry += systems[pair, b, c] * systems[pair, a, c]
                factor_row[b] = entry
                pivot -= entry * entry
            if not pivot > 0:
                return False
            reciprocal = 1 / np.sqrt(pivot)
            for c in range(a):
                entry = 0.0
                for b in range(c, a):
                    entry += factor_row[b] * systems[pair, b, c]
                systems[pair, a, c] = -entry * reciprocal
            systems[pair, a, a] = reciprocal
    return True
