"""The `svm` classifier."""

from palace_plugins.classifiers.base import PairwiseClassifier
from palace_plugins.classifiers.pairs import ClassWeight
from palace_plugins.classifiers.svm_blocks import SvmBlocks


class Svm(PairwiseClassifier):
    """The paper's one-against-one support vector machine, with C chosen by inner cross-validation."""

    name = "svm"

    c: float | None = None
    """The cost of a margin violation. None picks one of 0.01, 0.1, ..., 1000."""
    folds: int = 3
    class_weight: ClassWeight = None

    def new_blocks(self) -> SvmBlocks:
        return SvmBlocks(class_weight=self.class_weight, cost=self.c, folds=self.folds)
