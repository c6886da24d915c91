"""Split conformal prediction: how far below the best score the true class may lie."""

import math

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.certificates.evidence import Evidence, shortfalls
from palace_core.certificates.guarantee import Guarantee


def fit_allowances(guarantee: Guarantee, calibration: Evidence, class_mix: Floats | None) -> Floats:
    """For each class, the largest gap to the best score at which it stays in a prediction set."""
    labels, n_classes = calibration.labels, calibration.scores.shape[1]
    gaps = shortfalls(calibration.scores)[np.arange(len(labels)), labels]
    if guarantee.per_class:
        return np.array([_quantile(gaps[labels == label], guarantee.risk) for label in range(n_classes)])
    if class_mix is None:
        return np.full(n_classes, _quantile(gaps, guarantee.risk))
    return np.full(n_classes, _mixed_quantile(gaps, labels, class_mix, guarantee.risk))


def _quantile(gaps: Floats, miss: float) -> float:
    """A value that one more such gap exceeds with probability at most `miss`."""
    rank = math.ceil(round((len(gaps) + 1) * (1 - miss), 9))
    return float(np.sort(np.append(gaps, np.inf))[max(rank, 1) - 1])


def _mixed_quantile(gaps: Floats, labels: Ints, mix: Floats, miss: float) -> float:
    """The same for a new gap whose class is drawn from `mix`.

    Swapping it with a row of its class moves the weighted quantile by that row's weight at most, so the
    largest weight is kept in reserve. A class without rows counts as always missed.
    """
    counts = np.bincount(labels, minlength=len(mix))
    weights = mix[labels] / counts[labels]
    room = miss - weights.max(initial=0) - mix[counts == 0].sum()
    if room < 0:
        return np.inf
    order = np.argsort(-gaps)
    return float(gaps[order[np.searchsorted(np.cumsum(weights[order]), room, side="right")]])
