"""Exact Ollivier-Ricci curvature, in whole numbers.

Once the mass that both ends of an edge put on the same node is cancelled, the rest moves 1, 2 or 3 steps. The
steps saved against 3 are a matching with weights 2 and 1, which is two maximum flows: one over the pairs of
weight 2, and one over the weight that its minimum cover leaves (the decomposition of Kao, Lam, Sung and Ting).
"""

import numpy as np

from palace_core.arrays import Floats, Ints
from palace_core.compiled import compiled
from palace_core.data import Graphs
from palace_core.errors import SampleError
from palace_core.graph_filtrations import EdgeFiltration

MAX_PAIRS = 2e10
MAX_PAIRS_OF_AN_EDGE = 5e7
UNREACHED, START = -2, -1


class OllivierRicci(EdgeFiltration):
    """Ollivier-Ricci curvature with idleness 0.5."""

    name = "ollivier-ricci"
    releases_gil = True

    def check(self, batch: Graphs) -> None:
        pairs = _pairs(batch)
        owners = np.repeat(np.arange(len(batch)), np.diff(batch.edge_offsets))
        too_many = (np.bincount(owners, pairs)[owners] > MAX_PAIRS) | (pairs > MAX_PAIRS_OF_AN_EDGE)
        if too_many.any():
            raise SampleError(
                owners[too_many.argmax()],
                f"too dense for {self.name!r}: the product of an edge's two degrees may reach "
                f"{MAX_PAIRS_OF_AN_EDGE:.0e}, and its sum over the edges {MAX_PAIRS:.0e}; use forman-ricci",
            )

    def packed_edge_values(self, graphs: Graphs) -> Floats:
        starts, neighbours, _ = graphs.adjacency()
        widest = int(np.diff(starts).max(initial=0)) + 1
        return _curvatures(starts, neighbours, graphs.links(), widest, int(_pairs(graphs).max(initial=0)))


def _pairs(graphs: Graphs) -> Ints:
    """For each edge, the pairs of nodes between which mass may move."""
    first, second = graphs.degrees()[graphs.links()].T + 1
    return first * second


@compiled
def _curvatures(starts: Ints, neighbours: Ints, links: Ints, widest: int, most_pairs: int) -> Floats:
    curvatures = np.zeros(len(links))
    mass, near = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    # Side 0 gives and side 1 takes.
    nodes, amounts = np.zeros((2, widest), np.int64), np.zeros((2, widest), np.int64)
    left, reached = np.zeros((2, widest), np.int64), np.zeros((2, widest), np.int64)
    counts, queue = np.zeros(2, np.int64), np.zeros(widest, np.int64)
    savings, flows = np.zeros(most_pairs, np.int64), np.zeros(most_pairs, np.int64)
    stamp = 0
    for edge in range(len(links)):
        u, v = links[edge, 0], links[edge, 1]
        if starts[u + 1] - starts[u] > starts[v + 1] - starts[v]:
            u, v = v, u
        half = (starts[u + 1] - starts[u]) * (starts[v + 1] - starts[v])
        for side in range(2):
            end, sign = (v, -1) if side else (u, 1)
            mass[end] += sign * half
            share = sign * half // (starts[end + 1] - starts[end])
            for slot in range(starts[end], starts[end + 1]):
                mass[neighbours[slot]] += share
        counts[0], counts[1], moved = 0, 0, 0
        for end in (u, v):
            for slot in range(starts[end], starts[end + 1]):
                node = neighbours[slot]
                if mass[node]:
                    side = 0 if mass[node] > 0 else 1
                    nodes[side, counts[side]], amounts[side, counts[side]] = node, abs(mass[node])
                    counts[side] += 1
                    moved += max(mass[node], 0)
                    mass[node] = 0

        givers, takers = counts[0], counts[1]
        for giver in range(givers):
            stamp += 1
            for slot in range(starts[nodes[0, giver]], starts[nodes[0, giver] + 1]):
                near[neighbours[slot]] = stamp
            for taker in range(takers):
                node, saving = nodes[1, taker], 0
                if near[node] == stamp:
                    saving = 2
                elif near[v] == stamp or node == v:
                    saving = 1
                else:
                    for slot in range(starts[node], starts[node + 1]):
                        if near[neighbours[slot]] == stamp:
                            saving = 1
                            break
                savings[giver * takers + taker] = saving

        saved = 0
        for weight in range(2, 0, -1):
            saved += _max_flow(counts, amounts, savings, weight, flows, left, reached, queue)
            for giver in range(givers):
                for taker in range(takers):
                    cover = int(reached[0, giver] == UNREACHED) + int(reached[1, taker] != UNREACHED)
                    savings[giver * takers + taker] -= cover
        curvatures[edge] = (2 * half - 3 * moved + saved) / (2 * half)
    return curvatures


@compiled
def _max_flow(
    counts: Ints,
    amounts: Ints,
    savings: Ints,
    weight: int,
    flows: Ints,
    left: Ints,
    reached: Ints,
    queue: Ints,
) -> int:
    """The most mass that can move between pairs of this saving. `reached` ends as the minimum cut."""
    givers, takers, total = counts[0], counts[1], 0
    for taker in range(takers):
        left[1, taker] = amounts[1, taker]
    for giver in range(givers):
        left[0, giver] = amounts[0, giver]
        for taker in range(takers):
            pair = giver * takers + taker
            flows[pair] = min(left[0, giver], left[1, taker]) if savings[pair] == weight else 0
            left[0, giver] -= flows[pair]
            left[1, taker] -= flows[pair]
            total += flows[pair]
    while True:
        # A breadth-first search from the givers with mass left. Each node notes where it was reached from.
        done, found = 0, 0
        for taker in range(takers):
            reached[1, taker] = UNREACHED
        for giver in range(givers):
            reached[0, giver] = START if left[0, giver] else UNREACHED
            if left[0, giver]:
                queue[found] = giver
                found += 1
        while done < found:
            giver = queue[done]
            done += 1
            for taker in range(takers):
                if reached[1, taker] == UNREACHED and savings[giver * takers + taker] == weight:
                    reached[1, taker] = giver
                    for other in range(givers):
                        if reached[0, other] == UNREACHED and flows[other * takers + taker]:
                            reached[0, other], queue[found] = taker, other
                            found += 1
        before = total
        for last in range(takers):
            if reached[1, last] == UNREACHED or left[1, last] == 0:
                continue
            amount, giver = left[1, last], reached[1, last]
            while reached[0, giver] != START:
                amount = min(amount, flows[giver * takers + reached[0, giver]])
                giver = reached[1, reached[0, giver]]
            amount = min(amount, left[0, giver])
            left[0, giver] -= amount
            left[1, last] -= amount
            total += amount
            taker = last
            while taker != START:
                giver = reached[1, taker]
                flows[giver * takers + taker] += amount
                taker = reached[0, giver]
                if taker != START:
                    flows[giver * takers + taker] -= amount
        if total == before:
            return total
