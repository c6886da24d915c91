"""The kernel Mahalanobis margin."""

from itertools import combinations

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import Candidate, Selector
from palace_core.landmarks.metric import ROUNDING
from palace_core.landmarks.separation import class_means
from palace_core.linalg import cholesky, invert_lower, solve_cholesky

SHRINKAGE = 0.1
PRECISION = 1e-6
ROWS_PER_PAIR = 500
"""With more rows than this for each pair of classes, iterating beats forming and factoring the scatter."""
STRIP_ENTRIES = 65_536
SKETCH_ROWS = 512


class Mahalanobis(Selector):
    """The distance between the two nearest class means, measured against the scatter within classes."""

    name = "mahalanobis"

    def score(self, candidate: Candidate) -> float:
        scatter = Scatter(candidate.gram, np.unique(candidate.labels, return_inverse=True)[1])
        means = scatter.means
        if np.ptp(means, axis=0).max() <= scatter.noise:
            return 0.0
        pairs = list(combinations(range(len(means)), 2))
        if len(candidate.gram) > ROWS_PER_PAIR * len(pairs):
            sketch = scatter.sketch(candidate.seed)
            squares = [scatter.iterate(means[a] - means[b], sketch) for a, b in pairs]
        else:
            products = scatter.solve(means - means.mean(axis=0))
            squares = [products[a, a] + products[b, b] - 2 * products[a, b] for a, b in pairs]
        return float(np.sqrt(max(min(squares), 0)))


class Scatter:
    """N + λI, where N = DᵀD and D holds each row of the Gram matrix less its class's mean row."""

    def __init__(self, gram: Floats, labels: Ints) -> None:
        self.gram, self.labels, self.means = gram, labels, class_means(gram, labels)
        self.noise = ROUNDING * float(gram.diagonal().mean())
        step = STRIP_ENTRIES // len(gram) + 1  # so many rows stay in the processor's cache
        self.strips = [slice(start, start + step) for start in range(0, len(gram), step)]
        deviations = map(self.deviations, self.strips)
        self.spreads = np.concatenate([np.einsum("ij,ij->i", strip, strip) for strip in deviations])
        # Classes without any scatter are as far apart as rounding can tell, not infinitely far.
        self.ridge = max(SHRINKAGE * float(self.spreads.mean()), self.noise**2)

    def deviations(self, rows: slice | Ints) -> Floats:
        means = self.means[self.labels[rows]]
        return np.subtract(self.gram[rows], means, out=means)

    def solve(self, vectors: Floats) -> Floats:
        """uᵀ(N + λI)⁻¹v for all pairs of rows."""
        return vectors @ solve_cholesky(self._factor(self.deviations(slice(None)).T), vectors.T)

    def sketch(self, seed: int) -> Floats:
        """A few rows W such that I - WᵀW is roughly λ(N + λI)⁻¹, from rows of D drawn by their size."""
        chances = (self.spreads + self.ridge) / (self.spreads + self.ridge).sum()
        counts = np.random.default_rng(seed).multinomial(SKETCH_ROWS, chances)
        rows = np.flatnonzero(counts)
        sample = self.deviations(rows) * np.sqrt(counts[rows] / (SKETCH_ROWS * chances[rows]))[:, None]
        return np.tril(invert_lower(self._factor(sample))) @ sample

    def iterate(self, vector: Floats, sketch: Floats) -> float:
        """vᵀ(N + λI)⁻¹v by preconditioned conjugate gradients. What is still missing is below ‖r‖²/λ."""
        residual, direction, previous, total = vector.copy(), np.zeros(len(vector)), 1.0, 0.0
        while residual @ residual > PRECISION * self.ridge * total:
            guess = residual - (sketch @ residual) @ sketch
            square = float(residual @ guess)
            direction, previous = guess + square / previous * direction, square
            image = self._times(direction)
            step = square / float(direction @ image)
            total += step * square
            residual -= step * image
        return total

    def _factor(self, rows: Floats) -> Floats:
        products = rows @ rows.T
        products.flat[:: len(rows) + 1] += self.ridge
        return cholesky(products)

    def _times(self, vector: Floats) -> Floats:
        image, along = self.ridge * vector, (self.means @ vector)[self.labels]
        for rows in self.strips:  # both products while the strip is in the cache
            along[rows] = self.gram[rows] @ vector - along[rows]
            image += along[rows] @ self.gram[rows]
        return image - np.bincount(self.labels, along) @ self.means
