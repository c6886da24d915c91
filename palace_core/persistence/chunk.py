"""The shapes of many clouds, filtered together.

A planar filtration takes so little time that Python's share, under the GIL, would keep threads waiting.
So values are packed, cloud after cloud, and compiled loops take them all.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import pairwise

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Bars, offsets_of
from palace_core.persistence.complexes import Planar, planar_bars, planar_values
from palace_core.persistence.ordering import sort_keys
from palace_core.persistence.shapes import Shape

POINTS, EDGES, FACES = range(3)


class Shapes:
    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._known: dict[Hashable, Floats] = {}
        self.offsets = offsets_of([len(shape) for shape in shapes])
        self.radii = np.array([shape.radius for shape in shapes])
        self._noises = np.array([shape.noise for shape in shapes])
        planar = [cells for shape in shapes if isinstance(cells := shape.delaunay(), Planar)]
        self._planar = _pack(planar, self.offsets) if planar and len(planar) == len(shapes) else None

    def values(self, function: Callable[..., Floats], *arguments: Hashable) -> Floats:
        """`function(shape, *arguments)` for every shape, packed and remembered."""
        if (key := (function, *arguments)) not in self._known:
            self._known[key] = np.concatenate([function(shape, *arguments) for shape in self._shapes])
        return self._known[key]

    def bars(self, heights: Floats, s: float, noise: float, cap: float = np.inf) -> list[Bars]:
        """As `Complex.bars`, with `noise` in multiples of each shape's own, and `cap` of its radius."""
        noises, caps = (
            noise * self._noises,
            cap * self.radii if cap < np.inf else np.full(len(self.radii), cap),
        )
        if self._planar is None:
            each = zip(self._shapes, np.split(heights, self.offsets[1:-1]), noises, caps, strict=True)
            return packed([shape.delaunay().bars(part, s, *limits) for shape, part, *limits in each])
        starts, edges, sides, edge_radii, face_radii = self._planar
        radii = (edge_radii, face_radii)
        edge_values, keys, face_values = _all_values(starts, heights, edges, sides, *radii, s, caps)
        for start, end in pairwise(starts[EDGES].tolist()):
            keys[start:end] = sort_keys(keys[start:end], edge_values[start:end])
        bars, ends = _all_bars(starts, heights, edges, sides, edge_values, keys, face_values, noises)
        return [Bars(bars[degree, : ends[degree, -1]].copy(), ends[degree]) for degree in range(2)]


def packed(samples: Sequence[Sequence[Floats]]) -> list[Bars]:
    """Each sample's diagrams from H0 upwards, as one `Bars` a degree. Missing ones are empty."""
    none = np.empty((0, 2))
    degrees = range(max(map(len, samples), default=0))
    return [Bars.of([bars[degree] if degree < len(bars) else none for bars in samples]) for degree in degrees]


def _pack(planar: Sequence[Planar], offsets: Ints) -> list[Floats]:
    """Where each cloud's points, edges and faces start, and then their arrays end to end."""
    arrays = list(
        zip(*((one.edges, one.sides, one.edge_radii, one.face_radii) for one in planar), strict=True)
    )
    starts = np.array([offsets, *(offsets_of(list(map(len, radii))) for radii in arrays[2:])])
    return [starts, *map(np.concatenate, arrays)]


@compiled
def _all_values(
    starts: Ints,
    heights: Floats,
    edges: Ints,
    sides: Ints,
    edge_radii: Floats,
    face_radii: Floats,
    s: float,
    caps: Floats,
) -> tuple[Floats, Ints, Floats]:
    edge_values, keys = np.empty(len(edges)), np.empty(len(edges), np.int64)
    face_values = np.empty(len(face_radii) + len(caps))  # each cloud has its outside too
    for cloud in range(len(caps)):
        own = slice(starts[EDGES, cloud], starts[EDGES, cloud + 1])
        first, last = starts[FACES, cloud], starts[FACES, cloud + 1]
        planar_values(
            heights[starts[POINTS, cloud] : starts[POINTS, cloud + 1]],
            edges[own],
            sides[own],
            edge_radii[own],
            face_radii[first:last],
            s,
            caps[cloud],
            edge_values[own],
            keys[own],
            face_values[first + cloud : last + cloud + 1],
        )
    return edge_values, keys, face_values


@compiled
def _all_bars(
    starts: Ints,
    heights: Floats,
    edges: Ints,
    sides: Ints,
    edge_values: Floats,
    keys: Ints,
    face_values: Floats,
    noises: Floats,
) -> tuple[Floats, Ints]:
    bars, ends = (
        np.empty((2, max(len(heights), len(face_values)), 2)),
        np.zeros((2, len(noises) + 1), np.int64),
    )
    for cloud in range(len(noises)):
        own = slice(starts[EDGES, cloud], starts[EDGES, cloud + 1])
        found = planar_bars(
            heights[starts[POINTS, cloud] : starts[POINTS, cloud + 1]],
            edges[own],
            sides[own],
            edge_values[own],
            keys[own],
            face_values[starts[FACES, cloud] + cloud : starts[FACES, cloud + 1] + cloud + 1],
            noises[cloud],
        )
        for degree in range(2):
            new, at = found[degree], ends[degree, cloud]
            for bar in range(len(new)):
                bars[degree, at + bar, 0], bars[degree, at + bar, 1] = new[bar, 0], new[bar, 1]
            ends[degree, cloud + 1] = at + len(new)
    return bars, ends
