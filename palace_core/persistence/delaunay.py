"""Delaunay triangulation in the plane and in space, by Bowyer-Watson insertion with exact predicates.

Row t of `corners` holds a positively oriented simplex, and `across[t, i]` is its neighbour opposite corner i.
Both have four columns; a triangle leaves the last unused. Each hull facet bounds a *ghost* simplex, one of
whose corners is the point at infinity.
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled, inlined
from palace_core.persistence.casts import as_int
from palace_core.persistence.predicates import encloses_origin, orientation
from palace_core.persistence.vectors import between

OUTSIDE = -1
"""The point at infinity, and the neighbour across a hull facet."""
FREE = -2
ROUND_BITS = 3
MOST_SIMPLICES = 2_000_000
"""Beyond a few dozen a point. Each takes about 600 bytes, and curves can give quadratically many."""
NEXT, PREVIOUS = 0b001001, 0b010010
"""For each corner of a triangle, in two bits, the corner after it and the one before."""


def triangulate(points: Floats, dimension: int) -> tuple[Ints, Ints]:
    """`corners` and `across` for distinct grid points, in three columns, that span `dimension`.

    It is fastest when points that are near in the array are near in space.
    """
    first = np.zeros(4, np.int64)
    if not _first_simplex(points, dimension, first):
        raise ArithmeticError(f"the points do not span {dimension} dimensions")
    capacity = (3 if dimension == 2 else 9) * len(points) + 64
    while True:
        corners, across = np.empty((2, capacity, 4), np.int64)
        if used := _insert_all(points, tuple(first[: dimension + 1].tolist()), corners, across):
            count = _drop_ghosts(corners, across, used, dimension)
            return corners[:count], across[:count]
        if capacity > MOST_SIMPLICES + 32 * len(points):
            raise MemoryError(
                f"the Delaunay complex needs over {capacity:,} simplices, as happens for many points along curves "
                "in space; thin the cloud, or use rips:points=200 or rips-sweep"
            )
        capacity *= 2


@compiled
def _first_simplex(points: Floats, dimension: int, first: Ints) -> bool:
    """Find a wide simplex, each of whose corners is the farthest point from the span of those before."""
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
    u, v, w = (
        between(points, first[0], first[1]),
        between(points, first[0], first[2]),
        between(points, first[0], first[3]),
    )
    sign = orientation(u, v, w, dimension, 1.0)
    if sign < 0:
        first[0], first[1] = first[1], first[0]
    return sign != 0


@compiled
def _side(points: Floats, corners: Ints, simplex: int, corner: int, point: int, dimension: int) -> float:
    """The simplex's orientation with `point` in place of a corner: negative if it is beyond that facet."""
    row = np.uint64(simplex)
    u = between(points, point, corners[row, 0 if corner > 0 else 1])
    v = between(points, point, corners[row, 1 if corner > 1 else 2])
    w = between(points, point, corners[row, 2 if corner > 2 else 3]) if dimension == 3 else v
    return (1 - 2 * (corner & 1)) * orientation(u, v, w, dimension, 1.0)


@compiled
def _infinite_corner(corners: Ints, simplex: int) -> int:
    """Which corner of a ghost is at infinity; -1 for a real simplex."""
    row = np.uint64(simplex)
    if corners[row, 0] | corners[row, 1] | corners[row, 2] | corners[row, 3] >= 0:
        return -1
    return (corners[row, 1] < 0) + 2 * (corners[row, 2] < 0) + 3 * (corners[row, 3] < 0)


@inlined
def _locate(points: Floats, corners: Ints, across: Ints, simplex: int, point: int, dimension: int) -> int:
    """Walk to a simplex that holds the point, or to a ghost that sees it."""
    infinite = _infinite_corner(corners, simplex)
    if infinite >= 0:
        simplex = across[simplex, infinite]
    while True:
        beyond = -1
        for corner in range(dimension + 1):
            beyond = corner if _side(points, corners, simplex, corner, point, dimension) < 0 else beyond
        if beyond < 0:
            return simplex
        simplex = across[np.uint64(simplex), np.uint64(beyond)]
        if _infinite_corner(corners, simplex) >= 0:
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
    row = np.uint64(simplex)
    a, b = between(points, point, corners[row, 0]), between(points, point, corners[row, 1])
    c, d = between(points, point, corners[row, 2]), between(points, point, corners[row, 3])
    return encloses_origin(a, b, c, d, dimension)


@compiled
def _start(first: tuple[int, ...], corners: Ints, across: Ints, dimension: int) -> None:
    """Simplex 0 and the ghosts on its facets."""
    for facet in range(dimension + 1):
        ghost = facet + 1
        for corner in range(4):
            corners[0, corner] = corners[ghost, corner] = first[min(corner, dimension)]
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


@inlined
def _join_triangles(corners: Ints, across: Ints, rim: Ints, count: int, leaving: Ints) -> None:
    """Make neighbours of the new triangles. Each corner of the cavity starts one outer edge and ends one."""
    for index in range(count):
        new, apex = np.uint64(rim[index] >> 2), rim[index] & 3
        leaving[np.uint64(corners[new, np.uint64(NEXT >> 2 * apex & 3)] + 1)] = rim[index]
    for index in range(count):
        new, apex = np.uint64(rim[index] >> 2), rim[index] & 3
        slot = leaving[np.uint64(corners[new, np.uint64(PREVIOUS >> 2 * apex & 3)] + 1)]
        across[new, np.uint64(NEXT >> 2 * apex & 3)] = slot >> 2
        across[np.uint64(slot >> 2), np.uint64(PREVIOUS >> 2 * (slot & 3) & 3)] = rim[index] >> 2


@inlined
def _join_tetrahedra(corners: Ints, across: Ints, rim: Ints, count: int, leaving: Ints, chain: Ints) -> None:
    """Make neighbours of the new tetrahedra. Each edge of the cavity is run once in either direction.

    The edges that leave a point form a chain of (end, tetrahedron, next link), from `leaving`.
    """
    for index in range(count):
        new, apex = np.uint64(rim[index] >> 2), rim[index] & 3
        for turn in range(3):
            start = np.uint64(corners[new, np.uint64(apex ^ turn + 1)] + 1)
            link = np.uint64(3 * index + turn)
            chain[link, 0] = corners[new, np.uint64(apex ^ (turn + 1) % 3 + 1)]
            chain[link, 1], chain[link, 2], leaving[start] = new, leaving[start], link
    for index in range(count):
        new, apex = np.uint64(rim[index] >> 2), rim[index] & 3
        for turn in range(3):
            twin = np.uint64(leaving[np.uint64(chain[np.uint64(3 * index + turn), 0] + 1)])
            while chain[twin, 0] != corners[new, np.uint64(apex ^ turn + 1)]:
                twin = np.uint64(chain[twin, 2])
            across[new, np.uint64(apex ^ (turn + 2) % 3 + 1)] = chain[twin, 1]


@compiled
def _insert_all(points: Floats, first: tuple[int, ...], corners: Ints, across: Ints) -> int:
    """Returns the number of rows used, free ones included, or 0 if the arrays are too short.

    A *slot*, 4 x simplex + corner, stands for the facet opposite that corner.
    """
    dimension = len(first) - 1  # known when compiling, so the plane gets code of its own
    capacity = len(corners)
    verdict = np.zeros(capacity, np.int64)  # ±(point + 1): in that point's cavity, or tested and not
    cavity, free = np.empty(capacity + 1, np.int64), np.empty(capacity, np.int64)
    queue, rim = np.empty(4 * capacity + 4, np.int64), np.empty(4 * capacity, np.int64)
    leaving, chain = np.zeros(len(points) + 1, np.int64), np.empty((3 * capacity, 3), np.int64)
    _start(first, corners, across, dimension)
    used, n_free, new = dimension + 2, 0, as_int(0)
    for point in _insertion_order(len(points)):
        if (point == first[0]) | (point == first[1]) | (point == first[2]) | (point == first[dimension]):
            continue
        cavity[0] = _locate(points, corners, across, new, point, dimension)
        verdict[cavity[0]] = point + 1
        for facet in range(dimension + 1):
            queue[facet] = 4 * cavity[0] + facet
        size, count, queued, done = 1, 0, dimension + 1, 0
        while done < queued:
            slot = queue[np.uint64(done)]
            neighbour = across[np.uint64(slot >> 2), np.uint64(slot & 3)]
            done += 1
            if abs(verdict[np.uint64(neighbour)]) != point + 1:
                conflicts = _conflicts(points, corners, across, neighbour, point, dimension)
                verdict[np.uint64(neighbour)] = (2 * conflicts - 1) * (point + 1)
                cavity[np.uint64(size)] = neighbour
                size += conflicts
                for facet in range(dimension + 1):
                    queue[np.uint64(queued)] = 4 * neighbour + facet
                    queued += conflicts & (across[np.uint64(neighbour), facet] != slot >> 2)
            rim[np.uint64(count)] = slot
            count += verdict[np.uint64(neighbour)] < 0
        if used + count >= capacity:
            return 0
        for index in range(count):
            old, facet = rim[index] >> 2, rim[index] & 3
            new = free[np.uint64(n_free - 1)] if n_free else used
            used, n_free = used + (not n_free), max(n_free - 1, 0)
            for corner in range(4):
                corners[np.uint64(new), corner] = corners[np.uint64(old), corner]
            outer, back = across[np.uint64(old), facet], 0
            corners[np.uint64(new), facet], across[np.uint64(new), facet] = point, outer
            for corner in range(1, dimension + 1):
                back += corner * (across[np.uint64(outer), corner] == old)
            across[np.uint64(outer), np.uint64(back)], rim[index] = new, 4 * new + facet
        if dimension == 2:
            _join_triangles(corners, across, rim, count, leaving)
        else:
            _join_tetrahedra(corners, across, rim, count, leaving, chain)
        for index in range(size):
            corners[np.uint64(cavity[index]), 0], free[np.uint64(n_free + index)] = FREE, cavity[index]
        n_free += size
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
