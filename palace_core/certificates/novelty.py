"""Samples unlike any that the model was fitted on."""

import math
from collections.abc import Sequence

import numpy as np

from palace_core.arrays import Bools, Floats
from palace_core.data import Bars
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.embedding import uncovered
from palace_core.record import Record

BLOCKS_READ = 6
"""Other units show in any few blocks, and the distance already sums up all of them."""
FALSE_ALARMS = 0.002
"""The share of ordinary samples that each signal may flag."""
FEWEST_ROWS = 10
SLACK = np.array([0.02, 0.5, math.log(5), math.log(5)])
"""How far each signal has to be beyond the ordinary, at the least."""


def novelty_signals(
    distance: Floats, blocks: Sequence[Bars], configurations: Sequence[Configuration | None]
) -> Floats:
    """(samples, 4) signals, each the larger the stranger; NaN where a sample has no bars to judge by.

    They are the distance to the nearest fit row, the share of bar length that no landmark covers,
    and the mean log length of the bars, with either sign.
    """
    n = len(distance)
    bars_read, lengths, log_lengths, strays = np.zeros((4, n))
    step = math.ceil(len(blocks) / BLOCKS_READ) | 1  # odd, since H0 and H1 tend to alternate
    for bars, configuration in zip(blocks[::step], configurations[::step], strict=True):
        bars_read += bars.sizes()
        owners, length = bars.owners(), bars.values[:, 1] - bars.values[:, 0]
        lengths += np.bincount(owners, length, n)
        log_lengths += np.bincount(owners, np.log(length), n)
        if configuration is not None:
            strays += uncovered(bars, configuration)
    lengths[lengths == 0] = bars_read[bars_read == 0] = np.nan
    size = log_lengths / bars_read
    return np.column_stack([distance, strays / lengths, size, -size])


class Novelty(Record):
    """A sample is novel when one of its signals is above that signal's cut-off."""

    cutoffs: Floats

    @classmethod
    def fit(cls, signals: Floats) -> "Novelty":
        """Cut-offs from the fit part's signals."""
        return cls(np.array([_cutoff(signal) for signal in _comparable(signals).T]) + SLACK)

    def flags(self, signals: Floats) -> Bools:
        return np.any(_comparable(signals) > self.cutoffs, axis=1)


def _comparable(signals: Floats) -> Floats:
    """The signals with the distance on a log scale, where its slack needs no unit."""
    return np.column_stack([np.log(np.maximum(signals[:, 0], 1e-3)), signals[:, 1:]])


def _cutoff(signal: Floats) -> float:
    """The conformal quantile. Too few rows have none: then their largest, extended by an exponential tail."""
    falling = -np.sort(-signal[np.isfinite(signal)])
    if len(falling) < FEWEST_ROWS:
        return np.inf
    expected = FALSE_ALARMS * (len(falling) + 1)
    if expected >= 1:
        return float(falling[int(expected) - 1])
    tail = falling[: max(len(falling) // 10, 6)]
    return float(falling[0] - math.log(expected) * (tail[:-1] - tail[-1]).mean())
