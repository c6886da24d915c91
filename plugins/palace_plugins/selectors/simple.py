"""The selectors that are one short formula each."""

import numpy as np

from palace_core.contracts import Candidate, Selector
from palace_core.landmarks.bottleneck import bottleneck
from palace_core.landmarks.pairs import cross_class_pairs
from palace_core.landmarks.separation import Separation


class CrossValidation(Selector):
    """The inner cross-validated accuracy of the recipe's classifier."""

    name = "cv"

    def score(self, candidate: Candidate) -> float:
        return candidate.held_out_accuracy()


class Margin(Selector):
    """γ/√K: half the distance between the two nearest class means in the kernel's space, over √K."""

    name = "margin"

    def score(self, candidate: Candidate) -> float:
        return Separation(candidate.gram, candidate.labels).margin() / max(candidate.n_features, 1) ** 0.5


class Fisher(Selector):
    """The squared distance between the two nearest class means, over twice the variance within classes."""

    name = "fisher"

    def score(self, candidate: Candidate) -> float:
        return Separation(candidate.gram, candidate.labels).fisher_ratio()


class Distortion(Selector):
    """τ̂/(4√K), where a tenth of some random cross-class pairs lie within the bottleneck distance τ̂."""

    name = "distortion"

    pairs: int = 50

    def __post_init__(self) -> None:
        self.require("pairs", 1 <= self.pairs <= 100_000, "between 1 and 100000")

    def score(self, candidate: Candidate) -> float:
        blocks = candidate.blocks
        distances = [
            max((bottleneck(bars.sample(first), bars.sample(second)) for bars in blocks), default=0.0)
            for first, second in cross_class_pairs(candidate.labels, self.pairs, candidate.seed)
        ]
        return float(np.percentile(distances, 10)) / (4 * max(candidate.n_features, 1) ** 0.5)
