"""One cloud's geometry in low dimension, computed once for all its filtrations."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from palace_core.arrays import Floats
from palace_core.persistence import kdtree
from palace_core.persistence.complexes import Complex
from palace_core.persistence.construction import cell_complex, line_complex
from palace_core.persistence.general import Simplicial
from palace_core.persistence.grid import NOISE, Grid

NEIGHBOUR_STEP = 16
"""Neighbours are found in multiples of this, so that nearby values of k share a query."""
COSPHERICAL = 1e-8
"""As a share of the cloud's radius."""

Known = TypeVar("Known")


def neighbours_for(k: int) -> int:
    return -(-k // NEIGHBOUR_STEP) * NEIGHBOUR_STEP


def mean_of_nearest(distances: Floats, k: int) -> Floats:
    """The mean of the first k rows, or of all if they are fewer, or 0."""
    return distances[:k].sum(axis=0) / max(len(distances[:k]), 1)


class Shape:
    """A cloud's distinct points in their own span, numbered in the order of their k-d tree."""

    def __init__(self, cloud: Floats) -> None:
        grid = Grid.of(cloud).in_own_span()
        order, self._boxes = kdtree.build(grid.points)
        self._cloud, self._grid = cloud, grid.take(order)
        self._columns, self._to_centroid, self.radius = self._grid.measure()
        self._known: dict[Hashable, Any] = {}
        self.noise = grid.tolerance(NOISE, self.radius)
        """Lengths that differ by less are equal."""

    def __len__(self) -> int:
        return len(self._to_centroid)

    def _once(self, key: Hashable, compute: Callable[[], Known]) -> Known:
        # Before Python 3.12, cached_property would make all threads wait on one lock.
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def coordinates(self, axis: int) -> Floats:
        """As given, not moved or turned."""
        return self._cloud[self._grid.rows, axis]

    def delaunay(self) -> Complex:
        return self._once("delaunay", self._delaunay)

    def _delaunay(self) -> Complex:
        grid, dimension = self._grid, len(self._columns)
        if dimension == 1:
            return line_complex(self._columns[0], grid.unit)
        if dimension > 3:
            return Simplicial(grid.points, grid.unit)
        tolerance = grid.tolerance(COSPHERICAL, self.radius)
        return cell_complex(grid.points, grid.unit, tolerance / grid.unit, grid.rounding / grid.unit)

    def mean_neighbour_distances(self, k: int) -> Floats:
        """Each point's mean distance to its k nearest others, or to all of them."""
        count = min(neighbours_for(k), len(self) - 1)
        nearest = self._once(count, lambda: kdtree.nearest_distances(self._columns, self._boxes, count))
        return mean_of_nearest(nearest, k) * self._grid.unit

    def to_centroid(self) -> Floats:
        return self._to_centroid

    def eccentricities(self) -> Floats:
        """Each point's distance to the farthest one."""
        corners = self.delaunay().hull.corners
        return kdtree.farthest_distances(self._columns, self._boxes, corners) * self._grid.unit

    def depths(self) -> Floats:
        """Each point's distance to the boundary of the convex hull, within the cloud's span."""
        clearances = np.empty(len(self))
        kdtree.least_clearance(self._columns, self._boxes, self.delaunay().hull.planes, clearances)
        return clearances * self._grid.unit
