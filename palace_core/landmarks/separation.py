"""How far apart the classes lie in a kernel's space."""

import numpy as np

from palace_core.arrays import Floats, Ints

NOISE = 1e-12
"""Squared distances below this share of the kernel's diagonal are rounding."""


def class_means(rows: Floats, labels: Ints) -> Floats:
    """The mean row of each class. Every class up to the largest label has rows."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    return (members / members.sum(axis=1, keepdims=True)) @ rows


class Separation:
    """The class means of a training Gram matrix. Each figure is that of the two nearest classes."""

    def __init__(self, gram: Floats, labels: Ints) -> None:
        _, labels, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self.products = class_means(class_means(gram, labels).T, labels)
        self.variances = class_means(gram.diagonal(), labels) - self.products.diagonal()
        self.noise = NOISE * float(gram.diagonal().mean())

    def margin(self) -> float:
        """γ: half the root of the unbiased MMD², or 0 where that is negative."""
        bias = self.variances / np.maximum(self.sizes - 1, 1)
        return self._least_mmd(self.products.diagonal() - bias) ** 0.5 / 2

    def fisher_ratio(self) -> float:
        """The biased MMD² over twice the pooled variance within classes."""
        mmd = self._least_mmd(self.products.diagonal())
        pooled = float(np.average(self.variances, weights=self.sizes))
        return mmd / (2 * max(pooled, self.noise)) if mmd else 0.0

    def _least_mmd(self, norms: Floats) -> float:
        squares = norms[:, None] + norms - 2 * self.products
        least = float(squares[np.triu_indices(len(norms), 1)].min())
        return least if least > self.noise else 0.0
