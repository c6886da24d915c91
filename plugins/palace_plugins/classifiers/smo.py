"""Sequential minimal optimisation for the SVMs of many pairs, in compiled loops.

With signs y and β = yα, an SVM minimises ½βᵀKβ - yᵀβ under Σβ = 0 and low ≤ β ≤ high. A row's *residual* is
y - Kβ. At the optimum, no row that can rise has a residual above the bias, and none that can fall one below.
"""

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled, inlined

TOLERANCE = 1e-3
"""How far, in units of the margin, the optimality conditions may be violated. It is LIBSVM's too."""
INDEX_MASK = 2**20 - 1


@inlined
def _key(value: float, index: int) -> int:
    # Ordered as the non-negative values are. A maximum of integers is vectorised, and an argmax is not.
    return (int(np.float64(value).view(np.int64)) & ~INDEX_MASK) | index


@compiled
def optimise(gram: Floats, low: Floats, high: Floats, beta: Floats, residual: Floats, steps: int) -> bool:
    """Improve `beta` and `residual` in place, two rows a step. Returns whether they are optimal."""
    size = len(beta)
    diagonal = np.empty(size)
    floor = np.inf
    for row in range(size):
        diagonal[row] = gram[row, row]
        floor = min(floor, residual[row])
    i, j, step = 0, 0, 0.0
    while True:
        best = -1
        for row in range(size):
            moved = residual[row] - step * (gram[i, row] - gram[j, row])
            residual[row] = moved
            best = max(best, _key(moved - floor, row) if beta[row] < high[row] else -1)
        if best < 0:
            return True
        i = best & INDEX_MASK
        # The partner that gains most, by the second-order rule of Fan, Chen and Lin (2005).
        top, own, best, violated = residual[i], diagonal[i], -1, 0
        for row in range(size):
            gap = top - residual[row] if beta[row] > low[row] else 0.0
            curvature = max(own + diagonal[row] - 2 * gram[i, row], 1e-12)
            best = max(best, _key(gap * abs(gap) / curvature, row))
            violated += gap > TOLERANCE
        if violated == 0 or steps == 0:
            return violated == 0
        steps -= 1
        j = best & INDEX_MASK
        rise, fall = high[i] - beta[i], beta[j] - low[j]
        step = min((top - residual[j]) / max(own + diagonal[j] - 2 * gram[i, j], 1e-12), min(rise, fall))
        beta[i] = high[i] if step == rise else beta[i] + step
        beta[j] = low[j] if step == fall else beta[j] - step
        floor = residual[j] - step * (gram[i, j] - gram[j, j]) - 1.0  # j can now rise


@compiled
def subtract_rows(total: Floats, gram: Floats, coefficients: Floats) -> None:
    """total -= coefficients @ gram, reading only the rows that count."""
    for row in range(len(coefficients)):
        coefficient = coefficients[row]
        if coefficient != 0:
            for column in range(len(total)):
                total[column] -= coefficient * gram[row, column]


@compiled
def bias_of(low: Floats, high: Floats, beta: Floats, residual: Floats) -> float:
    """The middle of the range that the optimality conditions leave. With one class only, its sign."""
    above, below = -np.inf, np.inf
    for row in range(len(beta)):
        if beta[row] < high[row]:
            above = max(above, residual[row])
        if beta[row] > low[row]:
            below = min(below, residual[row])
    if above == -np.inf:
        return 0.0 if below == np.inf else below
    return above if below == np.inf else (above + below) / 2


@compiled
def solve_pairs(
    gram: Floats,
    labels: Ints,
    pairs: Ints,
    costs: Floats,
    shares: Floats,
    growth: float,
    steps_per_row: int,
    dual: Floats,
    bias: Floats,
    solved: Bools,
) -> None:
    """Train these pairs once for each row of `shares`, starting from `dual` times up to `growth`.

    In run r and against class j, a row's α is at most `costs[its class, j] * shares[r, row]`.
    `dual[r]` and `bias[r]` are laid out as in `KernelBlocks`; `solved[r, i, j]` says if the steps sufficed.
    """
    rows = np.empty(len(labels), np.int64)
    for pair in range(len(pairs)):
        i, j, size = pairs[pair, 0], pairs[pair, 1], 0
        for row in range(len(labels)):
            rows[size] = row
            size += (labels[row] == i) | (labels[row] == j)
        own = gram
        if size < len(labels):
            own = np.empty((size, size))
            for a in range(size):
                for b in range(size):
                    own[a, b] = gram[rows[a], np.uint64(rows[b])]
        low, high, beta, residual = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
        for run in range(len(shares)):
            for a in range(size):
                first, share = labels[rows[a]] == i, shares[run, rows[a]]
                low[a] = 0.0 if first else -costs[j, i] * share
                high[a] = costs[i, j] * share if first else 0.0
                beta[a] = dual[run, rows[a], j] if first else -dual[run, rows[a], i]
                residual[a] = 0.0
            subtract_rows(residual, own, beta)
            linear = quadratic = 0.0
            for a in range(size):
                linear += abs(beta[a])
                quadratic -= beta[a] * residual[a]
            factor = growth if linear >= growth * quadratic else linear / quadratic  # the best multiple
            for a in range(size):
                beta[a] = min(max(factor * beta[a], low[a]), high[a])
                residual[a] = factor * residual[a] + (1.0 if labels[rows[a]] == i else -1.0)
            solved[run, i, j] = optimise(own, low, high, beta, residual, steps_per_row * size)
            bias[run, i, j] = bias_of(low, high, beta, residual)
            bias[run, j, i] = -bias[run, i, j]
            for a in range(size):
                dual[run, rows[a], i + j - labels[rows[a]]] = abs(beta[a])
