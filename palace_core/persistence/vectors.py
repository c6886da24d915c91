"""Vectors of three floats for compiled geometry. As tuples they stay in registers; a planar one has z = 0."""

import numpy as np

from palace_core.arrays import Floats
from palace_core.compiled import compiled

Vector = tuple[float, float, float]


@compiled
def between(points: Floats, start: int, end: int) -> Vector:
    a, b = np.uint64(start), np.uint64(end)  # unsigned indices spare the check for negative ones
    return points[b, 0] - points[a, 0], points[b, 1] - points[a, 1], points[b, 2] - points[a, 2]


@compiled
def dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@compiled
def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
