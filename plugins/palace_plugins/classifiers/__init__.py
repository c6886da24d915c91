"""The built-in classifiers: one pairwise mechanism, with different blocks."""

from typing import TYPE_CHECKING, Any

from palace_core.contracts import Classifier
from palace_core.hookspecs import hookimpl
from palace_plugins.classifiers.network import PairwiseNetwork
from palace_plugins.classifiers.ridge import PairwiseRidge
from palace_plugins.classifiers.svm import Svm

if TYPE_CHECKING:
    from palace_plugins.classifiers.estimator import PairwiseNetworkClassifier

__all__ = ["PairwiseNetwork", "PairwiseNetworkClassifier", "PairwiseRidge", "Svm"]


@hookimpl
def palace_classifiers() -> list[type[Classifier]]:
    return [PairwiseRidge, Svm, PairwiseNetwork]


def __getattr__(name: str) -> Any:
    # Every command imports this module, and only the estimator needs scikit-learn.
    if name != "PairwiseNetworkClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from palace_plugins.classifiers.estimator import PairwiseNetworkClassifier

    return PairwiseNetworkClassifier
