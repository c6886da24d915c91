"""The landmark embedding, and how deep a bar lies inside the landmarks' balls.

The distance from a bar to a landmark p is the smaller of their l∞ distance and something that is at least
h(p). Under the cap r ≤ h(p), the hat max(r - dist, 0) therefore sees the l∞ distance alone.
"""

import numpy as np

from palace_core.arrays import Floats, Ints, plain
from palace_core.compiled import compiled
from palace_core.data import Bars
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.metric import ROUNDING, noise

LANES = 16
"""Landmarks are padded to a multiple of this, so that vector instructions leave no scalar tail."""
CHUNK = 512


def embed(bars: Bars, configuration: Configuration) -> Floats:
    """(diagrams, K): each landmark's weight times the sum of its hat over the diagram's bars."""
    count = len(configuration)
    landmarks = np.zeros((5, -(-count // LANES) * LANES))
    landmarks[:2, :count] = configuration.positions.T
    landmarks[2:, :count] = configuration.radii, configuration.weights, noise(configuration.positions)
    vectors = np.empty((len(bars), count))
    _embed(plain(bars.values), plain(bars.offsets, np.int64), landmarks, vectors)
    return vectors


def uncovered(bars: Bars, configuration: Configuration) -> Floats:
    """For each diagram, the summed length of its bars that no landmark covers."""
    values = plain(bars.values)
    # A bar on a ball's very edge, as is common with whole numbers, is outside whichever way it was rounded.
    lengths = depths(values, configuration.positions, configuration.radii - noise(configuration.positions))
    np.multiply(values[:, 1] - values[:, 0], lengths <= 0, out=lengths)
    totals, filled = np.zeros(len(bars)), bars.sizes() > 0
    totals[filled] = np.add.reduceat(lengths, bars.offsets[:-1][filled])
    return totals


def depths(values: Floats, positions: Floats, radii: Floats) -> Floats:
    """For each bar, the largest of radius minus l∞ distance: negative outside every ball."""
    deepest = np.full(len(values), -np.inf)
    _deepen(plain(values), plain(positions), plain(radii), np.empty((2, CHUNK)), deepest)
    return deepest


@compiled
def larger(first: float, second: float) -> float:
    """Unlike `max`, which has to mind NaN, this is one vector instruction."""
    return first if first > second else second


@compiled
def smaller(first: float, second: float) -> float:
    return first if first < second else second


@compiled
def bar_noise(birth: float, death: float) -> float:
    """`noise` of one bar, for compiled loops."""
    return ROUNDING * larger(abs(birth), abs(death))


@compiled
def _hat(birth_gap: float, death_gap: float, radius: float) -> float:
    return larger(radius - larger(abs(birth_gap), abs(death_gap)), 0.0)


@compiled
def _embed(values: Floats, offsets: Ints, landmarks: Floats, vectors: Floats) -> None:
    births, deaths, radii = landmarks[0], landmarks[1], landmarks[2]
    weights, floors = landmarks[3], landmarks[4]
    sums = np.zeros(len(radii))
    for row in range(len(vectors)):
        bar, end = offsets[row], offsets[row + 1]
        while bar + 4 <= end:  # four bars share each load of a landmark
            b0, d0, b1, d1 = values[bar, 0], values[bar, 1], values[bar + 1, 0], values[bar + 1, 1]
            b2, d2, b3, d3 = values[bar + 2, 0], values[bar + 2, 1], values[bar + 3, 0], values[bar + 3, 1]
            for j in range(len(sums)):
                b, d, r = births[j], deaths[j], radii[j]
                sums[j] += (_hat(b - b0, d - d0, r) + _hat(b - b1, d - d1, r)) + (
                    _hat(b - b2, d - d2, r) + _hat(b - b3, d - d3, r)
                )
            bar += 4
        while bar < end:
            b0, d0 = values[bar, 0], values[bar, 1]
            for j in range(len(sums)):
                sums[j] += _hat(births[j] - b0, deaths[j] - d0, radii[j])
            bar += 1
        for j in range(vectors.shape[1]):
            total = sums[j]
            vectors[row, j] = weights[j] * (total if total > floors[j] else 0.0)
            sums[j] = 0.0


@compiled
def _deepen(values: Floats, positions: Floats, radii: Floats, scratch: Floats, deepest: Floats) -> None:
    births, deaths = scratch[0], scratch[1]
    for start in range(0, len(values), CHUNK):
        chunk = deepest[start : start + CHUNK]
        for i in range(len(chunk)):
            births[i], deaths[i] = values[start + i, 0], values[start + i, 1]
        for j in range(len(radii)):
            b, d, r = positions[j, 0], positions[j, 1], radii[j]
            for i in range(len(chunk)):
                chunk[i] = larger(r - larger(abs(births[i] - b), abs(deaths[i] - d)), chunk[i])
