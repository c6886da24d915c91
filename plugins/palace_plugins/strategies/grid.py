"""The uniform grid of PLACE, against which the sampling strategies are measured."""

from math import isqrt

import numpy as np

from palace_core.arrays import Ints
from palace_core.data import Bars
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.cover import frame
from palace_plugins.strategies.budgeted import Budgeted


class Grid(Budgeted):
    """The finest uniform grid of at most `k` landmarks over the frame of the training bars."""

    name = "grid"

    k: int = 200

    def place(self, bars: Bars, labels: Ints, seed: int) -> Configuration:
        if not len(bars.values):
            return Configuration.capped(np.empty((0, 2)), 0.0)
        rows = (1 + isqrt(1 + 8 * self.k)) // 2  # a grid of this many rows has rows (rows - 1) / 2 landmarks
        return lattice(*frame(bars), rows)


def lattice(origin: float, side: float, rows: int) -> Configuration:
    """Landmarks at (iR, jR) for i odd, j even and i + 3 ≤ j ≤ 2 `rows`, where 2 `rows` R is the side."""
    step = side / (2 * rows)
    i, j = np.triu_indices(rows, 1)
    return Configuration.capped(origin + step * np.column_stack([2 * i + 1, 2 * j + 2]), 1.5 * step)
