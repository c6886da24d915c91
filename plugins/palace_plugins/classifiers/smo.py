"""Sequential minimal optimisation for the SVMs of many pairs, in compiled loops.

With signs y and β = yα, an SVM minimises ½βᵀKβ - yᵀβ under Σβ = 0 and low ≤ β ≤ high. A row's *residual* is
y - Kβ. At the optimum, no row that can rise has a residual above the bias, and none that can fall one below.
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled, inlined

TOLERANCE = 1e-3
"""How far, in units of the margin, the optimality conditions may be violated. It is LIBSVM's too."""
INDEX_MASK = 2**20 - 1


@compiled
def solve_pairs(
    gram: Floats,
    labels: Ints,
    pairs: Ints,
    costs: Floats,
    shares: Floats,
    growth: float,
    limit: int,
    dual: Floats,
    bias: Floats,
) -> int:
    """Train these pairs once for each row of `shares`. Returns the most steps that one took, up to `limit`.

    In run r and against class j, a row's α is at most `costs[its class, j] * shares[r, row]`. `dual[r]` and
    `bias[r]` are laid out as in `KernelBlocks`. The start is the best multiple of `dual`, up to `growth`.
    """
    rows, most = np.empty(len(labels), np.int64), 0
    for pair in range(len(pairs)):
        i, j, size = pairs[pair, 0], pairs[pair, 1], 0
        for row in range(len(labels)):
            rows[size] = row
            size += (labels[row] == i) | (labels[row] == j)
        own = _submatrix(gram, rows[:size])
        low, high, beta, residual = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
        for run in range(len(shares)):
            for a in range(size):
                first, share = labels[rows[a]] == i, shares[run, rows[a]]
                low[a] = 0.0 if first else -costs[j, i] * share
                high[a] = costs[i, j] * share if first else 0.0
                beta[a] = dual[run, rows[a], j] if first else -dual[run, rows[a], i]
                residual[a] = 0.0
            for a in range(size):
                _subtract_row(residual, own, a, beta[a])
            linear = quadratic = 0.0
            for a in range(size):
                linear += abs(beta[a])
                quadratic -= beta[a] * residual[a]
            factor = growth if linear >= growth * quadratic else linear / quadratic
            for a in range(size):
                beta[a] = min(max(factor * beta[a], low[a]), high[a])
                residual[a] = factor * residual[a] + (1.0 if labels[rows[a]] == i else -1.0)
            steps, middle = _optimise(own, low, high, beta, residual, limit)
            most, bias[run, i, j], bias[run, j, i] = max(most, steps), middle, -middle
            for a in range(size):
                dual[run, rows[a], i + j - labels[rows[a]]] = abs(beta[a])
    return most


@inlined
def _subtract_row(total: Floats, gram: Floats, row: int, coefficient: float) -> None:
    if coefficient != 0:
        for column in range(len(total)):
            total[column] -= coefficient * gram[row, column]


@compiled
def _submatrix(gram: Floats, rows: Ints) -> Floats:
    if len(rows) == len(gram):
        return gram
    part = np.empty((len(rows), len(rows)))
    for a in range(len(rows)):
        source = gram[rows[a]]
        for b in range(len(rows)):
            part[a, b] = source[np.uint64(rows[b])]
    return part


@compiled
def _optimise(
    gram: Floats, low: Floats, high: Floats, beta: Floats, residual: Floats, limit: int
) -> tuple[int, float]:
    """Returns the steps taken and the bias. Most rows soon rest at a bound, and later rounds skip them."""
    size = len(beta)
    steps = _descend(gram, low, high, beta, residual, 100 + size // 2)
    while True:
        above, below = -np.inf, np.inf
        for row in range(size):
            above = max(above, residual[row] if beta[row] < high[row] else -np.inf)
            below = min(below, residual[row] if beta[row] > low[row] else np.inf)
        if not above - below > TOLERANCE or steps >= limit:
            # With the rows of one class only, the bias is its sign.
            if above == -np.inf:
                return steps, 0.0 if below == np.inf else below
            return steps, above if below == np.inf else (above + below) / 2
        rows, count = np.empty(size, np.int64), 0
        for row in range(size):
            rises = beta[row] < high[row] and residual[row] >= below
            falls = beta[row] > low[row] and residual[row] <= above
            rows[count] = row
            count += rises or falls
        part = np.empty((4, count))
        for a in range(count):
            row = rows[a]
            part[0, a], part[1, a], part[2, a], part[3, a] = low[row], high[row], beta[row], residual[row]
        steps += _descend(
            _submatrix(gram, rows[:count]), part[0], part[1], part[2], part[3], size + 8 * count
        )
        for a in range(count):
            _subtract_row(residual, gram, rows[a], part[2, a] - beta[rows[a]])
            beta[rows[a]] = part[2, a]


@inlined
def _key(value: float, index: int) -> int:
    # Ordered as the non-negative values are. A maximum of integers is vectorised, and an argmax is not.
    return (int(np.float64(value).view(np.int64)) & ~INDEX_MASK) | index


@compiled
def _descend(gram: Floats, low: Floats, high: Floats, beta: Floats, residual: Floats, limit: int) -> int:
    """Improve `beta` and `residual` in place, two rows a step. Returns the steps begun."""
    size = len(beta)
    diagonal, floor = np.empty(size), np.inf
    for row in range(size):
        diagonal[row] = gram[row, row]
        floor = min(floor, residual[row])
    i, j, change, steps = 0, 0, 0.0, 0
    while True:
        steps += 1
        best = -1
        for row in range(size):
            moved = residual[row] - change * (gram[i, row] - gram[j, row])
            residual[row] = moved
            best = max(best, _key(moved - floor, row) if beta[row] < high[row] else -1)
        if best < 0 or steps >= limit:
            return steps
        i = best & INDEX_MASK
        # The partner that gains most, by the second-order rule of Fan, Chen and Lin (2005).
        top, own, best, violated = residual[i], diagonal[i], -1, 0
        for row in range(size):
            gap = top - residual[row] if beta[row] > low[row] else -1.0
            curvature = max(own + diagonal[row] - 2 * gram[i, row], 1e-12)
            best = max(best, _key(gap * abs(gap) / curvature, row))
            violated += gap > 0.9 * TOLERANCE  # a little beyond, so that rounding cannot undo it
        if violated == 0:
            return steps
        j = best & INDEX_MASK
        rise, fall = high[i] - beta[i], beta[j] - low[j]
        change = min((top - residual[j]) / max(own + diagonal[j] - 2 * gram[i, j], 1e-12), min(rise, fall))
        beta[i] = high[i] if change == rise else beta[i] + change
        beta[j] = low[j] if change == fall else beta[j] - change
        floor = residual[j] - change * (gram[i, j] - gram[j, j]) - 1.0  # j can now rise
