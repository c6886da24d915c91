"""From a Delaunay triangulation to Delaunay cells, each with its alpha radius.

Points on one sphere can be triangulated in many ways, and rounding picks among them. Their convex hull, the
*cell*, is unique. So simplices on a common sphere are merged, and the flat ones that rounding leaves on a
straight part of the hull are dropped. A negative tolerance keeps the triangulation as it is.
"""

from math import sqrt

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled
from palace_core.persistence.delaunay import OUTSIDE
from palace_core.persistence.pairing import root_of
from palace_core.persistence.predicates import exact_determinant, orientation, volume_and_terms
from palace_core.persistence.vectors import Vector, between, cross, dot

LOCAL_TOLERANCE = 1e-4
"""Caps the tolerance at this share of a simplex's shortest edge, so that tight clusters keep their shape."""
ACCURACY = 1e-11
"""The relative error allowed in a circumcentre."""
NEEDLE = 1e-7
"""The sine below which a triangle has no reliable normal."""
UNASSIGNED = -2
RADIUS, HEIGHT, SLACK = 3, 4, 5
"""The columns of `spheres` after the centre, which is relative to the simplex's first corner."""


@compiled
def circumspheres(points: Floats, corners: Ints, dimension: int, tolerance: float, spheres: Floats) -> None:
    for simplex in range(len(corners)):
        a, b, c = corners[simplex, 0], corners[simplex, 1], corners[simplex, 2]
        u, v, bc = between(points, a, b), between(points, a, c), between(points, b, c)
        uu, vv = dot(u, u), dot(v, v)
        shortest = min(min(uu, vv), dot(bc, bc))
        # A triangle is treated as the base of a tetrahedron of unit height, whose apex has no lift.
        w, ww, widest = (0.0, 0.0, 1.0), 0.0, max(max(uu, vv), dot(bc, bc))
        if dimension == 3:
            d = corners[simplex, 3]
            w, bd, cd = between(points, a, d), between(points, b, d), between(points, c, d)
            ww = dot(w, w)
            shortest = min(min(shortest, ww), min(dot(bd, bd), dot(cd, cd)))
        vw, wu, uv = cross(v, w), cross(w, u), cross(u, v)
        if dimension == 3:
            base = cross(bc, between(points, b, corners[simplex, 3]))
            widest = max(max(dot(vw, vw), dot(wu, wu)), max(dot(uv, uv), dot(base, base)))
        volume, terms = volume_and_terms(u, v, w)
        sound = volume * ACCURACY > 1e-15 * terms
        if not sound:
            volume = orientation(u, v, w, dimension, ACCURACY)
        square = 0.0
        for axis in range(3):
            lifted = uu * vw[axis] + vv * wu[axis] + ww * uv[axis]
            if not sound and axis < dimension:
                lifted = exact_determinant((u, v, w, w), dimension, axis)
            spheres[simplex, axis] = lifted / (2 * volume)
            square += spheres[simplex, axis] * spheres[simplex, axis]
        spheres[simplex, RADIUS] = sqrt(square)
        spheres[simplex, HEIGHT] = volume / sqrt(widest)
        spheres[simplex, SLACK] = min(tolerance, LOCAL_TOLERANCE * sqrt(shortest))


@compiled
def merge(
    points: Floats, corners: Ints, across: Ints, dimension: int, spheres: Floats, seeds: Ints, cell_of: Ints
) -> int:
    """Number the cells, each grown from the first of `seeds` that it holds, and return how many there are.

    `cell_of` has a last entry for the outside. `seeds` ends up with each cell's seed in front.
    """
    queue = np.zeros(len(corners), np.int64)
    size = 0
    for simplex in range(len(corners)):
        cell_of[simplex] = UNASSIGNED
        if spheres[simplex, HEIGHT] <= spheres[simplex, SLACK]:
            for facet in range(dimension + 1):
                if across[simplex, facet] == OUTSIDE and cell_of[simplex] == UNASSIGNED:
                    cell_of[simplex], queue[size] = OUTSIDE, simplex
                    size += 1
    cell_of[OUTSIDE], cell, seed = OUTSIDE, OUTSIDE, 0
    for index in range(len(seeds) + 1):
        while size:
            size -= 1
            simplex = queue[size]
            for facet in range(dimension + 1):
                other = across[simplex, facet]
                if cell_of[other] != UNASSIGNED:
                    continue
                error = spheres[other, HEIGHT]
                if cell != OUTSIDE:
                    apex = corners[simplex, facet]
                    for corner in range(dimension + 1):
                        apex += corners[other, corner] - corners[simplex, corner]
                    x = between(points, corners[seed, 0], apex)
                    power = dot(x, x) - 2 * dot(x, (spheres[seed, 0], spheres[seed, 1], spheres[seed, 2]))
                    error = abs(power) / (2 * spheres[seed, RADIUS])
                if error <= spheres[other, SLACK]:
                    cell_of[other], queue[size] = cell, other
                    size += 1
        if index < len(seeds) and cell_of[seeds[index]] == UNASSIGNED:
            cell, seed, size = cell + 1, seeds[index], 1
            cell_of[seed], seeds[cell], queue[0] = cell, seed, seed
    # Cells are numbered anew in the order of their seeds, so that neighbours stay near in memory.
    count = 0
    for simplex in range(len(corners)):
        if cell_of[simplex] != OUTSIDE and seeds[cell_of[simplex]] == simplex:
            queue[cell_of[simplex]] = count
            count += 1
    for simplex in range(len(corners)):
        if cell_of[simplex] != OUTSIDE:
            cell_of[simplex] = queue[cell_of[simplex]]
    for index in range(count):
        queue[index] = seeds[index]
    for index in range(count):
        seeds[cell_of[queue[index]]] = queue[index]
    return count


@compiled
def _facet(
    points: Floats, corners: Ints, simplex: int, facet: int, dimension: int
) -> tuple[int, int, int, Vector, float, float]:
    """A facet's corners, its outward normal of any length, its radius, and the sine of its widest angle."""
    if dimension == 2:
        a, b = corners[simplex, (facet + 1) % 3], corners[simplex, (facet + 2) % 3]
        u = between(points, a, b)
        return a, b, b, (u[1], -u[0], 0.0), sqrt(dot(u, u)) / 2, 1.0
    a, b, c = corners[simplex, facet ^ 1], corners[simplex, facet ^ 2], corners[simplex, facet ^ 3]
    u, v, w = between(points, a, b), between(points, a, c), between(points, b, c)
    uu, vv, ww = dot(u, u), dot(v, v), dot(w, w)
    # The two shorter sides give the more accurate normal.
    longest = max(max(uu, vv), ww)
    normal = cross(u, v) if ww == longest else cross(u, w) if vv == longest else cross(v, w)
    radius = sqrt(uu * vv * ww / dot(normal, normal)) / 2
    return a, b, c, normal, radius, sqrt(longest) / (2 * radius)


@compiled
def list_facets(
    points: Floats,
    corners: Ints,
    across: Ints,
    dimension: int,
    spheres: Floats,
    seeds: Ints,
    cell_of: Ints,
    facets: Ints,
    radii: Floats,
    planes: Floats,
    on_hull: Bools,
) -> tuple[int, int]:
    """Fill in the facets between cells and the hull's planes, count both, and mark the hull's points.

    A row of `facets` is the cells on the two sides, the outside being `len(seeds)`, and then the corners.
    """
    count, n_planes = 0, 0
    for simplex in range(len(corners)):
        for facet in range(dimension + 1):
            other = across[simplex, facet]
            near, far = cell_of[simplex], cell_of[other]
            if other > simplex or (near == far and other != OUTSIDE):
                continue
            a, b, c, normal, radius, sine = _facet(points, corners, simplex, facet, dimension)
            if other == OUTSIDE:
                on_hull[a] = on_hull[b] = on_hull[c] = True
            if other == OUTSIDE and sine > NEEDLE:
                planes[n_planes, dimension] = 0.0
                for axis in range(dimension):
                    planes[n_planes, axis] = normal[axis] / sqrt(dot(normal, normal))
                    planes[n_planes, dimension] += planes[n_planes, axis] * points[a, axis]
                n_planes += 1
            if near == far:
                continue
            least = np.inf
            for side in range(2):
                cell = far if side else near
                facets[count, side] = len(seeds) if cell == OUTSIDE else cell
                if cell != OUTSIDE:
                    # A centre on the wrong side puts the cell's other corners in the facet's own sphere.
                    seed = seeds[cell]
                    x = between(points, a, corners[seed, 0])
                    centre = (x[0] + spheres[seed, 0], x[1] + spheres[seed, 1], x[2] + spheres[seed, 2])
                    radius = np.inf if (1 - 2 * side) * dot(normal, centre) > 0 else radius
                    least = min(least, spheres[seed, RADIUS])
            facets[count, 2], facets[count, 3], radii[count] = a, b, min(radius, least)
            facets[count, dimension + 1] = c
            count += 1
    return count, n_planes


@compiled
def list_edges(triangles: Ints, n_points: int, edges: Ints, edges_of: Ints) -> int:
    """The distinct edges of spatial facets. `edges_of[t, i]` is opposite corner i of triangle t."""
    last, before = np.zeros(n_points, np.int64), np.zeros(3 * len(triangles) + 1, np.int64)
    for triangle in range(len(triangles)):
        for corner in range(3):
            low = min(triangles[triangle, 2 + (corner + 1) % 3], triangles[triangle, 2 + (corner + 2) % 3])
            before[3 * triangle + corner + 1], last[low] = last[low], 3 * triangle + corner + 1
    newest = np.zeros(n_points, np.int64)  # 1 + the latest edge that ends at each point
    count = 0
    for low in range(n_points):
        first, slot = count, last[low]
        while slot:
            triangle, corner = (slot - 1) // 3, (slot - 1) % 3
            high = max(triangles[triangle, 2 + (corner + 1) % 3], triangles[triangle, 2 + (corner + 2) % 3])
            if newest[high] <= first:
                edges[count, 0], edges[count, 1] = low, high
                count += 1
                newest[high] = count
            edges_of[triangle, corner], slot = newest[high] - 1, before[slot]
    return count


@compiled
def merge_faces(
    points: Floats,
    triangles: Ints,
    edges: Ints,
    edges_of: Ints,
    tolerance: float,
    face_of: Ints,
    radii: Floats,
) -> None:
    """Join the triangles of each polygon under one of them, and find the radius of each edge's own sphere.

    That radius is inf where the sphere is not empty, and NaN for the diagonal of a polygon.
    """
    met = np.zeros(
        (len(edges), 3), np.int64
    )  # how many triangles, and the first two as 3 x triangle + corner
    for edge in range(len(edges)):
        u = between(points, edges[edge, 0], edges[edge, 1])
        radii[edge] = sqrt(dot(u, u)) / 2
    for triangle in range(len(triangles)):
        for corner in range(3):
            edge, apex = edges_of[triangle, corner], triangles[triangle, 2 + corner]
            met[edge, 0] += 1
            met[edge, min(met[edge, 0], 2)] = 3 * triangle + corner
            u, v = between(points, apex, edges[edge, 0]), between(points, apex, edges[edge, 1])
            # In doubt the apex counts as inside: the edge then takes a face's radius, which is as good.
            if dot(u, v) <= 1e-14 * (abs(u[0] * v[0]) + abs(u[1] * v[1]) + abs(u[2] * v[2])):
                radii[edge] = np.inf
    for edge in range(len(edges)):
        if met[edge, 0] != 2:
            continue
        one, other, start = met[edge, 1] // 3, met[edge, 2] // 3, edges[edge, 0]
        u = between(points, start, edges[edge, 1])
        v = between(points, start, triangles[one, 2 + met[edge, 1] % 3])
        w = between(points, start, triangles[other, 2 + met[edge, 2] % 3])
        uv, uw = cross(u, v), cross(u, w)
        areas = sqrt(dot(uv, uv)), sqrt(dot(uw, uw))
        slack = min(tolerance, LOCAL_TOLERANCE * min(areas[0], areas[1]) / sqrt(dot(u, u)))
        if abs(dot(uv, w)) <= slack * max(areas[0], areas[1]):
            face_of[root_of(face_of, one)] = root_of(face_of, other)
            radii[edge] = np.nan
    for triangle in range(len(triangles)):
        face_of[triangle] = root_of(face_of, triangle)
