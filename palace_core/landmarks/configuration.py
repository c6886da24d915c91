"""A configuration of landmarks."""

from palace_core.arrays import Floats
from palace_core.record import Record


class Configuration(Record):
    """K landmarks: `positions` (K, 2) as birth and death, `radii` (K,) and `weights` (K,). K may be 0."""

    positions: Floats
    radii: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.radii)
