"""The alpha filtration."""

import numpy as np

from palace_core.arrays import Floats
from palace_core.persistence.shapes import Shape
from palace_plugins.filtrations.clouds.base import ShapeFiltration


class Alpha(ShapeFiltration):
    """The union of growing balls around the points, with values as radii."""

    name = "alpha"

    def bars(self, shape: Shape) -> list[Floats]:
        # Once every ball holds the centroid nothing is left to die, and larger radii add only rounding.
        return shape.delaunay().bars(np.zeros(len(shape)), 1.0, shape.noise, 2 * shape.radius)
