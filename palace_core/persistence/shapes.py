"""One cloud's geometry, computed once for all its filtrations."""

from collections.abc import Callable, Hashable
from math import frexp, ldexp, sqrt
from typing import Any, TypeVar

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.bits import scrambled
from palace_core.compiled import compiled
from palace_core.persistence import kdtree
from palace_core.persistence.complexes import Complex, cell_complex, line_complex
from palace_core.persistence.general import Simplicial

MAX_DELAUNAY_DIMENSION = 6
GRID_BITS = 51
"""Points move to a grid of this many bits across the cloud, on which predicates can be exact."""
DUPLICATE_BITS = 11
"""Points that differ only in so many last bits of the grid are one point."""
NEIGHBOUR_STEP = 16
"""Neighbours are found in multiples of this, so that nearby values of k share a query."""

# Shares of the cloud's radius. To each is added the rounding of coordinates far from the origin.
FLAT = 1e-6
COSPHERICAL = 1e-8
NOISE = 1e-11
COORDINATE_ROUNDING = 8 * np.finfo(float).eps

Known = TypeVar("Known")


def neighbours_for(k: int) -> int:
    return -(-k // NEIGHBOUR_STEP) * NEIGHBOUR_STEP


def mean_of_nearest(distances: Floats, k: int) -> Floats:
    """The mean of the first k rows, or of all if they are fewer, or 0."""
    return distances[:k].sum(axis=0) / max(len(distances[:k]), 1)


class Shape:
    """A cloud's distinct points, numbered in the order of their k-d tree.

    `points` has their coordinates as given. `grid` has them in the cloud's own span, as multiples of `unit`.
    """

    def __init__(self, cloud: Floats) -> None:
        grid, kept = np.empty(cloud.shape), np.empty(len(cloud), np.int64)
        count, self.unit, magnitude = _snap(cloud, grid, kept)
        self.rounding = COORDINATE_ROUNDING * magnitude
        if 1 < cloud.shape[1] <= MAX_DELAUNAY_DIMENSION:
            flat = _in_span(grid[:count], self.rounding / self.unit)
            if flat is not None:
                grid, again = np.empty(flat.shape), np.empty(count, np.int64)
                count, finer, _ = _snap(flat, grid, again)
                kept, self.unit = kept[again[:count]], self.unit * finer
        order, self._boxes = kdtree.build(grid[:count])
        self.grid: Floats = grid.take(order, axis=0)
        self.points: Floats = cloud.take(kept[order], axis=0)
        self.columns = np.ascontiguousarray(self.grid.T)
        self._known: dict[Hashable, Any] = {}
        offsets = self.columns - self.columns.sum(axis=1, keepdims=True) / count
        self.centroid_distances: Floats = np.sqrt((offsets * offsets).sum(axis=0)) * self.unit
        self.radius = float(self.centroid_distances.max())
        self.noise = NOISE * self.radius + self.rounding
        """Lengths that differ by less are equal."""

    def __len__(self) -> int:
        return len(self.grid)

    def once(self, key: Hashable, compute: Callable[[], Known]) -> Known:
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def delaunay(self) -> Complex:
        def build() -> Complex:
            if self.grid.shape[1] == 1:
                return line_complex(self.columns[0], self.unit)
            if self.grid.shape[1] > 3:
                return Simplicial(self.grid, self.unit)
            return cell_complex(self.grid, self.unit, (COSPHERICAL * self.radius + self.rounding) / self.unit)

        return self.once("delaunay", build)

    def neighbour_distances(self, k: int) -> Floats:
        """(k, points): the distances to at least the k nearest other points, or to all of them."""
        count = min(neighbours_for(k), len(self) - 1)
        return self.once(
            count, lambda: kdtree.nearest_distances(self.columns, self._boxes, count) * self.unit
        )

    def eccentricities(self) -> Floats:
        """Each point's distance to the farthest one."""
        return self.once("farthest", lambda: kdtree.farthest_distances(self.columns, self._boxes) * self.unit)

    def depths(self) -> Floats:
        """Each point's distance to the boundary of the convex hull, within the cloud's span."""

        def measure() -> Floats:
            clearances = np.empty(len(self))
            kdtree.least_clearance(self.columns, self._boxes, self.delaunay().hull(), clearances)
            return clearances * self.unit

        return self.once("depths", measure)


def _in_span(grid: Floats, rounding: float) -> Floats | None:
    """A flat cloud in coordinates of its own span, or None if it is not flat."""
    scatter = np.zeros((grid.shape[1], grid.shape[1]))
    if _is_clearly_solid(grid, scatter, rounding):
        return None
    turned = (grid - grid.mean(axis=0)) @ np.linalg.svd(grid - grid.mean(axis=0), full_matrices=False)[2].T
    # The median, since one far outlier must not make the rest look flat.
    size = np.median(np.linalg.norm(turned - np.median(turned, axis=0), axis=1))
    wide = np.ptp(turned, axis=0) > FLAT * size + rounding + 2**DUPLICATE_BITS * 4
    wide[0] = True
    return None if wide.sum() == grid.shape[1] else np.ascontiguousarray(turned[:, wide])


@compiled
def _is_clearly_solid(grid: Floats, scatter: Floats, rounding: float) -> bool:
    """Whether every pivot of the scatter matrix is large. It spares most clouds a decomposition."""
    count, dimension = grid.shape
    trace = 0.0
    for row in range(dimension):
        for column in range(row + 1):
            total = 0.0
            for point in range(count):
                total += (grid[point, row] - grid[0, row]) * (grid[point, column] - grid[0, column])
            scatter[row, column] = total / count
        trace += scatter[row, row]
    for pivot in range(dimension):
        if sqrt(max(scatter[pivot, pivot], 0.0)) <= 1000 * (FLAT * sqrt(trace) + rounding):
            return False
        for row in range(pivot + 1, dimension):
            for column in range(pivot + 1, row + 1):
                scatter[row, column] -= scatter[row, pivot] * scatter[column, pivot] / scatter[pivot, pivot]
    return True


@compiled
def _snap(cloud: Floats, grid: Floats, kept: Ints) -> tuple[int, float, float]:
    """Put the distinct points on the grid, with their rows in `kept`: their count, the unit, max |cloud|."""
    n_points, dimension = cloud.shape
    extent, magnitude = 0.0, 0.0
    for axis in range(dimension):
        low, high = np.inf, -np.inf
        for point in range(n_points):
            low, high = min(low, cloud[point, axis]), max(high, cloud[point, axis])
        for point in range(n_points):
            grid[point, axis] = cloud[point, axis] - low
        extent, magnitude = max(extent, high - low), max(magnitude, max(high, -low))
    unit = ldexp(1.0, max(frexp(extent)[1] - GRID_BITS, -1022))
    bits = 2
    while 1 << bits < 4 * n_points:
        bits += 1
    table = np.zeros(1 << bits, np.int64)  # 1 + the row of `grid`, by open addressing
    count, half = 0, 1 << DUPLICATE_BITS - 1
    for point in range(n_points):
        code = 0
        for axis in range(dimension):
            grid[count, axis] = np.rint(grid[point, axis] / unit)
            code = scrambled(code ^ int(grid[count, axis]) + half >> DUPLICATE_BITS)
        slot, repeated = code & len(table) - 1, False
        while table[slot] and not repeated:
            repeated = True
            for axis in range(dimension):
                ours, theirs = int(grid[count, axis]) + half, int(grid[table[slot] - 1, axis]) + half
                repeated &= ours >> DUPLICATE_BITS == theirs >> DUPLICATE_BITS
            slot = slot + 1 & len(table) - 1
        if not repeated:
            table[slot], kept[count] = count + 1, point
            count += 1
    return count, unit, magnitude
