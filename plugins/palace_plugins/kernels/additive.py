"""The paper's kernel: a sum of one-dimensional Gaussians, one a coordinate.

Each Gaussian is split in two. A Nyström map on a few *pivots* turns most of it into one matrix product. A
value that the map does not reproduce is a *stray*, and its pairs are evaluated directly, which is cheap since
a Gaussian only reaches near values. The first pivot, the *anchor*, is the commonest value, mostly 0: its
feature alone is exact for every pair that holds the anchor, so a sparse coordinate needs no other pivot.

Whether a value is a stray follows from that value and the pivots, never from the batch. Values are in units
of σ throughout.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled
from palace_core.contracts import Kernel
from palace_core.data import offsets_of
from palace_core.landmarks.metric import ROUNDING
from palace_plugins.kernels.euclidean import scaled_distances

TOLERANCE = 9e-7
"""The most that the map may miss of a value's similarity to itself, and so of any pair's."""
REACH = float(np.sqrt(2 * np.log(1e8)))
"""Farther apart than this, two values have a similarity below 1e-8."""
MAX_PIVOTS = 48
MAX_FEATURES = 4096
"""Features held in memory at once."""
QUANTILE_ROWS = 1500
SCATTER_COST, EXP_COST = 50.0, 200.0
"""What a direct pair costs, and a distinct one on top, in multiplications of the matrix product."""


@dataclass(eq=False)
class Mapped:
    """Some coordinates of some samples. Every array has a column a sample."""

    values: Floats
    features: Floats
    strays: Bools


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
        values = self._in_sigmas(training)
        values.sort(axis=1)
        pivots, ranks = np.empty((len(values), MAX_PIVOTS)), np.empty(len(values), dtype=np.int64)
        _choose_pivots(
            values, np.empty((4, len(training))), np.empty((MAX_PIVOTS, len(training))), pivots, ranks
        )
        self.pivots_ = pivots[np.arange(MAX_PIVOTS) < ranks[:, None]]
        self.starts_ = offsets_of(ranks)

    def gram(self, left: Floats, right: Floats) -> Floats:
        ends = np.searchsorted(self.starts_, np.arange(MAX_FEATURES, self.starts_[-1], MAX_FEATURES))
        ends = np.append(ends, len(self.starts_) - 1)
        gram = self._partial_gram(left, right, 0, ends[0])
        for first, end in pairwise(ends):
            gram += self._partial_gram(left, right, first, end)
        return gram

    def feature_map(self, samples: Floats) -> Floats | None:
        if self.starts_[-1] > MAX_FEATURES:
            return None
        mapped = self._map(samples, 0, samples.shape[1])
        return None if mapped.strays.any() else mapped.features.T

    def _in_sigmas(self, samples: Floats) -> Floats:
        return np.divide(samples.T, self.sigma_, order="C", dtype=np.float64)

    def _map(self, samples: Floats, first: int, end: int) -> Mapped:
        values = self._in_sigmas(samples[:, first:end])
        starts = self.starts_[first : end + 1] - self.starts_[first]
        pivots = self.pivots_[self.starts_[first] : self.starts_[end]].copy()
        mapped = Mapped(values, np.empty((len(pivots), len(samples))), np.empty(values.shape, dtype=bool))
        _features(values, pivots, starts, np.empty((MAX_PIVOTS, MAX_PIVOTS)), mapped.features, mapped.strays)
        return mapped

    def _partial_gram(self, left: Floats, right: Floats, first: int, end: int) -> Floats:
        """The sum over the coordinates from `first` to `end`."""
        rows = self._map(left, first, end)
        columns = rows if left is right else self._map(right, first, end)
        gram = rows.features.T @ columns.features
        direct = np.flatnonzero(rows.strays.any(axis=1) | columns.strays.any(axis=1))
        if len(direct):
            anchors = self.pivots_[self.starts_[first + direct]]
            values, strays = columns.values[direct], columns.strays[direct]
            # Sorted into runs, two a coordinate: its strays, then its mapped values other than the anchor.
            kept = np.stack([strays, ~strays & (values != anchors[:, None])], axis=1)
            order = np.argsort(values, axis=1)[:, None]
            kept = np.take_along_axis(kept, order, axis=2)
            owners = np.broadcast_to(order, kept.shape)[kept]
            ordered = np.broadcast_to(np.take_along_axis(values[:, None], order, axis=2), kept.shape)[kept]
            sizes = kept.sum(axis=2)
            anchored = np.exp(-np.square(ordered - np.repeat(anchors, sizes.sum(axis=1))) / 2)
            runs = offsets_of(sizes.ravel())
            _add_strays(
                rows.values[direct], rows.strays[direct], anchors, runs, ordered, anchored, owners, gram
            )
        return gram


def _distance_quantile(training: Floats, q: float, seed: int) -> float:
    """A quantile of the non-zero distances, from a random part of a large set. 1 if there is none."""
    if len(training) > QUANTILE_ROWS:
        training = training[np.random.default_rng(seed).choice(len(training), QUANTILE_ROWS, replace=False)]
    centred = training - training.mean(axis=0)
    distances = scaled_distances(centred, centred)
    distances = distances[np.tril(distances > ROUNDING * np.abs(training).max(initial=0))]
    return float(np.quantile(distances, q)) if len(distances) else 1.0


@compiled
def _bell(gap: float) -> float:
    return np.exp(-gap * gap / 2) if abs(gap) < 9 else 0.0


@compiled
def _choose_pivots(values: Floats, scratch: Floats, factor: Floats, pivots: Floats, ranks: Ints) -> None:
    """Pivoted Cholesky on each coordinate's sorted values, cut where the Gram matrix comes cheapest."""
    n = values.shape[1]
    distinct, crowd, work, residual = scratch[0], scratch[1], scratch[2], scratch[3]
    before = np.zeros(n + 1, dtype=np.int64)
    for j in range(len(values)):
        size = 0
        for i in range(n):
            if i == 0 or values[j, i] != values[j, i - 1]:
                distinct[size], before[size] = values[j, i], i
                size += 1
        before[size] = n
        pivot = size // 2
        for i in range(size):
            if before[i + 1] - before[i] > before[pivot + 1] - before[pivot]:
                pivot = i
        low, high = 0, 0
        for i in range(size):
            while distinct[i] - distinct[low] > REACH:
                low += 1
            while high < size and distinct[high] - distinct[i] <= REACH:
                high += 1
            crowd[i] = before[high] - before[low]
            if low <= pivot < high:
                crowd[i] -= before[pivot + 1] - before[pivot]
            work[i] = (before[i + 1] - before[i]) * (SCATTER_COST * crowd[i] + EXP_COST * (high - low))
            residual[i] = 1.0

        cheapest = np.inf
        for rank in range(MAX_PIVOTS):
            if (rank + 1.0) * n * n >= cheapest:
                break
            pivots[j, rank] = distinct[pivot]
            row, scale = factor[rank], 1 / np.sqrt(residual[pivot])
            for i in range(size):
                row[i] = _bell(distinct[i] - distinct[pivot]) * scale
            for earlier in range(rank):
                other, share = factor[earlier], factor[earlier, pivot] * scale
                for i in range(size):
                    row[i] -= share * other[i]
            cost, worst = (rank + 1.0) * n * n, 0.0
            for i in range(size):
                residual[i] -= row[i] * row[i]
                if residual[i] > TOLERANCE:
                    cost += work[i]
                    # A lonely value never repays a feature.
                    if 32 * crowd[i] > n and residual[i] * crowd[i] > worst:
                        pivot, worst = i, residual[i] * crowd[i]
            if cost < cheapest:
                cheapest, ranks[j] = cost, rank + 1
            if worst == 0:
                break


@compiled
def _solve(value: float, pivots: Floats, factor: Floats, rank: int, features: Floats) -> float:
    """Fill in a value's first `rank` features, and return what they miss of its similarity to itself."""
    residual = 1.0
    for t in range(rank):
        feature = _bell(value - pivots[t])
        for s in range(t):
            feature -= factor[t, s] * features[s]
        features[t] = feature * factor[t, t]
        residual -= features[t] * features[t]
    return residual


@compiled
def _features(
    values: Floats, pivots: Floats, starts: Ints, factor: Floats, features: Floats, strays: Bools
) -> None:
    """A stray keeps the anchor's feature only. `factor` is for the pivots' Cholesky factor."""
    own = np.zeros(MAX_PIVOTS)
    for j in range(len(values)):
        nodes = pivots[starts[j] : starts[j + 1]]
        for t in range(len(nodes)):
            factor[t, t] = 1 / np.sqrt(_solve(nodes[t], nodes, factor, t, factor[t]))
        for i in range(values.shape[1]):
            known = 1
            if values[j, i] == nodes[0]:
                own[0], strays[j, i] = 1.0, False
            else:
                strays[j, i] = not abs(_solve(values[j, i], nodes, factor, len(nodes), own)) <= TOLERANCE
                known = 1 if strays[j, i] else len(nodes)
            for t in range(len(nodes)):
                features[starts[j] + t, i] = own[t] if t < known else 0.0


@compiled
def _add_strays(
    values: Floats,
    strays: Bools,
    anchors: Floats,
    runs: Ints,
    ordered: Floats,
    anchored: Floats,
    owners: Ints,
    gram: Floats,
) -> None:
    """For each pair with a stray, add its similarity less what the anchor's feature has already given."""
    for i in range(len(gram)):
        row = gram[i]
        for j in range(len(values)):
            value, anchor = values[j, i], anchors[j]
            if value == anchor:
                continue
            low, high, own = value - REACH, value + REACH, _bell(value - anchor)
            if abs(value - anchor) <= REACH:
                low, high = min(low, anchor - REACH), max(high, anchor + REACH)
            for run in range(2 * j, 2 * j + 1 + strays[j, i]):
                at, above, end = runs[run], runs[run + 1], runs[run + 1]
                while at < above:
                    middle = (at + above) // 2
                    at, above = (middle + 1, above) if ordered[middle] < low else (at, middle)
                while at < end and ordered[at] <= high:
                    other = ordered[at]
                    rest = _bell(value - other) - own * anchored[at]
                    while at < end and ordered[at] == other:
                        row[np.uint64(owners[at])] += rest
                        at += 1
