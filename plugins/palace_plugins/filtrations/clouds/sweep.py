"""Filtrations by a function on the points."""

from collections.abc import Callable, Sequence
from math import cos, isfinite, radians, sin
from typing import Literal

from palace_core.arrays import Floats
from palace_core.data import Batch, Clouds, Diagrams
from palace_core.errors import PalaceError
from palace_core.persistence.shapes import Shape
from palace_plugins.filtrations.clouds.base import (
    ShapeFiltration,
    dimension_of,
    family_diagrams,
    require_neighbours,
    with_signs,
)


class Density(ShapeFiltration):
    """Dense regions first: lower stars of the mean distance to the k nearest other points."""

    name = "density"

    k: int = 10

    def __post_init__(self) -> None:
        require_neighbours(self, self.k)

    def bars(self, shape: Shape) -> list[Floats]:
        return shape.delaunay().bars(shape.mean_neighbour_distances(self.k), 0.0, shape.noise)


class Sweep(ShapeFiltration):
    """Where each hole is, as well as its size: a function of the points plus s times the alpha radius."""

    name = "sweep"

    function: str | None = None
    sign: Literal[1, -1] | None = None
    s: float = 10.0
    k: int = 10
    axis: int | None = None
    angle: float | None = None

    def __post_init__(self) -> None:
        self.require("function", self.function in (None, *FUNCTIONS), f"one of {', '.join(FUNCTIONS)}")
        self.require("sign", self.sign in (None, 1, -1), "1 or -1")
        self.require("s", isfinite(self.s) and self.s >= 0, "finite and at least 0")
        require_neighbours(self, self.k)
        self.require("axis", self.axis is None or self.axis >= 0, "at least 0")
        self.require("angle", self.angle is None or isfinite(self.angle), "finite")
        self.require("angle", self.angle is None or self.axis is None, "left out when axis is given")
        self.require(
            "function", self.function == "height" or not self._directed(), "height for an axis or angle"
        )

    def _directed(self) -> bool:
        return self.axis is not None or self.angle is not None

    def expand(self, training: Batch) -> Sequence["Sweep"]:
        if self.function is None:
            members = [self.fresh(function=function) for function in INVARIANT]
        elif self.function == "height" and not self._directed():
            members = [self.fresh(axis=axis) for axis in range(dimension_of(training))]
        else:
            members = [self]
        return with_signs(members, self.sign)

    def check(self, batch: Batch) -> None:
        super().check(batch)
        needed = 2 if self.angle is not None else (self.axis or 0) + 1
        if needed > 1 and dimension_of(batch) < needed:
            raise PalaceError(
                f"filtration {self.spec()!r} needs {needed} coordinates, and the points have "
                f"{dimension_of(batch)}; axes count from 0"
            )

    def diagrams(self, batch: Clouds) -> Diagrams:
        members = self.expand(batch)
        return (
            ShapeFiltration.diagrams(members[0], batch) if len(members) == 1 else family_diagrams(self, batch)
        )

    def bars(self, shape: Shape) -> list[Floats]:
        heights = FUNCTIONS[str(self.function)](shape, self)
        return shape.delaunay().bars(
            heights if self.sign == 1 else -heights, float(self.s), (1 + self.s) * shape.noise
        )


def _height(shape: Shape, sweep: Sweep) -> Floats:
    if sweep.angle is None:
        return shape.coordinates(sweep.axis or 0)
    return shape.coordinates(0) * cos(radians(sweep.angle)) + shape.coordinates(1) * sin(radians(sweep.angle))


FUNCTIONS: dict[str, Callable[[Shape, Sweep], Floats]] = {
    "centroid": lambda shape, _: shape.centroid_distances,
    "eccentricity": lambda shape, _: shape.eccentricities(),
    "depth": lambda shape, _: shape.depths(),
    "density": lambda shape, sweep: shape.mean_neighbour_distances(sweep.k),
    "height": _height,
}
"""Each gives a length for every point of the shape."""
INVARIANT = ("centroid", "eccentricity", "depth")
