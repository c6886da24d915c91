"""Persistence pairs of a filtered cell complex: union-find where it suffices, and a reduction where not.

Functions write their bars into `bars`, leave out those no longer than `noise`, and return how many remain.
"""

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.compiled import compiled

RELATIVE_NOISE = 1e-11


def without_noise(bars: Floats, noise: float) -> Floats:
    return bars[bars[:, 1] - bars[:, 0] > noise + RELATIVE_NOISE * abs(bars[:, 0])]


def component_bars(
    heights: Floats, edges: Ints, values: Floats, order: Ints, paired: Array, noise: float
) -> Floats:
    """H0 of a connected graph."""
    bars = np.empty((len(heights), 2))
    count = merge_bars(heights, edges, values, order, paired, False, noise, bars)
    bars[count] = heights[heights.argmin()], np.inf
    return bars[: count + 1]


def cavity_bars(
    tops: Floats, sides: Ints, values: Floats, order: Ints, paired: Array, noise: float
) -> Floats:
    bars = np.empty((len(tops), 2))
    return bars[: merge_bars(tops, sides, values, order, paired, True, noise, bars)]


@compiled
def root_of(parents: Ints, node: int) -> int:
    # Unsigned indices spare the check for negative ones, in the hottest loop of all.
    while parents[np.uint64(node)] != node:
        above = parents[np.uint64(parents[np.uint64(node)])]
        parents[np.uint64(node)] = above
        node = above
    return node


@compiled
def _record(bars: Floats, count: int, birth: float, death: float, noise: float) -> int:
    bars[count, 0], bars[count, 1] = birth, death
    return count + (death - birth > noise + RELATIVE_NOISE * abs(birth))


@compiled
def merge_bars(
    nodes: Floats,
    links: Ints,
    values: Floats,
    order: Ints,
    paired: Array,
    dual: bool,
    noise: float,
    bars: Floats,
) -> int:
    """The finite H0 bars of a graph, or the top bars of a complex from its `dual` graph, run backwards.

    The first two columns of `links` are their ends. Links that are `paired` are skipped, and more are marked.
    """
    parents = np.zeros(len(nodes), np.int64)
    for node in range(len(nodes)):
        parents[node] = node
    count, left = np.int64(0), len(nodes) - 1
    for step in range(len(order)):
        link = np.uint64(order[len(order) - 1 - step if dual else step])
        if paired[link]:
            continue
        one, other = root_of(parents, links[link, 0]), root_of(parents, links[link, 1])
        if one == other:
            continue
        younger = one if (nodes[one] > nodes[other]) != dual else other
        parents[younger], paired[link] = one + other - younger, True
        birth, death = (values[link], nodes[younger]) if dual else (nodes[younger], values[link])
        count = _record(bars, count, birth, death, noise)
        left -= 1
        if not left:
            break
    return count


@compiled
def loop_bars(
    edge_values: Floats,
    edge_order: Ints,
    in_tree: Array,
    face_values: Floats,
    face_order: Ints,
    encloses: Array,
    offsets: Ints,
    boundaries: Ints,
    noise: float,
    bars: Floats,
) -> int:
    """H1, by reducing the faces' boundaries, without the edges of H0 and the faces of H2.

    A column is a descending run of edge ranks in `pool`.
    """
    n_edges = len(edge_order)
    rank_of = np.zeros(n_edges, np.int64)
    for rank in range(n_edges):
        rank_of[edge_order[rank]] = -1 if in_tree[edge_order[rank]] else rank
    columns = np.zeros((n_edges, 2), np.int64)  # the run that each edge leads
    pool = np.zeros(len(boundaries) + 4 * n_edges, np.int64)
    count, used = np.int64(0), 0
    for face in face_order:
        if encloses[face]:
            continue
        if used + 2 * n_edges > len(pool):
            grown = np.zeros(2 * len(pool), np.int64)
            for index in range(used):
                grown[index] = pool[index]
            pool = grown
        start = end = used
        for index in range(offsets[face], offsets[face + 1]):
            rank, at = rank_of[boundaries[index]], end
            if rank >= 0:
                while at > start and pool[at - 1] < rank:
                    pool[at] = pool[at - 1]
                    at -= 1
                pool[at] = rank
                end += 1
        while end > start and columns[pool[start], 1]:
            other, other_end = columns[pool[start], 0], columns[pool[start], 1]
            target = filled = used + n_edges if start == used else used
            while start < end or other < other_end:
                mine = pool[start] if start < end else -1
                theirs = pool[other] if other < other_end else -1
                pool[filled] = max(mine, theirs)
                filled += mine != theirs
                start += mine >= theirs
                other += theirs >= mine
            start, end = target, filled
        if end > start:
            lead = pool[start]
            for index in range(end - start):
                pool[used + index] = pool[start + index]
            columns[lead, 0], columns[lead, 1] = used, used + end - start
            used += end - start
            count = _record(bars, count, edge_values[edge_order[lead]], face_values[face], noise)
    return count
