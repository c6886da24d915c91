"""A cloud's distinct points on a grid of whole numbers, free of the cloud's position and units."""

from dataclasses import dataclass
from math import frexp, ldexp, sqrt
from typing import Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.bits import scrambled
from palace_core.compiled import compiled

GRID_BITS = 51
"""The grid has this many bits across the cloud, so that predicates can be exact."""
DUPLICATE_BITS = 11
"""Points that differ only in so many last bits of the grid are one point."""

# Shares of the cloud's radius. To each is added the rounding of coordinates far from the origin.
FLAT = 1e-6
NOISE = 1e-11
COORDINATE_ROUNDING = 8 * np.finfo(float).eps


@dataclass(eq=False)
class Grid:
    """`points` are multiples of `unit`, and come from these `rows` of the cloud."""

    points: Floats
    rows: Ints
    unit: float
    rounding: float
    """How far the cloud's coordinates may be off for being floats."""

    @classmethod
    def of(cls, cloud: Floats) -> Self:
        points, rows = np.empty(cloud.shape), np.empty(len(cloud), np.int64)
        count, unit, magnitude = _snap(np.array(cloud, order="C"), points, rows)
        return cls(points[:count], rows[:count], unit, COORDINATE_ROUNDING * magnitude)

    def in_own_span(self) -> "Grid":
        """With fewer axes if the cloud is flat."""
        flat = _in_span(self.points, self.rounding / self.unit)
        if flat is None:
            return self
        finer = Grid.of(flat)
        return Grid(finer.points, self.rows[finer.rows], self.unit * finer.unit, self.rounding)

    def take(self, order: Ints) -> "Grid":
        return Grid(self.points.take(order, axis=0), self.rows[order], self.unit, self.rounding)

    def measure(self) -> tuple[Floats, Floats, float]:
        """The points as (axes, points), their distances to the centroid, and the largest of those."""
        columns, distances = np.empty(self.points.shape[::-1]), np.zeros(len(self.points))
        return columns, distances, _measure(self.points, self.unit, columns, distances)

    def tolerance(self, share: float, radius: float) -> float:
        return share * radius + self.rounding


@compiled
def _measure(points: Floats, unit: float, columns: Floats, distances: Floats) -> float:
    radius = 0.0
    for axis in range(len(columns)):
        total = 0.0
        for point in range(len(points)):
            columns[axis, point] = points[point, axis]
            total += points[point, axis]
        for point in range(len(points)):
            offset = columns[axis, point] - total / len(points)
            distances[point] += offset * offset
    for point in range(len(points)):
        distances[point] = sqrt(distances[point]) * unit
        radius = max(radius, distances[point])
    return radius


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
