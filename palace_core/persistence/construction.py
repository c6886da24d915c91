"""Building the complex of Delaunay cells of points on a line, in the plane or in space."""

from functools import cache, partial

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.data import offsets_of
from palace_core.persistence import cells
from palace_core.persistence.complexes import Hull, Planar, Spatial
from palace_core.persistence.delaunay import triangulate
from palace_core.persistence.ordering import ascending

NO_MERGING = -1.0
WIDER = 100
"""Noise about as large as the tolerance merges cells only in part, so a tolerance this much wider is tried."""
CHANCE, NARROWER = 1e-4, 1e-4
"""A smaller share of simplices is merged by chance, and a tolerance this much narrower spares checking those."""
DRIFT = 20
"""Merging may change the length of an alpha bar by so many tolerances."""


def line_complex(positions: Floats, unit: float) -> Planar:
    order = positions.argsort()
    edges = np.column_stack([order[:-1], order[1:]])
    low, high = positions[order[[0, -1]]]
    hull = Hull(np.array([[-1, -low], [1, high]]), (positions == low) | (positions == high))
    return Planar(edges, np.zeros_like(edges), np.diff(positions[order]) * (unit / 2), np.empty(0), hull)


def cell_complex(grid: Floats, unit: float, tolerance: float, rounding: float) -> Planar | Spatial:
    """The Delaunay cells of distinct grid points that span the plane or space.

    `tolerance`, and the `rounding` of the coordinates that it includes, are in units.
    """
    n_points, dimension = grid.shape
    points = np.zeros((n_points, 3))
    points[:, :dimension] = grid
    corners, across = triangulate(points, dimension)
    merging = cache(partial(_merging, points, corners, across, dimension))

    def build(allowed: float) -> Planar | Spatial:
        return _cells(points, corners, across, dimension, unit, allowed, merging(allowed))

    if dimension == 3 and 0 < len(corners) - len(merging(tolerance)[1]) < CHANCE * len(corners):
        tolerance = max(NARROWER * tolerance, rounding)
    plain = None
    for allowed in (tolerance, WIDER * tolerance):
        merged = build(allowed)
        if (
            merged.euler_characteristic(n_points) != 1
            or not np.bincount(merged.edges.ravel(), minlength=n_points).all()
        ):
            continue
        if isinstance(merged, Planar) or len(merged.solid_radii) == len(corners):
            return merged
        # In space a partly merged cell need not be convex, and its edges can then get wrong radii.
        plain = plain or build(NO_MERGING)
        if _alpha_drift(merged, plain, n_points) <= DRIFT * allowed * unit:
            return merged
    return plain or build(NO_MERGING)


def _alpha_drift(one: Planar | Spatial, other: Planar | Spatial, n_points: int) -> float:
    """The most by which the lengths of two complexes' finite alpha bars differ, rank for rank."""
    drift, heights = 0.0, np.zeros(n_points)
    for pair in zip(one.bars(heights, 1.0, 0.0), other.bars(heights, 1.0, 0.0), strict=True):
        lengths = np.zeros((2, max(map(len, pair))))
        for row, bars in zip(lengths, pair, strict=True):
            row[: len(bars)] = np.where(bars[:, 1] < np.inf, bars[:, 1] - bars[:, 0], 0)
        drift = max(drift, np.ptp(np.sort(lengths), axis=0).max(initial=0))
    return drift


def _merging(
    points: Floats, corners: Ints, across: Ints, dimension: int, tolerance: float
) -> tuple[Floats, Ints, Ints]:
    """Each simplex's sphere, each cell's seed simplex, and each simplex's cell."""
    spheres, cell_of = np.empty((len(corners), 6)), np.empty(len(corners) + 1, np.int64)
    cells.circumspheres(points, corners, dimension, tolerance, spheres)
    seeds = ascending(-spheres[:, cells.HEIGHT])  # the thickest simplex has the most reliable sphere
    return spheres, seeds[: cells.merge(points, corners, across, dimension, spheres, seeds, cell_of)], cell_of


def _cells(
    points: Floats,
    corners: Ints,
    across: Ints,
    dimension: int,
    unit: float,
    tolerance: float,
    merged: tuple[Floats, Ints, Ints],
) -> Planar | Spatial:
    spheres, seeds, cell_of = merged
    triangulation = (points, corners, across, dimension, spheres)
    most = dimension * len(corners) + 1
    facets, radii = np.empty((most, dimension + 2), np.int64), np.empty(most)
    planes, on_hull = np.empty((2 * len(points), dimension + 1)), np.zeros(len(points), bool)
    count, n_planes = cells.list_facets(*triangulation, seeds, cell_of, facets, radii, planes, on_hull)
    facets, radii, hull = facets[:count], radii[:count] * unit, Hull(planes[:n_planes].copy(), on_hull)
    top_radii = spheres[:, cells.RADIUS][seeds] * unit
    if dimension == 2:
        return Planar(facets[:, 2:].copy(), facets[:, :2].copy(), radii, top_radii, hull)

    edges, edges_of = np.empty((3 * count, 2), np.int64), np.empty((count, 3), np.int64)
    edges = edges[: cells.list_edges(facets, len(points), edges, edges_of)]
    face_of, edge_radii = np.arange(count), np.empty(len(edges))
    cells.merge_faces(points, facets, edges, edges_of, tolerance, face_of, edge_radii)
    real, leads = ~np.isnan(edge_radii), face_of == np.arange(count)
    by_face = face_of.argsort(kind="stable")
    rims = edges_of[by_face].ravel()
    owners = np.repeat(offsets_of(leads)[face_of[by_face]], 3)[real[rims]]
    boundaries = offsets_of(real)[rims[real[rims]]]
    edge_radii, radii = edge_radii[real] * unit, radii[leads]
    np.minimum.at(edge_radii, boundaries, radii[owners])
    offsets = offsets_of(np.bincount(owners, minlength=len(radii)))
    sides = np.ascontiguousarray(facets[leads, :2])
    return Spatial(edges[real], offsets, boundaries, sides, edge_radii, radii, top_radii, hull)
