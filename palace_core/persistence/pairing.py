"""Persistence pairs of a filtered cell complex: union-find where it suffices, and a reduction where not.

Bars no longer than `noise` are left out.
"""

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.compiled import compiled
from palace_core.persistence import runs
from palace_core.persistence.casts import as_int

RELATIVE_NOISE = 1e-11


def without_noise(bars: Floats, noise: float) -> Floats:
    return bars[bars[:, 1] - bars[:, 0] > noise + RELATIVE_NOISE * abs(bars[:, 0])]


@compiled
def root_of(parents: Ints, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def _record(bars: Floats, count: int, birth: float, death: float, noise: float) -> bool:
    """Write a bar in row `count`, and say whether it is worth keeping."""
    bars[np.uint64(count), 0], bars[np.uint64(count), 1] = birth, death
    return death - birth > noise + RELATIVE_NOISE * abs(birth)


@compiled
def merge_bars(
    nodes: Floats, links: Ints, values: Floats, order: Ints, dual: bool, noise: float
) -> tuple[Floats, Ints]:
    """H0 of a connected graph, or the top bars of a complex from its `dual` graph, run backwards.

    It also returns the links that merged nothing, in the order in which it met them.
    """
    parents, sizes = np.empty(len(nodes), np.uint32), np.empty(len(nodes), np.int32)
    eldest, bars = np.empty(len(nodes)), np.empty((len(nodes), 2))
    sign, lowest = -1.0 if dual else 1.0, np.inf
    for node in range(len(nodes)):
        parents[node], sizes[node], eldest[node] = node, 1, sign * nodes[node]
        lowest = min(lowest, nodes[node])
    # Gathered first, since the processor cannot overlap cache misses in the loop that merges.
    spare, ends, levels = (
        np.empty(len(order), np.int64),
        np.empty((len(order), 2), np.uint32),
        np.empty(len(order)),
    )
    for step in range(len(order)):
        link = np.uint64(order[np.uint64(len(order) - 1 - step if dual else step)])
        spare[step], ends[step, 0], ends[step, 1], levels[step] = (
            link,
            links[link, 0],
            links[link, 1],
            values[link],
        )
    count, n_spare = as_int(0), 0
    for step in range(len(order)):
        # Three steps nearly always reach the root. Here and below, work done blindly spares a mispredicted branch.
        start, end = ends[step, 0], ends[step, 1]
        one, other = parents[parents[parents[start]]], parents[parents[parents[end]]]
        while (parents[one] != one) | (parents[other] != other):
            one, other = parents[one], parents[other]
        merges, size, other_size = one != other, sizes[one], sizes[other]
        age, other_age = eldest[one], eldest[other]
        larger = np.uint32(one ^ (one ^ other) & np.uint32(size - other_size >> 63))
        parents[one] = parents[other] = parents[start] = parents[end] = larger
        sizes[larger], eldest[larger] = size + merges * other_size, min(age, other_age)
        younger = sign * max(age, other_age)
        birth, death = (levels[step], younger) if dual else (younger, levels[step])
        count += _record(bars, count, birth, death, noise) & merges
        spare[np.uint64(n_spare)] = spare[step]
        n_spare += not merges
    if not dual:
        bars[count, 0], bars[count, 1] = lowest, np.inf
        count += 1
    return bars[:count], spare[:n_spare]


@compiled
def loop_bars(
    edge_values: Floats,
    closing: Ints,
    face_values: Floats,
    filling: Ints,
    offsets: Ints,
    boundaries: Ints,
    noise: float,
    pool: Array,
) -> Floats:
    """H1, from the `closing` edges that H0 left, ascending, and the `filling` faces that H2 left, descending."""
    classes, relations = np.zeros(len(edge_values), np.int64), np.zeros(len(closing), np.int64)
    for cycle in range(len(closing)):
        classes[closing[cycle]] = runs.single(pool, as_int(cycle))
    bars, count = np.empty((len(closing) + 1, 2)), as_int(0)
    for step in range(len(filling)):
        face, relation = filling[len(filling) - 1 - step], as_int(0)
        for index in range(offsets[face], offsets[face + 1]):
            edge = np.uint64(boundaries[np.uint64(index)])
            classes[edge] = runs.reduced(pool, relations, classes[edge])
            relation = runs.add(pool, relation, classes[edge])
        if relation:
            youngest = pool[relation + 1]
            relations[youngest] = relation
            count += _record(bars, count, edge_values[closing[youngest]], face_values[face], noise)
    return bars[:count]
