"""Exact farthest-point sampling of bars.

A bar's *gap* is its distance to the nearest landmark so far. Bars are binned into cells, and each cell keeps
an upper bound on its gaps. Only a cell that could hold the farthest bar is brought up to date, so the crowds
near the diagonal are hardly ever visited.
"""

from math import isqrt

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Bars
from palace_core.landmarks.embedding import as_floats
from palace_core.landmarks.metric import ROUNDING, TIE

BARS_PER_CELL = 64
MAX_SIDE = 64


def farthest_bars(
    bars: Bars, count: int, diagonal: bool, rows: Ints | None = None, until: float = 0.0
) -> tuple[Floats, Floats]:
    """Up to `count` distinct bars of the diagrams in `rows`, and the gap that each had when it was chosen.

    The first is the most persistent. With `diagonal`, the diagonal counts as a landmark. Sampling stops early
    once no gap exceeds `until`. Ties go to the longer bar, then to the earlier birth, so that neither the
    order of the bars nor rounding noise matters.
    """
    rows = np.arange(len(bars)) if rows is None else rows
    spans = np.column_stack([bars.offsets[rows], bars.offsets[rows + 1]]).astype(np.int64)
    total = int(np.sum(spans[:, 1] - spans[:, 0]))
    side = min(isqrt(total // BARS_PER_CELL) + 1, MAX_SIDE)
    binned, sizes = np.empty((total, 2)), np.zeros(side * side + 1, dtype=np.int64)
    _bin(as_floats(bars.values), spans, side, np.full((side * side, 2), np.nan), sizes, binned)
    starts = np.unique(np.append(0, sizes))
    boxes, near = np.empty((len(starts) - 1, 5)), np.empty(starts[-1])
    _enclose(binned, starts, boxes)
    chosen = np.empty((min(count, len(near)), 4))
    bounds, seen = np.full(len(boxes), np.inf), np.full(len(boxes), -1, dtype=np.int64)
    found = _sample(binned, starts, boxes, bounds, seen, near, diagonal, float(until), chosen)
    return chosen[:found, :2].copy(), chosen[:found, 2].copy()


@compiled
def _larger(first: float, second: float) -> float:
    return first if first > second else second


@compiled
def _smaller(first: float, second: float) -> float:
    return first if first < second else second


@compiled
def _tolerance(length: float, birth: float, death: float) -> float:
    """Within what a length that was measured at this bar is tied with another."""
    return TIE * length + ROUNDING * _larger(abs(birth), abs(death))


@compiled
def _bin(values: Floats, spans: Ints, side: int, last: Floats, ends: Ints, binned: Floats) -> None:
    """Counting sort into cells by birth and length, dropping a bar that repeats its cell's previous one."""
    low, high, longest = np.inf, -np.inf, 0.0
    for span in range(len(spans)):
        for bar in range(spans[span, 0], spans[span, 1]):
            low, high = _smaller(values[bar, 0], low), _larger(values[bar, 0], high)
            longest = _larger(values[bar, 1] - values[bar, 0], longest)
    across = (side - 0.5) / _larger(high - low, 1e-300)
    up = (side - 0.5) / _larger(longest, 1e-300)
    for placing in range(2):
        for span in range(len(spans)):
            for bar in range(spans[span, 0], spans[span, 1]):
                birth, death = values[bar, 0], values[bar, 1]
                if not death - birth > 2 * _tolerance(0.0, birth, death):
                    continue
                column = np.int64(_smaller((birth - low) * across, side - 1.0))
                cell = column * side + np.int64(_smaller((death - birth) * up, side - 1.0))
                if (last[cell, 0] == birth) & (last[cell, 1] == death):
                    continue
                last[cell, 0], last[cell, 1] = birth, death
                if placing:
                    binned[ends[cell], 0], binned[ends[cell], 1] = birth, death
                ends[cell + 1 - placing] += 1
        if not placing:
            for cell in range(len(last)):
                ends[cell + 1] += ends[cell]
                last[cell, 0] = np.nan


@compiled
def _enclose(binned: Floats, starts: Ints, boxes: Floats) -> None:
    """Each cell's range of births and of deaths, and its largest height."""
    for cell in range(len(boxes)):
        left, right, bottom, top, longest = np.inf, -np.inf, np.inf, -np.inf, 0.0
        for bar in range(starts[cell], starts[cell + 1]):
            birth, death = binned[bar, 0], binned[bar, 1]
            left, right = _smaller(birth, left), _larger(birth, right)
            bottom, top = _smaller(death, bottom), _larger(death, top)
            longest = _larger(death - birth, longest)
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
    for step in range(len(chosen)):
        top = 0
        for cell in range(len(bounds)):
            bound = _smaller(bounds[cell], _larger(boxes[cell, 4], lowest))
            if step:
                birth, death = chosen[step - 1, 0], chosen[step - 1, 1]
                across = _larger(birth - boxes[cell, 0], boxes[cell, 1] - birth)
                up = _larger(death - boxes[cell, 2], boxes[cell, 3] - death)
                bound = _smaller(bound, _larger(across, up))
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
                across = _larger(boxes[cell, 0] - birth, birth - boxes[cell, 1])
                up = _larger(boxes[cell, 2] - death, death - boxes[cell, 3])
                if _larger(across, up) <= bounds[cell] + same:
                    for bar in range(first, end):
                        apart = _larger(abs(binned[bar, 0] - birth), abs(binned[bar, 1] - death))
                        near[bar] = _smaller(near[bar], apart if apart > same else 0.0)
            seen[cell], bound = step, 0.0
            for bar in range(first, end):
                gap = _smaller(near[bar], _larger((binned[bar, 1] - binned[bar, 0]) / 2, lowest))
                bound = _larger(gap, bound)
                if gap > best:
                    best, tolerance = gap, _tolerance(gap, binned[bar, 0], binned[bar, 1])
            bounds[cell] = bound
        if best <= until:
            return step

        enough = _larger(best - tolerance, best / 2)
        birth, death, height, gap = 0.0, 0.0, -np.inf, 0.0
        for cell in range(len(bounds)):
            if seen[cell] < step or bounds[cell] < enough or boxes[cell, 4] < height - tolerance:
                continue
            for bar in range(starts[cell], starts[cell + 1]):
                rival = (binned[bar, 1] - binned[bar, 0]) / 2
                rival_gap = _smaller(near[bar], _larger(rival, lowest))
                if rival_gap < enough or rival < height - tolerance:
                    continue
                if rival > height + tolerance or binned[bar, 0] < birth:
                    birth, death, height, gap = binned[bar, 0], binned[bar, 1], rival, rival_gap
        chosen[step, 0], chosen[step, 1], chosen[step, 2] = birth, death, gap
        chosen[step, 3] = _tolerance(height, birth, death)
        if not diagonal:
            if step == 0:
                lowest = height
                for cell in range(len(bounds)):
                    bounds[cell] = np.inf  # so far they were heights, by which the first is chosen
            lowest = _smaller(lowest, height)
    return len(chosen)
