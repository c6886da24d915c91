"""Probabilities from scores. They are calibrated on held-out scores, and carry no guarantee."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.certificates.evidence import ABSENT, shortfalls


def probabilities(scores: Floats, temperature: float) -> Floats:
    """The softmax of `scores / temperature`. A class that the model lacks gets 0."""
    odds = np.exp(-shortfalls(scores) / temperature) * (scores > ABSENT)
    return odds / odds.sum(axis=1, keepdims=True)


def fit_temperature(scores: Floats, labels: Ints) -> float:
    """The temperature of greatest likelihood for held-out scores."""
    from scipy.optimize import brentq

    known = scores[np.arange(len(labels)), labels] > ABSENT
    scores, labels = scores[known], labels[known]
    gaps = shortfalls(scores) * (scores > ABSENT)
    if not gaps.any():
        return 1.0
    # One imagined sample with a random label keeps flawless scores from claiming certainty.
    typical = gaps.sum() / np.count_nonzero(scores > ABSENT)
    observed = (gaps[np.arange(len(labels)), labels].sum() + typical) / (len(labels) + 1)

    def excess(log_temperature: float) -> float:
        return float((probabilities(scores, np.exp(log_temperature)) * gaps).sum() / len(labels) - observed)

    coldest, hottest = np.log(typical) - 20, np.log(typical) + 7
    if excess(hottest) <= 0:  # the scores are no better than chance
        return float(np.exp(hottest))
    return float(np.exp(brentq(excess, coldest, hottest, xtol=1e-6)))
