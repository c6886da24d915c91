"""Complexes on a cloud's points, ready to be filtered many times.

`bars(heights, s, noise)` gives a cell the value `max(heights of its vertices) + s x its radius`, and returns
the diagrams from H0 upwards. Radii beyond `cap` count as `cap`.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled
from palace_core.persistence import runs
from palace_core.persistence.casts import as_bool
from palace_core.persistence.ordering import ascending, fill_keys, order_in, sort_keys
from palace_core.persistence.pairing import loop_bars, merge_bars


class Hull(NamedTuple):
    planes: Floats
    """Supporting planes, as rows of outward unit normal and offset, in grid units."""
    corners: Bools
    """Marks its vertices, and perhaps other points on it."""


class Complex(Protocol):
    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]: ...

    @property
    def hull(self) -> Hull: ...


@dataclass(eq=False)
class Planar:
    """Cells of the plane, or of a line. H1 is H0 of the dual graph, whose last node is the outside."""

    edges: Ints
    sides: Ints
    edge_radii: Floats
    face_radii: Floats
    hull: Hull

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]:
        edge_values, face_values = np.empty(len(self.edges)), np.empty(len(self.face_radii) + 1)
        keys, radii = np.empty(len(self.edges), np.int64), (self.edge_radii, self.face_radii)
        planar_values(heights, self.edges, self.sides, *radii, s, cap, edge_values, keys, face_values)
        edges = (self.edges, self.sides, edge_values, sort_keys(keys, edge_values))
        return list(planar_bars(heights, *edges, face_values, noise))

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
    hull: Hull

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Floats]:
        cells = (self.edges, self.offsets, self.boundaries, self.sides)
        radii = (self.edge_radii, self.face_radii, self.solid_radii)
        edge_values, face_values, solid_values = _spatial_values(heights, *cells, *radii, s, cap)
        components, closing = merge_bars(
            heights, self.edges, edge_values, ascending(edge_values), False, noise
        )
        voids, filling = merge_bars(
            solid_values, self.sides, face_values, ascending(face_values), True, noise
        )
        work = partial(
            loop_bars, edge_values, closing, face_values, filling, self.offsets, self.boundaries, noise
        )
        return [components, runs.in_pool(work, 32 * len(self.sides)), voids]

    def euler_characteristic(self, n_points: int) -> int:
        return n_points - len(self.edges) + len(self.sides) - len(self.solid_radii)


@compiled
def _edge_peaks(heights: Floats, edges: Ints, peaks: Floats) -> None:
    for edge in range(len(edges)):
        peaks[edge] = max(heights[np.uint64(edges[edge, 0])], heights[np.uint64(edges[edge, 1])])


@compiled
def planar_values(
    heights: Floats,
    edges: Ints,
    sides: Ints,
    edge_radii: Floats,
    face_radii: Floats,
    s: float,
    cap: float,
    edge_values: Floats,
    keys: Ints,
    face_values: Floats,
) -> None:
    _edge_peaks(heights, edges, edge_values)
    _finish_values(edge_values, edge_radii, sides, face_values, face_radii, s, cap)
    fill_keys(edge_values, keys)


@compiled
def planar_bars(
    heights: Floats,
    edges: Ints,
    sides: Ints,
    edge_values: Floats,
    keys: Ints,
    face_values: Floats,
    noise: float,
) -> tuple[Floats, Floats]:
    components, closing = merge_bars(heights, edges, edge_values, order_in(keys), as_bool(False), noise)
    return components, merge_bars(face_values, sides, edge_values, closing, as_bool(True), noise)[0]


@compiled
def _spatial_values(
    heights: Floats,
    edges: Ints,
    offsets: Ints,
    boundaries: Ints,
    sides: Ints,
    edge_radii: Floats,
    face_radii: Floats,
    solid_radii: Floats,
    s: float,
    cap: float,
) -> tuple[Floats, Floats, Floats]:
    edge_values, face_values = np.empty(len(edges)), np.empty(len(sides))
    solid_values = np.empty(len(solid_radii) + 1)
    _edge_peaks(heights, edges, edge_values)
    for face in range(len(sides)):
        peak = -np.inf
        for index in range(offsets[face], offsets[face + 1]):
            peak = max(peak, edge_values[np.uint64(boundaries[np.uint64(index)])])
        face_values[face] = peak
    for edge in range(len(edges)):
        edge_values[edge] += s * min(edge_radii[edge], cap)
    _finish_values(face_values, face_radii, sides, solid_values, solid_radii, s, cap)
    return edge_values, face_values, solid_values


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
