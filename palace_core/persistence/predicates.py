"""Geometric signs that are never wrong: floating point where its error bound allows, else exact.

Arguments are differences of grid points: whole numbers below 2**52, so the subtraction lost nothing.
"""

import numpy as np

from palace_core.compiled import compiled, inlined
from palace_core.persistence.casts import as_int
from palace_core.persistence.vectors import Vector, cross, dot

ROUNDING = 4e-15
"""Bounds the error of these determinants, relative to the sum of their terms' magnitudes."""
NO_COLUMN = 4
LIMB_BITS = 26
LIMB_MASK = (1 << LIMB_BITS) - 1
LIMBS = 13


@compiled
def exact_determinant(rows: tuple[Vector, Vector, Vector, Vector], size: int, lifted: int) -> float:
    """The leading `size` x `size` determinant, with squared norms in column `lifted`, rounded only at the end.

    Long numbers are arrays of 26-bit limbs. Each set of rows has a minor over as many leading columns.
    """
    minors = np.zeros((17, LIMBS), np.int64)
    entry = 16
    minors[0, 0] = 1
    for subset in range(1, 1 << size):
        column = (subset & 1) + (subset >> 1 & 1) + (subset >> 2 & 1) + (subset >> 3) - 1
        sign = 1 - 2 * (column & 1)
        for row in range(size):
            if not subset >> row & 1:
                continue
            for limb in range(4):
                minors[entry, limb] = 0
            for axis in range(3):
                whole = int(rows[row][axis])
                low, high = whole & LIMB_MASK, whole >> LIMB_BITS
                if column == lifted:
                    minors[entry, 0] += low * low
                    minors[entry, 1] += 2 * low * high
                    minors[entry, 2] += high * high
                elif column == axis:
                    minors[entry, 0], minors[entry, 1] = low, high
            for limb in range(3):
                minors[entry, limb + 1] += minors[entry, limb] >> LIMB_BITS
                minors[entry, limb] -= minors[entry, limb] >> LIMB_BITS << LIMB_BITS
            for limb in range(4):
                for other in range(2 * column + 3):  # as many as the smaller minor can have
                    minors[subset, limb + other] += (
                        sign * minors[entry, limb] * minors[subset ^ 1 << row, other]
                    )
            sign = -sign
        for limb in range(2 * column + 6):
            # Limbs of either sign keep a negative number as short as a positive one.
            carry = (minors[subset, limb] + (1 << LIMB_BITS - 1)) >> LIMB_BITS
            minors[subset, limb] -= carry << LIMB_BITS
            minors[subset, limb + 1] += carry
    value = 0.0
    for limb in range(2 * size + 4, -1, -1):
        value = value * (1 << LIMB_BITS) + minors[(1 << size) - 1, limb]
    return value


@compiled
def volume_and_terms(u: Vector, v: Vector, w: Vector) -> tuple[float, float]:
    """The determinant of three vectors, and the sum of its terms' magnitudes."""
    terms = (
        abs(u[0]) * (abs(v[1] * w[2]) + abs(v[2] * w[1]))
        + abs(u[1]) * (abs(v[2] * w[0]) + abs(v[0] * w[2]))
        + abs(u[2]) * (abs(v[0] * w[1]) + abs(v[1] * w[0]))
    )
    return dot(u, cross(v, w)), terms


@compiled
def orientation(u: Vector, v: Vector, w: Vector, dimension: int, accuracy: float) -> float:
    """The determinant of the first `dimension` vectors, with a relative error below `accuracy`."""
    if dimension == 2:
        value, terms = u[0] * v[1] - u[1] * v[0], abs(u[0] * v[1]) + abs(u[1] * v[0])
    else:
        value, terms = volume_and_terms(u, v, w)
    if abs(value) * accuracy >= ROUNDING * terms:
        return value
    return exact_determinant((u, v, w, w), dimension, as_int(NO_COLUMN))


@inlined
def encloses_origin(a: Vector, b: Vector, c: Vector, d: Vector, dimension: int) -> bool:
    """Whether the origin is strictly inside the sphere of a positively oriented simplex."""
    aa, bb, cc = dot(a, a), dot(b, b), dot(c, c)
    if dimension == 2:
        value, terms = volume_and_terms((a[0], a[1], aa), (b[0], b[1], bb), (c[0], c[1], cc))
    else:
        dd = dot(d, d)
        bcd, acd = volume_and_terms(b, c, d), volume_and_terms(a, c, d)
        abd, abc = volume_and_terms(a, b, d), volume_and_terms(a, b, c)
        value = bb * acd[0] - aa * bcd[0] + dd * abc[0] - cc * abd[0]
        terms = bb * acd[1] + aa * bcd[1] + dd * abc[1] + cc * abd[1]
    if abs(value) < ROUNDING * terms:
        value = exact_determinant((a, b, c, d), dimension + 1, dimension)
    return value > 0 if dimension == 2 else value < 0
