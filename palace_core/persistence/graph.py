"""Ordinary and extended persistence of packed graphs, in near-linear time.

Values are first replaced by *levels*: whole numbers that rise with the graph and, within it, with the value.
Each pass then runs once over the whole batch, on edges put in order by a counting sort.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.bits import scrambled
from palace_core.compiled import compiled, inlined
from palace_core.data import Bars, Diagrams, Graphs
from palace_core.persistence.pairing import root_of
from palace_core.sorting import counting_order

Persistence = Literal["extended", "ordinary", "kinds", "union"]

NEVER = -1
"""The level of a death that does not happen. As an index, it finds the inf that ends the levels' values."""


@dataclass(eq=False)
class Sweeps:
    """The level at which each node and edge appears, going up and going down."""

    graphs: Graphs
    values: Floats
    node_up: Ints
    node_down: Ints
    edge_up: Ints
    edge_down: Ints

    @classmethod
    def of_nodes(cls, graphs: Graphs, values: Floats, tolerance: float) -> Self:
        """An edge appears with the later of its nodes."""
        levels, snapped = _levels(values, np.argsort(values), graphs.node_offsets, tolerance)
        first, second = levels.take(graphs.links()).T
        return cls(graphs, snapped, levels, levels, np.maximum(first, second), np.minimum(first, second))

    @classmethod
    def of_edges(cls, graphs: Graphs, values: Floats, tolerance: float) -> Self:
        """A node appears with the earliest of its edges, or at 0 if it has none."""
        offsets = graphs.edge_offsets + np.arange(len(graphs) + 1)
        with_zeros = np.insert(values, graphs.edge_offsets[:-1], 0.0)
        levels, snapped = _levels(with_zeros, np.argsort(with_zeros), offsets, tolerance)
        zeros = np.repeat(levels[offsets[:-1]], np.diff(graphs.node_offsets))
        edge_levels = np.delete(levels, offsets[:-1])
        ends, end_levels = graphs.links().ravel(), np.repeat(edge_levels, 2)
        node_down = np.full(len(zeros), NEVER)
        np.maximum.at(node_down, ends, end_levels)
        node_down = np.where(node_down == NEVER, zeros, node_down)
        node_up = node_down.copy()
        np.minimum.at(node_up, ends, end_levels)
        return cls(graphs, snapped, node_up, node_down, edge_levels, edge_levels)

    def diagrams(self, persistence: Persistence) -> Diagrams:
        """Bars in their true orientation, without those of length 0."""
        links, n_levels = self.graphs.links(), len(self.values)
        up, down = self.node_up, self.node_down
        rising = counting_order(self.edge_up, n_levels)
        merges, bottoms = _merges(links, rising, self.edge_up, up, 1)
        floors = _cycle_floors(links, rising, self.edge_down, len(up))
        closes = floors != NEVER
        if persistence == "ordinary":
            components = self._node_bars(up, merges, merges != up)
            return Diagrams({"H0": components, "H1": self._edge_bars(None, closes)})

        splits, tops = _merges(links, counting_order(self.edge_down, n_levels), self.edge_down, down, -1)
        is_bottom = bottoms == np.arange(len(up))
        deaths = np.where(is_bottom, down[tops], merges)
        lasts = deaths != up
        branches = self._node_bars(down, splits, (splits != NEVER) & (splits != down))
        if persistence == "union":
            loops = self._edge_bars(None, closes)
            highest = self.values[np.maximum.reduceat(down, self.graphs.node_offsets[:-1])]
            loops.values[:, 1] = highest[loops.owners()] + 1
            return Diagrams(
                {"H0": Bars.pool([self._node_bars(up, deaths, lasts & ~is_bottom), branches]), "H1": loops}
            )
        cycles = self._edge_bars(floors, closes & (floors != self.edge_up))
        if persistence == "extended":
            return Diagrams({"H0": self._node_bars(up, deaths, lasts), "H1": Bars.pool([branches, cycles])})
        return Diagrams(
            {
                "Ord0": self._node_bars(up, deaths, lasts & ~is_bottom),
                "Ext0": self._node_bars(up, deaths, lasts & is_bottom),
                "Rel1": branches,
                "Ext1": cycles,
                "Flat0": self._node_bars(up, None, ~lasts & is_bottom),
                "Flat1": self._edge_bars(None, floors == self.edge_up),
            }
        )

    def _node_bars(self, births: Ints, deaths: Ints | None, keep: Bools) -> Bars:
        return self._bars(births, deaths, keep, self.graphs.node_offsets)

    def _edge_bars(self, deaths: Ints | None, keep: Bools) -> Bars:
        return self._bars(self.edge_up, deaths, keep, self.graphs.edge_offsets)

    def _bars(self, births: Ints, deaths: Ints | None, keep: Bools, offsets: Ints) -> Bars:
        kept = np.flatnonzero(keep)
        bars = np.empty((len(kept), 2))
        bars[:, 0] = self.values[births[kept]]
        bars[:, 1] = np.inf if deaths is None else self.values[deaths[kept]]
        return Bars(bars, np.searchsorted(kept, offsets))


@compiled
def _levels(values: Floats, order: Ints, offsets: Ints, tolerance: float) -> tuple[Ints, Floats]:
    """Each value's level, and each level's value. A gap within `tolerance` of the largest value is none."""
    count = len(offsets) - 1
    levels = np.empty(len(values), np.int64)
    snapped = np.empty(len(values) + 1)
    snapped[len(values)] = np.inf
    current, previous, noise = np.empty(count, np.int64), np.empty(count), np.empty(count)
    for graph in range(count):
        largest = 0.0
        for item in range(offsets[graph], offsets[graph + 1]):
            levels[item] = graph
            largest = max(largest, abs(values[item]))
        current[graph], previous[graph], noise[graph] = offsets[graph] - 1, -np.inf, tolerance * largest
    for item in order:
        graph, value = levels[item], values[item]
        if value - previous[graph] > noise[graph]:
            current[graph] += 1
            snapped[current[graph]] = value + 0.0  # no negative zero
        previous[graph] = value
        levels[item] = current[graph]
    return levels, snapped


@compiled
def _merges(links: Ints, order: Ints, edge_levels: Ints, births: Ints, sign: int) -> tuple[Ints, Ints]:
    """Sweep up (`sign` 1) or down (-1): where each node joins an elder, and its component's eldest."""
    deaths, parents = np.empty(len(births), np.int64), np.empty(len(births), np.int64)
    for node in range(len(births)):
        deaths[node], parents[node] = NEVER, node
    for step in range(len(order)):
        edge = order[step if sign > 0 else len(order) - 1 - step]
        elder, younger = root_of(parents, links[edge, 0]), root_of(parents, links[edge, 1])
        if elder != younger:
            if sign * births[elder] > sign * births[younger]:
                elder, younger = younger, elder
            parents[younger], deaths[younger] = elder, edge_levels[edge]
    for node in range(len(births)):
        parents[node] = root_of(parents, node)
    return deaths, parents


@inlined
def _root_at(parents: Ints, heights: Ints, node: int, height: int) -> int:
    """The root of a node's component among the links at or above `height`."""
    while heights[node] >= height:
        while heights[parents[node]] >= heights[node]:
            parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _cycle_floors(links: Ints, rising: Ints, edge_down: Ints, n_nodes: int) -> Ints:
    """For each edge that closes a cycle, the level of the one that it ousts from the highest spanning forest.

    Walking that cycle would take time in proportion to its length. The forest is kept instead as a tree with
    the same components at every level, whose roots are picked by a hash, so that its depth is logarithmic.
    """
    floors = np.empty(len(rising), np.int64)
    parents, heights = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        parents[node], heights[node] = node, NEVER
    for edge in rising:
        upper, lower, height = links[edge, 0], links[edge, 1], edge_down[edge]
        while height != NEVER:
            upper = _root_at(parents, heights, upper, height)
            lower = _root_at(parents, heights, lower, height)
            if upper == lower:
                break
            if scrambled(upper) < scrambled(lower):
                upper, lower = lower, upper
            # The new link takes the place of a weaker one, which then looks for a place of its own.
            displaced, displaced_height = parents[lower], heights[lower]
            parents[lower], heights[lower] = upper, height
            lower, height = displaced, displaced_height
        floors[edge] = height
    return floors
