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
def _similarities(
    values: Floats, pivot: float, anchor: float, centred: bool, near: Floats, row: Floats
) -> None:
    """Each value's inner product with the pivot. `near` holds each value's similarity to the anchor."""
    _bells(values, pivot, row)
    if centred:
        shift = 1 - _bell(pivot - anchor)
        for i in range(len(row)):
            row[i] += shift - near[i]


@compiled
def choose_pivots(
    values: Floats,
    scratch: Floats,
    factor: Floats,
    anchors: Floats,
    centred: Bools,
    pivots: Floats,
    ranks: Ints,
) -> None:
    """Pivoted Cholesky on each coordinate's sorted values, plain and centred, cut where it comes cheapest."""
    n = values.shape[1]
    before, near, crowd, residual, tried = scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    for j in range(len(values)):
        size = 0
        for i in range(n):
            if i == 0 or values[j, i] != values[j, i - 1]:
                scratch[0, size], before[size] = values[j, i], i
                size += 1
        distinct, before[size], commonest = scratch[0][:size], n, size // 2
        for i in range(size):
            if before[i + 1] - before[i] > before[commonest + 1] - before[commonest]:
                commonest = i
        anchor, anchored = distinct[commonest], before[commonest + 1] - before[commonest]
        _bells(distinct, anchor, near)
        anchors[j], cheapest = anchor, np.inf
        for attempt in range(2):
            centring, low, high = attempt == 0, 0, 0
            for i in range(size):
                while distinct[i] - distinct[low] > REACH:
                    low += 1
                while high < size and distinct[high] - distinct[i] <= REACH:
                    high += 1
                crowd[i] = before[high] - before[low] - (anchored if low <= commonest < high else 0.0)
                residual[i] = 1.0
                if centring:
                    crowd[i], residual[i] = n - anchored, 2 - 2 * near[i]
            for rank in range(MAX_PIVOTS):
                cost, pivot, worst = rank * float(n) * n, -1, 0.0
                for i in range(size):
                    if residual[i] > TOLERANCE:
                        cost += PAIR_COST * (before[i + 1] - before[i]) * crowd[i]
                        # A lonely value never repays a feature.
                        if PAIR_COST * crowd[i] > n and residual[i] * crowd[i] > worst:
                            pivot, worst = i, residual[i] * crowd[i]
                if rank == 0 and not centring:
                    pivot = commonest
                elif cost < cheapest:
                    cheapest, centred[j], ranks[j] = cost, centring, rank
                    for t in range(rank):
                        pivots[j, t] = tried[t]
                if pivot < 0 or (rank + 1.0) * n * n >= cheapest:
                    break
                tried[rank], row, scale = distinct[pivot], factor[rank][:size], 1 / np.sqrt(residual[pivot])
                _similarities(distinct, distinct[pivot], anchor, centring, near, row)
                for earlier in range(rank):
                    _subtract(row, factor[earlier, pivot], factor[earlier])
                for i in range(size):
                    row[i] *= scale
                    residual[i] -= row[i] * row[i]


@compiled
def map_values(
    values: Floats,
    anchors: Floats,
    centred: Bools,
    pivots: Floats,
    ranks: Ints,
    factor: Floats,
    scratch: Floats,
    features: Floats,
    strays: Bools,
    levels: Floats,
) -> None:
    """A stray keeps the anchor's feature at most. `factor` is for the pivots' own features."""
    first, near, residual, nodes_near = 0, scratch[0], scratch[1], factor[-1]
    for j in range(len(values)):
        own, stray, nodes, anchor, centring = (
            values[j],
            strays[j],
            pivots[j][: ranks[j]],
            anchors[j],
            centred[j],
        )
        _bells(own, anchor, near)
        _bells(nodes, anchor, nodes_near)
        for i in range(len(own)):
            residual[i] = 2 - 2 * near[i] if centring else 1.0
            levels[i] += near[i] - 0.5 if centring else 0.0
        for t in range(len(nodes)):
            row, at_nodes = features[first + t], factor[t][: len(nodes)]
            _similarities(own, nodes[t], anchor, centring, near, row)
            _similarities(nodes, nodes[t], anchor, centring, nodes_near, at_nodes)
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
        for t in range(0 if centring else 1, len(nodes)):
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
    centred: Bools,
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
            if centred[j]:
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
