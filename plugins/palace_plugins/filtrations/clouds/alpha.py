"""The alpha filtration."""

import numpy as np

from palace_core.data import Bars
from palace_core.persistence.chunk import Shapes
from palace_plugins.filtrations.clouds.base import ShapeFiltration


class Alpha(ShapeFiltration):
    """The union of growing balls around the points, with values as radii."""

    name = "alpha"

    def bars(self, shapes: Shapes) -> list[Bars]:
        # Once every ball holds the centroid nothing is left to die, and larger radii add only rounding.
        return shapes.bars(np.zeros(shapes.offsets[-1]), s=1.0, noise=1.0, cap=2.0)
