"""The sliced Wasserstein kernel of Carrière, Cuturi and Oudot (2017)."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.contracts import Kernel
from palace_core.data import Bars, offsets_of
from palace_core.landmarks.metric import noise

SCALE_ROWS = 64


class SlicedWasserstein(Kernel):
    """exp(-sliced Wasserstein distance), with `bandwidth` in units of the mean training distance."""

    name = "sliced-wasserstein"
    takes = "diagrams"

    bandwidth: float = 1.0
    directions: int = 10

    def __post_init__(self) -> None:
        self.require("bandwidth", 0 < self.bandwidth < np.inf, "positive")
        self.require("directions", 1 <= self.directions <= 1000, "between 1 and 1000")

    def fit(self, training: Sequence[Bars], seed: int) -> None:
        rows = np.random.default_rng(seed).permutation(len(training[0]))[:SCALE_ROWS]
        scales = []
        for bars in training:
            some, distances = bars.take(rows), np.zeros((len(rows), len(rows)))
            add_sliced_distances(some, some, self.directions, 1.0, distances)
            distances = distances[distances > noise(some.values).sum()]
            # Where the sampled diagrams are all alike, a bar's length is the only unit there is.
            lengths = distances if len(distances) else np.diff(bars.values)
            scales.append(lengths.mean() if len(lengths) else np.inf)
        self.weights_ = 1 / (np.array(scales) * len(training) * self.bandwidth)

    def gram(self, left: Sequence[Bars], right: Sequence[Bars]) -> Floats:
        gram = np.zeros((len(left[0]), len(right[0])))
        for rows, columns, weight in zip(left, right, self.weights_, strict=True):
            add_sliced_distances(rows, columns, self.directions, -weight, gram)
        return np.exp(gram, out=gram)


def add_sliced_distances(left: Bars, right: Bars, directions: int, factor: float, total: Floats) -> None:
    """Add `factor` times the distances, averaged over evenly spaced directions, to `total`."""
    for angle in np.linspace(-np.pi / 2, np.pi / 2, directions, endpoint=False):
        rows = _steps(left, angle)
        columns = rows if left is right else _steps(right, angle)
        _add_areas(*rows, *columns, left is right, factor / directions, total)


def _steps(bars: Bars, angle: float) -> tuple[Floats, Floats, Ints]:
    """Each diagram as a step function: up at a bar's projection, down at that of its foot on the diagonal.

    The transport cost along this direction is the area between two such functions. Returns the places of
    the steps, the level after each, and offsets. Every function ends with a step at infinity.
    """
    births, deaths = bars.values.T
    cos, sin = np.cos(angle), np.sin(angle)
    places = np.concatenate(
        [cos * births + sin * deaths, (cos + sin) * (births + deaths) / 2, np.full(len(bars), np.inf)]
    )
    rises = np.repeat([1.0, -1.0, 0.0], [len(births), len(births), len(bars)])
    owners = np.concatenate([bars.owners(), bars.owners(), np.arange(len(bars))])
    order = np.argsort(places)
    order = order[np.argsort(owners[order], kind="stable")]
    places, owners, levels = places[order], owners[order], np.cumsum(rises[order])
    last = np.isinf(places)
    last[:-1] |= places[:-1] != places[1:]
    return places[last], levels[last], offsets_of(np.bincount(owners[last], minlength=len(bars)))


@compiled
def _add_areas(
    places: Floats,
    levels: Floats,
    offsets: Ints,
    other_places: Floats,
    other_levels: Floats,
    other_offsets: Ints,
    symmetric: bool,
    factor: float,
    total: Floats,
) -> None:
    for i in range(total.shape[0]):
        for j in range(i if symmetric else total.shape[1]):
            a, b = offsets[i], other_offsets[j]
            level, other_level, previous, area = 0.0, 0.0, 0.0, 0.0
            for _ in range(offsets[i + 1] - a + other_offsets[j + 1] - b - 2):
                place, other_place = places[np.uint64(a)], other_places[np.uint64(b)]
                rise, other_rise = levels[np.uint64(a)], other_levels[np.uint64(b)]
                mine = place < other_place
                here = place if mine else other_place
                area += abs(level - other_level) * (here - previous)
                level, other_level = (rise if mine else level), (other_level if mine else other_rise)
                a, b, previous = a + mine, b + 1 - mine, here
            total[i, j] += factor * area
            if symmetric:
                total[j, i] += factor * area
