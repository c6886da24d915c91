"""Exact farthest-point sampling of bars.

A bar's *gap* is its distance to the nearest landmark so far. Bars are binned into cells, and each cell keeps
an upper bound on its gaps. Only a cell that could hold the farthest bar is brought up to date, so the crowds
near the diagonal are hardly ever visited.
"""

from math import isqrt

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.landmarks.embedding import as_floats, larger, smaller
from palace_core.landmarks.metric import ROUNDING, TIE

BARS_PER_CELL = 64
MAX_SIDE = 64
PROBES = 251


def farthest_bars(values: Floats, count: int, diagonal: bool, until: float = 0.0) -> tuple[Floats, Floats]:
    """Up to `count` distinct bars, and the gap that each had when it was chosen.

    The first is the most persistent. With `diagonal`, the diagonal counts as a landmark. Sampling stops early
    once no gap exceeds `until`. Ties go to the longer bar, then to the earlier birth, so that neither the
    order of the bars nor rounding noise matters.
    """
    total = len(values)
    side = min(isqrt(total // BARS_PER_CELL) + 1, MAX_SIDE)
    binned, starts = np.empty((total, 2)), np.zeros(side * side + 1, dtype=np.int64)
    last, cells = np.zeros((side * side, 2)), np.empty(total, dtype=np.uint16)
    filled = _bin(as_floats(values).ravel(), side, last, cells, starts, binned)
    boxes, bounds, seen = np.empty((filled, 5)), np.empty(filled), np.empty(filled, dtype=np.int64)
    _enclose(binned, starts, boxes)
    chosen, near = np.empty((min(count, total), 4)), np.empty(starts[filled])
    found = (
        _sample(binned, starts, boxes, bounds, seen, near, diagonal, float(until), chosen) if filled else 0
    )
    return chosen[:found, :2].copy(), chosen[:found, 2].copy()


@compiled
def _tolerance(length: float, birth: float, death: float) -> float:
    """Within what a length that was measured at this bar is tied with another."""
    return TIE * length + ROUNDING * larger(abs(birth), abs(death))


@compiled
def _bin(ends: Floats, side: int, last: Floats, cells: Ints, starts: Ints, binned: Floats) -> int:
    """Counting sort into cells by birth and length. Returns how many are filled, and their `starts`.

    A bar is dropped if it repeats its cell's previous one, or is no longer than rounding noise.
    """
    # The cells span a few of the bars only, so that a rare far one does not crowd the rest into one cell.
    low, high, longest, dropped = np.inf, -np.inf, 0.0, len(last)
    for bar in range(0, len(cells), len(cells) // PROBES + 1):
        low, high = smaller(ends[2 * bar], low), larger(ends[2 * bar], high)
        longest = larger(ends[2 * bar + 1] - ends[2 * bar], longest)
    across, up = side / larger(high - low, 1e-300), side / larger(longest, 1e-300)
    if high == low:  # as in H0: all the cells go to the lengths
        across, up = 0.0, up * side
    top = (len(last) if high == low else side) - 1.0
    for bar in range(len(cells)):
        birth, death = ends[np.uint64(2 * bar)], ends[np.uint64(2 * bar + 1)]
        column = np.int32(larger(smaller((birth - low) * across, side - 1.0), 0.0))
        cell = column * side + np.int32(larger(smaller((death - birth) * up, top), 0.0))
        cells[bar] = cell if death - birth > 2 * _tolerance(0.0, birth, death) else dropped
    for bar in range(len(cells)):
        birth, death, own = ends[np.uint64(2 * bar)], ends[np.uint64(2 * bar + 1)], cells[bar]
        if own != dropped:
            fresh = (last[own, 0] != birth) | (last[own, 1] != death)
            last[own, 0], last[own, 1] = birth, death
            cells[bar] = own if fresh else dropped
            starts[own] += fresh
    for cell in range(len(last)):
        starts[cell + 1] += starts[cell]
    for bar in range(len(cells)):
        own = cells[bar]
        if own != dropped:
            starts[own] -= 1
            at = np.uint64(starts[own])
            binned[at, 0], binned[at, 1] = ends[np.uint64(2 * bar)], ends[np.uint64(2 * bar + 1)]
    filled = 0
    for cell in range(len(last)):
        if starts[cell + 1] > starts[filled]:
            filled += 1
            starts[filled] = starts[cell + 1]
    return filled


@compiled
def _enclose(binned: Floats, starts: Ints, boxes: Floats) -> None:
    """Each cell's range of births and of deaths, and its largest height."""
    for cell in range(len(boxes)):
        left, right, bottom, top, longest = np.inf, -np.inf, np.inf, -np.inf, 0.0
        for bar in range(starts[cell], starts[cell + 1]):
            birth, death = binned[bar, 0], binned[bar, 1]
            left, right = smaller(birth, left), larger(birth, right)
            bottom, top = smaller(death, bottom), larger(death, top)
            longest = larger(death - birth, longest)
        boxes[cell, 0], boxes[cell, 1], boxes[cell, 2], boxes[cell, 3] = left, right, bottom, top
        boxes[cell, 4] = longest / 2


@compiled
def _sample(
    binned: Floats,
    starts: Ints,
    boxes: Floats,
    bounds: Floats,
    seen: Ints,
    near: Floats,
    diagonal: bool,
    until: float,
    chosen: Floats,
) -> int:
    """Fill rows of `chosen` with birth, death, gap and the distance within which a bar is a duplicate.

    A bar's gap is min(near, max(its height, lowest)): `near` is its l∞ distance to the nearest landmark
    that its cell has `seen`, and `lowest` is the least height of a landmark.
    """
    lowest = 0.0
    for cell in range(len(bounds)):
        bounds[cell], seen[cell] = np.inf, -1
    for step in range(len(chosen)):
        top = 0
        for cell in range(len(bounds)):
            bound = smaller(bounds[cell], larger(boxes[cell, 4], lowest))
            if step:
                birth, death = chosen[step - 1, 0], chosen[step - 1, 1]
                across = larger(birth - boxes[cell, 0], boxes[cell, 1] - birth)
                up = larger(death - boxes[cell, 2], boxes[cell, 3] - death)
                bound = smaller(bound, larger(across, up))
            bounds[cell] = bound
            if bound > bounds[top]:
                top = cell

        # Starting at the likeliest cell rules out most of the others.
        best, tolerance = 0.0, 0.0
        for turn in range(len(bounds)):
            cell = top + turn - (len(bounds) if top + turn >= len(bounds) else 0)
            if bounds[cell] <= 0 or bounds[cell] < best - 2 * tolerance:
                continue
            first, end = starts[cell], starts[cell + 1]
            if seen[cell] < 0:
                seen[cell] = 0
                for bar in range(first, end):
                    near[bar] = np.inf
            for j in range(seen[cell], step):
                birth, death, same = chosen[j, 0], chosen[j, 1], chosen[j, 3]
                across = larger(boxes[cell, 0] - birth, birth - boxes[cell, 1])
                up = larger(boxes[cell, 2] - death, death - boxes[cell, 3])
                if larger(across, up) <= bounds[cell] + same:
                    for bar in range(first, end):
                        apart = larger(abs(binned[bar, 0] - birth), abs(binned[bar, 1] - death))
                        near[bar] = smaller(near[bar], apart if apart > same else 0.0)
            seen[cell], bound = step, 0.0
            for bar in range(first, end):
                gap = smaller(near[bar], larger((binned[bar, 1] - binned[bar, 0]) / 2, lowest))
                bound = larger(gap, bound)
                if gap > best:
                    best, tolerance = gap, _tolerance(gap, binned[bar, 0], binned[bar, 1])
            bounds[cell] = bound
        if best <= until:
            return step

        # Of the tied bars: the tallest, of those the earliest, and of those the very tallest. Each round is a
        # plain maximum, so the order of the bars cannot matter.
        enough, shortest, latest = larger(best - tolerance, best / 2), -np.inf, np.inf
        birth, death, height, gap = 0.0, 0.0, 0.0, 0.0
        for stage in range(3):
            leader, rivals = -np.inf, 0
            for cell in range(len(bounds)):
                if bounds[cell] < enough or seen[cell] < step or boxes[cell, 4] < shortest:
                    continue
                for bar in range(starts[cell], starts[cell + 1]):
                    rival = (binned[bar, 1] - binned[bar, 0]) / 2
                    rival_gap = smaller(near[bar], larger(rival, lowest))
                    if rival_gap < enough or rival < shortest or binned[bar, 0] > latest:
                        continue
                    merit, rivals = -binned[bar, 0] if stage == 1 else rival, rivals + 1
                    if merit > leader:
                        leader, birth, death, height, gap = (
                            merit,
                            binned[bar, 0],
                            binned[bar, 1],
                            rival,
                            rival_gap,
                        )
            if rivals == 1:
                break
            if stage == 0:
                shortest = height - tolerance
            latest = birth + tolerance if stage else np.inf
        chosen[step, 0], chosen[step, 1], chosen[step, 2] = birth, death, gap
        chosen[step, 3] = _tolerance(height, birth, death)
        if not diagonal:
            if step == 0:
                lowest = height
                for cell in range(len(bounds)):
                    bounds[cell] = np.inf  # so far they were heights, by which the first is chosen
            lowest = smaller(lowest, height)
    return len(chosen)
