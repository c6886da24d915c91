"""The small inputs that the checks run on. Each call makes them anew, and always the same."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from itertools import combinations
from typing import Any

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.catalog import installed
from palace_core.conformance.trial import Skipped
from palace_core.data import Bars, Batch, Graph

Named = dict[str, list[Any]]


def labels(count: int = 30) -> Ints:
    return np.arange(count) % 3


def vectors(count: int = 30, seed: int = 0) -> Floats:
    """Non-negative features, as an embedding's are, that tell the classes of `labels` apart."""
    return np.random.default_rng(seed).uniform(size=(count, 6)) + 2 * np.eye(3, 6)[labels(count)]


def degenerate_vectors() -> dict[str, Floats]:
    return {
        "vectors that are all zero": np.zeros((30, 6)),
        "vectors that are all equal": np.ones((30, 6)),
        "vectors with a constant feature": vectors() * (np.arange(6) > 0),
        "vectors with no features": np.empty((30, 0)),
    }


def gaussian(left: Floats, right: Floats) -> Floats:
    return np.exp(-np.square(left[:, None] - right).sum(axis=2) / 4)


def bars(count: int = 30, seed: int = 0) -> Bars:
    """Diagrams of several sizes, with some negative births. Each class of `labels` has longer bars."""
    rng = np.random.default_rng(seed)
    diagrams = []
    for label in labels(count):
        births = rng.uniform(-0.5, 1, rng.integers(3, 9))
        diagrams.append(np.column_stack([births, births + label + rng.uniform(0.05, 1, len(births))]))
    return Bars.of(diagrams)


def degenerate_bars() -> dict[str, Bars]:
    some = bars()
    return {
        "diagrams that are all empty": Bars.empty(30),
        "a class with only empty diagrams": some.where(labels()[some.owners()] > 0),
        "a single bar": some.where(np.arange(len(some.values)) == 0),
        "the same bar in every diagram": Bars.of([np.array([[1.0, 2.0]])] * 30),
        "bars that are all born at 0": Bars((some.values - some.values[:, :1]), some.offsets),
    }


def _clouds() -> tuple[Named, Named]:
    rng = np.random.default_rng(0)
    planar, spatial = ([rng.normal(size=(n, dimension)) for n in (40, 25, 33, 30)] for dimension in (2, 3))
    square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    awkward = {
        "one point": square[:1],
        "two points": square[:2],
        "one point repeated": np.ones((5, 2)),
        "points on a line": np.array([[0.0, 0], [1, 0], [3, 0]]),
        "a square listed twice": np.vstack([square, square]),
        "a lattice": np.indices((4, 4)).reshape(2, -1).T.astype(float),
    }
    degenerate = {about: [cloud, planar[0], cloud] for about, cloud in awkward.items()}
    degenerate["a flat cloud in 3-D"] = [np.pad(planar[0], [(0, 0), (0, 1)]), spatial[0]]
    return {"planar clouds": planar, "clouds in 3-D": spatial}, degenerate


def _distances() -> tuple[Named, Named]:
    def between(clouds: list[Floats]) -> list[Floats]:
        return [np.linalg.norm(cloud[:, None] - cloud, axis=2) for cloud in clouds]

    ordinary, degenerate = (
        {f"the distances of {about}": between(clouds) for about, clouds in named.items()}
        for named in _clouds()
    )
    return ordinary, degenerate


def _graphs() -> tuple[Named, Named]:
    rng = np.random.default_rng(0)

    def graph(nodes: int, pairs: Any) -> Graph:
        edges = np.array(pairs, dtype=np.int64).reshape(-1, 2)
        node_labels, edge_labels = rng.integers(3, size=nodes), rng.integers(2, size=len(edges))
        return Graph(nodes, edges, node_labels, edge_labels, rng.normal(size=(nodes, 2)))

    def random_pairs(nodes: int) -> list[tuple[int, int]]:
        return [pair for pair in combinations(range(nodes), 2) if rng.random() < 3 / nodes]

    labelled = [graph(nodes, random_pairs(nodes)) for nodes in (12, 20, 9, 15, 24)]
    bare = [Graph(one.n_nodes, one.edges) for one in labelled]
    awkward = {
        "a graph of one node": graph(1, []),
        "a graph without edges": graph(4, []),
        "a graph with an isolated node": graph(4, [(0, 1), (1, 2)]),
        "two equal components": graph(4, [(0, 1), (2, 3)]),
        "a complete graph": graph(5, list(combinations(range(5), 2))),
    }
    degenerate = {about: [one, labelled[0], one] for about, one in awkward.items()}
    degenerate["only graphs without edges"] = [graph(1, []), graph(3, [])]
    return {"labelled graphs": labelled, "graphs without labels": bare}, degenerate


def _diagrams() -> tuple[Named, Named]:
    ordinary = [{"H0": first, "H1": second} for first, second in zip(bars(4), bars(4, 1), strict=True)]
    awkward = {"an empty diagram": np.empty((0, 2)), "an essential bar": np.array([[0, np.inf]])}
    return {"diagrams": ordinary}, {k: [{"H0": v, "H1": v}, ordinary[0]] for k, v in awkward.items()}


_PACKED_KINDS: dict[str, Callable[[], tuple[Named, Named]]] = {
    "clouds": _clouds,
    "distances": _distances,
    "graphs": _graphs,
    "diagrams": _diagrams,
}


def samples(kind: Any, given: Any = None, degenerate: bool = False) -> Named:
    """Lists of a kind's samples as users pass them: those given, the kind's own examples, or ours."""
    own = given if given is not None else kind.examples()
    if len(own):
        return {} if degenerate else {f"the example {kind.name}": deepcopy(list(own))}
    return _PACKED_KINDS[kind.name]()[degenerate] if kind.name in _PACKED_KINDS else {}


def batches(kinds: Sequence[str], given: Any = None, degenerate: bool = False) -> dict[str, Batch]:
    """Packed samples of these kinds. Those `given` are a batch, or samples of the first kind."""
    if isinstance(given, Batch):
        return {} if degenerate else {f"the example {given.kind}": deepcopy(given)}
    found: dict[str, Batch] = {}
    for name in kinds if given is None else kinds[:1]:
        kind = installed().build("kind", name)
        found |= {about: kind.pack(some) for about, some in samples(kind, given, degenerate).items()}
    if not found and not degenerate:
        raise Skipped(
            f"the kind {kinds[0]!r} has no `examples`; pass some to check_plugin(..., examples=...)"
        )
    return found
