"""Classify point clouds and graphs by their topology, and say which predictions can be trusted."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from palace_core.errors import PalaceError, PalaceWarning

if TYPE_CHECKING:
    from palace_core.classifier import PalaceClassifier
    from palace_core.data import Graph
    from palace_core.engine.diagrams import compute_diagrams
    from palace_core.evaluation import evaluate
    from palace_core.hookspecs import hookimpl
    from palace_core.loading import load_dataset
    from palace_core.transformers import DiagramTransformer, EmbeddingTransformer

# Imported on first use, so that `palace --help` loads nothing heavy.
_HOMES = {
    "DiagramTransformer": "transformers",
    "EmbeddingTransformer": "transformers",
    "Graph": "data",
    "PalaceClassifier": "classifier",
    "compute_diagrams": "engine.diagrams",
    "evaluate": "evaluation",
    "hookimpl": "hookspecs",
    "load_dataset": "loading",
}

__all__ = [
    "DiagramTransformer",
    "EmbeddingTransformer",
    "Graph",
    "PalaceClassifier",
    "PalaceError",
    "PalaceWarning",
    "compute_diagrams",
    "evaluate",
    "hookimpl",
    "load_dataset",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
