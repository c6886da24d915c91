"""What the distortion theorem says of pairs of diagrams from different classes."""

from dataclasses import dataclass

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.data import Bars
from palace_core.landmarks.bottleneck import bottleneck
from palace_core.landmarks.configuration import Configuration
from palace_core.landmarks.cover import Cover
from palace_core.landmarks.embedding import embed
from palace_core.landmarks.metric import TIE, distances

STRIP = 32


@dataclass(frozen=True)
class PairShares:
    """Shares of some random cross-class pairs."""

    pairs: int
    separated: float
    """Those at a bottleneck distance of τ or more. The theorem is silent on the others."""
    non_interfering: float
    """Those that are non-interfering, at a positive distance."""
    promised: float
    """Those that are both, under an admissible configuration: the theorem's hypotheses in full."""
    meet_floor: float | None
    """Among the separated pairs, those whose embeddings are at least the floor apart."""


def audit_pairs(
    bars: Bars, labels: Ints, configuration: Configuration, cover: Cover, pairs: int, seed: int
) -> PairShares:
    """Check the theorem's hypotheses and its conclusion on the diagrams that the landmarks were placed on."""
    left, right = (bars.take(rows) for rows in cross_class_pairs(labels, pairs, seed).T)
    apart = np.array(list(map(bottleneck, left, right)))
    distinct = apart > TIE * cover.tau
    separated = distinct & (apart >= cover.tau * (1 - TIE))
    calm = distinct & np.array(list(map(non_interfering, left, right, apart)))
    gaps = np.linalg.norm(embed(left, configuration) - embed(right, configuration), axis=1)[separated]
    return PairShares(
        pairs,
        float(separated.mean()),
        float(calm.mean()),
        float((separated & calm).mean()) if cover.admissible else 0.0,
        float(np.mean(gaps >= cover.floor * (1 - TIE))) if len(gaps) and cover.floor else None,
    )


def cross_class_pairs(labels: Ints, count: int, seed: int) -> Ints:
    """(count, 2) rows, drawn uniformly and with replacement from the pairs whose labels differ."""
    rng = np.random.default_rng(seed)
    order = np.argsort(labels, kind="stable")
    starts, ends = (np.searchsorted(labels[order], labels, side) for side in ("left", "right"))
    partners = len(labels) - (ends - starts)
    first = rng.choice(len(labels), count, p=partners / partners.sum())
    second = order[(ends[first] + rng.integers(partners[first])) % len(labels)]
    return np.column_stack([first, second])


def non_interfering(first: Floats, second: Floats, distance: float) -> bool:
    """Whether the bars that an optimal matching does not pair are all more than 3 × `distance` apart.

    Such a matching pairs every bar of the smaller diagram, each within `distance`. So the condition holds
    exactly when there are no further close pairs than those, and the matching need not be found.
    """
    allowed, close = min(len(first), len(second)), 0
    for start in range(0, len(first), STRIP):
        close += int((distances(first[start : start + STRIP], second) <= 3 * distance * (1 + TIE)).sum())
        if close > allowed:
            return False
    return True
