"""Packed batches of samples and diagrams."""

from palace_core.data.batch import Batch, Lazy, Listed, Ragged, offsets_of
from palace_core.data.clouds import Clouds, Distances
from palace_core.data.dataset import Dataset, ReadOptions
from palace_core.data.diagrams import Bars, Diagrams
from palace_core.data.graphs import Graph, Graphs

__all__ = [
    "Bars",
    "Batch",
    "Clouds",
    "Dataset",
    "Diagrams",
    "Distances",
    "Graph",
    "Graphs",
    "Lazy",
    "Listed",
    "Ragged",
    "ReadOptions",
    "offsets_of",
]
