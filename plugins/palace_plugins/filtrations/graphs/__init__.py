"""Filtrations of graphs."""

from palace_core.contracts import Filtration
from palace_core.hookspecs import hookimpl
from palace_plugins.filtrations.graphs import eigenvector, labels, neighbourhoods, ollivier, paths, walks


@hookimpl
def palace_filtrations() -> list[type[Filtration]]:
    return [
        neighbourhoods.Degree,
        neighbourhoods.Clustering,
        neighbourhoods.CoreNumber,
        walks.HeatKernel,
        walks.ReturnProbability,
        walks.PageRank,
        paths.Eccentricity,
        paths.Closeness,
        paths.Betweenness,
        eigenvector.Eigenvector,
        labels.NodeLabel,
        labels.LabelDiffusion,
        labels.NodeAttribute,
        neighbourhoods.Jaccard,
        neighbourhoods.AdamicAdar,
        neighbourhoods.ResourceAllocation,
        neighbourhoods.FormanRicci,
        ollivier.OllivierRicci,
        paths.EdgeBetweenness,
    ]
