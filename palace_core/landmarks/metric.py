"""The distance between bars, and when two of them count as the same."""

import numpy as np

from palace_core.arrays import Floats

ROUNDING = 1e-10
"""Differences below this share of a bar's coordinates are rounding noise."""
TIE = 1e-6
"""Lengths that agree to this share are tied."""


def heights(bars: Floats) -> Floats:
    """Each bar's distance to the diagonal: half its length."""
    return (bars[:, 1] - bars[:, 0]) / 2


def noise(bars: Floats) -> Floats:
    """How far rounding may have moved each bar."""
    return ROUNDING * np.maximum(np.abs(bars[:, 0]), np.abs(bars[:, 1]))


def chebyshev(left: Floats, right: Floats) -> Floats:
    """The l∞ distances between two lists of bars."""
    return np.maximum(np.abs(left[:, :1] - right[:, 0]), np.abs(left[:, 1:] - right[:, 1]))


def distances(left: Floats, right: Floats) -> Floats:
    """The bottleneck distances between single bars: match the two, or send both to the diagonal."""
    return np.minimum(chebyshev(left, right), np.maximum.outer(heights(left), heights(right)))
