"""A sample seen through its distances alone, be it a cloud of any dimension or a distance matrix."""

from dataclasses import dataclass
from math import pi, sqrt
from typing import Self

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.persistence.casts import as_bool, as_int
from palace_core.persistence.grid import NOISE, Grid

TIES = 100
"""In choosing points, distances within so many times the noise are equal."""


@dataclass(eq=False)
class Net:
    """Well-spread points of a sample, with what they see of the whole of it."""

    distances: Floats
    centroid_distances: Floats
    eccentricities: Floats
    neighbour_distances: Floats
    """(k, points), ascending."""
    noise: float


@dataclass(eq=False)
class Metric:
    """Distinct points. `table` is their distance matrix, or their coordinates as (axes, points), in units."""

    table: Floats
    is_matrix: bool
    unit: float
    centroid_distances: Floats
    noise: float

    @classmethod
    def of_cloud(cls, cloud: Floats) -> Self:
        grid = Grid.of(cloud)
        columns, to_centroid, radius = grid.measure()
        return cls(columns, False, grid.unit, to_centroid, grid.tolerance(NOISE, radius))

    @classmethod
    def of_matrix(cls, matrix: Floats) -> Self:
        if np.count_nonzero(matrix) < matrix.size - len(matrix):
            distinct = np.unique(matrix, axis=0, return_index=True)[1]
            matrix = matrix[np.ix_(distinct, distinct)]
        largest = matrix.max() or 1.0
        squares = np.square(matrix / largest).mean(axis=1)
        to_centroid = largest * np.sqrt(np.maximum(squares - squares.mean() / 2, 0))  # exact if Euclidean
        return cls(np.require(matrix, requirements=["C", "W"]), True, 1.0, to_centroid, NOISE * largest)

    def __len__(self) -> int:
        return self.table.shape[1]

    def distances(self) -> Floats:
        if self.is_matrix:
            return self.table
        distances = np.empty((len(self), len(self)))
        _all_distances(self.table, self.unit, distances)
        return distances

    def net(self, size: int, neighbours: int) -> Net:
        """Up to `size` points, each the farthest from those before, starting farthest from the centroid."""
        size = min(size, len(self))
        chosen, farthest = np.empty(size, np.int64), np.empty(size)
        nearest, distances = np.full((size, min(neighbours + 1, len(self))), np.inf), np.zeros((size, size))
        gaps, keys = np.full(len(self), np.inf), self.centroid_distances.copy()
        found = (chosen, distances, nearest, farthest)
        _farthest_first(self.table, self.is_matrix, self.unit, TIES * self.noise, gaps, keys, *found)
        return Net(distances, self.centroid_distances[chosen], farthest, nearest.T[1:], self.noise)


@compiled
def _distances_from(table: Floats, is_matrix: bool, unit: float, point: int, row: Floats) -> None:
    if is_matrix:
        for other in range(len(row)):
            row[other] = table[point, other]
        return
    for other in range(len(row)):
        row[other] = 0.0
    for axis in range(len(table)):
        own = table[axis, point]
        for other in range(len(row)):
            row[other] += (table[axis, other] - own) * (table[axis, other] - own)
    for other in range(len(row)):
        row[other] = sqrt(row[other]) * unit


@compiled
def _all_distances(columns: Floats, unit: float, distances: Floats) -> None:
    for point in range(len(distances)):
        _distances_from(columns, as_bool(False), unit, as_int(point), distances[point])


@compiled
def _farthest_first(
    table: Floats,
    is_matrix: bool,
    unit: float,
    tie: float,
    gaps: Floats,
    keys: Floats,
    chosen: Ints,
    distances: Floats,
    nearest: Floats,
    farthest: Floats,
) -> None:
    """Ties go by geometry, never by position in the array: by `keys`, then by the sum of all distances.

    `keys` gathers a mix of the distances to the chosen points. What ties even then is in practice symmetric.
    """
    count, last = len(gaps), nearest.shape[1] - 1
    row, tied = np.empty(count), np.empty(count + 1, np.int64)
    widest = np.inf
    for step in range(len(chosen)):
        n_tied, top = 0, -np.inf
        for point in range(count):
            if gaps[point] >= widest - tie and keys[point] >= top - tie:
                tied[n_tied], top = point, max(top, keys[point])
                n_tied += 1
        most = -np.inf
        for index in range(n_tied):
            if keys[tied[index]] >= top - tie:
                total = 0.0
                if n_tied > 1:
                    _distances_from(table, is_matrix, unit, tied[index], row)
                    for point in range(count):
                        total += row[point]
                if total > most:
                    most, chosen[step] = total, tied[index]
        _distances_from(table, is_matrix, unit, chosen[step], row)
        for before in range(step):
            distances[step, before] = distances[before, step] = row[chosen[before]]
        gaps[chosen[step]], widest, reach, weight = -np.inf, -np.inf, 0.0, 1 / (step + pi)
        for point in range(count):
            distance = row[point]
            gaps[point] = min(gaps[point], distance)
            keys[point] += weight * distance
            widest, reach = max(widest, gaps[point]), max(reach, distance)
            if distance < nearest[step, last]:
                rank = last
                while rank and nearest[step, rank - 1] > distance:
                    nearest[step, rank] = nearest[step, rank - 1]
                    rank -= 1
                nearest[step, rank] = distance
        farthest[step] = reach
