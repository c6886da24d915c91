"""The `pairwise-ridge` classifier."""

from dataclasses import replace

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.contracts import StreamingClassifier, Training
from palace_plugins.classifiers.base import PairwiseClassifier
from palace_plugins.classifiers.nystrom import Moments, fit_moments
from palace_plugins.classifiers.pairs import ClassWeight
from palace_plugins.classifiers.ridge_blocks import RidgeBlocks


class PairwiseRidge(PairwiseClassifier, StreamingClassifier):
    """Kernel ridge regression for each pair of classes, tuned by exact leave-one-out residuals."""

    name = "pairwise-ridge"

    penalty: float | None = None
    """λ, relative to the Gram matrix's mean diagonal. None tunes it."""
    class_weight: ClassWeight = "auto"

    def new_blocks(self) -> RidgeBlocks:
        return RidgeBlocks(class_weight=self.class_weight, penalty=self.penalty)

    def statistics(self, gram: Floats, labels: Ints, anchor_labels: Ints) -> list[Floats]:
        return Moments.of(gram, labels, anchor_labels).pack()

    def fit_statistics(self, statistics: list[Floats], anchors: Training, held_out: Training) -> Floats:
        blocks = self.new_blocks()
        held_out = replace(held_out, inputs=np.ascontiguousarray(held_out.inputs, dtype=np.float64))
        scores = fit_moments(blocks, Moments.unpack(statistics), anchors, held_out)
        self.blocks_ = blocks
        return scores
