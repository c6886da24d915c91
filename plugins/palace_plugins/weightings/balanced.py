"""Blocks on one scale, weighed by how well they tell the classes apart."""

from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled, inlined
from palace_core.contracts import Weighting
from palace_plugins.weightings.stacking import stacked

SHRINKAGE = 0.3
"""The share of a block's mean deviation that is added to each, so that a rarely hit landmark stays small."""
LIMIT = 6.0
"""In deviations, the most that one coordinate of a sample can count."""
CONSTANT = 1e-6
"""A block that varies by less than this share of its size varies by rounding alone."""
HALF_WEIGHT = 0.3
"""A block whose F ratio is this share of the best block's gets half the weight."""


class Balanced(Weighting):
    """Standardise square roots; with `learn`, weigh blocks by their F ratios and channels by stacking."""

    name = "balanced"

    learn: bool = True
    by_size: bool = True
    """Whether a block counts in proportion to its coordinates, and not as one."""

    def fit(self, blocks: Sequence[Floats], labels: Ints) -> None:
        sizes = np.bincount(labels)
        centres, scales, variances, ratios = zip(
            *(_statistics(block, labels, sizes) for block in blocks), strict=True
        )
        self.centres_, self.scales_ = np.concatenate(centres), np.concatenate(scales)
        # A ratio of 1 is what noise gets. Where no block is far above that, all count about the same.
        strengths = np.maximum(ratios, 1.0)
        self.weights_ = np.sqrt(strengths / (strengths + HALF_WEIGHT * self.learn * strengths.max()))
        if not self.by_size:
            self.weights_ /= np.sqrt(np.where(variances, variances, 1))

    def transform(self, blocks: Sequence[Floats]) -> Floats:
        vectors, start = np.empty((len(blocks[0]), len(self.centres_))), 0
        for block, weight in zip(blocks, self.weights_, strict=True):
            own = slice(start, start + block.shape[1])
            _standardise(plain(block), self.centres_[own], self.scales_[own], weight, vectors, start)
            start = own.stop
        return vectors

    def mix(self, grams: Sequence[Floats], labels: Ints, groups: Ints | None) -> Floats:
        return stacked(grams, labels, groups) if self.learn else super().mix(grams, labels, groups)


def _statistics(block: Floats, labels: Ints, sizes: Ints) -> tuple[Floats, Floats, float, float]:
    """Each coordinate's centre and scale, the scaled block's variance, and its F ratio between classes."""
    first, sums, squares = (
        np.empty(block.shape[1]),
        np.zeros((len(sizes), block.shape[1])),
        np.zeros(block.shape[1]),
    )
    _moments(plain(block), labels, first, sums, squares)
    mean = sums.sum(axis=0) / len(block)
    variances, centres = np.maximum(squares / len(block) - mean**2, 0), first + mean
    deviations = np.sqrt(variances)
    if deviations.max(initial=0) <= CONSTANT * np.abs(centres).max(initial=0):
        return centres, np.zeros(len(centres)), 0.0, 0.0
    scales = 1 / (deviations + SHRINKAGE * deviations.mean())
    between = ((sums - sizes[:, None] * mean) ** 2 / np.maximum(sizes, 1)[:, None]).sum(axis=0)
    total = float(variances @ scales**2)
    return centres, scales, total, float(between @ scales**2 / total / max(len(sizes) - 1, 1))


@inlined
def _root(value: float) -> float:
    return np.copysign(np.sqrt(abs(value)), value)


@compiled
def _moments(block: Floats, labels: Ints, first: Floats, sums: Floats, squares: Floats) -> None:
    """Sums by class and sums of squares of the roots, less the first row's so that nothing cancels."""
    for column in range(len(first)):
        first[column] = _root(block[0, column])
    for row in range(len(block)):
        values, own = block[row], sums[labels[row]]
        for column in range(len(first)):
            value = _root(values[column]) - first[column]
            own[column] += value
            squares[column] += value * value


@compiled
def _standardise(
    block: Floats, centres: Floats, scales: Floats, weight: float, out: Floats, start: int
) -> None:
    for row in range(len(block)):
        values, written = block[row], out[row, start : start + len(centres)]
        for column in range(len(centres)):
            value = (_root(values[column]) - centres[column]) * scales[column]
            written[column] = weight * value / (1 + abs(value) / LIMIT)
