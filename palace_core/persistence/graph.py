"""Ordinary and extended persistence of packed graphs, in near-linear time.

Values are first replaced by *levels*: whole numbers that rise with the graph and, within it, with the value.
Each pass then runs once over the whole batch, on edges put in order by a counting sort.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal, Self

import numpy as np

from palace_core.arrays import Bools, Floats, Ints, plain
from palace_core.bits import scrambled
from palace_core.compiled import compiled, inlined
from palace_core.data import Bars, Diagrams, Graphs
from palace_core.persistence.casts import as_int
from palace_core.persistence.pairing import root_of
from palace_core.sorting import counting_order

Persistence = Literal["extended", "ordinary", "kinds", "union"]

NEVER = -1
"""The level of a death that does not happen. As an index, it finds the inf that ends the levels' values."""
ORD0, EXT0, REL1, EXT1, FLAT0, FLAT1, NO_BAR = range(7)
LAYOUTS = {
    "extended": ({"H0": [ORD0, EXT0], "H1": [REL1, EXT1]}, []),
    "ordinary": ({"H0": [ORD0, EXT0, FLAT0], "H1": [EXT1, FLAT1]}, [EXT0, FLAT0, EXT1, FLAT1]),
    "kinds": (
        {"Ord0": [ORD0], "Ext0": [EXT0], "Rel1": [REL1], "Ext1": [EXT1], "Flat0": [FLAT0], "Flat1": [FLAT1]},
        [FLAT0, FLAT1],
    ),
    "union": ({"H0": [ORD0, REL1], "H1": [EXT1, FLAT1]}, []),
}
"""The kinds of bar in each diagram, and those that never die."""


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
        names, places, endless = _layout(persistence)
        graphs = self.graphs
        levels = (self.node_up, self.node_down, self.edge_up, self.edge_down)
        found = _pairs(graphs.links(), *levels, len(self.values), persistence != "ordinary")
        offsets = np.zeros((len(names), len(graphs) + 1), np.int64)
        spans = plain(graphs.node_offsets, np.int64), plain(graphs.edge_offsets, np.int64)
        bars = _deal(*found, *spans, self.values, places, endless, offsets)
        parts, start = {}, 0
        for name, own in zip(names, offsets, strict=True):
            parts[name], start = Bars(bars[start : start + own[-1]], own), start + own[-1]
        if persistence == "union":
            highest = self.values[np.maximum.reduceat(self.node_down, graphs.node_offsets[:-1])]
            parts["H1"].values[:, 1] = highest[parts["H1"].owners()] + 1
        return Diagrams(parts)


@cache
def _layout(persistence: Persistence) -> tuple[list[str], Ints, Bools]:
    """The diagrams' names, and for each kind of bar its diagram, or -1, and whether it never dies."""
    parts, endless = LAYOUTS[persistence]
    places = np.full(NO_BAR + 1, -1)
    for place, kinds in enumerate(parts.values()):
        places[kinds] = place
    return list(parts), places, np.isin(np.arange(NO_BAR + 1), endless)


@compiled
def _pairs(
    links: Ints, up: Ints, down: Ints, edge_up: Ints, edge_down: Ints, n_levels: int, descends: bool
) -> tuple[Ints, Ints, Ints]:
    """The kind, birth and death of the bar that each node starts going up and going down, and each edge.

    All of it is compiled, since threads would spend their time handing over Python's lock.
    """
    rising = counting_order(edge_up, n_levels)
    merges, bottoms = _merges(links, rising, edge_up, up, as_int(1))
    floors = _cycle_floors(links, rising, edge_down, len(up))
    splits, tops = down, bottoms
    if descends:
        splits, tops = _merges(links, counting_order(edge_down, n_levels), edge_down, down, as_int(-1))
    climbs, falls = np.empty((len(up), 3), np.int64), np.empty((len(up), 3), np.int64)
    loops = np.empty((len(links), 3), np.int64)
    for node in range(len(up)):
        is_bottom = bottoms[node] == node
        death = down[tops[node]] if is_bottom else merges[node]
        lasting, flat = (EXT0, FLAT0) if is_bottom else (ORD0, NO_BAR)
        climbs[node, 0], climbs[node, 1], climbs[node, 2] = (
            lasting if death != up[node] else flat,
            up[node],
            death,
        )
        branches = (splits[node] != NEVER) & (splits[node] != down[node])
        falls[node, 0], falls[node, 1], falls[node, 2] = (
            REL1 if branches else NO_BAR,
            down[node],
            splits[node],
        )
    for edge in range(len(links)):
        kind = NO_BAR if floors[edge] == NEVER else FLAT1 if floors[edge] == edge_up[edge] else EXT1
        loops[edge, 0], loops[edge, 1], loops[edge, 2] = kind, edge_up[edge], floors[edge]
    return climbs, falls, loops


@compiled
def _deal(
    climbs: Ints,
    falls: Ints,
    loops: Ints,
    node_offsets: Ints,
    edge_offsets: Ints,
    values: Floats,
    places: Ints,
    endless: Bools,
    offsets: Ints,
) -> Floats:
    """The bars of one diagram after another, and each diagram's `offsets`."""
    ends = np.zeros(len(offsets) + 1, np.int64)
    for pairs in (climbs, falls, loops):
        for item in range(len(pairs)):
            ends[places[pairs[item, 0]]] += 1
    total = 0
    for place in range(len(ends)):
        ends[place], total = total, total + ends[place]
    bars, starts = np.empty((ends[-1], 2)), ends.copy()
    for graph in range(len(node_offsets) - 1):
        for pairs, spans in ((climbs, node_offsets), (falls, node_offsets), (loops, edge_offsets)):
            for item in range(spans[graph], spans[graph + 1]):
                kind = pairs[item, 0]
                if places[kind] >= 0:
                    at = ends[places[kind]]
                    bars[at, 0] = values[pairs[item, 1]]
                    bars[at, 1] = values[NEVER if endless[kind] else pairs[item, 2]]
                    ends[places[kind]] = at + 1
        for place in range(len(offsets)):
            offsets[place, graph + 1] = ends[place] - starts[place]
    return bars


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
