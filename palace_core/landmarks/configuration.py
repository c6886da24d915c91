"""A configuration of landmarks."""

from typing import Self

import numpy as np

from palace_core.arrays import Floats
from palace_core.landmarks.metric import heights, noise
from palace_core.record import Record


class Configuration(Record):
    """K landmarks: `positions` (K, 2) as birth and death, `radii` (K,) and `weights` (K,). K may be 0."""

    positions: Floats
    radii: Floats
    weights: Floats
    tau: float | None = None
    """The scale that the radii were chosen for, if there is one. An audit uses it."""

    @classmethod
    def capped(cls, positions: Floats, radii: Floats | float, tau: float | None = None) -> Self:
        """Landmarks with the equal weights 1/√K, each radius cut back so that it stays off the diagonal."""
        weights = np.full(len(positions), max(len(positions), 1) ** -0.5)
        return cls(positions, np.minimum(radii, heights(positions)), weights, tau)

    def obeys_cap(self) -> bool:
        """Whether every radius is positive and at most its landmark's distance to the diagonal."""
        cap = heights(self.positions) + noise(self.positions)
        return bool(((self.radii > 0) & (self.radii <= cap)).all())

    def __len__(self) -> int:
        return len(self.radii)
