"""The kernel Mahalanobis margin."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Candidate, Selector
from palace_core.landmarks.metric import ROUNDING
from palace_core.landmarks.separation import class_means
from palace_core.linalg import cholesky, solve_cholesky

SHRINKAGE = 0.1
PRECISION = 1e-6
ROWS_PER_PAIR = 500
"""With more rows than this for each pair of classes, iterating beats forming and factoring the scatter."""
STRIP_ENTRIES = 65_536


class Mahalanobis(Selector):
    """The distance between the two nearest class means, measured against the scatter within classes."""

    name = "mahalanobis"

    def score(self, candidate: Candidate) -> float:
        gram, labels = candidate.gram, np.unique(candidate.labels, return_inverse=True)[1]
        means = class_means(gram, labels)
        unit = float(gram.diagonal().mean())
        if np.ptp(means, axis=0).max() <= ROUNDING * unit:
            return 0.0
        spread = sum(np.vdot(strip, strip) for strip in _deviations(gram, means, labels))
        # Classes without any scatter are as far apart as rounding can tell, not infinitely far.
        ridge = max(SHRINKAGE * float(spread) / len(gram), (ROUNDING * unit) ** 2)
        pairs = list(combinations(range(len(means)), 2))
        if len(gram) > ROWS_PER_PAIR * len(pairs):
            squares = [_iterate(gram, means, labels, ridge, means[a] - means[b]) for a, b in pairs]
        else:
            deviations, centred = gram - means[labels], means - means.mean(axis=0)
            scatter = deviations.T @ deviations
            scatter.flat[:: len(gram) + 1] += ridge
            products = centred @ solve_cholesky(cholesky(scatter), centred.T)
            squares = [products[a, a] + products[b, b] - 2 * products[a, b] for a, b in pairs]
        return float(np.sqrt(max(min(squares), 0)))


def _strips(gram: Floats) -> list[slice]:
    """Runs of rows that stay in the processor's cache."""
    step = STRIP_ENTRIES // len(gram) + 1
    return [slice(start, start + step) for start in range(0, len(gram), step)]


def _deviations(gram: Floats, means: Floats, labels: Ints) -> Iterator[Floats]:
    return (gram[rows] - means[labels[rows]] for rows in _strips(gram))


def _iterate(gram: Floats, means: Floats, labels: Ints, ridge: float, vector: Floats) -> float:
    """vᵀ(N + λI)⁻¹v by conjugate gradients, without forming N. What is still missing is below ‖r‖²/λ."""
    residual, direction, total = vector.copy(), vector.copy(), 0.0
    square, strips = float(vector @ vector), _strips(gram)
    earlier = np.empty((0, len(gram)))
    while square > PRECISION * ridge * total and len(earlier) < len(gram):
        earlier = np.vstack([earlier, residual / np.sqrt(square)])
        image, along = ridge * direction, (means @ direction)[labels]
        for rows in strips:  # both products while the strip is in the cache
            along[rows] = gram[rows] @ direction - along[rows]
            image += along[rows] @ gram[rows]
        image -= np.bincount(labels, along) @ means
        step = square / float(direction @ image)
        total += step * square
        residual -= step * image
        residual -= (earlier @ residual) @ earlier  # rounding would otherwise multiply the steps
        square, previous = float(residual @ residual), square
        direction = residual + square / previous * direction
    return total
