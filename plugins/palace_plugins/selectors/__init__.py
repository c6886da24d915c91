"""Scores that pick one filtration from a pool."""

from palace_core.contracts import Selector
from palace_core.hookspecs import hookimpl
from palace_plugins.selectors.mahalanobis import Mahalanobis
from palace_plugins.selectors.simple import CrossValidation, Distortion, Fisher, Margin


@hookimpl
def palace_selectors() -> list[type[Selector]]:
    return [Mahalanobis, CrossValidation, Margin, Fisher, Distortion]
