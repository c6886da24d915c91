"""Delaunay triangulation in the plane and in space, by Bowyer-Watson insertion with exact predicates.

Row t of `corners` holds a positively oriented simplex, and `across[t, i]` is its neighbour opposite corner i.
Both have four columns; a triangle leaves the last unused. Each hull facet bounds a *ghost* simplex, one of
whose corners is the point at infinity.
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled, inlined
from palace_core.persistence.predicates import encloses_origin, orientation
from palace_core.persistence.vectors import between

OUTSIDE = -1
"""The point at infinity, and the neighbour across a hull facet."""
FREE = -2
ROUND_BITS = 3


def triangulate(points: Floats, dimension: int) -> tuple[Ints, Ints]:
    """`corners` and `across` for distinct grid points, in three columns, that span `dimension`.

    It is fastest when points that are near in the array are near in space.
    """
    first = _first_simplex(points, dimension)
    capacity = (3 if dimension == 2 else 9) * len(points) + 64
    while True:
        corners, across = np.empty((2, capacity, 4), np.int64)
        if used := _insert_all(points, dimension, first, corners, across):
            count = _drop_ghosts(corners, across, used, dimension)
            return corners[:count], across[:count]
        capacity *= 4


def _first_simplex(points: Floats, dimension: int) -> Ints:
    """A wide simplex: each corner is the farthest point from the span of those before."""
    first = np.zeros(4, np.int64)
    _widen(points, dimension, first)
    sign = orientation(*(between(points, 0, corner) for corner in first[1:]), dimension, 1.0)  # type: ignore[call-arg]
    if sign == 0:
        raise ArithmeticError(f"the points do not span {dimension} dimensions")
    if sign < 0:
        first[0], first[1] = first[1], first[0]
    return first


@compiled
def _widen(points: Floats, dimension: int, first: Ints) -> None:
    for corner in range(1, dimension + 1):
        u, v = between(points, first[0], first[1]), between(points, first[0], first[2])
        widest = 0.0
        for point in range(len(points)):
            w = between(points, first[0], point)
            width = abs(w[0]) + abs(w[1]) + abs(w[2])
            if corner == 2:
                width = abs(u[0] * w[1] - u[1] * w[0]) + abs(u[1] * w[2] - u[2] * w[1])
                width += abs(u[2] * w[0] - u[0] * w[2])
            elif corner == 3:
                width = abs(orientation(u, v, w, dimension, 0.5))
            if width > widest:
                widest, first[corner] = width, point


@compiled
def _side(points: Floats, corners: Ints, simplex: int, corner: int, point: int, dimension: int) -> float:
    """The simplex's orientation with `point` in place of a corner: negative if it is beyond that facet."""
    u = between(points, point, corners[simplex, 0 if corner > 0 else 1])
    v = between(points, point, corners[simplex, 1 if corner > 1 else 2])
    w = between(points, point, corners[simplex, 2 if corner > 2 else 3]) if dimension == 3 else v
    return (1 - 2 * (corner & 1)) * orientation(u, v, w, dimension, 1.0)


@compiled
def _infinite_corner(corners: Ints, simplex: int) -> int:
    """Which corner of a ghost is at infinity; -1 for a real simplex."""
    if corners[simplex, 0] | corners[simplex, 1] | corners[simplex, 2] | corners[simplex, 3] >= 0:
        return -1
    return (corners[simplex, 1] < 0) + 2 * (corners[simplex, 2] < 0) + 3 * (corners[simplex, 3] < 0)


@inlined
def _locate(points: Floats, corners: Ints, across: Ints, simplex: int, point: int, dimension: int) -> int:
    """Walk to a simplex that holds the point, or to a ghost that sees it."""
    infinite = _infinite_corner(corners, simplex)
    if infinite >= 0:
        simplex = across[simplex, infinite]
    previous, corner = simplex, np.int64(0)
    while corner <= dimension:
        neighbour = across[simplex, corner]
        if neighbour != previous and _side(points, corners, simplex, corner, point, dimension) < 0:
            previous, simplex, corner = simplex, neighbour, 0
            if _infinite_corner(corners, simplex) >= 0:
                break
        else:
            corner += 1
    return simplex


@inlined
def _conflicts(points: Floats, corners: Ints, across: Ints, simplex: int, point: int, dimension: int) -> bool:
    """Whether the simplex has to go when the point is inserted."""
    side = 0.0
    infinite = _infinite_corner(corners, simplex)
    if infinite >= 0:
        side = _side(points, corners, simplex, infinite, point, dimension)
        simplex = across[simplex, infinite]
    if side != 0:
        return side > 0
    a, b = between(points, point, corners[simplex, 0]), between(points, point, corners[simplex, 1])
    c, d = between(points, point, corners[simplex, 2]), between(points, point, corners[simplex, 3])
    return encloses_origin(a, b, c, d, dimension)


@compiled
def _start(first: Ints, corners: Ints, across: Ints, dimension: int) -> None:
    """Simplex 0 and the ghosts on its facets."""
    for facet in range(dimension + 1):
        ghost = facet + 1
        for corner in range(4):
            corners[0, corner] = corners[ghost, corner] = first[corner]
            across[ghost, corner] = corner + 1
        across[0, facet], across[ghost, facet], corners[ghost, facet] = ghost, 0, OUTSIDE
        # A ghost is on the facet's other side, so two corners swap.
        corners[ghost, 0], corners[ghost, 1] = corners[ghost, 1], corners[ghost, 0]
        across[ghost, 0], across[ghost, 1] = across[ghost, 1], across[ghost, 0]


@compiled
def _insertion_order(count: int) -> Ints:
    """Rounds that each sample the array eight times as densely as the one before."""
    order = np.zeros(count, np.int64)
    stride, filled = 1, 1
    while stride << ROUND_BITS < count:
        stride <<= ROUND_BITS
    while stride:
        for point in range(stride, count, stride):
            if point & (stride << ROUND_BITS) - 1:
                order[filled] = point
                filled += 1
        stride >>= ROUND_BITS
    return order


@compiled
def _insert_all(points: Floats, dimension: int, first: Ints, corners: Ints, across: Ints) -> int:
    """Returns the number of rows used, free ones included, or 0 if the arrays are too short."""
    capacity = len(corners)
    verdict = np.zeros(capacity, np.int64)  # ±(point + 1): in that point's cavity, or tested and not
    cavity, free = np.zeros(capacity, np.int64), np.zeros(capacity, np.int64)
    # New facets that wait for their twin, chained by their lowest old corner. A slot is 4 x simplex + corner.
    waiting = np.zeros(len(points) + 1, np.int64)
    chain = np.zeros((4 * capacity, 2), np.int64)
    _start(first, corners, across, dimension)
    used, n_free, new = dimension + 2, 0, np.int64(0)
    for point in _insertion_order(len(points)):
        if (point == first[0]) | (point == first[1]) | (point == first[2]) | (point == first[3]):
            continue
        cavity[0] = _locate(points, corners, across, new, point, dimension)
        verdict[cavity[0]] = point + 1
        size, done = 1, 0
        while done < size:
            old = cavity[done]
            done += 1
            for facet in range(dimension + 1):
                neighbour = across[old, facet]
                if abs(verdict[neighbour]) != point + 1:
                    conflicts = _conflicts(points, corners, across, neighbour, point, dimension)
                    verdict[neighbour] = point + 1 if conflicts else -point - 1
                    cavity[size] = neighbour
                    size += conflicts
                if verdict[neighbour] > 0:
                    continue
                if n_free:
                    n_free -= 1
                    new = free[n_free]
                elif used == capacity - 1:
                    return 0
                else:
                    new = used
                    used += 1
                for corner in range(4):
                    corners[new, corner] = corners[old, corner]
                corners[new, facet], across[new, facet] = point, neighbour
                back = (across[neighbour, 1] == old) + 2 * (across[neighbour, 2] == old)
                across[neighbour, back + 3 * (dimension == 3 and across[neighbour, 3] == old)] = new
                for turn in range(1, dimension + 1):
                    corner = facet + turn - (dimension + 1) * (facet + turn > dimension)
                    if dimension == 2:
                        low = high = corners[new, 3 - facet - corner]
                    else:
                        flip = 2 if facet ^ corner == 1 else 1  # leads to the other two corners
                        one, other = corners[new, facet ^ flip], corners[new, corner ^ flip]
                        low, high = min(one, other), max(one, other)
                    before, slot = 0, waiting[low + 1]
                    while slot and chain[slot, 0] != high:
                        before, slot = slot, chain[slot, 1]
                    if slot:
                        across[new, corner], across[slot >> 2, slot & 3] = slot >> 2, new
                        if before:
                            chain[before, 1] = chain[slot, 1]
                        else:
                            waiting[low + 1] = chain[slot, 1]
                    else:
                        slot = 4 * new + corner
                        chain[slot, 0], chain[slot, 1] = high, waiting[low + 1]
                        waiting[low + 1] = slot
        for index in range(size):
            corners[cavity[index], 0] = FREE
            free[n_free] = cavity[index]
            n_free += cavity[index] > 0  # slot 0 ends a chain, so row 0 is not used again
    return used


@compiled
def _drop_ghosts(corners: Ints, across: Ints, used: int, dimension: int) -> int:
    """Move the real simplices to the front, and count them."""
    renamed = np.zeros(used, np.int64)
    count = 0
    for simplex in range(used):
        real = _infinite_corner(corners, simplex) < 0
        renamed[simplex] = count if real else OUTSIDE
        count += real
    for simplex in range(used):
        if renamed[simplex] != OUTSIDE:
            for corner in range(dimension + 1):
                corners[renamed[simplex], corner] = corners[simplex, corner]
                across[renamed[simplex], corner] = renamed[across[simplex, corner]]
    return count
