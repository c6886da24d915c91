"""Node functions from random walks."""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Graphs
from palace_core.graph_filtrations import NodeFiltration
from palace_plugins.filtrations.graphs import spectrum
from palace_plugins.filtrations.graphs.limits import refuse_huge

MAX_STEPS = 10_000
LOCAL_STEPS = 16


class Spectral(NodeFiltration):
    """The diagonal of a function of the normalised adjacency matrix."""

    releases_gil = True

    def function(self, eigenvalues: Floats) -> Floats:
        raise NotImplementedError

    def check(self, batch: Graphs) -> None:
        spectrum.expect(batch, self.function)

    def packed_node_values(self, graphs: Graphs) -> Floats:
        return spectrum.diagonal(graphs, self.function)


class HeatKernel(Spectral):
    """The heat kernel signature at time `t`, under the normalised Laplacian."""

    name = "heat-kernel"

    t: float = 10.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("t", 0 < self.t <= MAX_STEPS, f"above 0 and at most {MAX_STEPS}")

    def check(self, batch: Graphs) -> None:
        refuse_huge(self, batch)
        super().check(batch)

    def function(self, eigenvalues: Floats) -> Floats:
        return np.exp(self.t * (eigenvalues - 1))


class ReturnProbability(Spectral):
    """The chance that a lazy random walk is back at its start after `steps` steps."""

    name = "return-probability"

    steps: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        require_steps(self, self.steps)

    def check(self, batch: Graphs) -> None:
        if self.steps > LOCAL_STEPS:
            refuse_huge(self, batch)
        super().check(batch)

    def function(self, eigenvalues: Floats) -> Floats:
        return ((1 + eigenvalues) / 2) ** self.steps


class PageRank(NodeFiltration):
    """PageRank, with damping 0.85."""

    name = "pagerank"
    releases_gil = True

    def packed_node_values(self, graphs: Graphs) -> Floats:
        damping, degrees = 0.85, graphs.degrees()
        # Rank over degree solves x = 1 / degree + damping × (x's mean over the neighbours). Chebyshev's
        # iteration shrinks the error by 0.56 a round, so 64 rounds leave only rounding.
        source = 1 / np.maximum(degrees, 1)
        previous, current, weight = source, source, 2.0
        for done in range(64):
            improved = source + damping * neighbour_means(graphs, current)
            if done:
                weight = 1 / (1 - damping**2 * weight / 4)
                improved = previous + weight * (improved - previous)
            previous, current = current, improved
        ranks = np.where(degrees > 0, current * degrees, 1.0)
        owners = np.repeat(np.arange(len(graphs)), np.diff(graphs.node_offsets))
        return ranks / np.bincount(owners, ranks)[owners]


def require_steps(filtration: NodeFiltration, steps: int) -> None:
    filtration.require("steps", steps in range(MAX_STEPS + 1), f"a whole number from 0 to {MAX_STEPS}")


def smoothed(graphs: Graphs, values: Floats, steps: int) -> Floats:
    """The expected value at the end of a lazy random walk, which rests half of the time, from each node."""
    starts, neighbours, _ = graphs.adjacency()
    return _smoothed(starts, neighbours, np.array(values, dtype=np.float64), steps)


def neighbour_means(graphs: Graphs, values: Floats) -> Floats:
    """An isolated node keeps its own value."""
    starts, neighbours, _ = graphs.adjacency()
    return _neighbour_means(starts, neighbours, values)


@compiled
def _neighbour_means(starts: Ints, neighbours: Ints, values: Floats) -> Floats:
    means = np.empty(len(values))
    for node in range(len(values)):
        total, degree = 0.0, starts[node + 1] - starts[node]
        for slot in range(starts[node], starts[node + 1]):
            total += values[neighbours[slot]]
        means[node] = total / degree if degree else values[node]
    return means


@compiled
def _smoothed(starts: Ints, neighbours: Ints, values: Floats, steps: int) -> Floats:
    for _ in range(steps):
        means = _neighbour_means(starts, neighbours, values)
        for node in range(len(values)):
            values[node] = (values[node] + means[node]) / 2
    return values
