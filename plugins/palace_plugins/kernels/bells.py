"""The compiled loops of the additive kernel. `additive` explains pivots, anchors and strays."""

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled

TOLERANCE = 9e-7
"""The most that the map may miss of a value's similarity to itself, and so of any pair's."""
REACH = float(np.sqrt(2 * np.log(1e8)))
"""Farther apart than this, two values have a similarity below 1e-8."""
MAX_PIVOTS = 48
PAIR_COST = 35.0
"""What a direct pair costs, in multiplications of the matrix product."""
TILE = 64


@compiled
def _bell(gap: float) -> float:
    """exp(-gap²/2) to 1e-15. Unlike the library's `exp`, it compiles to vector instructions."""
    x = gap * gap * (-1 / 128)
    x = x if x > -0.625 else -0.625
    tail = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320)))
    less_one = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * tail))))
    for _ in range(6):  # to the power 64
        less_one *= 2 + less_one
    return 1 + less_one


@compiled
def _bells(values: Floats, centre: float, bells: Floats) -> None:
    for i in range(len(values)):
        bells[i] = _bell(values[i] - centre)


@compiled
def _subtract(row: Floats, share: float, other: Floats) -> None:
    for i in range(len(row)):
        row[i] -= share * other[i]


@compiled
def choose_pivots(values: Floats, scratch: Floats, factor: Floats, pivots: Floats, ranks: Ints) -> None:
    """Pivoted Cholesky on each coordinate's sorted values, cut where the Gram matrix comes cheapest."""
    n = values.shape[1]
    distinct, before, crowd, work, residual = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for j in range(len(values)):
        size = 0
        for i in range(n):
            if i == 0 or values[j, i] != values[j, i - 1]:
                distinct[size], before[size] = values[j, i], i
                size += 1
        before[size] = n
        pivot = size // 2
        for i in range(size):
            if before[i + 1] - before[i] > before[pivot + 1] - before[pivot]:
                pivot = i
        low, high, anchored = 0, 0, before[pivot + 1] - before[pivot]
        for i in range(size):
            while distinct[i] - distinct[low] > REACH:
                low += 1
            while high < size and distinct[high] - distinct[i] <= REACH:
                high += 1
            crowd[i] = before[high] - before[low] - (anchored if low <= pivot < high else 0.0)
            work[i], residual[i] = PAIR_COST * (before[i + 1] - before[i]) * crowd[i], 1.0

        pivots[j, 0], cheapest = distinct[pivot], PAIR_COST * (n - anchored) * (n - anchored)
        for rank in range(MAX_PIVOTS):
            cost, worst = (rank + 1.0) * n * n, 0.0
            if cost >= cheapest:
                break
            pivots[j, rank] = distinct[pivot]
            row, scale = factor[rank][:size], 1 / np.sqrt(residual[pivot])
            _bells(distinct[:size], distinct[pivot], row)
            for earlier in range(rank):
                _subtract(row, factor[earlier, pivot], factor[earlier])
            for i in range(size):
                row[i] *= scale
                residual[i] -= row[i] * row[i]
                if residual[i] > TOLERANCE:
                    cost += work[i]
                    # A lonely value never repays a feature.
                    if PAIR_COST * crowd[i] > n and residual[i] * crowd[i] > worst:
                        pivot, worst = i, residual[i] * crowd[i]
            if cost < cheapest:
                cheapest, ranks[j] = cost, rank + 1
            if worst == 0:
                break


@compiled
def map_values(
    values: Floats,
    pivots: Floats,
    ranks: Ints,
    factor: Floats,
    residual: Floats,
    features: Floats,
    strays: Bools,
    levels: Floats,
) -> None:
    """A stray keeps the anchor's feature only. `factor` is for the pivots' own features."""
    first = 0
    for j in range(len(values)):
        own, stray, nodes = values[j], strays[j], pivots[j][: ranks[j]]
        if not len(nodes):
            anchor = pivots[j, 0]
            _bells(own, anchor, residual)
            for i in range(len(own)):
                stray[i] = own[i] != anchor
                levels[i] += residual[i] - 0.5
            continue
        for i in range(len(own)):
            residual[i] = 1.0
        for t in range(len(nodes)):
            row, at_nodes = features[first + t], factor[t][: len(nodes)]
            _bells(own, nodes[t], row)
            _bells(nodes, nodes[t], at_nodes)
            for s in range(t):
                _subtract(row, factor[s, t], features[first + s])
                _subtract(at_nodes, factor[s, t], factor[s])
            scale = 1 / np.sqrt(at_nodes[t])
            for s in range(len(nodes)):
                at_nodes[s] *= scale
            for i in range(len(own)):
                row[i] *= scale
                residual[i] -= row[i] * row[i]
        for i in range(len(own)):
            stray[i] = not abs(residual[i]) <= TOLERANCE
        for t in range(1, len(nodes)):
            row = features[first + t]
            for i in range(len(own)):
                row[i] = 0.0 if stray[i] else row[i]
        first += len(nodes)


@compiled
def _first_from(ordered: Floats, at: int, end: int, value: float) -> int:
    while at < end:
        middle = (at + end) >> 1
        at, end = (middle + 1, end) if ordered[middle] < value else (at, middle)
    return at


@compiled
def add_strays(
    values: Floats,
    strays: Bools,
    anchors: Floats,
    sparse: Bools,
    runs: Ints,
    ordered: Floats,
    anchored: Floats,
    owners: Ints,
    row_levels: Floats,
    column_levels: Floats,
    halved: bool,
    rests: Floats,
    gram: Floats,
) -> None:
    """For each pair with a stray, add its similarity less what the anchor has already given.

    If `halved`, rows and columns are the same samples, and a pair is added on one side only, twice over.
    """
    for i in range(len(gram)):
        row, level = gram[i], row_levels[i]
        for column in range(len(row)):
            row[column] += level + column_levels[column]
        for j in range(len(values)):
            value, anchor, stray = values[j, i], anchors[j], strays[j, i]
            if not stray and (halved or value == anchor or runs[2 * j] == runs[2 * j + 1]):
                continue
            low, high, slope, shift = value - REACH, value + REACH, _bell(value - anchor), 0.0
            if sparse[j]:
                low, high, slope, shift = -np.inf, np.inf, 1.0, 1 - slope
            elif abs(value - anchor) <= REACH:
                low, high = min(low, anchor - REACH), max(high, anchor + REACH)
            for run in range(2 * j, 2 * j + 1 + stray):
                at = _first_from(ordered, runs[run], runs[run + 1], low)
                lower_only = halved and run == 2 * j
                end = _first_from(
                    ordered, at, runs[run + 1], np.nextafter(value if lower_only else high, np.inf)
                )
                others, near, columns = ordered[at:end], anchored[at:end], owners[at:end]
                for k in range(len(others)):
                    weight = 2.0 if halved & (not lower_only or others[k] != value) else 1.0
                    rests[k] = weight * (_bell(value - others[k]) - slope * near[k] + shift)
                for k in range(len(columns)):
                    row[np.uint64(columns[k])] += rests[k]


@compiled
def symmetrise(gram: Floats) -> None:
    """Average a square matrix with its transpose, in tiles that stay in the cache."""
    for top in range(0, len(gram), TILE):
        for left in range(0, top + 1, TILE):
            for i in range(top, min(top + TILE, len(gram))):
                row = np.uint64(i)
                for j in range(np.uint64(left), np.uint64(min(left + TILE, i))):
                    gram[row, j] = gram[j, row] = (gram[row, j] + gram[j, row]) / 2
