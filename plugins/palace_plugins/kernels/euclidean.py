"""Kernels that follow from inner products, so that a Gram matrix is one matrix product."""

from typing import ClassVar

import numpy as np

from palace_core.arrays import Floats
from palace_core.compiled import compiled
from palace_core.contracts import Kernel

CANCELLATION = 1e-12
"""A squared distance below this share of the two squared norms is rounding noise."""
CACHED_ENTRIES = 32_768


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
        return self.profile(scaled_distances(rows, columns, factor, self.squared))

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


def scaled_distances(left: Floats, right: Floats, factor: float = 1.0, squared: bool = False) -> Floats:
    """`factor` times the distances between centred vectors, or times their squares."""
    rows = _squared_norms(left)
    products = left @ right.T  # NumPy computes only half of it when both are the same array
    _to_distances(products, rows, rows if left is right else _squared_norms(right), factor, squared)
    return products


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
