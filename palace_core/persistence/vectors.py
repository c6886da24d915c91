"""Vectors of three floats for compiled geometry. As tuples they stay in registers; a planar one has z = 0."""

from palace_core.arrays import Floats
from palace_core.compiled import compiled

Vector = tuple[float, float, float]


@compiled
def between(points: Floats, start: int, end: int) -> Vector:
    return (
        points[end, 0] - points[start, 0],
        points[end, 1] - points[start, 1],
        points[end, 2] - points[start, 2],
    )


@compiled
def dot(u: Vector, v: Vector) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@compiled
def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]
