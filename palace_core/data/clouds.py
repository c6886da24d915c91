"""Packed point clouds and distance matrices."""

from math import isqrt

from palace_core.arrays import Floats
from palace_core.data.batch import Ragged


class Clouds(Ragged):
    """Clouds of one dimension. `values` is (points, dimension) float64, finite; no cloud is empty."""

    kind = "clouds"

    @property
    def dimension(self) -> int:
        return int(self.values.shape[1])


class Distances(Ragged):
    """Symmetric distance matrices, each flattened into `values`."""

    kind = "distances"

    def sample(self, index: int) -> Floats:
        flat = super().sample(index)
        return flat.reshape(isqrt(len(flat)), -1)
