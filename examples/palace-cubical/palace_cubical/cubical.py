"""Cubical persistence of an image, on GUDHI."""

from typing import Literal

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Filtration
from palace_cubical.images import stretched


class Cubical(Filtration):
    """An image's blobs and holes, by intensity or swept in a direction.

    Without an `angle`, pixels enter from the most `ink` to the least. With one, in degrees anticlockwise
    from rightwards, a front crosses the image that way, and a pixel enters the later the less ink it has.
    That records where each blob and hole lies, which suits aligned images.
    """

    name = "cubical"
    interface = 1
    kinds = ("images",)
    releases_gil = True

    angle: float | None = None
    ink: Literal["bright", "dark"] = "bright"

    def __post_init__(self) -> None:
        self.require("angle", self.angle is None or bool(np.isfinite(self.angle)), "finite, or none")
        self.require("ink", self.ink in ("bright", "dark"), "bright or dark")

    def diagram(self, sample: Floats) -> dict[str, Floats]:
        import gudhi

        values = -sample if self.ink == "bright" else sample
        if self.angle is not None:
            values = stretched(values) + _heights(values.shape, np.radians(self.angle))
        cubes = gudhi.CubicalComplex(top_dimensional_cells=values)
        cubes.compute_persistence(homology_coeff_field=2)
        return {f"H{degree}": cubes.persistence_intervals_in_dimension(degree) for degree in (0, 1)}


def _heights(shape: tuple[int, ...], angle: float) -> Floats:
    """How far each pixel lies from the centre in a direction, in units of the longer side."""
    rows, columns = ((np.arange(side) - (side - 1) / 2) / max(shape) for side in shape)
    return np.cos(angle) * columns - np.sin(angle) * rows[:, None]
