"""Samples unlike any that the model was fitted on."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.data import Bars
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.embedding import uncovered
from palace_core.record import Record

BLOCKS_EXAMINED = 6
"""Finding a block's uncovered bars costs as much as embedding it."""
FALSE_ALARMS = 0.003
"""The share of ordinary samples that each of the three scores may flag."""
FEWEST_ROWS = 10
MOST_REFERENCES = 1000
LEAST_SPREAD = 0.15
"""Added to each summary's spread, so that a small change in one that was constant is not strange."""
MOST_SPREADS = 8
"""No summary counts for more, or one rare node label would outweigh all the rest."""
SLACK = np.array([0.02, 0.3, 0.1])
"""How far each score has to be beyond the ordinary, at the least."""


def novelty_signals(
    distance: Floats, blocks: Iterable[Bars], configurations: Sequence[Configuration | None]
) -> Floats:
    """A row a sample: the kernel's distance to the nearest fit row, the share of bar length that no landmark
    covers, and for each block the logs of the number of bars and of their mean length, which is NaN without bars.
    """
    lengths, strays = np.zeros((2, len(distance)))
    summaries = []
    examined = np.random.default_rng(0).permutation(len(configurations))[:BLOCKS_EXAMINED]
    for at, (bars, configuration) in enumerate(zip(blocks, configurations, strict=True)):
        counts, length = bars.sizes(), np.full(len(distance), np.nan)
        length[counts > 0] = np.add.reduceat(
            bars.values[:, 1] - bars.values[:, 0], bars.offsets[:-1][counts > 0]
        )
        summaries += [np.log1p(counts), np.log(length / np.maximum(counts, 1))]
        if configuration is not None and at in examined:
            lengths += np.nan_to_num(length)
            strays += uncovered(bars, configuration)
    return np.column_stack([distance, strays / np.where(lengths, lengths, 1), *summaries])


def nearest_squares(
    products: Floats, norms: Floats, column_norms: Floats, groups: tuple[Ints, Ints] | None = None
) -> Floats:
    """Each row's squared distance to the nearest column, from their inner products and squared norms.

    With the rows' and the columns' `groups`, a row's own group does not count. A row with no other gets inf.
    """
    squares = np.empty(len(products))
    for start in range(0, len(products), 64):  # a few rows stay in the processor's cache
        rows = slice(start, start + 64)
        gaps = column_norms / 2 - products[rows]
        if groups is not None:
            gaps[groups[0][rows, None] == groups[1]] = np.inf
        squares[rows] = norms[rows] + 2 * gaps.min(axis=1)
    return squares


class Novelty(Record):
    """A sample is novel when one of three scores is above its cut-off.

    The kernel's distance levels off, and bars beyond the landmarks do not move it. So the other two are the
    uncovered share, and the distance from the sample's summaries to the nearest of some fit rows' `references`.
    """

    centre: Floats
    spread: Floats
    references: Floats
    cutoffs: Floats

    @classmethod
    def fit(cls, signals: Floats, groups: Ints | None = None) -> tuple["Novelty", Bools]:
        """From the fit part's signals, whose flags it also returns. A row is not compared with its own group."""
        summaries = np.ma.masked_invalid(signals[:, 2:])
        centre, spread = summaries.mean(axis=0).filled(0), summaries.std(axis=0).filled(0) + LEAST_SPREAD
        novelty = cls(centre, spread, np.empty(0), np.empty(0))
        chosen = np.random.default_rng(0).permutation(len(signals))[:MOST_REFERENCES]
        novelty.references = novelty._standardised(signals[chosen])
        groups = np.arange(len(signals)) if groups is None else groups
        scores = novelty.scores(signals, (groups, groups[chosen]))
        novelty.cutoffs = np.array([_cutoff(score) for score in scores.T]) + SLACK
        return novelty, np.any(scores > novelty.cutoffs, axis=1)

    def flags(self, signals: Floats) -> Bools:
        return np.any(self.scores(signals) > self.cutoffs, axis=1)

    def scores(self, signals: Floats, groups: tuple[Ints, Ints] | None = None) -> Floats:
        """(samples, 3). The distances are on a log scale, where their slack needs no unit."""
        summaries = self._standardised(signals)
        norms, reference_norms = (np.square(rows).sum(axis=1) for rows in (summaries, self.references))
        squares = nearest_squares(summaries @ self.references.T, norms, reference_norms, groups)
        nearest = np.sqrt(np.abs(squares))
        return np.column_stack([np.log(np.maximum(signals[:, 0], 1e-3)), signals[:, 1], np.log1p(nearest)])

    def _standardised(self, signals: Floats) -> Floats:
        summaries = ((signals[:, 2:] - self.centre) / self.spread).clip(-MOST_SPREADS, MOST_SPREADS)
        return np.where(np.isnan(summaries), 0, summaries)


def _cutoff(score: Floats) -> float:
    """The conformal quantile. Too few rows have none: then their largest, extended by an exponential tail."""
    falling = -np.sort(-score[np.isfinite(score)])
    if len(falling) < FEWEST_ROWS:
        return np.inf
    expected = FALSE_ALARMS * (len(falling) + 1)
    if expected >= 1:
        return float(falling[int(expected) - 1])
    tail = falling[: max(len(falling) // 10, 6)]
    return float(falling[0] - math.log(expected) * (tail[:-1] - tail[-1]).mean())
