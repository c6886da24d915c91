"""The sliced Wasserstein kernel of Carrière, Cuturi and Oudot (2017)."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.contracts import Kernel
from palace_core.data import Bars
from palace_core.landmarks.metric import noise

SCALE_ROWS = 64
TILE = 256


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
            some = bars.take(rows)
            distances = sliced_distances(some, some, self.directions)
            distances = distances[distances > noise(some.values).sum()]
            # Where the sampled diagrams are all alike, a bar's length is the only unit there is.
            lengths = distances if len(distances) else np.diff(bars.values)
            scales.append(lengths.mean() if len(lengths) else np.inf)
        self.weights_ = 1 / (np.array(scales) * len(training) * self.bandwidth)

    def gram(self, left: Sequence[Bars], right: Sequence[Bars]) -> Floats:
        gram = np.zeros((len(left[0]), len(right[0])))
        for rows, columns, weight in zip(left, right, self.weights_, strict=True):
            gram -= weight * sliced_distances(rows, columns, self.directions)
        return np.exp(gram, out=gram)


def sliced_distances(left: Bars, right: Bars, directions: int) -> Floats:
    """The transport costs along evenly spaced directions, averaged.

    Along one direction a diagram is a step function: up at a bar's projection, down at that of its foot on
    the diagonal. The cost is the area between two such functions, to which each step makes its own share.
    """
    both = left if left is right else Bars.join([left, right])
    births, deaths = both.values.T
    owners, rises = np.tile(both.owners(), 2), np.repeat([1.0, -1.0], len(births))
    forth = np.zeros((len(left), len(right)))
    back = forth if left is right else np.zeros((len(right), len(left)))
    for angle in np.linspace(-np.pi / 2, np.pi / 2, directions, endpoint=False):
        cos, sin = np.cos(angle), np.sin(angle)
        places = np.concatenate([cos * births + sin * deaths, (cos + sin) * (births + deaths) / 2])
        order = np.argsort(places)
        steps = places[order], rises[order], owners[order], np.zeros(len(both))
        _add_shares(*steps, 0, len(both) - len(right), forth)
        if left is not right:
            _add_shares(*steps, len(left), 0, back)
    distances = np.abs(forth + back.T) / directions
    if left is right:
        np.fill_diagonal(distances, 0)
    return distances


@compiled
def _add_shares(
    places: Floats,
    rises: Floats,
    owners: Ints,
    levels: Floats,
    first_row: int,
    first_column: int,
    shares: Floats,
) -> None:
    """Summation by parts: a row's step adds its place times what it takes off the gap to each column."""
    for start in range(0, shares.shape[1], TILE):
        end = min(start + TILE, shares.shape[1])
        others = levels[first_column + start : first_column + end]
        for step in range(len(places)):
            owner, place = owners[step], places[step]
            before = levels[owner]
            after = levels[owner] = before + rises[step]
            if 0 <= owner - first_row < len(shares):
                row = shares[owner - first_row][start:end]
                for j in range(len(row)):
                    row[j] += place * (abs(before - others[j]) - abs(after - others[j]))
