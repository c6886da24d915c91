"""Exact farthest-point sampling of bars.

A bar's *gap* is its distance to the nearest landmark so far. Bars are binned into cells, and each cell keeps
an upper bound on its gaps. Only a cell that could hold the farthest bar is brought up to date, so the crowds
near the diagonal are hardly ever visited.
"""

from math import isqrt

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.landmarks.embedding import bar_noise, larger, smaller
from palace_core.landmarks.metric import TIE

MAX_SIDE = 128
PROBES = 251


def farthest_bars(values: Floats, count: int, diagonal: bool, until: float = 0.0) -> tuple[Floats, Floats]:
    """Up to `count` distinct bars, and the gap that each had when it was chosen.

    The first is the most persistent. With `diagonal`, the diagonal counts as a landmark. Sampling stops early
    once no gap exceeds `until`. Ties go to the longer bar, then to the earlier birth, so that neither the
    order of the bars nor rounding noise matters.
    """
    total = len(values)
    # Each step looks at every cell, and at the bars of a few, so both numbers grow as the root of the total.
    side = min(isqrt(3 * isqrt(total)) + 1, MAX_SIDE)
    binned, starts = np.empty((2, total)), np.zeros(side * side + 1, dtype=np.int64)
    last, cells = np.zeros((side * side, 2)), np.empty(total, dtype=np.uint16)
    filled = _bin(plain(values).ravel(), side, last, cells, starts, binned)
    boxes, bounds, seen = np.empty((filled, 5)), np.empty(filled), np.empty(filled, dtype=np.int64)
    _enclose(binned, starts, boxes)
    chosen, near = np.empty((min(count, total), 4)), np.full(starts[filled], np.inf)
    found = (
        _sample(binned, starts, boxes, bounds, seen, near, diagonal, float(until), chosen) if filled else 0
    )
    return chosen[:found, :2].copy(), chosen[:found, 2].copy()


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
        row = np.int32(larger(smaller((death - birth) * up, top), 0.0))
        cells[bar] = column * side + row if death - birth > 2 * bar_noise(birth, death) else dropped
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
            binned[0, at], binned[1, at] = ends[np.uint64(2 * bar)], ends[np.uint64(2 * bar + 1)]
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
        for bar in range(np.uint64(starts[cell]), np.uint64(starts[cell + 1])):
            birth, death = binned[0, bar], binned[1, bar]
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
        bounds[cell], seen[cell] = np.inf, 0
    for step in range(len(chosen)):
        top, highest, tallest = 0, -1.0, 0.0
        for cell in range(len(bounds)):
            bound = bounds[cell] = smaller(bounds[cell], larger(boxes[cell, 4], lowest))
            if bound > highest or (bound == highest and boxes[cell, 4] > tallest):
                top, highest, tallest = cell, bound, boxes[cell, 4]

        # The largest gap; of the bars tied for it, the tallest; of those, the earliest; of those, the very
        # tallest. Each stage is a plain maximum, so the order of the bars cannot matter.
        enough, shortest, latest, tolerance = until, -np.inf, np.inf, 0.0
        birth, death, height, gap = 0.0, 0.0, 0.0, 0.0
        for stage in range(4):
            leader, rivals = -np.inf, 0
            for turn in range(len(bounds)):  # starting at the likeliest cell rules out most of the others
                cell = top + turn - (len(bounds) if top + turn >= len(bounds) else 0)
                if bounds[cell] <= enough or boxes[cell, 4] < shortest:
                    continue
                first, end = np.uint64(starts[cell]), np.uint64(starts[cell + 1])
                for j in range(seen[cell], step):
                    b, d, same = chosen[j, 0], chosen[j, 1], chosen[j, 3]
                    across = larger(boxes[cell, 0] - b, b - boxes[cell, 1])
                    up = larger(boxes[cell, 2] - d, d - boxes[cell, 3])
                    if larger(across, up) <= bounds[cell] + same:
                        for bar in range(first, end):
                            apart = larger(abs(binned[0, bar] - b), abs(binned[1, bar] - d))
                            near[bar] = smaller(near[bar], apart if apart > same else 0.0)
                seen[cell], bound = step, 0.0
                for bar in range(first, end):
                    own_height = (binned[1, bar] - binned[0, bar]) / 2
                    own_gap = smaller(near[bar], larger(own_height, lowest))
                    bound = larger(own_gap, bound)
                    if own_gap <= enough or own_height < shortest or binned[0, bar] > latest:
                        continue
                    merit = own_gap if stage == 0 else -binned[0, bar] if stage == 2 else own_height
                    rivals += 1
                    if merit > leader:
                        leader, birth, death, height, gap = (
                            merit,
                            binned[0, bar],
                            binned[1, bar],
                            own_height,
                            own_gap,
                        )
                        if stage == 0:
                            enough = gap
                        elif stage == 1:
                            shortest = height - tolerance
                bounds[cell] = bound
            if rivals == 0:
                return step
            if stage == 0:
                tolerance = TIE * gap
                enough, shortest = gap - tolerance, height - tolerance
            elif rivals == 1:
                break
            elif stage == 2:
                latest = birth + tolerance

        chosen[step, 0], chosen[step, 1], chosen[step, 2] = birth, death, gap
        chosen[step, 3] = TIE * height + bar_noise(birth, death)
        for cell in range(len(bounds)):
            across = larger(birth - boxes[cell, 0], boxes[cell, 1] - birth)
            up = larger(death - boxes[cell, 2], boxes[cell, 3] - death)
            # Without the diagonal, the bounds so far were heights, by which only the first is chosen.
            bounds[cell] = smaller(bounds[cell] if diagonal or step else np.inf, larger(across, up))
        if not diagonal:
            lowest = smaller(lowest, height) if step else height
    return len(chosen)
