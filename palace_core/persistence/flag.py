"""H0 and H1 of a flag complex, such as Vietoris-Rips, without listing its triangles.

When an edge arrives, the points already joined to both its ends are its *lune*. An edge with an empty lune
joins two components or starts a cycle. Any other is homologous to the two edges through a point of its
lune, and each further connected part of the lune gives one relation, which may end a cycle. All the other
triangles follow from those. Once the last empty lune has passed and no cycle is alive, no edge matters.

An edge's class is a sum of cycles, kept as a run in a pool: see `palace_core.persistence.runs`.
"""

from functools import partial

import numpy as np

from palace_core.arrays import Array, Floats, Ints
from palace_core.bits import ones_in
from palace_core.compiled import compiled
from palace_core.persistence import runs
from palace_core.persistence.casts import as_int
from palace_core.persistence.pairing import merge_bars, root_of, without_noise

BYTES_PER_ENTRY = 32
"""The most memory for each entry of the matrix, its own included."""
BAND_GROWTH = 3
FEW_POINTS = 30
CYCLES, ALIVE, BRANCHES = range(3)
ONE = np.uint64(1)


def flag_bars(values: Floats, noise: float) -> list[Floats]:
    """The diagrams of a symmetric matrix with the edges' values, and the points' on its diagonal."""
    last_birth, most_births = _empty_lunes(values)
    tree, cycles = runs.in_pool(partial(_reduce, values, last_birth, most_births), values.size)
    lengths = values[tree[:, 0], tree[:, 1]]
    components, _ = merge_bars(values.diagonal().copy(), tree, lengths, np.arange(len(tree)), False, noise)
    return [components, without_noise(cycles, noise)]


def _reduce(values: Floats, last_birth: float, most_births: int, pool: Array) -> tuple[Ints, Floats]:
    """The spanning tree and the H1 bars."""
    count = len(values)
    joined, classes = np.zeros((count, -(-count // 64)), np.uint64), np.zeros((count, count), pool.dtype)
    parents, tree = np.arange(count), np.empty((count - 1, 2), np.int64)
    bars, relations = np.empty((most_births, 2)), np.zeros(most_births, np.int64)
    state = (joined, classes, parents, tree, bars, relations, pool, counts := np.zeros(3, np.int64))
    ends, lengths = np.empty((values.size // 2 + 1, 2), np.int32), np.empty(values.size // 2 + 1)
    low = -np.inf
    for high in _band_limits(values, last_birth):
        order = lengths[: _list_band(values, low, high, ends, lengths)].argsort()
        _add_edges(ends.take(order, axis=0), lengths.take(order), last_birth, *state)
        if pool[runs.OVERFLOW] or (high >= last_birth and not counts[ALIVE]):
            break
        low = high
    return tree, bars[: counts[CYCLES]]


def _band_limits(values: Floats, last_birth: float) -> list[float]:
    """Edges are sorted a band at a time, since the long ones are seldom needed."""
    if len(values) <= FEW_POINTS:
        return [np.inf]
    sample = np.sort(values.take(np.arange(16 * len(values)) * 2654435761 % values.size))
    rank, limits = max(int(sample.searchsorted(last_birth)), 64), []
    while (rank := rank * BAND_GROWTH) < len(sample):
        limits.append(float(sample[rank]))
    return [*limits, np.inf]


@compiled
def _empty_lunes(values: Floats) -> tuple[float, int]:
    """The value of the last edge whose lune can be empty, and a bound on the number of such edges."""
    count = len(values)
    others = np.empty(count, np.uint64)
    last, most = -np.inf, 0
    for point in range(count - 1):
        size, nearest, least, largest = count - 1 - point, point + 1, np.inf, -np.inf
        for index in range(size):
            others[index] = point + 1 + index
            value = values[point, point + 1 + index]
            largest = max(largest, value)
            if value < least:
                nearest, least = point + 1 + index, value
        while size:
            most += 1
            if least > last:
                inside = 0
                for other in range(count):
                    inside += (values[point, other] < least) & (values[nearest, other] < least)
                last = last if inside else least
            if least == largest:  # all the rest tie, and checking each would take cubic time
                most, last = most + size, max(last, least) if size > 1 else last
                break
            # The nearest point left lies in the lunes of many of the others, which drop out.
            witness, near, kept, least, largest = nearest, least, 0, np.inf, -np.inf
            for index in range(size):
                candidate = others[index]
                value = values[point, candidate]
                others[kept] = candidate
                kept += (max(near, values[witness, candidate]) >= value) & (as_int(candidate) != witness)
            size = kept
            for index in range(size):
                value = values[point, others[index]]
                largest = max(largest, value)
                if value < least:
                    nearest, least = as_int(others[index]), value
    return last, most


@compiled
def _list_band(values: Floats, low: float, high: float, ends: Array, lengths: Floats) -> int:
    size = 0
    for one in range(len(values)):
        for other in range(one):
            value = values[one, other]
            ends[size, 0], ends[size, 1], lengths[size] = one, other, value
            size += (low < value) & (value <= high)
    return size


@compiled
def _take_part(joined: Array, lune: Array, frontier: Array, word: int) -> int:
    """Remove from the lune the connected part of its first point, which is in `word`, and return that point."""
    words = len(lune)
    first = point = 64 * word + ones_in(~lune[word] & lune[word] - ONE)
    lune[word] &= lune[word] - ONE
    for index in range(words):
        frontier[index] = 0
    while True:
        left = np.uint64(0)
        for index in range(words):
            reached = lune[index] & joined[point, index]
            lune[index] ^= reached
            frontier[index] |= reached
            left |= lune[index]
        if not left:
            return first
        # Points that are near in the array tend to be near in space, so look beside those not yet reached.
        while not lune[word]:
            word += 1
        at = word
        while at < words and not frontier[at]:
            at += 1
        if at == words:
            at = word
            while at >= 0 and not frontier[at]:
                at -= 1
            if at < 0:
                return first
        point = 64 * at + ones_in(~frontier[at] & frontier[at] - ONE)
        frontier[at] &= frontier[at] - ONE


@compiled
def _add_edges(
    ends: Array,
    lengths: Floats,
    last_birth: float,
    joined: Array,
    classes: Array,
    parents: Ints,
    tree: Ints,
    bars: Floats,
    relations: Ints,
    pool: Array,
    counts: Ints,
) -> None:
    """`joined` is the graph so far, in bits. `relations` has the sum, equal to zero, that ended each cycle."""
    words = joined.shape[1]
    lune, frontier = np.empty(words, np.uint64), np.empty(words, np.uint64)
    for edge in range(len(ends)):
        if lengths[edge] > last_birth and not counts[ALIVE]:
            return
        one, other = as_int(ends[edge, 0]), as_int(ends[edge, 1])
        for word in range(words):
            lune[word] = joined[one, word] & joined[other, word]
        own, parts = as_int(0), 0
        for word in range(words):
            while lune[word] and (counts[ALIVE] or not parts):
                apex, parts = _take_part(joined, lune, frontier, as_int(word)), parts + 1
                left, right = as_int(classes[one, apex]), as_int(classes[other, apex])
                if (left == right and not own) or not counts[ALIVE]:
                    continue
                left, right = runs.reduced(pool, relations, left), runs.reduced(pool, relations, right)
                classes[one, apex], classes[other, apex] = left, right
                detour = runs.add(pool, left, right)
                if parts == 1:
                    own = detour
                    continue
                relation = runs.add(pool, own, detour)
                if relation:
                    youngest = pool[relation + 1]
                    relations[youngest], bars[youngest, 1] = relation, lengths[edge]
                    counts[ALIVE] -= 1
                    own = runs.reduced(pool, relations, own)
        if not parts:
            root, other_root = root_of(parents, one), root_of(parents, other)
            if root != other_root:
                parents[root] = other_root
                tree[counts[BRANCHES], 0], tree[counts[BRANCHES], 1] = one, other
                counts[BRANCHES] += 1
            else:
                own, bars[counts[CYCLES], 0] = runs.single(pool, counts[CYCLES]), lengths[edge]
                counts[CYCLES] += 1
                counts[ALIVE] += 1
        if own:
            classes[one, other] = classes[other, one] = own
        joined[one, other >> 6] |= ONE << np.uint64(other & 63)
        joined[other, one >> 6] |= ONE << np.uint64(one & 63)
