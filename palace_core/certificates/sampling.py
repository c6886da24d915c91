"""Which samples calibrate."""

import bisect
import math

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.certificates.guarantee import Guarantee

USUAL_SHARE = 0.25
LARGEST_SHARE = 0.45
MOST_ROWS = 8000
WANTED, PLENTY = 11, 30
"""Multiples of the fewest rows that can certify. Below the first, a few confident errors leave nothing."""
OVERDRAW = 0.05
"""How often a draw from a class mix may ask for more rows of some class than there are."""


def calibration_size(units: int, guarantee: Guarantee) -> int:
    """How many of this many independent samples are set aside. None are, where that would be of no use."""
    most = math.floor(units * LARGEST_SHARE)
    if most < min(guarantee.least_for_sets(), guarantee.least_to_certify()):
        return 0
    least = guarantee.least_to_certify()
    plenty = MOST_ROWS if guarantee.per_class else min(PLENTY * least, MOST_ROWS)
    wanted = WANTED * least if most >= least else guarantee.least_for_sets()
    return min(max(min(round(units * USUAL_SHARE), plenty), wanted), most)


def split_calibration(
    n: int, groups: Ints | None, guarantee: Guarantee, rng: np.random.Generator, share: float | None = None
) -> tuple[Ints, Ints]:
    """The fit rows, and one random row of each calibration group, which may be none. Labels play no part.

    `share` is for rows that join a calibration part which exists already.
    """
    groups = np.arange(n) if groups is None else groups
    shuffled = rng.permutation(n)
    _, firsts = np.unique(groups[shuffled], return_index=True)
    size = calibration_size(len(firsts), guarantee) if share is None else math.floor(share * len(firsts))
    calibration = rng.choice(shuffled[firsts], size, replace=False)
    return np.flatnonzero(~np.isin(groups, groups[calibration])), np.sort(calibration)


def draw_mix(labels: Ints, mix: Floats, rng: np.random.Generator) -> Ints:
    """Distinct rows whose classes are a multinomial draw from `mix`.

    A draw that asks for too many rows of a class is repeated. That makes any event at most 1 / (1 - OVERDRAW)
    times as likely as for independent samples, which the caller has to allow for.
    """
    from scipy.special import bdtrc

    available = np.bincount(labels, minlength=len(mix))

    def overdraw(size: int) -> float:
        return float(bdtrc(np.minimum(available, size), size, mix).sum())

    size = bisect.bisect_right(range(1, len(labels) + 1), OVERDRAW, key=overdraw)
    counts = rng.multinomial(size, mix)
    while (counts > available).any():
        counts = rng.multinomial(size, mix)
    drawn = [rng.permutation(np.flatnonzero(labels == label))[:count] for label, count in enumerate(counts)]
    return np.sort(np.concatenate(drawn))
