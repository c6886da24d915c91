"""The built-in classifiers: one pairwise mechanism, with different blocks."""

from palace_core.contracts import Classifier
from palace_core.hookspecs import hookimpl
from palace_plugins.classifiers.ridge import PairwiseRidge
from palace_plugins.classifiers.svm import Svm


@hookimpl
def palace_classifiers() -> list[type[Classifier]]:
    return [PairwiseRidge, Svm]
