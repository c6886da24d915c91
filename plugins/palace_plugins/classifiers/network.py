"""The `pairwise-network` classifier (arXiv:2506.06322)."""

from typing import Any, Literal, Protocol

from palace_plugins.classifiers.base import PairwiseClassifier
from palace_plugins.classifiers.blocks import Blocks
from palace_plugins.classifiers.foreign import EstimatorBlocks
from palace_plugins.classifiers.nearest import NearestBlocks
from palace_plugins.classifiers.neural import NeuralBlocks
from palace_plugins.classifiers.pairs import ClassWeight
from palace_plugins.classifiers.ridge_blocks import RidgeBlocks
from palace_plugins.classifiers.svm_blocks import SvmBlocks


class Learner(Protocol):
    """A scikit-learn binary classifier."""

    def fit(self, X: Any, y: Any) -> Any: ...


class PairwiseNetwork(PairwiseClassifier):
    """A block for each pair of classes, and a neuron for each class that fires when all its blocks agree."""

    name = "pairwise-network"

    block: Literal["neural", "nearest", "ridge", "svm"] | Learner = "neural"
    form: Literal["compressed", "full"] = "compressed"
    hidden: int = 16
    epochs: int = 40
    penalty: float | None = None
    c: float | None = None
    folds: int = 3
    class_weight: ClassWeight = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        built_in = self.block in ("neural", "nearest", "ridge", "svm")
        estimator = hasattr(self.block, "get_params") and not isinstance(self.block, type)
        self.require(
            "block", built_in or estimator, "neural, nearest, ridge, svm or a scikit-learn classifier"
        )
        self.require("form", self.form in ("compressed", "full"), "compressed or full")

    def new_blocks(self) -> Blocks:
        shared: dict[str, Any] = {"full": self.form == "full", "class_weight": self.class_weight}
        match self.block:
            case "neural":
                return NeuralBlocks(folds=self.folds, hidden=self.hidden, epochs=self.epochs, **shared)
            case "nearest":
                return NearestBlocks(**shared)
            case "ridge":
                return RidgeBlocks(penalty=self.penalty, **shared)
            case "svm":
                return SvmBlocks(folds=self.folds, cost=self.c, **shared)
        return EstimatorBlocks(folds=self.folds, estimator=self.block, **shared)
