"""Filtrations by a function on the points."""

from collections.abc import Callable, Sequence
from functools import partial
from math import asin, cos, degrees, isfinite, radians, sin
from typing import Literal

from palace_core.arrays import Floats
from palace_core.data import Bars, Batch, Clouds, Diagrams
from palace_core.errors import PalaceError
from palace_core.persistence.chunk import Shapes
from palace_core.persistence.shapes import Shape
from palace_plugins.filtrations.clouds.base import (
    ShapeFiltration,
    dimension_of,
    family_diagrams,
    require_neighbours,
    with_signs,
)

MAX_DIRECTIONS = 256
GOLDEN_ANGLE = 137.5078


class Density(ShapeFiltration):
    """Dense regions first: lower stars of the mean distance to the k nearest other points."""

    name = "density"

    k: int = 10

    def __post_init__(self) -> None:
        require_neighbours(self, self.k)

    def bars(self, shapes: Shapes) -> list[Bars]:
        return shapes.bars(shapes.values(Shape.mean_neighbour_distances, self.k), s=0.0, noise=1.0)


class Sweep(ShapeFiltration):
    """Holes by place and size: a function of the points plus s times the alpha radius."""

    name = "sweep"

    function: str | None = None
    sign: Literal[1, -1] | None = None
    s: float = 10.0
    k: int = 10
    axis: int | None = None
    angle: float | None = None
    elevation: float = 0.0
    directions: int | None = None
    depth: float = 0.0

    def __post_init__(self) -> None:
        self.require("function", self.function in (None, *FUNCTIONS), f"one of {', '.join(FUNCTIONS)}")
        self.require("sign", self.sign in (None, 1, -1), "1 or -1")
        self.require("s", isfinite(self.s) and self.s >= 0, "finite and at least 0")
        require_neighbours(self, self.k)
        for option in ("angle", "elevation", "depth"):
            self.require(option, isfinite(getattr(self, option) or 0), "finite")
        self.require("axis", self.axis is None or self.axis >= 0, "at least 0")
        self.require("elevation", not self.elevation or self.angle is not None, "0 unless angle is given")
        spread = self.directions is None or self.directions in range(2, MAX_DIRECTIONS + 1, 2)
        self.require("directions", spread, f"an even number from 2 to {MAX_DIRECTIONS}")
        if aims := self._aims():
            self.require(aims[-1], len(aims) == 1, f"left out when {aims[0]} is given")
            self.require("function", self.function == "height", f"height when {aims[0]} is given")

    def _aims(self) -> list[str]:
        return [option for option in ("axis", "angle", "directions") if getattr(self, option) is not None]

    def expand(self, training: Batch) -> Sequence["Sweep"]:
        if self.function is None:
            members = [self.fresh(function=function) for function in INVARIANT]
        elif self.directions is not None:
            aims = _spread(self.directions // 2, dimension_of(training))
            members = [self.fresh(directions=None, **aim) for aim in aims]
        elif self.function == "height" and not self._aims():
            members = [self.fresh(axis=axis) for axis in range(dimension_of(training))]
        else:
            members = [self]
        return with_signs(members, self.sign)

    def check(self, batch: Batch) -> None:
        super().check(batch)
        needed = 3 if self.elevation else 2 if self.angle is not None else (self.axis or 0) + 1
        if needed > 1 and dimension_of(batch) < needed:
            raise PalaceError(
                f"filtration {self.spec()!r} needs {needed} coordinates, and the points have "
                f"{dimension_of(batch)}; axes count from 0"
            )

    def diagrams(self, batch: Clouds) -> Diagrams:
        members = self.expand(batch)
        if len(members) > 1:
            return family_diagrams(self, batch)
        return ShapeFiltration.diagrams(members[0], batch)

    def bars(self, shapes: Shapes) -> list[Bars]:
        heights = FUNCTIONS[str(self.function)](shapes, self)
        if self.depth:
            heights = heights + self.depth * shapes.values(Shape.depths)
        noise = 1 + self.s + abs(self.depth)
        return shapes.bars(heights if self.sign == 1 else -heights, float(self.s), noise)


def _spread(count: int, dimension: int) -> list[dict[str, float]]:
    """Options for directions spread evenly over half the circle or, along a spiral, half the sphere."""
    if dimension == 1:
        return [{"axis": 0}]
    if dimension == 2:
        return [{"angle": 180 * step / count} for step in range(count)]
    return [
        {
            "angle": round(GOLDEN_ANGLE * step % 360, 2),
            "elevation": round(degrees(asin((step + 0.5) / count)), 2),
        }
        for step in range(count)
    ]


def _height(shapes: Shapes, sweep: Sweep) -> Floats:
    along = partial(shapes.values, Shape.coordinates)
    if sweep.angle is None:
        return along(sweep.axis or 0)
    angle, elevation = radians(sweep.angle), radians(sweep.elevation)
    level = along(0) * cos(angle) + along(1) * sin(angle)
    return level * cos(elevation) + along(2) * sin(elevation) if elevation else level


FUNCTIONS: dict[str, Callable[[Shapes, Sweep], Floats]] = {
    "centroid": lambda shapes, _: shapes.values(Shape.to_centroid),
    "eccentricity": lambda shapes, _: shapes.values(Shape.eccentricities),
    "depth": lambda shapes, _: shapes.values(Shape.depths),
    "density": lambda shapes, sweep: shapes.values(Shape.mean_neighbour_distances, sweep.k),
    "height": _height,
}
"""Each gives a length for every point."""
INVARIANT = ("centroid", "eccentricity", "depth")
