"""A k-d tree in any dimension, whose queries serve a whole leaf at once so that they vectorise.

The tree is implicit: points are ordered so that node i has the halves 2i and 2i + 1, from the root at 1.
`boxes[i]` holds the low and the high corner of node i, and the second half of the nodes are the leaves.
"""

from math import sqrt

import numpy as np

from palace_core.arrays import Bools, Floats, Ints
from palace_core.compiled import compiled, inlined

LEAF = 32
FINEST = 4
"""Points are ordered below the leaves too, which shortens the triangulation's walks."""
MAX_DEPTH = 64
BATCH = 4


def build(points: Floats) -> tuple[Ints, Floats]:
    """The order of the points in the tree, and its boxes."""
    leaves = 1 << ((len(points) - 1) // LEAF).bit_length()
    order = np.arange(len(points), dtype=np.int64)
    boxes = np.empty((2 * leaves, 2, points.shape[1]))
    _split(points, order, boxes, np.empty(len(points)))
    return order, boxes


@compiled
def _split(points: Floats, order: Ints, boxes: Floats, keys: Floats) -> None:
    size, first_node = len(boxes) // 2 * LEAF, 1
    while size > FINEST:
        for node in range(first_node, 2 * first_node):
            start = (node - first_node) * size
            end, middle = min(start + size, len(points)), start + size // 2
            widest, width = 0, -1.0
            for axis in range(points.shape[1]):
                low, high = np.inf, -np.inf
                for index in range(start, end):
                    low, high = min(low, points[order[index], axis]), max(high, points[order[index], axis])
                if size >= LEAF:
                    boxes[node, 0, axis], boxes[node, 1, axis] = low, high
                if high - low > width:
                    widest, width = axis, high - low
            for index in range(start, end):
                keys[index] = points[order[index], widest]
            while start < middle < end:  # quickselect without branches; point numbers break ties
                at = start + (start * 40503 + end * 30011 + node) % (end - start)
                pivot, point = keys[at], order[at]
                keys[at], order[at] = keys[end - 1], order[end - 1]
                cut = start
                for index in range(start, end - 1):
                    key, moved = keys[index], order[index]
                    keys[index], order[index] = keys[cut], order[cut]
                    keys[cut], order[cut] = key, moved
                    cut += (key < pivot) | ((key == pivot) & (moved < point))
                keys[end - 1], order[end - 1] = keys[cut], order[cut]
                keys[cut], order[cut] = pivot, point
                start, end = (cut + 1, end) if cut < middle else (start, cut)
        size, first_node = size // 2, first_node * 2


def nearest_distances(columns: Floats, boxes: Floats, count: int) -> Floats:
    """(count, points): each point's distances to its nearest others, ascending. `columns` is (axes, points)."""
    return _search(columns, boxes, np.ones(columns.shape[1], bool), 1.0, count + 1, LEAF)[1:]


def farthest_distances(columns: Floats, boxes: Floats, candidates: Bools) -> Floats:
    """Each point's distance to the farthest of the candidates."""
    return _search(columns, boxes, candidates, -1.0, 1, LEAF)[0]


@compiled
def _bound(boxes: Floats, one: int, other: int, sign: float) -> float:
    """The least signed squared distance between points of two boxes."""
    total = 0.0
    for axis in range(boxes.shape[2]):
        left, right = boxes[one, 0, axis] - boxes[other, 1, axis], boxes[other, 0, axis] - boxes[one, 1, axis]
        gap = max(max(left, right), 0.0) if sign > 0 else min(left, right)
        total += gap * gap
    return sign * total if boxes[other, 0, 0] < np.inf else np.inf


@inlined
def _ordered(one: float, other: float) -> tuple[float, float]:
    # Two comparisons of this form become the processor's own minimum and maximum.
    return (one if one < other else other), (one if one > other else other)


@compiled
def _admit(best: Floats, offers: Floats, merged: Floats) -> None:
    """Merge four rows of offers into the ascending rows of `best`, which begin with four rows of -inf."""
    for lane in range(best.shape[1]):
        a, b = _ordered(offers[0, lane], offers[1, lane])
        c, d = _ordered(offers[2, lane], offers[3, lane])
        a, c = _ordered(a, c)
        b, d = _ordered(b, d)
        b, c = _ordered(b, c)
        offers[0, lane], offers[1, lane], offers[2, lane], offers[3, lane] = a, b, c, d
    for rank in range(len(best) - BATCH):
        for lane in range(best.shape[1]):
            least = best[rank + BATCH, lane]
            for offer in range(BATCH):
                shifted = best[np.uint64(rank + BATCH - 1 - offer), lane]
                least = _ordered(least, _ordered(shifted, offers[offer, lane])[1])[0]
            merged[rank, lane] = least
    for rank in range(len(best) - BATCH):
        for lane in range(best.shape[1]):
            best[rank + BATCH, lane] = merged[rank, lane]


@compiled
def _search(columns: Floats, boxes: Floats, candidates: Bools, sign: float, count: int, lanes: int) -> Floats:
    """Each point's distances to the `count` nearest candidates, or the farthest if `sign` is -1.

    `lanes` is `LEAF`. As a constant it would have the loops unrolled instead of vectorised.
    """
    dimension, n_points = columns.shape
    leaves, last = len(boxes) // 2, BATCH + count - 1
    found, best, merged = (
        np.empty((count, n_points)),
        np.empty((BATCH + count, lanes)),
        np.empty((count, lanes)),
    )
    queries, offers, stack = (
        np.empty((dimension, lanes)),
        np.empty((BATCH, lanes)),
        np.empty(MAX_DEPTH, np.int64),
    )
    for start in range(0, n_points, lanes):
        own = leaves + start // lanes
        for axis in range(dimension):
            for lane in range(lanes):
                queries[axis, lane] = columns[axis, min(start + lane, n_points - 1)]
        for rank in range(BATCH + count):
            for lane in range(lanes):
                best[rank, lane] = -np.inf if rank < BATCH else np.inf
        stack[0], depth, worst, waiting = 1, 1, np.inf, np.uint64(0)
        while depth:
            depth -= 1
            node = stack[depth]
            if _bound(boxes, own, node, sign) >= worst:
                continue
            if node < leaves:
                swap = _bound(boxes, own, 2 * node, sign) < _bound(boxes, own, 2 * node + 1, sign)
                stack[depth], stack[depth + 1] = 2 * node + swap, 2 * node + 1 - swap
                depth += 2
                continue
            for point in range((node - leaves) * lanes, min((node - leaves + 1) * lanes, n_points)):
                if not candidates[point]:
                    continue
                near = 0.0
                for axis in range(dimension):
                    coordinate = columns[axis, point]
                    gap = max(max(boxes[own, 0, axis] - coordinate, coordinate - boxes[own, 1, axis]), 0.0)
                    near += gap * gap
                if sign > 0 and near >= worst:
                    continue
                for lane in range(lanes):
                    offers[waiting, lane] = 0.0
                for axis in range(dimension):
                    coordinate = columns[axis, point]
                    for lane in range(lanes):
                        gap = queries[axis, lane] - coordinate
                        offers[waiting, lane] += sign * gap * gap
                wanted = False
                for lane in range(lanes):
                    wanted |= offers[waiting, lane] < best[last, lane]
                waiting += np.uint64(wanted)
                if waiting == BATCH:
                    _admit(best, offers, merged)
                    waiting = np.uint64(0)
            if waiting:
                for offer in range(np.int64(waiting), BATCH):
                    for lane in range(lanes):
                        offers[offer, lane] = np.inf
                _admit(best, offers, merged)
                waiting = np.uint64(0)
            worst = -np.inf
            for lane in range(lanes):
                worst = max(worst, best[last, lane])
        for rank in range(count):
            for lane in range(min(lanes, n_points - start)):
                found[rank, np.uint64(start + lane)] = sqrt(sign * best[BATCH + rank, lane])
    return found


@compiled
def least_clearance(columns: Floats, boxes: Floats, planes: Floats, clearances: Floats) -> None:
    """For each point x, the least `offset - normal . x` over the rows (normal, offset) of `planes`.

    On the way down, a node drops the planes that another one beats all over its box. Rows are reordered.
    """
    dimension, n_points = columns.shape
    leaves = len(boxes) // 2
    kept = np.zeros(len(boxes), np.int64)
    kept[0], node = len(planes), 1
    while node:
        count = kept[node >> 1] if boxes[node, 0, 0] < np.inf else 0
        nearest, least = 0, np.inf
        for plane in range(count):
            clearance = planes[plane, dimension]
            for axis in range(dimension):
                clearance -= planes[plane, axis] * (boxes[node, 0, axis] + boxes[node, 1, axis]) / 2
            if clearance < least:
                nearest, least = plane, clearance
        for column in range(dimension + 1):
            planes[0, column], planes[nearest, column] = planes[nearest, column], planes[0, column]
        kept[node] = min(count, 1)
        for plane in range(1, count):
            lead = planes[plane, dimension] - planes[0, dimension]
            for axis in range(dimension):
                slope = planes[plane, axis] - planes[0, axis]
                lead -= max(slope * boxes[node, 0, axis], slope * boxes[node, 1, axis])
            if lead < 0:
                for column in range(dimension + 1):
                    held = planes[kept[node], column]
                    planes[kept[node], column], planes[plane, column] = planes[plane, column], held
                kept[node] += 1
        if node < leaves:
            node *= 2
            continue
        for point in range((node - leaves) * LEAF, min((node - leaves + 1) * LEAF, n_points)):
            least = np.inf
            for plane in range(kept[node]):
                clearance = planes[plane, dimension]
                for axis in range(dimension):
                    clearance -= planes[plane, axis] * columns[axis, point]
                least = min(least, clearance)
            clearances[point] = max(least, 0.0)
        while node & 1:
            node >>= 1
        node += node > 0
