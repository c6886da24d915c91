"""An exact test of every threshold at once.

Lower a threshold through n calibration samples, and count the right and the wrong ones above it. A
*boundary* says, for each count of wrong ones, how many right ones it takes to pass. If n tosses of a coin
that errs with probability `risk` ever pass with probability at most `level`, then so do all the thresholds
whose true error exceeds `risk`, taken together, however the error varies with the threshold. The proof is in
docs/guarantees.md. It holds for any boundary chosen without the calibration labels, so we choose the one that
is expected to certify most.
"""

import itertools

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.certificates.evidence import rounding
from palace_core.compiled import compiled

REHEARSALS = 300
DOUBT = 0.2
"""The relative error that we expect of held-out error rates, beyond their sampling error."""
RESERVE = 0.05
"""The share of the level that is spread over small error counts, in case the plan is far too hopeful."""


@compiled
def boundary(spending: Floats, risk: float, n: int) -> Ints:
    """The least right counts such that the coin passes with e or fewer errors at most `spending[e]` often.

    A count above n cannot be reached.
    """
    needed = np.empty(len(spending), dtype=np.int64)
    # The chance that the coin has not passed, and makes its latest error after exactly this many right.
    erring = np.zeros(n + 1)
    erring[0] = 1.0
    for errors in range(len(spending)):
        here = failing = 0.0
        right = 0
        while right <= n - errors and failing < 1 - spending[errors]:
            here = here * (1 - risk) + erring[right]
            if here < 1e-200:  # subnormal numbers are slow
                here = 0.0
            erring[right] = here * risk
            failing += erring[right]
            right += 1
        needed[errors] = right if right <= n - errors else n + 1
        for passed in range(right, n + 1):
            erring[passed] = 0.0
    for errors in range(len(spending) - 2, -1, -1):
        needed[errors] = min(needed[errors], needed[errors + 1])
    return needed


def plan_boundary(wrong: Bools, n: int, risk: float, level: float) -> Ints:
    """The boundary for n samples that does best if they resemble these held-out ones, surest first."""
    from scipy.special import bdtr

    counts = np.arange(n)
    counts = counts[bdtr(counts, n, risk) <= level]
    if not len(counts):
        return counts
    reached = _rehearse(wrong, n, len(counts))

    def certified(needed: Ints) -> float:
        return float(np.where(reached - counts >= needed, reached, 0).max(axis=1).mean())

    # Spend the level on the error counts at which rehearsals tend to stop passing.
    broad = boundary(level * (counts + 1) / len(counts), risk, n)
    stops = np.where(reached - counts >= broad, counts, 0).max(axis=1)
    firsts = np.unique(np.quantile(stops, [0.02, 0.1, 0.3, 0.5]).astype(int))
    lasts = np.unique(np.minimum(np.quantile(stops, [0.5, 0.75, 0.95]).astype(int) + 1, counts[-1]))
    candidates = [broad]
    for first, last in itertools.product(firsts, lasts):
        window = np.clip((counts - first + 1) / (max(last - first, 0) + 1), 0, 1)
        reserve = np.minimum((counts + 1) / (last + 1), 1)
        candidates.append(boundary(level * ((1 - RESERVE) * window + RESERVE * reserve), risk, n))
    return max(candidates, key=certified)


def _rehearse(wrong: Bools, n: int, errors: int) -> Floats:
    """Plausible calibration parts: for each, how many of its n samples come before each of its errors."""
    rng = np.random.default_rng(0)
    depths = np.concatenate([[0], np.flatnonzero(wrong) + 1, [len(wrong) + 1]]) / (len(wrong) + 1)
    # From one calibration error to the next lie `ratio` held-out errors, with the noise of both samples.
    ratio = (len(wrong) + 1) / n
    steps = rng.gamma(ratio / (ratio + 1), ratio + 1, (REHEARSALS, errors))
    ranks = steps.cumsum(axis=1) * rng.lognormal(0, DOUBT, (REHEARSALS, 1))
    return n * np.interp(ranks, np.arange(len(depths)), depths)


def cuts(margins: Floats, wrong: Bools) -> tuple[Floats, Ints, Ints]:
    """Falling thresholds that part no tied margins, with the number of samples and of errors above each."""
    order = np.argsort(-margins)
    falling = margins[order]
    thresholds = np.append(falling[1:] + rounding(falling[1:]), -np.inf)[: len(falling)]
    clear = np.flatnonzero(falling - rounding(falling) > thresholds)
    return thresholds[clear], clear + 1, np.cumsum(wrong[order])[clear]


def lowest_threshold(margins: Floats, wrong: Bools, needed: Ints) -> float:
    """The lowest threshold that passes the boundary, or inf."""
    thresholds, above, errors = cuts(margins, wrong)
    needed = np.append(needed, len(margins) + 1)
    passes = above - errors >= needed[np.minimum(errors, len(needed) - 1)]
    return float(thresholds[passes].min(initial=np.inf))
