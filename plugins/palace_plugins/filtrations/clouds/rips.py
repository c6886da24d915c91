"""Filtrations of the Vietoris-Rips complex, which needs only distances and so serves any dimension."""

from collections.abc import Sequence
from math import comb, isfinite
from typing import Literal

import numpy as np

from palace_core.arrays import Floats
from palace_core.contracts import Filtration
from palace_core.data import Batch, Clouds, Diagrams, Distances
from palace_core.environment import memory_bytes
from palace_core.errors import SampleError
from palace_core.persistence.chunk import packed
from palace_core.persistence.flag import BYTES_PER_ENTRY, flag_bars
from palace_core.persistence.general import higher_rips_bars
from palace_core.persistence.metric import Metric, Net
from palace_core.persistence.shapes import mean_of_nearest, neighbours_for
from palace_plugins.filtrations.clouds.base import (
    family_diagrams,
    named,
    require_neighbours,
    with_signs,
)

MAX_HOMOLOGY = 5
BYTES_PER_SIMPLEX = 32
"""Ripser holds the simplices of the highest dimension whose homology is wanted, in two lists."""
MEMORY_SHARE = 0.5


def metrics_of(filtration: Filtration, batch: Batch) -> list[Metric]:
    measure = Metric.of_cloud if isinstance(batch, Clouds) else Metric.of_matrix
    return batch.shared("metrics", lambda: filtration.each(measure, batch))


def nets_of(filtration: Filtration, batch: Batch, points: int, k: int = 1) -> list[Net]:
    neighbours = neighbours_for(k)
    return batch.shared(
        ("nets", points, neighbours),
        lambda: [metric.net(points, neighbours) for metric in metrics_of(filtration, batch)],
    )


def require_memory(filtration: Filtration, batch: Batch, points: int | None, top: int) -> None:
    if not isinstance(batch, Clouds | Distances) or not len(batch):
        return
    largest = int(batch.sizes().argmax())
    count = min(len(batch[largest]), points or len(batch[largest]))
    simplices = sum(comb(count, degree + 1) for degree in range(2, top + 1))
    needed, allowed = (
        BYTES_PER_ENTRY * count**2 + BYTES_PER_SIMPLEX * simplices,
        MEMORY_SHARE * memory_bytes(),
    )
    if needed > allowed:
        advice = "a lower max_dimension, a subsample" if top > 1 else "a subsample"
        raise SampleError(
            largest,
            f"filtration {filtration.spec()!r} may need {needed / 1e9:.3g} GB of memory for {count} points, and "
            f"the limit is {allowed / 1e9:.3g} GB, half of this machine's; try {advice} as in "
            f"{filtration.name}:points={1000 if top < 2 else 100}, or alpha in up to 3 dimensions",
        )


class Rips(Filtration):
    """The Vietoris-Rips complex of a cloud or a distance matrix, with values as edge lengths."""

    name = "rips"
    kinds = ("clouds", "distances")
    releases_gil = True

    max_dimension: int = 1
    points: int | None = None

    def __post_init__(self) -> None:
        self.require(
            "max_dimension", 0 <= self.max_dimension <= MAX_HOMOLOGY, f"between 0 and {MAX_HOMOLOGY}"
        )
        self.require("points", self.points is None or self.points >= 1, "at least 1")

    def check(self, batch: Batch) -> None:
        require_memory(self, batch, self.points, self.max_dimension)

    def diagrams(self, batch: Batch) -> Diagrams:
        self.check(batch)
        if self.points is None:
            found = [self._bars(metric.distances(), metric.noise) for metric in metrics_of(self, batch)]
        else:
            found = [self._bars(net.distances, net.noise) for net in nets_of(self, batch, self.points)]
        return named(packed(found), self.max_dimension, len(batch))

    def _bars(self, distances: Floats, noise: float) -> list[Floats]:
        return flag_bars(distances, noise) + higher_rips_bars(distances, self.max_dimension, noise)


class RipsSweep(Filtration):
    """`sweep` for any dimension and for distance matrices: a function plus s times half the edge length."""

    name = "rips-sweep"
    kinds = ("clouds", "distances")
    releases_gil = True

    function: Literal["centroid", "eccentricity", "density"] | None = None
    sign: Literal[1, -1] | None = None
    s: float = 3.0
    k: int = 10
    points: int = 200

    def __post_init__(self) -> None:
        self.require("function", self.function in (None, *FUNCTIONS), f"one of {', '.join(FUNCTIONS)}")
        self.require("sign", self.sign in (None, 1, -1), "1 or -1")
        self.require("s", isfinite(self.s) and self.s > 0, "finite and above 0")
        self.require("points", self.points >= 1, "at least 1")
        require_neighbours(self, self.k)

    def expand(self, training: Batch) -> Sequence["RipsSweep"]:
        functions = [self.function] if self.function else FUNCTIONS
        return with_signs([self.fresh(function=function) for function in functions], self.sign)

    def check(self, batch: Batch) -> None:
        require_memory(self, batch, self.points, 1)

    def diagrams(self, batch: Batch) -> Diagrams:
        if self.function is None or self.sign is None:
            return family_diagrams(self, batch)
        self.check(batch)
        found = [self._bars(net) for net in nets_of(self, batch, self.points, self.k)]
        return named(packed(found), 1, len(batch))

    def _bars(self, net: Net) -> list[Floats]:
        heights = FUNCTIONS[str(self.function)](net, self.k) * self.sign
        values = np.maximum.outer(heights, heights)
        values += self.s / 2 * net.distances
        return flag_bars(values, (1 + self.s) * net.noise)


FUNCTIONS = {
    "centroid": lambda net, _: net.centroid_distances,
    "eccentricity": lambda net, _: net.eccentricities,
    "density": lambda net, k: mean_of_nearest(net.neighbour_distances, k),
}
