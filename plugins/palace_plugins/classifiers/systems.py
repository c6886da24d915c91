"""The linear systems of many ridge blocks, stacked, so that thousands of tiny pairs cost no Python each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from palace_core import linalg
from palace_core.arrays import Floats, Ints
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

    def systems(self, gram: Floats, scale: float, penalty: float) -> Floats:
        """The lower triangles of gram / scale + 1 + penalty / weights, with the identity as padding."""
        systems = np.zeros((*self.rows.shape, self.rows.shape[1]))
        _gather(systems, gram, self.rows, self.targets, 1 / scale, penalty / self.weights)
        return systems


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


def inverse_factors(systems: Floats) -> Floats:
    """Overwrite each system A, zero above its diagonal, with the triangle W for which A⁻¹ = WᵀW."""
    if systems.shape[1] >= LAPACK_FROM:
        for system in systems:
            linalg.invert_lower(linalg.cholesky(system))
    elif not _invert_small(systems):
        raise np.linalg.LinAlgError("a matrix is not positive definite")
    return systems


def apply_inverse(factors: Floats, rhs: Floats) -> Floats:
    return ((factors @ rhs[:, :, None]).swapaxes(1, 2) @ factors)[:, 0]


def solve(systems: Floats, rhs: Floats) -> Floats:
    """Each system's solution. The systems are overwritten."""
    if systems.shape[1] < LAPACK_FROM:
        return apply_inverse(inverse_factors(systems), rhs)
    return np.array([linalg.solve_cholesky(linalg.cholesky(a), b) for a, b in zip(systems, rhs, strict=True)])


@compiled
def _gather(systems: Floats, gram: Floats, rows: Ints, targets: Floats, factor: float, ridge: Floats) -> None:
    for pair in range(rows.shape[0]):
        for a in range(rows.shape[1]):
            if targets[pair, a] == 0:
                systems[pair, a, a] = 1.0
                continue
            row = rows[pair, a]
            for b in range(a + 1):
                systems[pair, a, b] = gram[row, rows[pair, b]] * factor + 1.0
            systems[pair, a, a] += ridge[pair, a]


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
