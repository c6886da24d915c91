"""The built-in kinds of sample: from the objects that users have to valid batches."""

from palace_core.contracts import Filtration, SampleKind
from palace_core.hookspecs import hookimpl
from palace_plugins.kinds.clouds import CloudKind, DistanceKind
from palace_plugins.kinds.diagrams import DiagramKind, Precomputed
from palace_plugins.kinds.graphs import GraphKind


@hookimpl
def palace_kinds() -> list[type[SampleKind]]:
    return [CloudKind, GraphKind, DistanceKind, DiagramKind]


@hookimpl
def palace_filtrations() -> list[type[Filtration]]:
    return [Precomputed]
