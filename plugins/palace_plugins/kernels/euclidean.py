"""Kernels that follow from inner products, so that a Gram matrix is one matrix product."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from palace_core.arrays import Floats
from palace_core.compiled import compiled
from palace_core.contracts import Kernel
from palace_plugins.kernels.sparse import SparseProducts

CANCELLATION = 1e-12
"""A squared distance below this share of the two squared norms is rounding noise."""
CACHED_ENTRIES = 32_768
PANEL_ROWS = 384
TILE = 16


class Linear(Kernel):
    """The inner product."""

    name = "linear"

    def gram(self, left: Floats, right: Floats) -> Floats:
        return left @ right.T


class Radial(Kernel):
    """A function of the Euclidean distance, in units in which the training vectors have total variance 1."""

    squared: ClassVar[bool]

    gamma: float = 1.0

    def __post_init__(self) -> None:
        self.require("gamma", 0 < self.gamma < np.inf, "positive")

    def fit(self, training: Floats, seed: int) -> None:
        centre = training.mean(axis=0)
        chunks = np.array_split(training, training.size // CACHED_ENTRIES + 1)
        variance = sum(_squared_norms(chunk - centre).sum() for chunk in chunks) / len(training)
        size = float(centre @ centre)
        # Vectors that differ by rounding alone must not be blown up into signal.
        self.variance_ = float(variance) if variance > 1e-20 * size else size or 1.0
        # Centring only guards against cancellation, and costs a copy of the training vectors at every call.
        self.centre_ = centre if size > variance else None

    def gram(self, left: Floats, right: Floats) -> Floats:
        rows, columns = left, right
        if self.centre_ is not None:
            rows = left - self.centre_
            columns = rows if left is right else right - self.centre_
        factor = -self.gamma / (self.variance_ if self.squared else self.variance_**0.5)
        return scaled_distances(rows, columns, factor, self.squared, self.profile)

    def profile(self, exponents: Floats) -> Floats:
        """The kernel's values, in place, from -gamma times the distances."""
        return np.exp(exponents, out=exponents)


class Gaussian(Radial):
    """exp(-gamma ‖x - y‖² / v), with v the total variance of the training vectors."""

    name = "gaussian"
    squared = True

    gamma: float = 0.3


class Laplacian(Radial):
    """exp(-gamma ‖x - y‖ / √v) in the Euclidean norm, with v the total variance of the training vectors."""

    name = "laplacian"
    squared = False

    gamma: float = 0.7


class Cauchy(Radial):
    """1 / (1 + gamma ‖x - y‖² / v): a mixture of Gaussians of all widths, so the width matters little."""

    name = "cauchy"
    squared = True

    gamma: float = 0.6

    def profile(self, exponents: Floats) -> Floats:
        return np.reciprocal(np.subtract(1, exponents, out=exponents), out=exponents)


def scaled_distances(
    left: Floats,
    right: Floats,
    factor: float = 1.0,
    squared: bool = False,
    finish: Callable[[Floats], object] = lambda _: None,
) -> Floats:
    """`factor` times the distances between centred vectors, or times their squares.

    `finish` changes them in place, a part at a time, while that part is in the processor's cache.
    """
    symmetric, sparse = left is right, SparseProducts.where_it_pays(left, right)
    if sparse:
        left, right = sparse.left.dense, sparse.right.dense
    row_norms = _squared_norms(left) + (sparse.left.norms if sparse else 0)
    column_norms = row_norms if symmetric else _squared_norms(right) + (sparse.right.norms if sparse else 0)
    distances = np.empty((len(left), len(right)))
    for start in range(0, len(left), PANEL_ROWS):
        stop = min(start + PANEL_ROWS, len(left))
        panel, width = left[start:stop], stop if symmetric else len(right)
        if symmetric:  # NumPy computes only half of a panel's product with itself
            np.matmul(panel, panel.T, out=distances[start:stop, start:stop])
        before = start if symmetric else width
        np.matmul(panel, right[:before].T, out=distances[start:stop, :before])
        step = CACHED_ENTRIES // max(width, 1) + 1
        for first in range(start, stop, step):
            rows = slice(first, min(first + step, stop))
            if sparse:
                sparse.add(distances[rows], first, width)
            _to_distances(distances[rows], row_norms[rows], column_norms[:width], factor, squared)
            finish(distances[rows, :width])
        if symmetric:
            _mirror(distances, start, stop)
    return distances


def _squared_norms(vectors: Floats) -> Floats:
    return np.einsum("ij,ij->i", vectors, vectors)


@compiled
def _to_distances(products: Floats, rows: Floats, columns: Floats, factor: float, squared: bool) -> None:
    for i in range(len(rows)):
        row, norm = products[i], rows[i]
        for j in range(len(columns)):
            norms = norm + columns[j]
            square = norms - 2 * row[j]
            square = square if square > CANCELLATION * norms else 0.0
            row[j] = factor * (square if squared else np.sqrt(square))


@compiled
def _mirror(matrix: Floats, start: int, stop: int) -> None:
    """Copy what these rows have left of the diagonal block to the columns above it."""
    for first in range(0, start, TILE):
        for row in range(np.uint64(start), np.uint64(stop)):
            for column in range(np.uint64(first), np.uint64(min(first + TILE, start))):
                matrix[column, row] = matrix[row, column]
