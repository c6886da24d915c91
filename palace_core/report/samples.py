"""A small picture of one sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from palace_core.arrays import Floats
from palace_core.data import Graph
from palace_core.report.style import GREY

INK = "#33404d"
NODE_COLOURS = (INK, "#b9c0c8", "#e08a9b", "#8a6d4b", "#9db56a", "#8d86c9", "#6fb7b0")
"""Unlike the colours of the diagrams beside them."""
MOST_POINTS = 2000
MOST_NODES = 300
"""Laying out takes the cube of this."""
LAYOUT_STEPS = 40

Painter = Callable[[Axes, Any], None]


def painter(kind: str, sample: Any) -> Painter | None:
    """How to draw such samples, if we can. A plugin's kind is drawn if it is a table of numbers."""
    known: dict[str, Painter] = {"clouds": _cloud, "graphs": _graph, "distances": _distances}
    is_image = isinstance(sample, np.ndarray) and sample.ndim == 2 and sample.dtype.kind in "biuf"
    return known.get(kind, _image if is_image else None)


def thinned(count: int, most: int) -> Any:
    """Up to `most` of `count` positions, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def _cloud(axes: Axes, points: Floats) -> None:
    points = points[thinned(len(points), MOST_POINTS)]
    points = points - points.mean(axis=0)
    if points.shape[1] > 2:
        points = points @ np.linalg.svd(points, full_matrices=False)[2][:2].T
    _dots(axes, np.pad(points, [(0, 0), (0, 2 - points.shape[1])]), INK)


def _distances(axes: Axes, distances: Floats) -> None:
    shown = thinned(len(distances), MOST_NODES)
    _dots(axes, _layout(distances[np.ix_(shown, shown)]), INK)


def _graph(axes: Axes, graph: Graph) -> None:
    from scipy.sparse import csr_matrix
    from scipy.sparse.csgraph import breadth_first_order, shortest_path

    adjacency = csr_matrix((np.ones(len(graph.edges)), tuple(graph.edges.T)), (graph.n_nodes,) * 2)
    nodes = np.arange(graph.n_nodes)
    if graph.n_nodes > MOST_NODES:
        nodes = breadth_first_order(adjacency, graph.degrees().argmax(), directed=False)[0][:MOST_NODES]
        adjacency = adjacency[nodes][:, nodes]
        axes.text(0, 0, f"{len(nodes)} of {graph.n_nodes} nodes", transform=axes.transAxes, fontsize=7)
    places = _layout(shortest_path(adjacency, directed=False, unweighted=True))
    lines = list(places[np.column_stack(adjacency.nonzero())])
    axes.add_collection(LineCollection(lines, colors=GREY, linewidths=0.6, rasterized=True))
    labels = graph.node_labels
    _dots(axes, places, INK if labels is None else np.take(NODE_COLOURS, labels[nodes], mode="wrap"))


def _image(axes: Axes, pixels: Floats) -> None:
    axes.imshow(pixels, cmap="Greys")


def _dots(axes: Axes, places: Floats, colours: Any) -> None:
    size = float(np.clip(400 / len(places), 0.7, 12))
    axes.scatter(places[:, 0], places[:, 1], s=size, c=colours, linewidths=0, rasterized=True, zorder=2)
    centre, reach = (places.max(axis=0) + places.min(axis=0)) / 2, 0.55 * np.ptp(places, axis=0).max() or 1
    axes.set(xlim=(centre[0] - reach, centre[0] + reach), ylim=(centre[1] - reach, centre[1] + reach))


def _layout(distances: Floats) -> Floats:
    """Places in the plane at about these distances: classical scaling, then stress majorisation."""
    finite = np.isfinite(distances)
    distances = np.where(finite, distances / (distances[finite].max() or 1), 1.2)
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    # The jitter parts nodes that have the same neighbours.
    places = np.random.default_rng(0).normal(0, 0.01, (len(distances), 2))
    places += vectors[:, -2:] * np.sqrt(np.abs(values[-2:]))
    for _ in range(LAYOUT_STEPS):
        spot = places @ [1, 1j]
        pulls = distances / np.maximum(np.abs(spot[:, None] - spot), 1e-9)
        places = (pulls.sum(axis=1, keepdims=True) * places - pulls @ places) / len(places)
    return places
