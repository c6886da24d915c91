"""The paper's kernel: a sum of one-dimensional Gaussians, one a coordinate.

Each Gaussian is split in two. A Nyström map on a few *pivots* turns most of it into one matrix product. A
value that the map does not reproduce is a *stray*, and its pairs are evaluated directly. The *anchor* is the
coordinate's commonest value, mostly 0, and pairs that hold it are never direct. That is had in one of two ways:

- The anchor is the first pivot. A stray then meets only near values, since a Gaussian reaches no others.
- The coordinate is *centred*: with f the similarity to the anchor, f(x) + f(y) - 1 is taken off the Gaussian
  and added back by row and by column. That saves a feature, but a stray meets every value but the anchor.

Whether a value is a stray follows from that value and the pivots, never from the batch. Values are in units
of σ throughout.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.contracts import Kernel
from palace_core.data import offsets_of
from palace_core.landmarks.metric import ROUNDING
from palace_plugins.kernels.bells import MAX_PIVOTS, add_strays, choose_pivots, map_values, symmetrise
from palace_plugins.kernels.euclidean import scaled_distances

MAX_FEATURES = 4096
"""Features, or coordinates, held in memory at once."""
QUANTILE_ROWS = 1000


@dataclass(eq=False)
class Mapped:
    """Some coordinates of some samples. Every array has a column a sample."""

    values: Floats
    features: Floats
    strays: Bools
    levels: Floats
    """Over the centred coordinates, the sum of the similarity to the anchor less a half."""


class Additive(Kernel):
    """The paper's kernel, Σ_j exp(-(x_j - y_j)² / 2σ²). σ is `sigma`, or the `q` quantile of distances."""

    name = "additive"

    sigma: float | None = None
    q: float = 0.9

    def __post_init__(self) -> None:
        self.require("sigma", self.sigma is None or 0 < self.sigma < np.inf, "positive or none")
        self.require("q", 0 <= self.q <= 1, "between 0 and 1")

    def fit(self, training: Floats, seed: int) -> None:
        self.sigma_ = float(self.sigma or _distance_quantile(training, self.q, seed))
        values, rows = self._in_sigmas(training), len(training)
        values.sort(axis=1)
        self.anchors_, self.centred_ = np.empty(len(values)), np.empty(len(values), dtype=bool)
        pivots, self.ranks_ = np.zeros((len(values), MAX_PIVOTS)), np.zeros(len(values), dtype=np.int64)
        scratch, factor = np.empty((6, rows + MAX_PIVOTS)), np.empty((MAX_PIVOTS, rows))
        choose_pivots(values, scratch, factor, self.anchors_, self.centred_, pivots, self.ranks_)
        self.pivots_ = pivots[:, : self.ranks_.max(initial=1)].copy()

    def gram(self, left: Floats, right: Floats) -> Floats:
        starts = offsets_of(np.maximum(self.ranks_, 1))
        ends = [*np.searchsorted(starts, np.arange(MAX_FEATURES, starts[-1], MAX_FEATURES)), len(starts) - 1]
        gram = self._partial_gram(left, right, slice(ends[0]))
        for first, end in pairwise(ends):
            gram += self._partial_gram(left, right, slice(first, end))
        return gram

    def _in_sigmas(self, samples: Floats) -> Floats:
        return np.divide(samples.T, self.sigma_, order="C", dtype=np.float64)

    def _map(self, samples: Floats, part: slice) -> Mapped:
        values, ranks, rows = self._in_sigmas(samples[:, part]), self.ranks_[part].copy(), len(samples)
        mapped = Mapped(values, np.empty((ranks.sum(), rows)), np.empty(values.shape, bool), np.zeros(rows))
        learnt = self.anchors_[part].copy(), self.centred_[part].copy(), self.pivots_[part].copy(), ranks
        factor, scratch = np.empty((MAX_PIVOTS, MAX_PIVOTS)), np.empty((2, rows))
        map_values(values, *learnt, factor, scratch, mapped.features, mapped.strays, mapped.levels)
        return mapped

    def _partial_gram(self, left: Floats, right: Floats, part: slice) -> Floats:
        """The sum over some of the coordinates."""
        rows = self._map(left, part)
        columns = rows if left is right else self._map(right, part)
        gram = rows.features.T @ columns.features
        anchors, centred = self.anchors_[part].copy(), self.centred_[part].copy()
        if centred.any() or rows.strays.any() or columns.strays.any():
            runs = _sorted_runs(columns, anchors, np.max(rows.strays, axis=1, initial=False))
            scratch, levels = np.empty(len(right)), (rows.levels, columns.levels)
            add_strays(
                rows.values, rows.strays, anchors, centred, *runs, *levels, left is right, scratch, gram
            )
            if left is right:
                symmetrise(gram)
        return gram


def _sorted_runs(columns: Mapped, anchors: Floats, wanted: Bools) -> tuple[Ints, Floats, Floats, Ints]:
    """Two sorted runs a coordinate: its strays and, if `wanted`, its other values but the anchor.

    Returns the runs' offsets, and for each value itself, its similarity to the anchor, and its sample.
    """
    width = columns.values.shape[1]
    places = np.flatnonzero(columns.strays | (wanted[:, None] & (columns.values != anchors[:, None])))
    values, coordinates = columns.values.ravel()[places], places // width
    runs = (2 * coordinates + ~columns.strays.ravel()[places]).astype(np.int16)  # short keys sort by radix
    order = np.argsort(values)
    order = order[np.argsort(runs[order], kind="stable")]
    values = values[order]
    anchored = np.exp(-0.5 * np.square(values - anchors[coordinates]))
    offsets = np.searchsorted(runs[order], np.arange(2 * len(anchors) + 1, dtype=np.int16))
    return offsets, values, anchored, places[order] - coordinates * width


def _distance_quantile(training: Floats, q: float, seed: int) -> float:
    """A quantile of the non-zero distances, from a random part of a large set. 1 if there is none."""
    if len(training) > QUANTILE_ROWS:
        training = training[np.random.default_rng(seed).choice(len(training), QUANTILE_ROWS, replace=False)]
    centred = training - training.mean(axis=0)
    distances = scaled_distances(centred, centred)
    distances = distances[np.tril(distances > ROUNDING * np.abs(training).max(initial=0))]
    return float(np.quantile(distances, q)) if len(distances) else 1.0
