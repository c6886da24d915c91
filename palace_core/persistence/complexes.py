"""Complexes on a cloud's points, ready to be filtered many times.

`bars(heights, s, noise)` gives a cell the value `max(heights of its vertices) + s x its radius`, and returns
the diagrams from H0 upwards. Radii beyond `cap` count as `cap`.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import offsets_of
from palace_core.persistence import cells
from palace_core.persistence.delaunay import triangulate
from palace_core.persistence.pairing import cavity_bars, component_bars, loop_bars


class Complex(Protocol):
    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]: ...

    def hull(self) -> Floats:
        """Supporting planes of the convex hull, as rows of outward unit normal and offset, in grid units."""


@dataclass(eq=False)
class Planar:
    """Cells of the plane, or of a line. H1 is H0 of the dual graph, whose last node is the outside."""

    edges: Ints
    sides: Ints
    edge_radii: Floats
    face_radii: Floats
    planes: Floats

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]:
        edge_values, face_values = np.empty(len(self.edges)), np.empty(len(self.face_radii) + 1)
        _edge_peaks(heights, self.edges, edge_values)
        _finish_values(edge_values, self.edge_radii, self.sides, face_values, self.face_radii, s, cap)
        order, paired = edge_values.argsort(), np.zeros(len(self.edges), bool)
        return [
            component_bars(heights, self.edges, edge_values, order, paired, noise),
            cavity_bars(face_values, self.sides, edge_values, order, paired, noise),
        ]

    def hull(self) -> Floats:
        return self.planes

    def euler_characteristic(self, n_points: int) -> int:
        return n_points - len(self.edges) + len(self.face_radii)


@dataclass(eq=False)
class Spatial:
    """Cells of space. Face i has the edges `boundaries[offsets[i]:offsets[i + 1]]` and two solids as sides."""

    edges: Ints
    offsets: Ints
    boundaries: Ints
    sides: Ints
    edge_radii: Floats
    face_radii: Floats
    solid_radii: Floats
    planes: Floats

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]:
        edge_values, face_values = np.empty(len(self.edges)), np.empty(len(self.sides))
        solid_values = np.empty(len(self.solid_radii) + 1)
        _edge_peaks(heights, self.edges, edge_values)
        _face_peaks(edge_values, self.offsets, self.boundaries, face_values)
        edge_values += s * np.minimum(self.edge_radii, cap)
        _finish_values(face_values, self.face_radii, self.sides, solid_values, self.solid_radii, s, cap)
        edge_order, in_tree = edge_values.argsort(), np.zeros(len(edge_values), bool)
        face_order, encloses = face_values.argsort(), np.zeros(len(face_values), bool)
        components = component_bars(heights, self.edges, edge_values, edge_order, in_tree, noise)
        voids = cavity_bars(solid_values, self.sides, face_values, face_order, encloses, noise)
        loops = np.empty((len(edge_values), 2))
        edges, faces = (edge_values, edge_order, in_tree), (face_values, face_order, encloses)
        count = loop_bars(*edges, *faces, self.offsets, self.boundaries, noise, loops)
        return [components, loops[:count].copy(), voids]

    def hull(self) -> Floats:
        return self.planes

    def euler_characteristic(self, n_points: int) -> int:
        return n_points - len(self.edges) + len(self.sides) - len(self.solid_radii)


@compiled
def _edge_peaks(heights: Floats, edges: Ints, peaks: Floats) -> None:
    for edge in range(len(edges)):
        peaks[edge] = max(heights[np.uint64(edges[edge, 0])], heights[np.uint64(edges[edge, 1])])


@compiled
def _face_peaks(edge_peaks: Floats, offsets: Ints, boundaries: Ints, peaks: Floats) -> None:
    for face in range(len(peaks)):
        peak = -np.inf
        for index in range(offsets[face], offsets[face + 1]):
            peak = max(peak, edge_peaks[np.uint64(boundaries[index])])
        peaks[face] = peak


@compiled
def _finish_values(
    facets: Floats, facet_radii: Floats, sides: Ints, tops: Floats, top_radii: Floats, s: float, cap: float
) -> None:
    """Turn the peaks in `facets` into values, and fill in the values of the top cells and the outside."""
    for top in range(len(tops)):
        tops[top] = -np.inf
    for facet in range(len(facets)):
        peak, one, other = facets[facet], np.uint64(sides[facet, 0]), np.uint64(sides[facet, 1])
        tops[one], tops[other] = max(tops[one], peak), max(tops[other], peak)
        facets[facet] = peak + s * min(facet_radii[facet], cap)
    for top in range(len(top_radii)):
        tops[top] += s * min(top_radii[top], cap)
    tops[len(top_radii)] = np.inf


def line_complex(positions: Floats, unit: float) -> Planar:
    order = positions.argsort()
    edges = np.column_stack([order[:-1], order[1:]])
    planes = np.array([[-1, -positions.min()], [1, positions.max()]])
    return Planar(edges, np.zeros_like(edges), np.diff(positions[order]) * (unit / 2), np.empty(0), planes)


def cell_complex(grid: Floats, unit: float, tolerance: float) -> Planar | Spatial:
    """The Delaunay cells of distinct grid points that span the plane or space. `tolerance` is in units."""
    n_points, dimension = grid.shape
    points = np.zeros((n_points, 3))
    points[:, :dimension] = grid
    corners, across = triangulate(points, dimension)
    merged = _cells(points, corners, across, dimension, unit, tolerance)
    if (
        merged.euler_characteristic(n_points) == 1
        and np.bincount(merged.edges.ravel(), minlength=n_points).all()
    ):
        return merged
    # Noise about as large as the tolerance can make the merged cells inconsistent.
    return _cells(points, corners, across, dimension, unit, -1.0)


def _cells(
    points: Floats, corners: Ints, across: Ints, dimension: int, unit: float, tolerance: float
) -> Planar | Spatial:
    spheres, cell_of = np.empty((len(corners), 6)), np.empty(len(corners) + 1, np.int64)
    cells.circumspheres(points, corners, dimension, tolerance, spheres)
    seeds = (-spheres[:, cells.HEIGHT]).argsort()  # the thickest simplex has the most reliable sphere
    triangulation = (points, corners, across, dimension, spheres)
    seeds = seeds[: cells.merge(*triangulation, seeds, cell_of)]
    most = dimension * len(corners) + 1
    facets, radii = np.empty((most, dimension + 2), np.int64), np.empty(most)
    planes = np.empty((2 * len(points), dimension + 1))
    count, n_planes = cells.list_facets(*triangulation, seeds, cell_of, facets, radii, planes)
    facets, radii, planes = facets[:count], radii[:count] * unit, planes[:n_planes].copy()
    top_radii = spheres[:, cells.RADIUS][seeds] * unit
    if dimension == 2:
        return Planar(facets[:, 2:].copy(), facets[:, :2].copy(), radii, top_radii, planes)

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
    return Spatial(edges[real], offsets, boundaries, sides, edge_radii, radii, top_radii, planes)
